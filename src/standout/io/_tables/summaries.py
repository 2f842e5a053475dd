"""Columns that were computed from the samples, such as their mean.

Sorted by a statistic of the samples, the genes of a column that was computed from it come out in order, even
if it was rescaled, logged or rounded. A real sample has noise of its own, and falls nearly as often as it
rises.
"""

from collections.abc import Iterator

import numpy as np

_JUDGED_GENES = 500
_FEWEST_FALLS = 15
_RISES_A_FALL = 8
_MOST_FITTED = 1000
_POSITIVE_SHARE = 0.6  # Twice a mean less the other sample is a sample, and has a share of a third.


def are_summaries(columns: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Which of the `columns` summarise the `samples`. Both have one row for each, and the same genes."""
    both = np.vstack([columns, samples])
    both = both[:, np.isfinite(both).all(axis=0) & (samples != samples[:1]).any(axis=0)]
    n_judged = max(_JUDGED_GENES, 3 * min(len(samples), _MOST_FITTED))
    columns, samples = np.split(both[:, :: max(1, both.shape[1] // n_judged)], [len(columns)])
    found = np.zeros(len(columns), bool)
    if len(samples) > 1 and samples.shape[1] > 2 * _FEWEST_FALLS:
        with np.errstate(all="ignore"):  # The squares of huge values overflow, and then match nothing.
            for statistic in _statistics(samples, columns):
                found |= _follow(statistic, columns, samples)
    return found


def _statistics(samples: np.ndarray, columns: np.ndarray) -> Iterator[np.ndarray]:
    """What a column may have been computed from, for each gene."""
    ordered, mean, sd = np.sort(samples, axis=0), samples.mean(axis=0), samples.std(axis=0)
    median = ordered[(len(samples) - 1) // 2] + ordered[len(samples) // 2]
    yield from (mean, median, ordered[0], ordered[-1], sd)
    if ordered[0].min() >= 0:  # Among z-scores, the others' SD over their mean would give each sample away.
        yield from (sd / mean, np.log(samples).mean(axis=0), np.log1p(samples).mean(axis=0))
    if 2 * len(samples) <= samples.shape[1] and len(samples) <= _MOST_FITTED:
        # A group's mean and a mean of normalised counts weigh the samples unequally, but none negatively.
        scale = np.abs(ordered[[0, -1]]).max(axis=0) + sd.mean() / 100
        design = samples / scale
        gram = design @ design.T + 1e-9 * np.eye(len(samples))
        for weights in np.linalg.solve(gram, design @ (columns / scale).T).T:
            if weights.sum() > _POSITIVE_SHARE * np.abs(weights).sum():
                yield weights @ samples


def _follow(statistic: np.ndarray, columns: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Which columns rise with the statistic and hardly ever fall, while no sample does so."""
    order = np.argsort(statistic)
    is_step = np.diff(statistic[order]) > 0

    def rises_and_falls(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        steps = np.diff(rows[:, order])[:, is_step]
        return (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)

    rises, falls = rises_and_falls(columns)
    in_order = rises > _RISES_A_FALL * falls + _FEWEST_FALLS
    if not in_order.any():
        return in_order
    their_rises, their_falls = rises_and_falls(samples)
    fewest = their_falls[2 * their_rises >= their_rises.max()].min()  # An empty sample never falls.
    return in_order & (fewest >= np.maximum(_FEWEST_FALLS, 3 * falls))
