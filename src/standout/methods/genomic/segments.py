"""Runs of neighbouring genes that move together in one subject, as a deletion or duplication moves them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.genomic.background import predict, spread
from standout.methods.genomic.profiles import weighted_mean
from standout.methods.genomic.scan import SHORTEST, Peaks, normal_scores, running, scan
from standout.methods.genomic.sex import sex_shift
from standout.numerics.fdr import adjust

ROUNDS = 3
SET_ASIDE = 0.5  # The genome-wide p-value below which a run is kept from teaching the next round.


class Segments(NamedTuple):
    """Runs `start:stop`, best first, in subjects x genes of log2 `residuals`.

    A run's `log2fc` is the mean of its residuals under each gene's `weights`.
    """

    subject: NDArray[np.intp]
    start: NDArray[np.intp]
    stop: NDArray[np.intp]
    score: NDArray[np.float64]
    pvalue: NDArray[np.float64]
    qvalue: NDArray[np.float64]
    log2fc: NDArray[np.float64]
    residuals: NDArray[np.float32]
    weights: NDArray[np.float32]


class XLinkage(NamedTuple):
    """The subjects of the rarer sex, the genes on X, and which of those are known to differ by sex."""

    is_rarer: NDArray[np.bool_]
    genes: NDArray[np.intp]
    is_known: NDArray[np.bool_]


def segments(values: NDArray[Any], level: NDArray[Any], bounds: NDArray[np.intp], x: XLinkage) -> Segments:
    """Scan subjects x genes of log2 values, in genome order. Chromosome c is `bounds[c]:bounds[c + 1]`.

    Each round takes the runs found so far out of the values that it learns from. A change that several
    subjects share is then neither absorbed nor echoed, upside down, in the others.
    """
    cleaned, of_rarer = values, (np.flatnonzero(x.is_rarer)[:, None], x.genes)
    for _ in range(ROUNDS):
        expected = predict(cleaned, level, bounds)
        residuals, sd = values - expected, spread(cleaned - expected, level)
        by_sex = sex_shift(residuals[:, x.genes], x.is_rarer, sd[x.genes], x.is_known)
        residuals[of_rarer] -= by_sex
        # A copy moves every gene alike, so tight genes say most; but the tightest may be at background level.
        weights = 1 / np.maximum(sd, np.quantile(sd, 0.25))
        scores = normal_scores(residuals / sd)
        peaks = _trimmed(scan(scores, weights, bounds), scores, weights, bounds)
        runs = [(row, slice(start, stop)) for row, start, stop in zip(*peaks[:3], strict=True)]
        shifts = np.array([weighted_mean(residuals[run], weights[run[1]] ** 2, 0) for run in runs], float)
        cleaned = values.copy()
        cleaned[of_rarer] -= by_sex
        for run, shift, pvalue in zip(runs, shifts, peaks.pvalue, strict=True):
            if pvalue < SET_ASIDE:
                cleaned[run] -= shift
    qvalues = np.maximum(adjust(peaks.pvalue, n_tests=len(values)), peaks.pvalue)
    return Segments(*peaks, qvalues, shifts, residuals, np.square(weights, dtype=np.float32))


def _trimmed(peaks: Peaks, scores: NDArray[Any], weights: NDArray[Any], bounds: NDArray[np.intp]) -> Peaks:
    """Move each window's ends, which lie on a grid, to the likeliest genes."""
    kept: list[list[Any]] = []
    by_subject: dict[int, list[list[Any]]] = {}
    for subject, start, stop, score, pvalue in zip(*peaks, strict=True):
        chromosome = np.searchsorted(bounds, start, "right")
        first, end = bounds[chromosome - 1 : chromosome + 1]
        others = by_subject.setdefault(subject, [])
        if any(run[1] < stop and start < run[2] for run in others):
            continue
        low = max([first, *(run[2] for run in others if run[2] <= start)])
        high = min([end, *(run[1] for run in others if run[1] >= stop)])
        row, w = np.sign(score) * scores[subject, low:high], weights[low:high]
        start, stop = _ends(row, w, start - low, stop - low)
        others.append([subject, low + start, low + stop, score, pvalue])
        kept.append(others[-1])
    columns = np.array(kept, float).reshape(-1, 5).T
    return Peaks(*columns[:3].astype(np.intp), *columns[3:])


def _ends(scores: NDArray[Any], weights: NDArray[Any], start: int, stop: int) -> tuple[int, int]:
    """The run near `start:stop` that is likeliest to have that window's shift, the rest having none."""
    sums, squares = running(scores * weights), running(~np.isnan(scores) * weights**2)
    for _ in range(2):
        shift = (sums[stop] - sums[start]) / (squares[stop] - squares[start])
        gain = sums - shift / 2 * squares
        stop = start + SHORTEST + int(np.argmax(gain[start + SHORTEST :]))
        start = int(np.argmin(gain[: stop - SHORTEST + 1]))
    return start, stop
