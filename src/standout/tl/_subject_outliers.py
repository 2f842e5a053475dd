"""The recommended subject test."""

from collections.abc import Sequence
from typing import Any, cast

from anndata import AnnData

from standout._docs import SUBJECTS, document
from standout.errors import require_fdr
from standout.model.store import store
from standout.model.subjects.calling import make_calls
from standout.model.subjects.candidates import Candidates, candidate_table, is_per_subject, listed_genes
from standout.model.subjects.fitting import fit_for_subjects
from standout.model.subjects.options import PARAMETERS, as_list
from standout.tl._against import Against, opened
from standout.tl._subject_result import subject_result


@document(PARAMETERS, SUBJECTS)
def subject_outliers(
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
    candidates: Candidates | None = None,
    fdr: float = 0.05,
    exclude_flagged: bool = True,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "subject_outliers",
) -> None:
    """Test every subject at every gene for extreme expression across the regions that it has.

    Each sample is predicted from the other subjects, through hidden factors and covariates. A subject's
    residuals are joined over its regions, and called if they exceed both the ordinary variation between
    subjects and the noise of single samples.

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
    candidates
        A list of IDs or symbols limits q-values and calls to those genes. A mapping from subject to genes,
        or a table with the columns `subject`, `gene` and optionally `direction`, as `so.io.read_variants`
        gives, adds a false discovery rate within each subject's own genes to the genome-wide one.
    fdr
    exclude_flagged
    layer
    scale
    key_added

    Notes
    -----
    The layers `<key>_calls`, `_pvalues`, `_qvalues`, `_score`, `_log2fc`, `_regions_supporting` and
    `_regions_observed` have a value for every subject and gene. `so.get.hits` adds each call's `observed`
    and `expected` value in the units of the input, its `kind` and its supporting `regions`.
    `so.get.samples` has the quality flags, and `so.get.candidates` every candidate, called or not.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> hits = so.get.hits(adata, "subject_outliers")

    References
    ----------
    benjamini1995
    """
    require_fdr(fdr)
    saved = opened(against)
    names = None if is_per_subject(candidates) else as_list(cast(Any, candidates))
    listed = None if names is None else listed_genes(adata, names)
    fitted = fit_for_subjects(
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
    study = fitted.study
    table = candidate_table(adata, study.cohort.subjects, candidates) if is_per_subject(candidates) else None
    scored = fitted.scored
    decision = make_calls(study, scored, fdr, against=saved, listed=listed, candidates=table)
    store(
        adata,
        key_added,
        subject_result(study, scored, decision, fdr),
        method="subject_outliers",
        units=study.cohort.subjects,
        expression=study.expression,
        parameters=fitted.parameters | {"candidates": names, "fdr": fdr},
    )
