"""Runs of neighbouring genes that move together in one subject, as a deletion or duplication moves them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.genomic.background import centre_of, predict, spread
from standout.methods.genomic.profiles import weighted_mean
from standout.methods.genomic.scan import SHORTEST, Peaks, centred, normal_scores, running_sums, scan
from standout.methods.genomic.sex import sex_shift
from standout.numerics.fdr import adjust

MOST_SUBJECTS = 250
ROUNDS = 3
CLIP = 6.0  # SDs. One knocked-out gene should not set the change that a run's ends are sought for.
SET_ASIDE = 0.5  # The genome-wide p-value below which a run is kept from teaching the next round.
LEAST_LEFT = 0.45  # Of a run's change, after a blend. Carriers keep more, even if nearly half are such.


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
    """Scan subjects x genes of log2 values, in genome order, which become the residuals.

    Chromosome c is `bounds[c]:bounds[c + 1]`. A large cohort is dealt into parts that learn by themselves,
    since more subjects add little but cost time by their cube.
    """
    n_parts = -(-len(values) // MOST_SUBJECTS)
    parts, weights = [], np.zeros(values.shape[1], np.float32)
    for first in range(n_parts):
        rows = slice(first, None, n_parts)
        peaks, shifts, values[rows], own = _rounds(
            values[rows], level, bounds, x._replace(is_rarer=x.is_rarer[rows])
        )
        parts.append((first + n_parts * peaks.subject, *peaks[1:], shifts))
        weights += own**2 / n_parts
    joined = [np.concatenate(column) for column in zip(*parts, strict=True)]
    subject, start, stop, score, pvalue, log2fc = (
        column[np.argsort(joined[4], kind="stable")] for column in joined
    )
    qvalue = np.maximum(adjust(pvalue, n_tests=len(values)), pvalue)
    return Segments(subject, start, stop, score, pvalue, qvalue, log2fc, values, weights)


def _rounds(
    values: NDArray[Any], level: NDArray[Any], bounds: NDArray[np.intp], x: XLinkage
) -> tuple[Peaks, NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The runs, their log2 changes, the residuals and the genes' weights.

    Each round takes the runs found so far out of the values that it learns from. A change that several
    subjects share is then neither absorbed nor echoed, upside down, in the others. The first round seeks
    runs in the plain values, since a blend that is part carriers would blur the gap between them and the
    rest. It does not take out those that a blend mostly explains: GC bias, too, moves all of chromosome 19.
    """
    cleaned, of_rarer = values, (np.flatnonzero(x.is_rarer)[:, None], x.genes)
    for turn in range(ROUNDS):
        expected = predict(cleaned, level, bounds) if turn else centre_of(values)
        residuals, sd = values - expected, spread(cleaned, expected, level)
        by_sex = sex_shift(residuals[:, x.genes], x.is_rarer, sd[x.genes], x.is_known)
        residuals[of_rarer] -= by_sex
        # A copy moves every gene alike, so tight genes say most; but the tightest may be at background level.
        weights = 1 / np.maximum(sd, np.quantile(sd, 0.25))
        scores = centred(residuals / sd)
        peaks = _trimmed(scan(normal_scores(scores), weights, bounds), scores, weights, bounds)
        runs = [(row, slice(start, stop)) for row, start, stop in zip(*peaks[:3], strict=True)]
        shifts = np.array([weighted_mean(residuals[run], weights[run[1]] ** 2, 0) for run in runs], float)
        if turn == ROUNDS - 1:
            break
        cleaned = values.copy()
        cleaned[of_rarer] -= by_sex
        aside = np.flatnonzero(peaks.pvalue < SET_ASIDE)
        if not turn and len(aside):
            left = cleaned - predict(cleaned, level, bounds)
            kept = [weighted_mean(left[runs[i]], weights[runs[i][1]] ** 2, 0) for i in aside]
            aside = aside[kept * shifts[aside] > LEAST_LEFT * shifts[aside] ** 2]
        for i in aside:
            cleaned[runs[i]] -= shifts[i]
    return peaks, shifts, residuals, weights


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
        row, w = int(np.sign(score)) * scores[subject, low:high].clip(-CLIP, CLIP), weights[low:high]
        start, stop = _ends(row, w, start - low, stop - low)
        others.append([subject, low + start, low + stop, score, pvalue])
        kept.append(others[-1])
    columns = np.array(kept, float).reshape(-1, 5).T
    return Peaks(*columns[:3].astype(np.intp), *columns[3:])


def _ends(scores: NDArray[Any], weights: NDArray[Any], start: int, stop: int) -> tuple[int, int]:
    """The run near `start:stop` that is likeliest to have that window's shift, the rest having none."""
    sums, squares = running_sums(scores[None], weights)[..., 0]
    for _ in range(2):
        shift = (sums[stop] - sums[start]) / (squares[stop] - squares[start])
        gain = sums - shift / 2 * squares
        stop = start + SHORTEST + int(np.argmax(gain[start + SHORTEST :]))
        start = int(np.argmin(gain[: stop - SHORTEST + 1]))
    return start, stop
