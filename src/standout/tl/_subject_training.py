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
    rows, sample = Rows.of(cohort, expression.scale), gene_sample(expression, cohort)
    values = rows.values(sample)
    del sample
    layout = Layout(
        rows.subject,
        rows.region,
        rows.mean(covariates),
        rows.depth(expression.scale),
        families,
        cohort.is_reference,
        len(cohort.regions),
    )

    def train_on(chosen: NDArray[np.bool_]) -> tuple[Trained, Checks]:
        """Those of the `chosen` rows that cannot be tested are struck from it."""
        chosen[np.flatnonzero(chosen)] = _testable(adata, rows.keep(chosen), layout.keep(chosen))
        kept = values if chosen.all() else values[chosen]
        model, checks = train(kept, layout.keep(chosen), n_factors, adata.n_vars, workers.on_threads)
        return Trained(model, rows.keep(chosen), checks.n_factors), checks

    # One thread rounds alike on every run, and is as fast on matrices this small.
    with workers.one_blas_thread():
        chosen = ~np.isnan(values).all(axis=1)
        trained, checks = train_on(chosen)
        flags = _flags(adata, cohort, trained.rows, checks, exclude_flagged)
        sound = ~checks.odd & (checks.swaps.partner < 0)
        if exclude_flagged and not sound.all():
            chosen[np.flatnonzero(chosen)] = sound
            trained, _ = train_on(chosen)
    if n_factors and (short := trained.n_factors < n_factors).any():
        log.warning(
            f"There are too few subjects or genes for n_factors={n_factors} in "
            f"{listing(cohort.regions.labels[short])}. As many as possible were removed, which leaves little "
            "to test: give fewer, or let the data decide."
        )
    return trained, flags


def _testable(adata: AnnData, rows: Rows, layout: Layout) -> NDArray[np.bool_]:
    """The rows that have something to be compared with."""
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
    return usable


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
