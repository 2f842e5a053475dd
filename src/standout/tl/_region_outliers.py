"""Outliers in single regions."""

from collections.abc import Sequence

import numpy as np
from anndata import AnnData

from standout._docs import SUBJECTS, document
from standout.errors import require_fdr
from standout.model.labels import Grouping
from standout.model.store import Result, store
from standout.model.subjects.calling import call_samples, make_calls
from standout.model.subjects.fitting import fit_for_regions
from standout.model.subjects.options import PARAMETERS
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
    "confirmed" if the subject test calls the same change genome-wide, and otherwise "unconfirmed".
    The unconfirmed come first.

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
    study, scored = fitted.study, fitted.scored
    across = make_calls(study, scored, fdr, against=saved).calls
    calls, pvalues, qvalues, confirmed = call_samples(study, scored, across, fdr, alone=saved is not None)
    result = Result(
        scored.status,
        calls,
        {"log2fc": scored.sample_log2fc, "pvalues": pvalues, "qvalues": qvalues, "kind": confirmed},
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
