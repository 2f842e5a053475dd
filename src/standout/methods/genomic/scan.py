"""Windows of neighbouring genes, each subject's sum in them judged against the other subjects' sums."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from standout.methods.genomic.profiles import median
from standout.methods.genomic.window_null import WindowNull

SHORTEST = 3  # Two neighbours often share a promoter.
GROWTH = 1.3  # From one window length to the next.
STEPS = 4  # Window starts within one length.
BLOCK = 50  # Genes whose mean tells where a subject's unchanged genes lie.
MOST_WINDOWS = 1000  # Of each length, from which its null is learnt.
BAND_VALUES = 2**20


class Peaks(NamedTuple):
    """Windows `start:stop`, which do not overlap within a subject. `pvalue` is for its whole genome."""

    subject: NDArray[np.intp]
    start: NDArray[np.intp]
    stop: NDArray[np.intp]
    score: NDArray[np.float64]
    pvalue: NDArray[np.float64]


def centred(scores: NDArray[Any]) -> NDArray[Any]:
    """Less each subject's median over blocks of genes, which even a whole changed chromosome hardly moves."""
    starts = np.linspace(0, scores.shape[1], max(scores.shape[1] // BLOCK, 10), endpoint=False).astype(
        np.intp
    )
    with np.errstate(invalid="ignore"):
        means = np.add.reduceat(np.nan_to_num(scores), starts, 1) / np.add.reduceat(
            ~np.isnan(scores), starts, 1
        )
    return scores - median(means.T)[:, None]


def normal_scores(scores: NDArray[Any]) -> NDArray[np.float32]:
    """Each subject's rises, and its falls, replaced by half-normal quantiles of the same rank.

    In any order of the genes that is unrelated to them, window sums are then normal, however noisy the
    subject is; and no one gene can carry a window.
    """
    normal = np.where(np.isnan(scores), np.nan, 0).astype(np.float32)
    for row, target in zip(centred(scores), normal, strict=True):
        for sign in (-1, 1):
            side = np.flatnonzero(sign * row > 0)
            ranks = (np.arange(len(side)) + 0.5) / max(len(side), 1)
            target[side[np.argsort(sign * row[side])]] = sign * ndtri(0.5 + ranks / 2)
    return centred(normal)


def windows(bounds: NDArray[np.intp]) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """The starts and stops of each length's windows. A chromosome is whole at the first that covers it."""
    shorter, length = SHORTEST - 1, SHORTEST
    while shorter < np.diff(bounds).max():
        starts, stops = [], []
        for first, end in pairwise(bounds):
            if end - first > shorter:
                last = max(end - length, first)
                starts.append(np.append(np.arange(first, last, max(length // STEPS, 1)), last))
                stops.append(np.minimum(starts[-1] + length, end))
        yield np.concatenate(starts), np.concatenate(stops)
        shorter, length = length, max(length + 1, round(length * GROWTH))


def running(values: NDArray[Any]) -> NDArray[Any]:
    """Sums of the first 0, 1, 2... values along the last axis, NaN counting as zero."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1), values.dtype)
    np.copyto(sums[..., 1:], values, where=~np.isnan(values))
    return np.cumsum(sums, axis=-1, out=sums)


def scan(scores: NDArray[Any], weights: NDArray[Any], bounds: NDArray[np.intp]) -> Peaks:
    """Scan subjects x genes of normal scores.

    A window's p-value is multiplied by sqrt(n) sum(sqrt(m)), with n windows of its length and m of each
    length: a weighted Bonferroni bound, which asks less of the few long windows than of the many short ones.
    """
    # Genes x subjects, so that a window is two rows.
    sums, squares = (
        np.ascontiguousarray(running(terms).T, np.float32)
        for terms in (scores * weights, ~np.isnan(scores) * weights**2)
    )

    def standardised(starts: NDArray[np.intp], stops: NDArray[np.intp]) -> NDArray[np.float32]:
        variances = squares[stops] - squares[starts]
        variances[variances <= 0] = np.nan
        return ((sums[stops] - sums[starts]) / np.sqrt(variances)).T

    grid, found = list(windows(bounds)), []
    budget, band = sum(np.sqrt(len(starts)) for starts, _ in grid), max(BAND_VALUES // len(scores), 1)
    for starts, stops in grid:
        some = slice(None, None, len(starts) // MOST_WINDOWS + 1)
        null = WindowNull(standardised(starts[some], stops[some]), int((stops - starts).max()))
        penalty = np.sqrt(len(starts)) * budget
        for first in range(0, len(starts), band):
            z = standardised(starts[first : first + band], stops[first : first + band])
            subjects, places, strengths, pvalues = null.below(z, 1 / penalty)
            found.append(
                (subjects, starts[first + places], stops[first + places], strengths, pvalues * penalty)
            )
    return _apart(Peaks(*map(np.concatenate, zip(*found, strict=True))), scores.shape)


def _apart(peaks: Peaks, shape: tuple[int, ...]) -> Peaks:
    taken, kept = np.zeros(shape, bool), []
    for peak in np.lexsort((-np.abs(peaks.score), peaks.pvalue)):
        genes = taken[peaks.subject[peak], peaks.start[peak] : peaks.stop[peak]]
        if not genes.any():
            genes[:] = True
            kept.append(peak)
    return Peaks._make(np.take(part, np.array(kept, np.intp)) for part in peaks)
