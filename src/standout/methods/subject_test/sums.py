"""Sums and medians that leave NaN out, and the types that every step uses."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.slicing import without_nan

Values = NDArray[Any]  # float32; NumPy's stubs widen that to float64 at every Python number.
Matrix = NDArray[np.float64]
Codes = NDArray[np.intp]
Counts = NDArray[np.signedinteger]
Mask = NDArray[np.bool_]
Each = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]  # `map`, or the same on threads.


class Sums(NamedTuple):
    """Groups x genes."""

    n: Values
    total: Values
    squares: Values


def sums(values: Values, codes: Codes, n_groups: int) -> Sums:
    """Over the rows with each code. Rows with a negative code are skipped."""
    found = np.zeros((3, n_groups, values.shape[1]), np.float32)
    _add_rows(np.ascontiguousarray(values), codes, found)
    return Sums(*found)


def column_sums(values: Values) -> Sums:
    """For each gene, over all rows."""
    return Sums(*(part[0] for part in sums(values, np.zeros(len(values), np.intp), 1)))


def quotient(top: NDArray[Any], bottom: NDArray[Any]) -> Values:
    """top / bottom for sums over the same terms: 0 where there were none."""
    return top / np.maximum(bottom, np.float32(1e-30))


def median(values: NDArray[np.floating], otherwise: float = np.nan) -> float:
    """Of all the values. Sorting is several times as fast as `np.nanmedian`, for few values or many."""
    ordered = without_nan(np.sort(values, axis=None))
    n = len(ordered)
    return float((ordered[(n - 1) // 2] + ordered[n // 2]) / 2) if n else otherwise


@kernel
def _add_rows(values: Values, codes: Codes, found: Values) -> None:
    for row in range(len(codes)):
        group = codes[row]
        if group >= 0:
            for gene in range(values.shape[1]):
                seen = not np.isnan(values[row, gene])
                value = values[row, gene] if seen else np.float32(0)
                found[0, group, gene] += np.float32(seen)
                found[1, group, gene] += value
                found[2, group, gene] += value * value
