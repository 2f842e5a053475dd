"""EVA's p-values: how far a subject lies in the multivariate t of the reference's mixed model."""

import numpy as np
from numpy.typing import NDArray

from standout.methods.published.mixed_model import mixed_model
from standout.numerics.multivariate_t import joint_tail

KINDS = ("weakest", "joint")
ROUNDING = 1e-7  # A value this near the fitted mean has no direction.


def eva_pvalues(cube: NDArray[np.float64], is_reference: NDArray[np.bool_], kind: str) -> NDArray[np.float64]:
    """Subjects x genes, from subjects x regions x genes; NaN where the model cannot be fitted.

    The model is fitted to n reference subjects, n_j of them in region j. It gives the means mu_j, the total
    variance v and the correlation rho. T is multivariate t on n - 1 degrees of freedom with that correlation,
    over the m regions that the subject has, and d_j = (y_j - mu_j) / sqrt(v).

    "joint" is the paper's figure, 2 P(T_j > |d_j| for all j). It is far too small to be a p-value.

    "weakest" leaves the subject out of the fit and divides d_j by sqrt(1 + 1 / n_j). With c the smallest
    |d_j|, it is the larger of 2 P(T_j > c for all j) and 2 P(mean T > |mean d|), or 1 if the d_j differ in
    sign. The first tail keeps one region from carrying the result. The second is an exact t-test in a
    balanced design, so the larger of the two stays valid although rho is only an estimate.
    """
    held_out = kind == "weakest"
    model = mixed_model(cube[is_reference], leave_out=held_out)
    fit = np.cumsum(is_reference) * is_reference * held_out
    variance = (model.subject_var + model.residual_var)[fit]
    correlation, df = model.subject_var[fit] / variance, model.n_subjects[fit] - 1
    deviation = (cube - model.means[fit]) / np.sqrt(variance)[:, None]
    if held_out:
        deviation /= np.sqrt(1 + 1 / np.maximum(model.n_observed[fit], 1))
    deviation = np.moveaxis(deviation, 1, -1)
    low, high = np.fmin.reduce(deviation, axis=-1), np.fmax.reduce(deviation, axis=-1)

    pvalues = np.where(np.isnan(low), np.nan, 1.0)
    tested = (low > ROUNDING) | (high < -ROUNDING) if held_out else ~np.isnan(low)
    distance, correlation, df = np.abs(deviation[tested]), correlation[tested], df[tested]
    if held_out:
        observed = ~np.isnan(distance)
        m = observed.sum(axis=1)
        mean = np.nansum(distance, axis=1) / m / np.sqrt(correlation + (1 - correlation) / m)
        weakest = np.where(observed, np.fmin.reduce(distance, axis=1)[:, None], np.nan)
        tail = np.maximum(
            joint_tail(weakest, correlation, df), joint_tail(mean[:, None], 0 * correlation, df)
        )
    else:
        tail = joint_tail(distance, correlation, df)
    pvalues[tested] = np.minimum(2 * tail, 1)
    return pvalues
