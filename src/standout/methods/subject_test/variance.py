"""Variances that borrow from similar genes, and that can leave a family out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Codes, Mask, Values, quotient
from standout.methods.subject_test.groups import Groups
from standout.numerics.variance_trend import TIE, Prior, fit_prior

LEAST_LEFT = np.float32(0.25)
LEAST_NORM = 1e-3  # The residuals of a gene without variation are rounding errors, which stay below this.


class Variance(NamedTuple):
    """`total` is a sum of squares on `df` degrees of freedom, the prior's included in both."""

    total: Values
    df: Values
    floor: Values

    @classmethod
    def of(cls, total: Values, df: Values, prior: Values, prior_df: Values, floor: Values) -> "Variance":
        borrowed = prior * prior_df
        return cls(total + borrowed, df + prior_df, np.maximum(floor, borrowed / (df + prior_df)))

    def without(self, squares: Any = 0, df: Any = 0) -> tuple[Values, Values]:
        """The variance and its degrees of freedom, less someone's own part in them."""
        left, variance = self.df - df, self.total - squares
        variance /= np.maximum(left, 1, out=left)
        return np.maximum(variance, self.floor), left


class Spread(NamedTuple):
    """A variance, with the sums of the zeroth, second and fourth powers of the values behind it."""

    variance: Variance
    powers: Values

    def without(self, own: Sequence[Any]) -> tuple[Values, Values]:
        """Less a family's part in the squares, the df and the three powers.

        A heavy-tailed sample says less about its variance: the df are divided by 1 + excess kurtosis / 2.
        """
        variance, df = self.variance.without(*own[:2])
        n, second, fourth = (total - part for total, part in zip(self.powers, own[2:], strict=True))
        excess = np.maximum(fourth - 3 * quotient(second**2, n), 0) / variance**2
        return variance, np.maximum(df / (1 + excess / (2 * df)), 1)


class Trend(NamedTuple):
    """A gene's prior variance, from its level and from a hint: how noisy it is elsewhere, in logs."""

    plain: Prior
    slope: float
    hinted: Prior

    def at(self, level: Values, hint: Values) -> tuple[Values, Values]:
        """The variance and its degrees of freedom. A hint of NaN is none."""
        known = ~np.isnan(hint)
        prior = np.where(known, self.hinted.at(level) * np.exp(self.slope * hint), self.plain.at(level))
        return prior.astype(np.float32), np.where(known, self.hinted.df, self.plain.df).astype(np.float32)


def learn_prior(variance: Values, df: Values, level: Values, clear: Mask) -> Prior:
    """Genes near their floor are all alike, so only the `clear` ones say how much genes differ."""
    prior = fit_prior(variance, df, level, c.MOST_PRIOR_DF)
    if c.FEWEST_GENES <= np.count_nonzero(clear) < len(clear):
        own = fit_prior(variance[clear], df[clear], level[clear], c.MOST_PRIOR_DF)
        # A prior's scale goes with its df: that of a weak one lies far below the mean variance.
        shift = np.log(own.at(level[clear]) / prior.at(level[clear])).mean()
        low = prior.knots < own.knots[0]
        return Prior(
            np.append(prior.knots[low], own.knots), np.append(prior.logs[low] + shift, own.logs), own.df
        )
    return prior


def learn_trend(
    plain: Prior, variance: Values, df: Values, level: Values, hint: Values, hint_df: Values, clear: Mask
) -> Trend:
    """A hint cannot add more degrees of freedom than it has, `hint_df`."""
    known = ~np.isnan(hint) & (variance > TIE) & (df > 0)
    if np.count_nonzero(known) < c.FEWEST_GENES or not np.ptp(hint[known]):
        return Trend(plain, 0.0, plain)
    variance, df, level, hint = (values[known] for values in (variance, df, level, hint))
    slope = float(np.clip(np.polyfit(hint, np.log(variance / plain.at(level)), 1)[0], 0, 1.5))
    hinted = learn_prior(variance / np.exp(slope * hint), df, level, clear[known])
    return Trend(
        plain, slope, hinted._replace(df=min(hinted.df, plain.df + float(np.median(hint_df[known]))))
    )


def hint_from(prior: Values, prior_df: Any, variance: Values, df: Values) -> Values:
    """ln of the shrunken variance over the prior's; NaN without data."""
    shrunken = Variance.of(variance * df, df, prior, prior_df, np.zeros_like(df))
    ratio = np.log(shrunken.total / shrunken.df / prior, dtype=np.float32)
    return np.where((variance > TIE) & (df > 0), ratio, np.float32(np.nan))


class Freedom(NamedTuple):
    """Of a set of `n` residuals, which are correlated since they were predicted from one another.

    share: the degrees of freedom that each brings to their sum of squares.
    kin: what each takes along when its family leaves; below 1 if relatives resemble each other.
    """

    n: Values
    share: Values
    kin: Values

    def inside(self, count: Values) -> Values:
        """The variance of a residual, relatively, when only `count` of the n are left in the fit."""
        return quotient(self._left(count), self.share)

    def outside(self, count: Values) -> Values:
        """The same for one that is not among them."""
        return self.share / self._left(count + 1)

    def _left(self, count: Values) -> Values:
        """1 - a typical leverage. Fewer values lose as many degrees of freedom as all did."""
        return np.maximum(1 - self.n * (1 - self.share) / np.maximum(count, 1), LEAST_LEFT)


def learn_freedom(z: Values, family: Codes) -> tuple[float, float, float]:
    """Satterthwaite's n^2 / sum of squared correlations, from residuals x genes, less what chance adds."""
    n = len(z)
    z = z[:, np.linalg.norm(z, axis=0) > LEAST_NORM]
    if z.shape[1] < c.FEWEST_GENES or n < c.FEWEST_REFERENCE:
        return n, max(n - 1, 0) / max(n, 1), 1.0
    z = z / np.linalg.norm(z, axis=0)
    z = quotient(z, np.linalg.norm(z, axis=1, keepdims=True))

    def correlated(rows: Values) -> float:
        gram = rows @ rows.T if len(rows) < rows.shape[1] else rows.T @ rows
        return max(float((gram**2).sum()) - len(rows) * (len(rows) - 1) / rows.shape[1], len(rows))

    within = sum(correlated(z[own]) if len(own) > 1 else 1 for own in Groups.of(family).members())
    return n, min(n / correlated(z), n / within * (n - 1) / n), n / within
