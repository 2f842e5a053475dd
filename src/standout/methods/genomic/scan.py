"""Windows of neighbouring genes, each subject's sum in them judged against the other subjects' sums."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from standout.methods.genomic.window_null import WindowNull
from standout.numerics.kernel import kernel
from standout.numerics.order import median
from standout.numerics.slicing import runs

SHORTEST = 3  # Two neighbours often share a promoter.
GROWTH = 1.3  # From one window length to the next.
STEPS = 4  # Window starts within one length.
BLOCK = 50  # Genes whose mean tells where a subject's unchanged genes lie.
MOST_WINDOWS = 1000  # Of each length, from which its null is learnt.
BINS_PER_SD = 500
FURTHEST = 50.0  # SDs beyond which scores share a rank.
BAND_VALUES = 2**20  # Window sums that are judged at a time.


class Peaks(NamedTuple):
    """Windows `start:stop`, which do not overlap within a subject. `pvalue` is for its whole genome."""

    subject: NDArray[np.intp]
    start: NDArray[np.intp]
    stop: NDArray[np.intp]
    score: NDArray[np.float64]
    pvalue: NDArray[np.float64]


def centred(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """Take away, in place, each subject's median over blocks of genes, which a chromosome hardly moves."""
    n_genes = scores.shape[1]
    starts = np.linspace(0, n_genes, max(n_genes // BLOCK, 10), endpoint=False).astype(np.intp)
    means = np.add.reduceat(scores, starts, 1) / np.diff(starts, append=n_genes).astype(np.float32)
    for subject in np.flatnonzero(np.isnan(means).any(axis=1)):
        is_known = ~np.isnan(scores[subject])
        sums, counts = np.add.reduceat([np.where(is_known, scores[subject], 0), is_known], starts, 1)
        means[subject] = sums / np.where(counts, counts, np.nan)
    scores -= median(means.T)[:, None]
    return scores


def normal_scores(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each subject's rises, and its falls, replaced by half-normal quantiles of the same rank.

    In any order of the genes that is unrelated to them, window sums are then normal, however noisy the
    subject is; and no one gene can carry a window. Scores are ranked by counting them in narrow bins.
    """
    normal = np.empty_like(scores)
    for row, target in zip(scores, normal, strict=True):
        steps = np.rint(np.fmax(np.minimum(np.abs(row), FURTHEST), 0) * BINS_PER_SD).astype(np.intp)
        bins = 2 * steps + (row < 0)
        counts = np.bincount(bins, minlength=2 * steps.max() + 2).reshape(-1, 2)  # Rises beside falls.
        counts[0] = 0  # These are neither.
        ranks = (counts.cumsum(axis=0) - counts / 2) / np.maximum(counts.sum(axis=0), 1)
        quantiles = ndtri(0.5 + ranks / 2, where=counts > 0, out=np.zeros_like(ranks)) * [1, -1]
        target[:] = quantiles.astype(np.float32).take(bins)
        target[np.isnan(row)] = np.nan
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


def running_sums(scores: NDArray[np.float32], weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """The weighted sums of each subject's first 0, 1, 2... scores, and their variances. NaN adds nothing.

    Each is genes x subjects, so that a window is the difference of two rows.
    """
    totals = np.zeros((2, scores.shape[1] + 1, len(scores)), np.float32)
    _accumulate(np.ascontiguousarray(scores), weights, *totals)
    return totals


@kernel
def _accumulate(
    scores: NDArray[np.float32],
    weights: NDArray[np.float32],
    sums: NDArray[np.float32],
    variances: NDArray[np.float32],
) -> None:
    for gene in range(len(weights)):
        for subject in range(len(scores)):
            score, weight = scores[subject, gene], weights[gene]
            if np.isnan(score):
                score = weight = np.float32(0)
            sums[gene + 1, subject] = sums[gene, subject] + weight * score
            variances[gene + 1, subject] = variances[gene, subject] + weight * weight


@kernel
def _reaching(
    sums: NDArray[np.float32],
    variances: NDArray[np.float32],
    starts: NDArray[np.intp],
    stops: NDArray[np.intp],
    least: float,
) -> NDArray[np.bool_]:
    """The windows in which some subject's standardised sum is larger than `least`."""
    found, limit = np.empty(len(starts), np.bool_), np.float32(max(least, 0) ** 2)
    for window in range(len(starts)):
        start, stop, count = starts[window], stops[window], 0
        for subject in range(sums.shape[1]):
            total = sums[stop, subject] - sums[start, subject]
            count += total * total > limit * (variances[stop, subject] - variances[start, subject])
        found[window] = count > 0
    return found


def scan(scores: NDArray[Any], weights: NDArray[Any], bounds: NDArray[np.intp]) -> Peaks:
    """Scan subjects x genes of normal scores.

    A window's p-value is multiplied by sqrt(n) sum(sqrt(m)), with n windows of its length and m of each
    length: a weighted Bonferroni bound, which asks less of the few long windows than of the many short ones.
    """
    sums, squares = running_sums(scores, weights)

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
        near = np.flatnonzero(_reaching(sums, squares, starts, stops, null.least_sum(1 / penalty)))
        for part in np.array_split(near, len(near) // band + 1):
            subjects, places, strengths, pvalues = null.below(
                standardised(starts[part], stops[part]), 1 / penalty
            )
            found.append((subjects, starts[part[places]], stops[part[places]], strengths, pvalues * penalty))
    return _apart(Peaks(*map(np.concatenate, zip(*found, strict=True))))


def _apart(peaks: Peaks) -> Peaks:
    """Each subject's best windows that overlap no better one."""
    order, kept = np.lexsort((-np.abs(peaks.score), peaks.pvalue, peaks.subject)), []
    for own in runs(peaks.subject[order]):
        left = order[own]
        while len(left):
            kept.append(best := left[0])
            left = left[(peaks.stop[left] <= peaks.start[best]) | (peaks.start[left] >= peaks.stop[best])]
    return Peaks._make(np.take(part, np.array(kept, np.intp)) for part in peaks)
