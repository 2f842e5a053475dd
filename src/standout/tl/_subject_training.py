"""Training the subject test on the samples that can be tested, and saying which were left out."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import listing, require
from standout.methods.subject_test.layout import FEWEST_REFERENCE, Layout
from standout.methods.subject_test.model import Model, Tested
from standout.methods.subject_test.prediction import predictable
from standout.methods.subject_test.training import Checks, train
from standout.model import workers
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.gene_sample import gene_sample
from standout.model.rows import Rows
from standout.model.scale import Block


class Trained(NamedTuple):
    """The model and the rows that it tests. n_factors: for each region."""

    model: Model
    rows: Rows
    n_factors: NDArray[np.int32]

    def test(self, block: Block) -> Tested:
        return self.model.test(self.rows.values(block))


class _Sample(NamedTuple):
    """`values` are rows x the genes to learn from."""

    rows: Rows
    layout: Layout
    values: NDArray[np.float32]

    def keep(self, chosen: NDArray[np.bool_]) -> "_Sample":
        if chosen.all():
            return self
        return _Sample(self.rows.keep(chosen), self.layout.keep(chosen), self.values[chosen])


def train_on_cohort(
    adata: AnnData,
    cohort: Cohort,
    expression: Expression,
    *,
    covariates: NDArray[np.float64],
    families: NDArray[np.intp],
    n_factors: int | None,
    exclude_flagged: bool,
) -> tuple[Trained, dict[str, Any]]:
    """The trained test, and each sample's flags and scores. `covariates` are samples x terms."""
    sample = _training_sample(cohort, expression, covariates, families)

    def train_on(sample: _Sample) -> tuple[Model, Checks]:
        return train(sample.values, sample.layout, n_factors, adata.n_vars, workers.on_threads)

    # One thread rounds alike on every run, and is as fast on matrices this small.
    with workers.one_blas_thread():
        sample = _testable(adata, sample)
        model, checks = train_on(sample)
        flags = _flags(adata, cohort, sample.rows, checks, exclude_flagged)
        sound = ~checks.odd & (checks.swaps.partner < 0)
        if exclude_flagged and not sound.all():
            sample = _testable(adata, sample.keep(sound))
            model, checks = train_on(sample)
    if n_factors and (short := checks.n_factors < n_factors).any():
        log.warning(
            f"There are too few subjects or genes for n_factors={n_factors} in "
            f"{listing(cohort.regions.labels[short])}. As many as possible were removed, which leaves little "
            "to test: give fewer, or let the data decide."
        )
    return Trained(model, sample.rows, checks.n_factors), flags


def _training_sample(
    cohort: Cohort, expression: Expression, covariates: NDArray[np.float64], families: NDArray[np.intp]
) -> _Sample:
    """Without the rows that have no value."""
    rows = Rows.of(cohort, expression.scale)
    layout = Layout(
        rows.subject,
        rows.region,
        rows.mean(covariates),
        rows.depth(expression.scale),
        families,
        cohort.is_reference,
        len(cohort.regions),
    )
    values = rows.values(gene_sample(expression, cohort))
    return _Sample(rows, layout, values).keep(~np.isnan(values).all(axis=1))


def _testable(adata: AnnData, sample: _Sample) -> _Sample:
    """Without the rows that have nothing to be compared with."""
    rows, layout, _ = sample
    usable = predictable(layout)
    cause = f"a region needs {FEWEST_REFERENCE} usable reference subjects"
    if layout.covariates.size:
        cause += ", one more for each covariate or category, and every category among them"
    require(
        usable.any(),
        f"No sample can be tested: {cause}. Check subject=, region=, reference= and covariates=.",
    )
    require(
        layout.reference_rows.all() or usable[~layout.reference_rows].any(),
        f"No sample outside the reference can be tested: {cause}. Check region=, group= and covariates=.",
    )
    if not usable.all():
        log.warning(
            f"Not tested, since {cause}: {listing(adata.obs_names[rows.on_samples(~usable, False)])}."
        )
    return sample.keep(usable)


def _flags(adata: AnnData, cohort: Cohort, rows: Rows, checks: Checks, excluded: bool) -> dict[str, Any]:
    odd, partner = rows.on_samples(checks.odd, False), rows.on_samples(checks.swaps.partner, -1)
    fate = "left out of the test" if excluded else "kept in the test"
    if odd.any():
        log.warning(f"Samples that are odd as a whole, {fate}: {listing(adata.obs_names[odd])}.")
    if (partner >= 0).any():
        log.warning(
            f"Samples that look like another subject, {fate}: {listing(adata.obs_names[partner >= 0])}."
        )
    swap_with = pd.Categorical.from_codes(partner + 1, ["", *cohort.subjects.labels])
    return {
        "odd_sample": odd,
        "odd_score": rows.on_samples(checks.odd_score, np.nan),
        "swap_with": swap_with.remove_unused_categories(),
        "swap_score": rows.on_samples(checks.swaps.score, np.nan),
        "before": rows.on_samples(checks.before, np.nan),
        "after": rows.on_samples(checks.after, np.nan),
    }
