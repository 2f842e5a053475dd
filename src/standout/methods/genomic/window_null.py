"""How much a window's sum varies among subjects who have no copy-number change there."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, softmax

from standout.methods.genomic.profiles import MAD_TO_SD, median

CARRIER = 3.0  # Robust SDs beyond which a subject's sum is left out of the null.
RATIOS = np.geomspace(1, 64, 19)  # A window's possible variances, over that of an ordinary one.
RAREST = 1e-4  # The least prior share of a ratio, so that a lone co-regulated cluster can still claim it.
MOST_WINDOWS = 2000
ROUNDS = 30
# Co-regulation and technical waves, such as GC bias, gave windows of L genes a typical variance below
# LOCAL + WAVE^2 L in brain, blood and skin. Tumours pass it through their copy numbers.
LOCAL = 1.5
WAVE = 0.1


class WindowNull:
    """`z` is subjects x windows of `length` genes, with unit variance if the genes were independent.

    Most windows are ordinary, and a few hold neighbours that are co-regulated in everyone. The shares of each
    variance are estimated from all windows, and a window's own subjects then say which it has.
    """

    def __init__(self, z: NDArray[np.float32], length: int) -> None:
        deviations = z - median(z)
        robust = (MAD_TO_SD * median(np.abs(deviations))) ** 2
        is_usual = np.abs(deviations) <= CARRIER * np.sqrt(np.maximum(robust, _typical(robust)))
        usual, count = np.where(is_usual, deviations, 0), np.maximum(is_usual.sum(axis=0), 2)
        mean = usual.sum(axis=0) / count
        self.df, self.squares = count - 1, (usual**2).sum(axis=0) - count * mean**2
        typical = _typical(self.squares / self.df)
        self.squares /= typical
        ordinary = min(typical, LOCAL + WAVE**2 * length)
        self.z = (deviations - mean) / np.sqrt(ordinary * (1 + 1 / count)).astype(np.float32)

        likelihoods = softmax(
            self._log_likelihoods(slice(None, None, len(count) // MOST_WINDOWS + 1)), axis=1
        )
        self.shares = np.full(len(RATIOS), 1 / len(RATIOS))
        for _ in range(ROUNDS):
            explained = (likelihoods / (likelihoods @ self.shares)[:, None]).mean(axis=0)
            self.shares = np.maximum(self.shares * explained, RAREST)

    def _log_likelihoods(self, windows: NDArray[np.intp] | slice) -> NDArray[np.float64]:
        return -(self.df[windows, None] * np.log(RATIOS) + self.squares[windows, None] / RATIOS) / 2

    def beyond(self, least: float) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[Any], NDArray[Any]]:
        """The subject, window, score and two-sided p-value wherever the score could pass `least`."""
        subjects, windows = np.nonzero(np.abs(self.z) > least)
        z = self.z[subjects, windows].astype(float)
        posterior = softmax(self._log_likelihoods(windows) + np.log(self.shares), axis=1)
        pvalues = 2 * (posterior * ndtr(-np.abs(z[:, None]) / np.sqrt(RATIOS))).sum(axis=1)
        return subjects, windows, z / np.sqrt(posterior @ RATIOS), pvalues


def _typical(variances: NDArray[Any]) -> float:
    return max(float(np.nanmedian(variances)), 1.0)
