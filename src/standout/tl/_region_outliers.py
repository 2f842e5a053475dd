"""Outliers in single regions."""

from collections.abc import Sequence

import numpy as np
from anndata import AnnData

from standout._docs import SUBJECTS, document
from standout.errors import require_fdr
from standout.model import scratch
from standout.model.labels import Grouping
from standout.model.store import Result, store
from standout.model.subjects.calling import make_calls
from standout.model.subjects.fitting import fit_for_regions
from standout.model.subjects.options import PARAMETERS
from standout.numerics.fdr import adjust
from standout.tl._against import Against, opened

KINDS = ("unconfirmed", "confirmed")


@document(PARAMETERS, SUBJECTS)
def region_outliers(
    adata: AnnData,
    *,
    subject: str | None = "subject",
    region: str | None = "region",
    group: str | None = None,
    reference: str | None = None,
    against: Against = None,
    batch: str | None = None,
    covariates: Sequence[str] | None = None,
    n_factors: int | None = None,
    family: str | None = None,
    by_sex: bool = True,
    fdr: float = 0.05,
    exclude_flagged: bool = True,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "region_outliers",
) -> None:
    """Test every subject, region and gene on its own, with the fit of `subject_outliers`.

    This finds a change that is confined to one tissue or cell type. One sample cannot tell such a change
    from a bad measurement, so these calls are unconfirmed, and kept apart from the subject test's.

    Parameters
    ----------
    adata
    subject
    region
    group
    reference
    against
    batch
    covariates
    n_factors
    family
    by_sex
    fdr
        The false discovery rate within each region; against a saved reference, within each sample.
    exclude_flagged
    layer
    scale
    key_added

    Notes
    -----
    The layers `<key>_calls`, `_pvalues`, `_qvalues` and `_log2fc` have a value for each sample and gene,
    which replicates share. `so.get.hits` has a row for each subject, region and gene. Its `kind` is
    "confirmed" if the subject test calls the same change, and otherwise "unconfirmed"; those come first.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.region_outliers(adata)
    >>> hits = so.get.hits(adata, "region_outliers")
    """
    require_fdr(fdr)
    saved = opened(against)
    fitted = fit_for_regions(
        adata,
        saved,
        subject=subject,
        region=region,
        group=group,
        reference=reference,
        batch=batch,
        covariates=covariates,
        n_factors=n_factors,
        family=family,
        by_sex=by_sex,
        exclude_flagged=exclude_flagged,
        layer=layer,
        scale=scale,
    )
    study, scored, rows = fitted.study, fitted.scored, fitted.study.reader.rows
    across = make_calls(study, scored, fdr, against=saved).calls
    pvalues = scored.sample_pvalues
    qvalues, calls, kinds = (scratch.empty(pvalues.shape, kind) for kind in (np.float32, np.int8, np.int8))
    qvalues[rows.of_sample < 0], calls[rows.of_sample < 0], kinds[rows.of_sample < 0] = np.nan, 0, -1
    first = rows.first_samples
    families = (
        study.layout.region_rows.values()
        if saved is None
        else [slice(row, row + 1) for row in range(len(first))]
    )
    for own in families:
        samples = np.flatnonzero((rows.of_sample >= own.start) & (rows.of_sample < own.stop))
        signed = pvalues[first[own]]
        places, sizes = rows.of_sample[samples] - own.start, np.abs(signed)
        found = adjust(sizes)
        pvalues[samples], qvalues[samples] = sizes[places], found[places]
        calls[samples], kinds[samples] = 0, -1
        called, genes = np.divmod(np.flatnonzero((found <= fdr)[places]), adata.n_vars)
        calls[samples[called], genes] = signs = np.where(np.signbit(signed[places[called], genes]), -1, 1)
        kinds[samples[called], genes] = across[study.cohort.subjects.codes[samples[called]], genes] == signs
    result = Result(
        scored.status,
        calls,
        {"log2fc": scored.sample_log2fc, "pvalues": pvalues, "qvalues": qvalues, "kind": kinds},
        labels={"kind": KINDS},
        rank_by=("kind", "pvalues", "-log2fc"),
    )
    store(
        adata,
        key_added,
        result,
        method="region_outliers",
        units=Grouping("sample", None, adata.obs_names, np.arange(adata.n_obs)),
        expression=study.expression,
        parameters=fitted.parameters | {"fdr": fdr},
    )
