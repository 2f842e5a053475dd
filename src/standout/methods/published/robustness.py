"""How well a method's calls survive the loss of tissues (Kadota et al. 2007)."""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Agreement(NamedTuple):
    """Counts of tissue x gene cells, one for each setting.

    `outliers` of `cells` are called in the full data. Those calls are the truth for the other four, which
    are summed over the leave-outs.
    """

    outliers: NDArray[np.int64]
    cells: NDArray[np.int64]
    tp: NDArray[np.int64]
    tn: NDArray[np.int64]
    fp: NDArray[np.int64]
    fn: NDArray[np.int64]

    def summary(self) -> dict[str, NDArray[np.int64] | NDArray[np.float64]]:
        """The counts, with accuracy = (TP + TN) / all and the Matthews correlation coefficient.

        MCC = (TP TN - FP FN) / sqrt((TP + FN)(TN + FP)(TP + FP)(TN + FN)); it is NaN if a factor is 0.
        """
        tp, tn, fp, fn = np.array([self.tp, self.tn, self.fp, self.fn], float)
        with np.errstate(invalid="ignore"):
            return {
                "outlier_share": self.outliers / self.cells,
                "tp": self.tp,
                "tn": self.tn,
                "fp": self.fp,
                "fn": self.fn,
                "accuracy": (tp + tn) / (tp + tn + fp + fn),
                "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fn) * (tn + fp) * (tp + fp) * (tn + fn)),
            }


def leave_outs(n_tissues: int, n_left_out: int, most: int, seed: int) -> NDArray[np.bool_]:
    """A row for each subset, true at the tissues kept: every subset, or `most` distinct ones at random."""
    if math.comb(n_tissues, n_left_out) <= most:
        dropped = set(itertools.combinations(range(n_tissues), n_left_out))
    else:
        generator, dropped = np.random.default_rng(seed), set()
        while len(dropped) < most:
            dropped.add(tuple(sorted(generator.choice(n_tissues, n_left_out, replace=False).tolist())))
    kept = np.ones((len(dropped), n_tissues), bool)
    np.put_along_axis(kept, np.array(sorted(dropped)), False, axis=1)
    return kept


def agreement(
    full: Iterable[NDArray[np.int8]],
    tested: NDArray[np.bool_],
    reduced: Iterable[tuple[NDArray[np.bool_], Iterable[NDArray[np.int8]]]],
) -> Agreement:
    """Compare each setting's calls on the `full` data with its calls on each subset of the tissues.

    `reduced` gives the tissues kept, and each setting's calls on them. Only `tested` cells count, and a call
    in either direction is a positive.
    """
    truths = [np.logical_and(calls, tested) for calls in full]
    both, found = np.zeros((2, len(truths)), np.int64)
    times_kept = np.zeros(len(tested), np.int64)
    for kept, settings in reduced:
        times_kept += kept
        counted = tested[kept]
        for setting, (truth, calls) in enumerate(zip(truths, settings, strict=True)):
            called = (calls != 0) & counted
            found[setting] += np.count_nonzero(called)
            both[setting] += np.count_nonzero(called & truth[kept])
    outliers = np.array([truth.sum(axis=1) for truth in truths])
    cells = np.broadcast_to(tested.sum(axis=1), outliers.shape)
    missed = outliers @ times_kept - both
    negative = cells @ times_kept - found - missed
    return Agreement(outliers.sum(axis=1), cells.sum(axis=1), both, negative, found - both, missed)
