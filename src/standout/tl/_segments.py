"""Deletions and duplications, seen in expression."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import SUBJECTS, document
from standout.errors import UnsuitableDesignError, option, require, require_fdr
from standout.methods.genomic import segments as method
from standout.methods.genomic.profiles import Profiles, profiles, region_levels
from standout.methods.genomic.scan import SHORTEST
from standout.methods.genomic.sex import rarer_sex
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.genome import gene_map, warn_of_assumed_species
from standout.model.loci import Loci, loci
from standout.model.rows import Rows
from standout.model.scale import Block
from standout.model.sex import Sexes, infer_sex
from standout.model.store import Result, store
from standout.numerics.status import Status

FEWEST_SUBJECTS = 6
FEWEST_LOCI = 30
FEWEST_READS = 5  # In the median sample. Fewer are mostly counting noise.
SUPPORT = 0.25  # The share of a segment's change that a region must show.


class Found(NamedTuple):
    """`table` has a row for each segment, and `columns` its genes. `log2fc` is subjects x genes."""

    table: pd.DataFrame
    columns: list[NDArray[np.intp]]
    log2fc: NDArray[np.float32]
    status: NDArray[np.uint8]
    places: pd.DataFrame


@document(SUBJECTS)
def segments(
    adata: AnnData,
    *,
    subject: str | None = "subject",
    region: str | None = "region",
    fdr: float = 0.05,
    min_fold: float = 1.15,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "segments",
) -> None:
    """Find runs of neighbouring genes that move together in one subject: likely deletions and duplications.

    A run spans three genes to a whole chromosome, and most of the subject's regions must show it. Its sum is
    judged against the other subjects' sums there, so clusters that are co-regulated in everyone are not
    called. Human genes are placed by the bundled table; for others, run `pp.annotate` first.

    Parameters
    ----------
    adata
    subject
    region
    fdr
        The false discovery rate of the segments, over all subjects.
    min_fold
        The least mean change of a segment's genes. One copy more is 1.5-fold; arrays, proteins and mixed
        tissue show less.
    layer
    scale
    key_added

    Notes
    -----
    `so.get.hits` gives a row for each segment: `subject`, `chromosome`, `start`, `end`, `band` (human only),
    `direction`, `log2fc`, `n_genes`, `genes` (symbols, comma-separated), `regions_supporting`,
    `regions_observed`, `score`, `pvalue` (for the subject's whole genome) and `qvalue`. The layer
    `<key>_calls` marks the segments' genes, and `<key>_log2fc` holds what `so.pl.genome` draws.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.segments(adata)
    >>> segments = so.get.hits(adata, "segments")
    """
    require_fdr(fdr)
    require(min_fold >= 1, f"min_fold must be at least 1, not {min_fold}.")
    cohort = Cohort(adata, subject=subject, region=region)
    expression = Expression(adata, layer=layer, scale=scale)
    found = find_segments(adata, cohort, expression, fdr=fdr, min_fold=min_fold)
    calls = np.zeros(found.log2fc.shape, np.int8)
    for row, change, columns in zip(found.table["number"], found.table["log2fc"], found.columns, strict=True):
        calls[row, columns] = np.sign(change)
    tested = found.places.where(pd.Series(found.status == Status.TESTED), axis=0)
    result = Result(
        found.status,
        calls,
        cells={"log2fc": found.log2fc},
        genes={"chromosome": pd.Categorical(tested["chromosome"]), "start": tested["start"].to_numpy()},
        samples={"number": cohort.subjects.codes.astype(np.int32)},
        summary={"segments": {name: column.to_numpy() for name, column in found.table.items()}}
        if found.columns
        else {},
    )
    parameters = {"subject": subject, "region": cohort.regions.column, "fdr": fdr, "min_fold": min_fold}
    store(
        adata,
        key_added,
        result,
        method="segments",
        units=cohort.subjects,
        expression=expression,
        parameters=parameters,
    )


def find_segments(
    adata: AnnData, cohort: Cohort, expression: Expression, *, fdr: float = 0.05, min_fold: float = 1.15
) -> Found:
    places, source = gene_map(adata.var)
    _require_suitable(
        source,
        f"segments needs the genes' positions, from a GTF ({option('gtf')}). See so.pp.annotate.",
    )
    _require_suitable(
        len(cohort.subjects) >= FEWEST_SUBJECTS,
        f"segments needs at least {FEWEST_SUBJECTS} subjects, but there are {len(cohort.subjects)}.",
    )

    rows = Rows.of(cohort.subjects.codes, cohort.regions.codes, expression.scale)
    samples = rows.samples

    if source == "assumed":
        warn_of_assumed_species()

    def profile(block: Block) -> Profiles:
        values = rows.mean(block.log2_at_limits(np.float32, samples))
        return profiles(values, rows.subject, rows.region, len(cohort.subjects))

    deviations, level = expression.map(profile)
    sexes = infer_sex(adata, cohort, expression)
    status = _status(deviations, level, places, sexes, expression)
    order = loci(adata.var, places, status == Status.TESTED) if Status.TESTED in status else None
    if order is None or order.bounds[-1] < FEWEST_LOCI or np.diff(order.bounds).max() < SHORTEST:
        raise UnsuitableDesignError(
            f"segments needs at least {FEWEST_LOCI} expressed genes with positions, some on one chromosome."
        )
    on_x, escapes = (order.mean(flags.astype(float)) > 0 for flags in (sexes.genes.on_x, sexes.genes.escapes))
    linkage = method.XLinkage(rarer_sex(sexes.subjects), np.flatnonzero(on_x), escapes[on_x])
    scanned = method.segments(order.mean(deviations), order.mean(level), order.bounds, linkage)
    deviations[:, status != Status.TESTED] = np.nan
    deviations[:, order.genes] = np.repeat(scanned.residuals, np.diff(order.firsts), axis=1)

    table = pd.DataFrame({name: getattr(scanned, name) for name in ("log2fc", "score", "pvalue", "qvalue")})
    table = table.assign(number=scanned.subject)
    table = table[(table["qvalue"] <= fdr) & (np.sign(table["score"]) * table["log2fc"] >= np.log2(min_fold))]
    supporting, observed = _support(rows, expression, order, scanned, table.index.to_numpy(np.intp))
    table = table.assign(regions_supporting=supporting, regions_observed=observed)
    table = table[2 * table["regions_supporting"] > table["regions_observed"]]
    kept = [order.columns(scanned.start[row], scanned.stop[row]) for row in table.index]
    spans = pd.DataFrame(_spans(places, kept) if kept else [], table.index)
    return Found(table.join(spans), kept, deviations, status, places)


def _require_suitable(condition: object, message: str) -> None:
    if not condition:
        raise UnsuitableDesignError(message)


def _status(
    deviations: NDArray[Any], level: NDArray[Any], places: pd.DataFrame, sexes: Sexes, expression: Expression
) -> NDArray[np.uint8]:
    is_faint = np.isnan(level) | (
        level < np.log2(FEWEST_READS + 1) if expression.scale.name == "counts" else False
    )
    apart = sexes.genes.on_y | sexes.genes.is_xist | (places["chromosome"] == "MT").to_numpy()
    reasons = {
        Status.NO_POSITION: places[["chromosome", "start"]].isna().any(axis=1).to_numpy(),
        Status.NOT_DIPLOID: apart,
        Status.NOT_EXPRESSED: is_faint,
        Status.TOO_FEW_VALUES: np.isnan(deviations).mean(axis=0) > 0.5,
    }
    return np.select(list(reasons.values()), list(reasons), Status.TESTED).astype(np.uint8)


def _support(
    rows: Rows, expression: Expression, order: Loci, scanned: method.Segments, chosen: NDArray[np.intp]
) -> NDArray[np.int32]:
    """Of each chosen segment: the regions that show a fair share of its change, and those with its genes."""
    if not rows.region.any() or not len(chosen):
        return np.ones((2, len(chosen)), np.int32)
    sizes = np.diff(order.firsts)
    loci, weights = np.full(expression.n_genes, -1), np.zeros(expression.n_genes, np.float32)
    loci[order.genes] = np.repeat(np.arange(len(sizes)), sizes)
    weights[order.genes] = np.repeat(scanned.weights / sizes, sizes)
    # A pair is a segment and one of its subject's rows.
    segment, row = np.nonzero(scanned.subject[chosen, None] == rows.subject)
    starts, stops, samples = (
        scanned.start[chosen][segment, None],
        scanned.stop[chosen][segment, None],
        rows.samples,
    )

    def totals(block: Block, loci: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
        values = rows.mean(block.log2_at_limits(np.float32, samples))
        own = values[row] - region_levels(values, rows.region)[0][rows.region[row]]
        is_used = (starts <= loci) & (loci < stops) & ~np.isnan(own)
        return np.stack([np.where(is_used, own, 0) @ weights, is_used @ weights])

    genes = np.concatenate([order.columns(scanned.start[one], scanned.stop[one]) for one in chosen])
    sums, counts = expression.sum(totals, loci, weights, only=np.unique(genes))
    segment, changes = segment[counts > 0], sums[counts > 0] / counts[counts > 0]
    observed = np.bincount(segment, minlength=len(chosen))
    # Against the regions' own mean, which still holds any hidden factor that moves them all.
    lead = changes - np.bincount(segment, changes)[segment] / observed[segment]
    supports = 1 + lead / scanned.log2fc[chosen][segment] >= SUPPORT
    return np.stack([np.bincount(segment[supports], minlength=len(chosen)), observed]).astype(np.int32)


def _spans(places: pd.DataFrame, runs: list[NDArray[np.intp]]) -> Iterator[dict[str, Any]]:
    """Where each run of genes lies; its band as in 11q24.3-q25. `last` is the start of its last gene."""
    chromosomes, starts, ends = (places[name].to_numpy() for name in ("chromosome", "start", "end"))
    cytobands = places["band"].fillna("").str.extract(r"^(\w+?)([pq][\d.]*)").to_numpy(object)
    for genes in runs:
        chromosome = chromosomes[genes[0]]
        bands = cytobands[genes[cytobands[genes, 0] == chromosome], 1]
        yield {
            "chromosome": chromosome,
            "start": int(starts[genes].min()),
            "end": int(np.fmax(starts[genes], ends[genes]).max()),
            "last": int(starts[genes].max()),
            "band": chromosome + "-".join(dict.fromkeys(bands[[0, -1]])) if len(bands) else "",
        }
