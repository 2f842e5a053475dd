"""How well calls or a ranking recover a known truth."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.slicing import without_nan


class Recovery(NamedTuple):
    """missed: the share of the truth below the deepest cut that has the wanted precision.

    average_precision: the mean, over the true items, of the precision at the cut just below each.
    """

    missed: float
    average_precision: float


class Calls(NamedTuple):
    """Their number, the share of the truth that they find, and the share of them that is false."""

    calls: int
    recall: float
    false_share: float


def of_ranking(evidence: NDArray[Any], truth: NDArray[np.bool_], precision: float) -> Recovery:
    """Larger `evidence` ranks first, and NaN is never reached. No cut falls between equal values."""
    found, ranked = (without_nan(np.sort(part, axis=None)) for part in (evidence[truth], evidence))
    hits = len(found) - found.searchsorted(found)
    precisions = hits / (len(ranked) - ranked.searchsorted(found))
    n_true = np.count_nonzero(truth)
    return Recovery(1 - hits[precisions >= precision].max(initial=0) / n_true, precisions.sum() / n_true)


def of_calls(calls: NDArray[np.int8], truth: NDArray[np.int8]) -> Calls:
    """A call in the wrong direction is false."""
    n_calls, right = int(np.count_nonzero(calls)), int(np.count_nonzero(calls * truth > 0))
    return Calls(n_calls, right / int(np.count_nonzero(truth)), (n_calls - right) / max(n_calls, 1))
