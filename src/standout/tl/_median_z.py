"""GTEx's median Z: today's practice, and the baseline of the subject test."""

import numpy as np
from anndata import AnnData

from standout.errors import require
from standout.methods.comparators import median_z as method
from standout.methods.subject_test.layout import runs
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.rows import Rows
from standout.model.source import LARGE_BLOCK_VALUES
from standout.model.store import Result, store
from standout.model.workers import on_threads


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
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "median_z",
) -> None:
    """Score each subject by its median z over regions. There is no error control: see `subject_outliers`.

    Parameters
    ----------
    group, reference
        Take each mean and SD from the group `reference` of the column `group`, instead of from everyone.
    n_factors
        Principal components to remove in each region first: a count, or below 1 a share of its subjects.
    threshold
        The least |median z| of a call.
    min_regions
        The regions that a subject needs for a score, or all of them if the cohort has fewer.
    """
    require(
        0 <= n_factors < 1 or (n_factors >= 1 and float(n_factors).is_integer()),
        f"n_factors must be a whole number of components or a share below 1, not {n_factors}.",
    )
    require(threshold > 0, f"threshold must be positive, not {threshold}.")
    require(min_regions >= 1, f"min_regions must be 1 or more, not {min_regions}.")
    cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
    expression = Expression(adata, layer=layer, scale=scale, block_values=LARGE_BLOCK_VALUES)
    rows = Rows.of(cohort, expression.scale)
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

    calls = (score >= threshold).view(np.int8) - (score <= -threshold)
    observed = observed.astype(np.min_scalar_type(-len(regions) - 1))
    result = Result(status, calls, {"log2fc": log2fc, "score": score, "regions_observed": observed})
    parameters = cohort.parameters | {
        "n_factors": n_factors,
        "threshold": threshold,
        "min_regions": min_regions,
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
