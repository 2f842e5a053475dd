"""The recommended tissue test."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import listing, require, require_fdr
from standout.methods.tissue_test import tissue_balance
from standout.methods.tissue_test import tissue_outliers as method
from standout.methods.tissue_test.donor_effects import DonorDesign, TissueMeans, independent_means
from standout.methods.tissue_test.tissue_noise import PSEUDOCOUNT_READS, Noise, baseline, fit_noise
from standout.model.blocks import Blocks
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.labels import Grouping, grouping
from standout.model.scale import Block, Scale
from standout.model.store import Result, store
from standout.numerics.fdr import adjust
from standout.numerics.group_mean import group_mean

MOST_DONORS = 2000  # Donor effects cost donors^2 for each gene, and this many average out.
NOTED_SHIFT = 0.5
WEAK_BELOW = 5


class TissueEvidence(NamedTuple):
    cells: method.Evidence
    status: NDArray[np.uint8]
    shift: NDArray[np.float64]
    spread: NDArray[np.float64]
    prior_df: float


def tissue_outliers(
    adata: AnnData,
    *,
    region: str | None = "region",
    subject: str | None = "subject",
    fdr: float = 0.05,
    min_fold: float = 2.0,
    normalize: bool = True,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "tissue_outliers",
) -> None:
    """Call the tissues in which each gene is selectively up or down, with error control.

    Each tissue is compared with the gene's ordinary tissues, in units of their spread, which is borrowed in
    part from similar genes. A call needs a q-value of at most `fdr`, over all tissues and genes, and a change
    of at least `min_fold`.

    Samples of one tissue are replicates. `subject` names their donors, and is used if that column exists.
    `normalize` allows for a tissue that is higher, lower or noisier than the others in most genes.
    """
    check_thresholds(fdr, min_fold)
    units = tissues(adata, region)
    donors = donors_of(adata, subject, units)
    expression = Expression(adata, layer=layer, scale=scale)
    found, status, shift, spread, prior_df = tissue_evidence(expression, units, donors, normalize)
    calls = method.decide(found, fdr, min_fold)
    _note_shifts(units, shift)
    if len(units) < WEAK_BELOW:
        log.info(
            f"Among {len(units)} tissues few can be shown to stand out. With replicates, also try tukey."
        )

    result = Result(
        status,
        calls,
        cells=found._asdict(),
        genes={"pattern": pd.Categorical.from_codes(method.patterns(calls), method.PATTERNS)},
        samples={"shift": shift[units.codes], "spread": spread[units.codes]},
        summary={"prior_df": prior_df},
    )
    parameters = {
        "region": units.column,
        "subject": None if donors is None else donors.column,
        "fdr": fdr,
        "min_fold": min_fold,
        "normalize": normalize,
    }
    store(
        adata,
        key_added,
        result,
        method="tissue_outliers",
        units=units,
        expression=expression,
        parameters=parameters,
    )


def check_thresholds(fdr: float, min_fold: float) -> None:
    require_fdr(fdr)
    require(min_fold >= 1, f"min_fold is a fold change, not its logarithm: give 1 or more, not {min_fold}.")


def donors_of(adata: AnnData, subject: str | None, units: Grouping) -> Grouping | None:
    """The donors. The default column may be absent, and is not needed without replicates."""
    if subject is None or (subject == "subject" and (subject not in adata.obs or len(units) == adata.n_obs)):
        return None
    return grouping(adata, subject, "subject")


def tissue_evidence(
    expression: Expression, units: Grouping, donors: Grouping | None, normalize: bool
) -> TissueEvidence:
    """Everything but the calls. A tissue without values counts as absent."""
    means, replicates = _tissue_means(expression, units, donors)
    balance = tissue_balance.measure(means) if normalize else tissue_balance.Balance.none(len(units))
    base = Blocks(means, Scale("log2")).map(lambda block: baseline(block.log2(), balance))
    noise, prior_df, spread = fit_noise(
        base, replicates, _shallowness(expression.scale, units), balance.gauges
    )
    del means, replicates
    log2fc, score, pvalues = Blocks(base.deviation, Scale("log2")).map(
        lambda block, *parts: method.compare(block.raw, Noise(*parts), prior_df), *noise
    )
    cells = method.Evidence(log2fc, score, pvalues, adjust(pvalues))
    return TissueEvidence(cells, base.status, balance.shift, spread, prior_df)


def _tissue_means(
    expression: Expression, units: Grouping, donors: Grouping | None
) -> tuple[NDArray[np.float32], TissueMeans | None]:
    """The one pass over the matrix. Samples of one donor and tissue count as a single replicate."""
    scale = expression.scale
    donor_codes = np.arange(len(units.codes)) if donors is None else donors.codes
    n_codes = donor_codes.max() + 1
    pair_codes, pairs = pd.factorize(units.codes * n_codes + donor_codes)
    tissue, donor = np.divmod(pairs, n_codes)

    def log2(block: Block) -> NDArray[np.float64]:
        if scale.name == "counts":
            return np.log2(1 + block.linear() / PSEUDOCOUNT_READS)
        return block.log2()

    if len(pairs) == len(units):
        return expression.map(lambda block: units.mean(log2(block)).astype(np.float32)), None
    design = DonorDesign(tissue, donor) if n_codes < min(len(pairs), MOST_DONORS + 1) else None

    def summarise(block: Block) -> TissueMeans:
        values = group_mean(log2(block), pair_codes, len(pairs))
        found = design.fit(values) if design else independent_means(values, tissue, len(units))
        return TissueMeans._make(part.astype(np.float32) for part in found)

    found = expression.map(summarise)
    return found.means, found


def _shallowness(scale: Scale, units: Grouping) -> NDArray[np.float64] | None:
    """The shot noise of each tissue's mean, relative to one sample of typical depth; None without zeros."""
    if not scale.offset:
        return None
    depth = np.ones(len(units.codes)) if scale.size_factors is None else scale.size_factors
    seen = np.bincount(units.codes, ~np.isnan(depth))
    return np.bincount(units.codes, np.nan_to_num(1 / depth)) / np.where(seen, seen, np.nan) ** 2


def _note_shifts(units: Grouping, shift: NDArray[np.float64]) -> None:
    far = np.abs(shift) > NOTED_SHIFT
    if far.any():
        log.info(
            f"Most genes are higher or lower in {listing(units.labels[far])}, which were rescaled. "
            "Pass normalize=False to keep them as they are."
        )
