"""GTEx's median Z: today's practice, and the baseline of the subject test."""

from numbers import Real
from typing import Literal

import numpy as np
from anndata import AnnData

from standout._docs import SUBJECTS, document
from standout._settings import log
from standout.errors import listing, option, require, require_count_or_share
from standout.methods.comparators import median_z as method
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.rows import Rows
from standout.model.source import LARGE_BLOCK_VALUES
from standout.model.store import Result, store
from standout.model.workers import on_threads
from standout.numerics.slicing import runs


@document(SUBJECTS)
def median_z(
    adata: AnnData,
    *,
    subject: str | None = "subject",
    region: str | None = "region",
    group: str | None = None,
    reference: str | None = None,
    n_factors: float = 0,
    threshold: float = 2,
    min_regions: int = 2,
    one_per_gene: bool = True,
    max_outliers: int | Literal["auto"] | None = "auto",
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "median_z",
) -> None:
    """Score each subject by its median z over regions, and call outliers by GTEx's rule.

    There is no error control: see `subject_outliers`.

    Parameters
    ----------
    adata
    subject
    region
    group
    reference
    n_factors
        Principal components to remove in each region first: a count, or below 1 a share of its subjects.
    threshold
        The least `|median z|` of a call.
    min_regions
        The regions that a subject needs for a score, or all of them if the cohort has fewer.
    one_per_gene
        Call only each gene's most extreme subject, or those that tie for it.
    max_outliers
        A subject with this many calls or more loses them all, and no runner-up takes its place. `"auto"` is
        GTEx's 50 or, if that is more, five times the calls of the median subject, as 50 was in GTEx. With a
        reference, the higher of its median and the others' counts. `so.get.parameters` gives the number.
        `None` keeps every subject.
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls`, `_score`, `_log2fc` and `_regions_observed`. `obs["<key>_dropped"]` marks
    the subjects that reached `max_outliers`, whose scores are kept.

    References
    ----------
    li2017

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.median_z(adata, n_factors=2)
    >>> so.get.hits(adata, "median_z")["gene"].is_unique
    True
    """
    require_count_or_share("n_factors", n_factors, "components")
    require(threshold > 0, f"threshold must be positive, not {threshold}.")
    require(min_regions >= 1, f"min_regions must be 1 or more, not {min_regions}.")
    require(
        max_outliers in (None, "auto") or (isinstance(max_outliers, Real) and max_outliers >= 1),
        f"max_outliers must be 1 or more, 'auto' or None, not {max_outliers!r}.",
    )
    cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
    expression = Expression(adata, layer=layer, scale=scale, block_values=LARGE_BLOCK_VALUES)
    rows = Rows.of(cohort.subjects.codes, cohort.regions.codes, expression.scale)
    regions, n_subjects = runs(rows.region), len(cohort.subjects)
    is_reference = cohort.is_reference[rows.subject]
    fewest = min(min_regions, len(regions))

    factors = [np.empty((0, 0))] * len(regions)
    if n_factors:
        summed = expression.sum(lambda block: method.covariances(rows.log2(block), regions, is_reference))
        factors = list(on_threads(lambda covariance: method.components(covariance, n_factors), summed))
    score, log2fc, observed, status = expression.map(
        lambda block: method.median_z(
            rows.log2(block), regions, is_reference, factors, rows.subject, n_subjects, fewest
        )
    )

    calls = method.call(score, threshold, one_per_gene)
    n_calls = np.count_nonzero(calls, axis=1)
    if max_outliers == "auto":
        tested = ~np.isnan(score).all(axis=1)
        groups = cohort.is_case, cohort.is_reference
        max_outliers = max(method.usual_limit(n_calls[group & tested]) for group in groups)
    dropped = n_calls >= (max_outliers or np.inf)
    calls[dropped] = 0
    if dropped.any():
        log.info(
            f"Median Z drops the subjects with {max_outliers} or more outliers: "
            f"{listing(cohort.subjects.labels[dropped])}. Pass {option('max_outliers', None)} to keep them."
        )
    observed = observed.astype(np.min_scalar_type(-len(regions) - 1))
    result = Result(
        status,
        calls,
        {"log2fc": log2fc, "score": score, "regions_observed": observed},
        samples={"dropped": dropped[cohort.subjects.codes]},
    )
    parameters = cohort.parameters | {
        "n_factors": n_factors,
        "threshold": threshold,
        "min_regions": min_regions,
        "one_per_gene": one_per_gene,
        "max_outliers": max_outliers,
    }
    store(
        adata,
        key_added,
        result,
        method="median_z",
        units=cohort.subjects,
        expression=expression,
        parameters=parameters,
    )
