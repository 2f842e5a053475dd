"""The mean and SD of normal values, some of which are only known to lie below a limit.

With b = 1 / SD and a = mean / SD the log likelihood is concave (Olsen 1978). Each Newton step replaces the
censored part, m ln Phi(b limit - a), by the parabola -k (b limit - a - u)^2 / 2, and has a closed form.
"""

import math
from typing import NamedTuple

from standout.numerics.kernel import kernel

MOST_STEPS = 30
SETTLED = 1e-4
AT_LIMIT = 0.5  # Values assumed at the limit when all are censored, without which the mean has no bound.


class Sums(NamedTuple):
    """The weight, sum and sum of squares of the measured values; the weight and limit of the censored."""

    n: float
    total: float
    squares: float
    censored: float
    limit: float


class Fit(NamedTuple):
    """A value x has the z-score (x - `centre`) / `sd` + `z`. Only `centre` is known to 1 / sqrt(`n`) SDs.

    `df` is that of `sd`, and `limit_z` the z-score of the limit.
    """

    centre: float
    z: float
    sd: float
    n: float
    df: float
    limit_z: float


@kernel
def fit_normal(
    sums: Sums, own_df: float, inflation: float, prior: float, prior_df: float, limit_z: float
) -> Fit:
    """The fit under a prior variance, starting from `limit_z`.

    Each degree of freedom of the values counts as `own_df`, and their variance is multiplied by `inflation`.
    """
    n, total, squares, censored, limit = sums
    assumed = AT_LIMIT * censored / (censored + n)
    fit = Fit(0.0, 0.0, 1.0, 1.0, 1.0, 0.0)
    for _ in range(MOST_STEPS):
        curvature = target = 0.0
        if censored:
            start = min(max(limit_z, -8.0), 6.0)
            ratio = math.exp(-(start**2) / 2) * math.sqrt(2 / math.pi) / math.erfc(-start / math.sqrt(2))
            curvature, target = censored * ratio * (start + ratio), start + 1 / (start + ratio)
        at_limit = curvature + assumed
        weight = n + at_limit
        centre = (total + at_limit * limit) / weight
        scatter = max(squares + at_limit * limit**2 - weight * centre**2, 0.0)
        quadratic = own_df * inflation * scatter + prior_df * prior
        linear = own_df * curvature * target * (limit - centre)
        df = own_df * n * max(1 - 1 / weight, 0.0) + prior_df
        b = (linear + math.sqrt(linear**2 + 4 * df * quadratic)) / (2 * quadratic)
        z = curvature * target / weight
        fit = Fit(centre, z, 1 / b, weight, (df + quadratic * b**2) / 2, b * (limit - centre) + z)
        if not censored or abs(fit.limit_z - limit_z) < SETTLED:
            break
        limit_z = fit.limit_z
    return fit
