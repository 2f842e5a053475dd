"""Columns of numbers under unknown names that were computed from the samples, such as their mean.

Sorted by a statistic of the samples, the genes of a column that was computed from it come out in order, even
if it was rescaled, logged or rounded. A real sample has noise of its own, and falls nearly as often as it
rises.
"""

from collections.abc import Iterator, Sequence

import numpy as np

_JUDGED_GENES = 500
_FEWEST_FALLS = 15
_RISES_A_FALL = 8
_LONGEST_RUN = 4
_MOST_FITTED = 1000
_POSITIVE_SHARE = 0.6  # Twice a mean less the other sample is a sample, and has a share of a third.


def find_summaries(values: np.ndarray, suspects: Sequence[int]) -> list[int]:
    """Those of the `suspects`, which are rows of `values` (columns x genes), that summarise other rows."""
    if not suspects:
        return []
    n_judged = max(_JUDGED_GENES, 3 * min(len(values), _MOST_FITTED))
    some = _spread(values, 4 * n_judged)
    some = _spread(some[:, np.isfinite(some).all(axis=0) & (some != some[0]).any(axis=0)], n_judged)
    found: set[int] = set()
    for group in _groups(suspects, len(values)):
        samples = np.delete(some, [*group, *found], axis=0)
        if len(samples) > 1 and some.shape[1] > 2 * _FEWEST_FALLS:
            with np.errstate(all="ignore"):  # The squares of huge values overflow, and then match nothing.
                for statistic in _statistics(samples, some[group]):
                    found.update(np.compress(_follow(statistic, some[group], samples), group).tolist())
    return sorted(found)


def _spread(values: np.ndarray, n_genes: int) -> np.ndarray:
    return values[:, :: max(1, values.shape[1] // n_genes)]


def _groups(suspects: Sequence[int], n_columns: int) -> Iterator[list[int]]:
    """Sets of columns that may be the summaries: all suspects, or those at either end of the table."""
    yield list(suspects)
    for size in range(1, min(len(suspects), _LONGEST_RUN + 1)):
        for run in (range(size), range(n_columns - size, n_columns)):
            if set(run) <= set(suspects):
                yield list(run)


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
