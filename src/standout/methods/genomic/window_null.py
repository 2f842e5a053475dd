"""How much a window's sum varies among subjects who have no copy-number change there."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, softmax, stdtr

from standout.numerics.order import MAD_TO_SD

CARRIER = 3.0  # Robust SDs beyond which a subject's sum is left out of the null.
RATIOS = np.geomspace(1, 64, 19)  # A window's possible variances, over that of an ordinary one.
# A programme's activity is skewed, so the part of the variance that it adds has the tail of t on 8 degrees
# of freedom. Satterthwaite's rule joins that to the normal noise.
TAIL_DFS = 8 / np.maximum(1 - 1 / RATIOS, 1e-3) ** 2
RAREST = 1e-4  # The least prior share of a ratio, so that a lone co-regulated cluster can still claim it.
MOST_SLACK = 1.5
ROUNDS = 30
# Co-regulation and technical waves, such as GC bias, gave windows of L genes a typical variance below
# LOCAL + WAVE^2 L in brain, blood and skin. Tumours pass it through their copy numbers.
LOCAL = 1.5
WAVE = 0.1


class Spread(NamedTuple):
    """Each window's mean, sum of squares and number of subjects, without the likely carriers."""

    mean: NDArray[Any]
    squares: NDArray[Any]
    size: NDArray[Any]


class WindowNull:
    """Learnt from subjects x windows of `length` genes. Independent genes would give sums of variance one.

    Most windows are ordinary, and a few hold neighbours that are co-regulated in everyone. The shares of each
    variance are estimated from many windows, and a window's own subjects then say which it has.
    """

    def __init__(self, z: NDArray[np.float32], length: int) -> None:
        self.n_subjects, densest = len(z), _densest_half(z)
        self.typical = _typical(densest[1])
        for _ in range(2):
            spread = self._spread(z, *densest)
            self.typical = _typical(spread.squares / (spread.size - 1))
        self.ordinary = min(self.typical, LOCAL + WAVE**2 * length)
        likelihoods = softmax(self._log_likelihoods(spread), axis=1)
        self.shares = np.full(len(RATIOS), 1 / len(RATIOS))
        for _ in range(ROUNDS):
            explained = (likelihoods / (likelihoods @ self.shares)[:, None]).mean(axis=0)
            self.shares = np.maximum(self.shares * explained, RAREST)

    def _spread(self, z: NDArray[np.float32], centre: NDArray[Any], variance: NDArray[Any]) -> Spread:
        """From a first, robust `centre` and `variance` of each window."""
        deviations = z - centre
        for power in (0.5, 1):
            # Carriers stand apart from subjects who are otherwise alike. Where those vary widely too, the
            # extremes are the tail of the same regulation, and stay in the null.
            reach = CARRIER * np.sqrt(self.typical) * np.maximum(variance / self.typical, 1) ** power
            is_usual = np.abs(deviations) <= reach
            usual, count = np.where(is_usual, deviations, 0), np.maximum(is_usual.sum(axis=0), 2)
            mean = usual.sum(axis=0) / count
            squares = (usual**2).sum(axis=0) - count * mean**2
            variance = squares / (count - 1)
        return Spread(centre + mean, squares, count)

    def _log_likelihoods(self, spread: Spread) -> NDArray[np.float64]:
        squares, df = spread.squares[:, None] / self.typical, spread.size[:, None] - 1
        return -(df * np.log(RATIOS) + squares / RATIOS) / 2

    def least_sum(self, level: float) -> float:
        """No smaller sum can have a p-value below `level`. The slack allows for the windows' means."""
        slack = min(MOST_SLACK, 10 / np.sqrt(self.n_subjects))
        return float((-ndtri(level / 2) - slack) * np.sqrt(self.ordinary))

    def below(self, z: NDArray[np.float32], level: float) -> tuple[NDArray[Any], ...]:
        """The subject, window, score and two-sided p-value wherever that is below `level`."""
        spread = self._spread(z, *_densest_half(z))
        z = (z - spread.mean) / np.sqrt(self.ordinary * (1 + 1 / spread.size))
        subjects, windows = np.nonzero(np.abs(z) > -ndtri(level / 2))
        z = z[subjects, windows]
        posterior = softmax(self._log_likelihoods(spread) + np.log(self.shares), axis=1)[windows]
        pvalues = 2 * (posterior * stdtr(TAIL_DFS, -np.abs(z[:, None]) / np.sqrt(RATIOS))).sum(axis=1)
        found = subjects, windows, z / np.sqrt(posterior @ RATIOS), pvalues
        return tuple(part[pvalues < level] for part in found)


def _densest_half(z: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each window's centre and variance, from the shortest range that holds most of its subjects.

    Unlike the median, that stays among the unchanged subjects even if nearly half are carriers.
    """
    ordered = np.sort(z, axis=0)
    half = np.count_nonzero(~np.isnan(z), axis=0) // 2
    lows = ordered[: (len(z) + 1) // 2]
    widths = np.take_along_axis(ordered, np.arange(len(lows))[:, None] + half, 0) - lows
    shortest = np.fmin(widths, np.inf).argmin(axis=0)[None]
    width = np.take_along_axis(widths, shortest, 0)[0]
    return np.take_along_axis(lows, shortest, 0)[0] + width / 2, (MAD_TO_SD * width / 2) ** 2


def _typical(variances: NDArray[Any]) -> float:
    return max(float(np.nanmedian(variances)), 1.0)
