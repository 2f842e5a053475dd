"""The recommended tissue test."""

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import TISSUES, document
from standout._settings import log
from standout.errors import listing, option, require, require_fdr
from standout.methods.tissue_test import decision
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.labels import Grouping
from standout.model.store import Result, store
from standout.tl._tissue_panel import fit_panel
from standout.tl._tissue_samples import check_labels, donors_of

NOTED_SHIFT = 0.5
WEAK_BELOW = 5


@document(TISSUES)
def tissue_outliers(
    adata: AnnData,
    *,
    region: str | None = "region",
    subject: str | None = "subject",
    fdr: float = 0.05,
    min_fold: float = 2.0,
    normalize: bool = True,
    exclude_flagged: bool = True,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "tissue_outliers",
) -> None:
    """Call the tissues, or groups of tissues, in which each gene is selectively up or down.

    With replicates, the margin test calls a tissue or group that lies `min_fold` beyond every other tissue,
    given the replicates' error. Without them, the spread test calls one that lies further from the gene's
    ordinary tissues than they do from each other. Both control the false discovery rate.

    Parameters
    ----------
    adata
    region
    subject
    fdr
    min_fold
        With replicates, the margin that is tested. Without, the smallest fold change of a call.
    normalize
        Allow for a tissue that is higher, lower or noisier than the others in most genes, and for a
        replicate that is higher or lower. Turn it off for a panel of chosen markers.
    exclude_flagged
        Leave out replicates that look like another tissue. They are flagged either way.
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls`, `_pvalues`, `_qvalues`, `_score` and `_log2fc`, and
    `var["<key>_pattern"]`. `uns[key]["test"]` is `"margin"` or `"spread"`. `so.get.hits` orders the calls by
    `selectivity`, a cautious log2 fold change over the other tissues, and says whether each is
    specific or shared (`sharing`) and with which tissues (`shared_with`). `so.get.samples` has each tissue's
    `shift`, the log2 level that was removed from it, and its `spread`, how much more widely it scatters than
    the others. With replicates, it says whether each was `compared` with its fellows, which other
    tissue it `resembles`, and why it is `left_out`.

    References
    ----------
    benjamini1995

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tissue_outliers(adata)
    >>> hits = so.get.hits(adata, "tissue_outliers")
    >>> hits.query("symbol == 'GPM6B' and tissue == 'cerebellum'")["shared_with"].tolist()
    ['hippocampus']
    """
    check_thresholds(fdr, min_fold)
    units = tissues(adata, region)
    donors = donors_of(adata, subject, units)
    expression = Expression(adata, layer=layer, scale=scale)
    kept, checks = check_labels(adata, expression, units, donors, exclude_flagged)
    panel = fit_panel(kept, units, donors, normalize)
    found = panel.evidence(min_fold)
    calls = decision.decide(found, fdr, min_fold)
    _note_shifts(units, panel.shift)
    if panel.test == "spread" and len(units) < WEAK_BELOW:
        log.info(f"Among {len(units)} tissues without replicates, few can be shown to stand out.")

    hit = calls.any(axis=0)
    sizes, selectivity = decision.groups(
        *(values.compress(hit, axis=1) for values in (calls, panel.level, found.parting <= fdr))
    )
    result = Result(
        panel.status,
        calls,
        cells={name: getattr(found, name) for name in ("log2fc", "score", "pvalues", "qvalues")},
        called={
            "selectivity": selectivity,
            "sharing": np.minimum(sizes, 2).astype(np.int8) - 1,
            "group_size": sizes,
        },
        labels={"sharing": ("specific", "shared")},
        genes={"pattern": pd.Categorical.from_codes(decision.patterns(calls), decision.PATTERNS)},
        samples={"shift": panel.shift[units.codes], "spread": panel.spread[units.codes], **checks},
        summary={"test": panel.test, "prior_df": panel.prior_df, "detection_limit": panel.limit},
        rank_by=("-selectivity", "pvalues", "-log2fc"),
    )
    parameters = {
        "region": units.column,
        "subject": None if donors is None else donors.column,
        "fdr": fdr,
        "min_fold": min_fold,
        "normalize": normalize,
        "exclude_flagged": exclude_flagged,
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


def _note_shifts(units: Grouping, shift: NDArray[np.float64]) -> None:
    far = np.abs(shift) > NOTED_SHIFT
    if far.any():
        log.info(
            f"Most genes are higher or lower in {listing(units.labels[far])}, which were rescaled. "
            f"Pass {option('normalize', False)} to keep them as they are."
        )
