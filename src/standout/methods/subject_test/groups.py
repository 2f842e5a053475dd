"""Sums over the rows that belong together: those of a subject, a region or a family."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test.arrays import Codes, Values, packed, quotient
from standout.numerics.kernel import kernel


class Groups:
    """Row i belongs to group `codes[i]`."""

    def __init__(self, codes: Codes, n_groups: int) -> None:
        self.codes = np.array(codes, np.intp)
        self.sizes = np.bincount(codes, minlength=n_groups).astype(np.float32)[:, None]
        self._alone = np.array_equal(codes, np.arange(n_groups))

    @classmethod
    def of(cls, labels: Codes) -> "Groups":
        distinct, codes = np.unique(labels, return_inverse=True)
        return cls(np.arange(len(labels)) if len(distinct) == len(labels) else codes, len(distinct))

    def members(self) -> list[Codes]:
        return np.split(np.argsort(self.codes, kind="stable"), self.sizes[:-1, 0].astype(np.intp).cumsum())

    def mean(self, values: NDArray[Any]) -> Values:
        return quotient(self.sum(values), self.sizes)

    def sum(self, values: NDArray[Any], times: Values | None = None, weights: Values | None = None) -> Values:
        """Of the values, multiplied by `times` and by each row's `weights`."""
        if self._alone and times is None and weights is None:
            return values.astype(np.float32, copy=False)
        shape = len(self.codes), values.shape[1]
        total = np.zeros((len(self.sizes), shape[1]), np.float32)
        weights = packed(np.ones(1) if weights is None else weights, (shape[0], 1))
        _add_rows(
            self.codes, packed(values, shape), None if times is None else packed(times, shape), weights, total
        )
        return total

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each group's values on its rows, or in a shape that broadcasts to them."""
        return values if self._alone or len(values) == 1 else values.take(self.codes, axis=0)

    def shared(self, values: NDArray[Any]) -> Values:
        """For each row, the sum over its group."""
        return self.spread(self.sum(values))


@kernel
def _add_rows(
    codes: Codes, values: NDArray[Any], times: Values | None, weights: Values, total: Values
) -> None:
    for row, group in enumerate(codes):
        weight = weights[row, 0]
        for gene in range(values.shape[1]):
            value = weight * values[row, gene]
            total[group, gene] += value if times is None else value * times[row, gene]
