"""What each member of the reference is expected to show, from the other families alone."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values, column_dot, quotient
from standout.methods.subject_test.carriers import Rule, apart, log_chance
from standout.methods.subject_test.factors import Factors
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.parameters import select

MOST_STEPS = 12  # Of conjugate gradients, which need one for a lone gap.
SETTLED = 1e-5


class Prediction(NamedTuple):
    """Rows x genes. `filled` has predictions for gaps and suspects; `inside` marks the other cells."""

    filled: Values
    residuals: Values
    inside: Mask

    @property
    def expected(self) -> Values:
        return self.filled - self.residuals


def predict(values: Values, factors: Factors, layout: Layout, typical: float) -> Prediction:
    """`values` are rows x genes, near zero, with NaN for gaps. `typical` is a residual's usual variance.

    An outlier would leak into the predictions of others, so suspects are set aside. They are sought in the
    plain values, where carriers cannot explain one another, and then in the residuals of subjects and of
    single samples. They stay aside only if the rest is then explained far better, which spares a batch.
    """
    seen = ~np.isnan(values)
    values = values if seen.all() else np.where(seen, values, np.float32(0))
    found = _without(values, seen, factors)
    for propose in (_plain_suspects, _subject_suspects, _sample_suspects):
        suspects = propose(found, factors, layout, typical)
        genes = np.flatnonzero(suspects.any(axis=0))
        if len(genes):
            before = select(found, genes)
            trial = _without(values[:, genes], before.inside & ~suspects[layout.subject][:, genes], factors)
            better = _explains_better(before, trial, factors, layout, typical)
            for whole, part in zip(found, trial, strict=True):
                whole[:, genes[better]] = part[:, better]
    return found


def _without(values: Values, inside: Mask, factors: Factors) -> Prediction:
    filled = values * inside
    if len(genes := np.flatnonzero(~inside.all(axis=0))):
        filled[:, genes] = _most_likely(filled[:, genes], ~inside[:, genes], factors)
    return Prediction(filled, factors.residuals(filled), inside)


def _most_likely(values: Values, unknown: Mask, factors: Factors) -> Values:
    """Minimise x' P x over the unknown cells, for all genes at once."""
    unknown = unknown.astype(np.float32)
    downhill = direction = -factors.precision(values) * unknown
    slope = first = column_dot(downhill, downhill)
    for _ in range(MOST_STEPS):
        if not (active := slope > SETTLED * first).any():
            break
        bend = factors.precision(direction) * unknown
        step = quotient(slope * active, column_dot(direction, bend))
        values, downhill = values + step * direction, downhill - step * bend
        slope, previous = column_dot(downhill, downhill) * active, slope
        direction = downhill + quotient(slope, previous) * direction
    return values


def _by_subject(values: Values, inside: Mask, factors: Factors, layout: Layout) -> tuple[Values, Mask]:
    """Each subject's mean, and whether it has one."""
    weights = 1 / factors.error
    total = layout.subjects.sum(inside, weights=weights)
    return quotient(layout.subjects.sum(values, inside, weights), total), total > 0


def _standing_apart(squares: Values, counted: Mask, typical: float, layout: Layout) -> Mask:
    n = counted.sum(axis=0, dtype=np.float32)
    prior = np.array([typical, c.FIRST_PRIOR_DF], np.float32)
    # A whole family may share a defect, however large it is.
    share = max(c.MOST_CARRIERS, min(float(layout.families.sizes.max()) / len(squares) + 1e-6, 0.5))
    rule = Rule(c.SUSPECT_CHANCE, c.GAP_SD, 0, share)
    return squares > apart(squares, n, np.maximum(n - 1, 0), prior[0], prior[1], rule).edge


def _plain_suspects(found: Prediction, factors: Factors, layout: Layout, typical: float) -> Mask:
    means, counted = _by_subject(found.filled, found.inside, factors, layout)
    ordered = np.sort(np.ascontiguousarray(np.where(counted, means, np.inf).T), axis=1)
    count = counted.sum(axis=0)[:, None]
    middle = np.take_along_axis(ordered, np.hstack([np.maximum(count - 1, 0), count]) // 2, axis=1)
    squares = np.where(counted, means - middle.mean(axis=1), np.float32(0)) ** 2
    return _standing_apart(squares, counted, typical / 2, layout)


def _subject_suspects(found: Prediction, factors: Factors, layout: Layout, typical: float) -> Mask:
    means, counted = _by_subject(found.residuals, found.inside, factors, layout)
    weight = layout.subjects.sum(1 / factors.error) / layout.subjects.sizes
    return _standing_apart(means**2 * weight, counted, typical / 2, layout)


def _sample_suspects(found: Prediction, factors: Factors, layout: Layout, typical: float) -> Mask:
    """The subject with the sample that is furthest out in its own region."""
    squares = _squares(found, factors)
    n, total = layout.regions.sum(found.inside), layout.regions.sum(squares)
    total += np.float32(c.FIRST_PRIOR_DF * typical)
    suspects = np.zeros((len(layout.family), squares.shape[1]), bool)
    shares = np.divide(squares, layout.regions.spread(total), out=squares)
    genes, rows = np.arange(squares.shape[1]), shares.argmax(axis=0)
    own = n[layout.region[rows], genes]
    rest_share = 1 - shares[rows, genes] * quotient(own, own - 1)
    chance = log_chance(n.sum(axis=0), np.ones(1), rest_share, own - 2 + c.FIRST_PRIOR_DF)
    suspects[layout.subject[rows], genes] = (chance < np.log(c.SUSPECT_CHANCE)) & (own >= c.FEWEST_REFERENCE)
    return suspects


def _squares(found: Prediction, factors: Factors) -> Values:
    squares = found.residuals**2
    squares *= found.inside
    squares /= factors.error
    return squares


def _explains_better(
    before: Prediction, trial: Prediction, factors: Factors, layout: Layout, typical: float
) -> Mask:
    (was, n, _), (left, n_left, cells) = (
        _mean_square(found, factors, layout, typical) for found in (before, trial)
    )
    chance = log_chance(n, n - n_left, left / was, cells - 1 + c.FIRST_PRIOR_DF)
    had, has = (layout.regions.sum(found.inside) for found in (before, trial))
    return (chance < 0) & (has >= np.maximum(had / 2, np.minimum(had, c.FEWEST_REFERENCE - 1))).all(axis=0)


def _mean_square(found: Prediction, factors: Factors, layout: Layout, typical: float) -> tuple[Values, ...]:
    """With the numbers of subjects and of cells that it comes from."""
    cells = layout.subjects.sum(found.inside)
    total = _squares(found, factors).sum(axis=0) + c.FIRST_PRIOR_DF * typical
    return total / (cells.sum(axis=0) + c.FIRST_PRIOR_DF), (cells > 0).sum(axis=0), cells.sum(axis=0)
