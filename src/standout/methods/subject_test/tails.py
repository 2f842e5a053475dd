"""p-values from a t distribution whose width and tail weight are checked against the statistics."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from standout.methods.subject_test.sums import Counts, Each, Mask, Values
from standout.numerics.kernel import kernel
from standout.numerics.slicing import bands

STEPS = 256  # Bins in each unit of log(1 + |t|).
N_BINS = 8 * STEPS
EDGES = np.expm1(np.arange(N_BINS + 1) / STEPS)
FIT_EDGES = np.arange(0, N_BINS, 16)
FEWEST_TESTS = 2000
BULK = 2e-4
CAUTION = 1.3
FAR_DF = 15
FAR_DF_AGAINST_CONTROLS = 8  # The cases may hold common variation that the controls happen to lack.
N_STRATA = 4


class Tail(NamedTuple):
    """|t| / width follows Student's t on df degrees of freedom, and beyond the bulk on at most far_df."""

    width: float
    df: float
    far_df: float = math.inf

    def beyond(self) -> NDArray[np.float64]:
        """The one-sided p-value at each of the bins' edges."""
        t, end = -EDGES / self.width, special.stdtrit(self.df, BULK / 2)
        far_df = min(self.far_df, self.df)
        far = BULK / 2 * special.stdtr(far_df, t[t < end]) / special.stdtr(far_df, end)
        return np.maximum(np.append(special.stdtr(self.df, t[t >= end]), far), 1e-300)


def on_common_df(t: Values, df: Values, common: float) -> Values:
    """The |t| on `common` degrees of freedom that is as rare, by Wallace's approximate normal deviate.

    That is z = (8 v + 1) / (8 v + 3) sqrt(v ln(1 + t^2 / v)), for t on v degrees of freedom.
    """

    def slope(v: Any) -> Any:
        return v * ((8 * v + 1) / (8 * v + 3)) ** 2

    exponent = np.log1p(t * t / df) * (slope(df) / slope(common))
    return np.sqrt(common * np.expm1(np.minimum(exponent, 60)))


def position(size: Values) -> Values:
    """Where each |t| falls among the bins."""
    return np.minimum(np.log1p(size) * STEPS, N_BINS - 1)


def share_beyond(t: Values, n_values: int) -> Values:
    """At each of the bins' edges, how many of `t` lie beyond it, as a share of `n_values`."""
    counts = np.bincount(position(t).astype(np.intp), minlength=N_BINS + 1)
    return (counts[::-1].cumsum()[::-1] / max(n_values, 1)).astype(np.float32)


def fit_tails(
    positions: Values, observed: Counts, tied: Mask, df: float, has_cases: bool, each: Each
) -> list[Tail]:
    """The four tails: down and up from one region, then down and up from several.

    Genes with many ties do not follow a t in the bulk, so they have no say.
    """

    def count(subjects: slice) -> NDArray[np.int64]:
        counts = np.zeros((N_STRATA, N_BINS), np.int64)
        _histogram(positions[subjects], observed[subjects], tied, counts)
        return counts

    strata = functools.reduce(np.add, each(count, bands(positions.shape)))
    tails = list(each(functools.partial(fit_tail, df=df), list(strata)))
    # A mean of regions looks normal in the bulk even where its far tail is not, which the fit cannot see.
    far_df = FAR_DF_AGAINST_CONTROLS if has_cases else FAR_DF
    return tails[:2] + [tail._replace(far_df=far_df) for tail in tails[2:]]


def to_pvalues(
    positions: Values, observed: Counts, table: NDArray[np.float64], each: Each
) -> tuple[Values, Values]:
    """Two-sided p-values, and the normal scores that match them, written over `positions`.

    `table` has the one-sided p-value at each of the bins' edges, for each of the four tails.
    """
    log_p, normal = np.log(2 * table).astype(np.float32), -special.ndtri(table).astype(np.float32)
    pvalues = np.empty_like(positions)

    def convert(subjects: slice) -> None:
        found = pvalues[subjects]
        _look_up(positions[subjects], observed[subjects], log_p, normal, found)
        np.maximum(np.exp(found, out=found), np.finfo(np.float32).tiny, out=found)

    list(each(convert, bands(positions.shape)))
    return pvalues, positions


def fit_tail(counts: NDArray[np.int64], df: float) -> Tail:
    """The most likely width and degrees of freedom, at most `df`, for the bulk of a histogram of |t|.

    The bulk ends where theory expects the share BULK beyond, so clear outliers have no say.
    What the fit adds to 1 / df is multiplied by CAUTION, since a mix of light and heavy noise is heavier far
    out than its bulk shows.
    """
    if counts.sum() < FEWEST_TESTS:
        return Tail(1, df)
    below = np.concatenate([[0], counts.cumsum()])
    median = np.interp(below[-1] / 2, below, EDGES)
    rough = max(median / special.stdtrit(df, 0.75), 0.5)
    edges = FIT_EDGES[EDGES[FIT_EDGES] <= max(rough, 1) * special.stdtrit(df, 1 - BULK / 2)]
    seen = np.diff(below[edges])

    def likelihood(width: NDArray[np.float64], df: NDArray[np.float64]) -> NDArray[np.float64]:
        shares = -np.diff(special.stdtr(df[..., None], -EDGES[edges] / width[..., None]))
        return np.log(np.maximum(shares / shares.sum(-1, keepdims=True), 1e-300)) @ seen

    log_width, weight = np.log(rough), 1 / df + 0.2
    offsets = np.linspace(-1, 1, 5)
    for reach in 0.2 * 0.5 ** np.arange(7):
        log_widths, weights = np.meshgrid(
            log_width + reach * offsets, np.maximum(weight + reach * offsets, 1 / df)
        )
        found = likelihood(np.exp(log_widths), 1 / weights)
        log_width, weight = log_widths.flat[found.argmax()], weights.flat[found.argmax()]
    return Tail(float(np.exp(log_width)), float(1 / (1 / df + CAUTION * (weight - 1 / df))))


@kernel
def _histogram(positions: Values, observed: Counts, tied: Mask, counts: NDArray[np.int64]) -> None:
    for subject in range(len(positions)):
        for gene in range(positions.shape[1]):
            place = positions[subject, gene]
            if not (np.isnan(place) or tied[gene]):
                counts[2 * (observed[subject, gene] > 1) + (place > 0), int(abs(place))] += 1


@kernel
def _look_up(positions: Values, observed: Counts, log_p: Values, normal: Values, found: Values) -> None:
    for subject in range(len(positions)):
        for gene in range(positions.shape[1]):
            place = positions[subject, gene]
            if np.isnan(place):
                found[subject, gene] = np.nan
                continue
            tail, step = 2 * (observed[subject, gene] > 1) + (place > 0), int(abs(place))
            share = abs(place) - np.float32(step)
            found[subject, gene] = log_p[tail, step] + share * (log_p[tail, step + 1] - log_p[tail, step])
            score = normal[tail, step] + share * (normal[tail, step + 1] - normal[tail, step])
            positions[subject, gene] = math.copysign(score, place)
