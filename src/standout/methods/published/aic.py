"""Outlying tissues by an information criterion: Kadota's AIC (2003, 2007), or its BIC counterpart."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.published.runs import tightest_runs
from standout.numerics.kernel import kernel
from standout.numerics.order import Sorted
from standout.numerics.status import Status

PENALTY = math.sqrt(2)
FEWEST_KEPT = 2

Criterion = Callable[[NDArray[np.float64], NDArray[np.intp], NDArray[np.intp], float], NDArray[np.float64]]


class Setting(NamedTuple):
    """`n_max` is a count of outliers, or below 1 a share of the values; `penalty` weighs each outlier."""

    n_max: float
    penalty: float


class Outliers(NamedTuple):
    calls: NDArray[np.int8]
    log2fc: NDArray[np.float32]
    status: NDArray[np.uint8]


def akaike(
    log_rss: NDArray[np.float64], n: NDArray[np.intp], total: NDArray[np.intp], penalty: float
) -> NDArray[np.float64]:
    """U = n ln(sigma) + penalty s ln(n!) / n, with sigma^2 = RSS / n.

    Of N = `total` values, s are removed and n remain. RSS is the sum of squares of those that remain about
    their mean, once all N are scaled to an SD (divisor N - 1) of 1.
    """
    cost = penalty * _log_factorial(n) / n
    return (log_rss - np.log(n)) * (n / 2) + (total - n) * cost


def bayes(
    log_rss: NDArray[np.float64], n: NDArray[np.intp], total: NDArray[np.intp], penalty: float
) -> NDArray[np.float64]:
    """U = N ln(RSS / N) - 2 ln(n!) + penalty s ln(N), in the symbols of `akaike`."""
    log_total = np.log(total)
    return (log_rss - log_total) * total - 2 * _log_factorial(n) + (total - n) * (penalty * log_total)


CRITERIA: dict[str, Criterion] = {"aic": akaike, "bic": bayes}


def outliers(
    values: NDArray[np.float64], ordered: Sorted, criterion: Criterion, setting: Setting
) -> Outliers:
    """Call the low and high values, at most N_max in all, whose removal minimises the criterion.

    Ties go to fewest low, then fewest high, and equal values are removed together or not at all.
    `log2fc` is the distance from the mean of what remains.
    """
    (calls,) = sweep(values, ordered, criterion, [setting])
    status = ordered.status()
    kept = (calls == 0) & ~np.isnan(values)
    mean = np.where(kept, values, 0).sum(axis=0) / np.where(status == Status.TESTED, kept.sum(axis=0), np.nan)
    log2fc = np.subtract(values, mean, out=np.empty(values.shape, np.float32))
    return Outliers(calls, log2fc, status)


def sweep(
    values: NDArray[np.float64], ordered: Sorted, criterion: Criterion, settings: Sequence[Setting]
) -> Iterator[NDArray[np.int8]]:
    """The calls under each setting, from one search: of each length, only the tightest run can win."""
    size, counts = len(values), np.maximum(ordered.counts, FEWEST_KEPT)
    tested = ordered.status() == Status.TESTED
    shortest = [np.where(tested, counts - most_outliers(counts, n_max), size + 1) for n_max, _ in settings]
    runs = tightest_runs(ordered.values, functools.reduce(np.minimum, shortest))
    whole = runs.spread[np.where(tested, size - counts, 0), np.arange(len(counts))]
    log_rss = _log_rss(runs.spread, whole, counts)
    total = counts[:1] if (counts == size).all() else counts  # Without gaps, one column serves all genes.

    @functools.lru_cache(maxsize=1)
    def scores(penalty: float) -> NDArray[np.float64]:
        return criterion(log_rss, runs.lengths[:, None], total, penalty)

    for setting, fewest in zip(settings, shortest, strict=True):
        first, length = np.zeros_like(counts), counts.copy()
        _choose(
            scores(setting.penalty), runs.first, size, fewest, np.full(len(counts), np.inf), first, length
        )
        lowest, highest = ordered.at(first), ordered.at(first + length - 1)
        yield (values > highest).view(np.int8) - (values < lowest).view(np.int8)


def landscape(rising: NDArray[np.float64], criterion: Criterion, setting: Setting) -> NDArray[np.float64]:
    """One gene's criterion for each count of low (rows) and high (columns) outliers.

    It is NaN past N_max, and where equal values would be parted.
    """
    total = np.array([len(rising)])
    removed = np.arange(most_outliers(total, setting.n_max)[0] + 1)
    parts_equals = np.append(False, np.diff(rising) == 0)
    spread = np.full((len(removed), len(removed)), np.nan)
    for low in removed[~parts_equals[removed]]:
        distance = rising[low:] - rising[low]
        spreads = np.cumsum(distance**2) - np.cumsum(distance) ** 2 / np.arange(1, len(distance) + 1)
        spread[low, : len(removed) - low] = spreads[::-1][: len(removed) - low]
    spread[:, parts_equals[-removed]] = np.nan
    n = np.maximum(total - removed[:, None] - removed, 1)
    return criterion(_log_rss(spread, spread[0, 0], total), n, total, setting.penalty)


def most_outliers(counts: NDArray[np.intp], n_max: float) -> NDArray[np.intp]:
    """N_max for each gene, from a count or a share below 1."""
    wanted = counts * n_max + 1e-9 if n_max < 1 else float(n_max)  # 0.29 x 100 falls just short of 29.
    return np.minimum(wanted, counts - FEWEST_KEPT).astype(np.intp)


def _log_rss(
    spread: NDArray[np.float64], whole: NDArray[np.float64], total: NDArray[np.intp]
) -> NDArray[np.float64]:
    """The log of sums of squares, in units of the variance of all values. Equal values give -inf."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = spread * ((total - 1) / whole)
        return np.log(scaled, out=scaled)


def _log_factorial(n: NDArray[np.intp]) -> NDArray[np.float64]:
    return np.cumsum(np.log(np.arange(1, n.max() + 1)))[n - 1]


@kernel
def _choose(
    scores: NDArray[np.float64],
    firsts: NDArray[np.int32],
    size: int,
    shortest: NDArray[np.intp],
    best: NDArray[np.float64],
    first: NDArray[np.intp],
    length: NDArray[np.intp],
) -> None:
    for row in range(len(scores)):
        n = size - row
        for gene in range(len(best)):
            score, low = scores[row, gene], firsts[row, gene]
            wins = (score < best[gene]) | ((score == best[gene]) & (low < first[gene]))
            wins &= n >= shortest[gene]
            best[gene] = score if wins else best[gene]
            first[gene] = low if wins else first[gene]
            length[gene] = n if wins else length[gene]
