"""Deletions and duplications, seen in expression."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import SUBJECTS, document
from standout.errors import UnsuitableDesignError, option, require, require_fdr
from standout.methods.genomic import segments as method
from standout.methods.genomic.profiles import Profiles, profiles, region_deviations, weighted_mean
from standout.methods.genomic.scan import SHORTEST
from standout.methods.genomic.sex import rarer_sex
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.genome import gene_map
from standout.model.loci import Loci, loci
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

    def profile(block: Block) -> Profiles:
        return profiles(cohort.cube(block.log2_at_limits(np.float32)))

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
    columns = {row: order.columns(scanned.start[row], scanned.stop[row]) for row in table.index}
    support = _support(cohort, expression, order, scanned, columns)
    table = table.assign(regions_supporting=support[:, 0], regions_observed=support[:, 1])
    table = table[2 * table["regions_supporting"] > table["regions_observed"]]
    kept = [columns[row] for row in table.index]
    spans = pd.DataFrame([_span(places.iloc[genes]) for genes in kept], table.index)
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
    cohort: Cohort,
    expression: Expression,
    order: Loci,
    scanned: method.Segments,
    columns: dict[Any, NDArray[np.intp]],
) -> NDArray[np.int32]:
    """Segments x 2: the regions that show a fair share of the change, and those with any of its genes."""
    if len(cohort.regions) == 1 or not columns:
        return np.ones((len(columns), 2), np.int32)
    sizes = np.diff(order.firsts)
    weights = np.zeros((len(columns), expression.n_genes), np.float32)
    of_genes = np.zeros(expression.n_genes, np.float32)
    of_genes[order.genes] = np.repeat(scanned.weights / sizes, sizes)
    for row, genes in zip(weights, columns.values(), strict=True):
        row[genes] = of_genes[genes]
    rows = np.array(list(columns), np.intp)
    subjects = scanned.subject[rows]

    def totals(block: Block, weights: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        own = region_deviations(cohort.cube(block.log2_at_limits(np.float32)))[0][subjects]
        sums, counts = (np.einsum("srg,sg->sr", v, weights) for v in (np.nan_to_num(own), ~np.isnan(own)))
        return sums, counts

    sums, counts = expression.sum(totals, weights, only=np.flatnonzero(weights.any(axis=0)))
    with np.errstate(invalid="ignore"):
        changes = sums / counts
    # Against the regions' own mean, which still holds any hidden factor that moves them all.
    change = scanned.log2fc[rows, None]
    shares = (changes - weighted_mean(changes, 1, 1)[:, None] + change) / change
    return np.stack([(shares >= SUPPORT).sum(axis=1), (counts > 0).sum(axis=1)], axis=1).astype(np.int32)


def _span(places: pd.DataFrame) -> dict[str, Any]:
    """Where a run of genes lies; its band as in 11q24.3-q25."""
    chromosome = places["chromosome"].iloc[0]
    bands = places["band"].dropna().str.extract(r"^(\w+?)([pq][\d.]*)")
    bands = bands.loc[bands[0] == chromosome, 1].tolist()
    band = chromosome + "-".join(dict.fromkeys([bands[0], bands[-1]])) if bands else ""
    return {
        "chromosome": chromosome,
        "start": int(places["start"].min()),
        "end": int(places[["start", "end"]].max(axis=None)),
        "last": int(places["start"].max()),
        "band": band,
    }
