"""The range of each gene's values in each region."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test.arrays import Codes, Values, packed, quotient
from standout.methods.subject_test.layout import Layout
from standout.numerics.kernel import kernel


class Extent(NamedTuple):
    """Regions x genes, with NaN left out. `at_ends` counts the lowest and the highest values, repeats too."""

    n: Values
    total: Values
    low: Values
    high: Values
    at_ends: Values

    @classmethod
    def of(cls, values: Values, layout: Layout) -> "Extent":
        found = cls(*np.zeros((len(cls._fields), layout.n_regions, values.shape[1]), np.float32))
        found.low[:], found.high[:] = np.inf, -np.inf
        _measure(packed(values, (len(layout), values.shape[1])), layout.regions.codes, *found)
        return found

    def mean(self) -> Values:
        return quotient(self.total, self.n)

    def tied_share(self) -> Values:
        """Of the values, that repeat the lowest or the highest."""
        return np.clip(quotient(self.at_ends - 2, self.n - 1), 0, 1)


@kernel
def _measure(
    values: Values, regions: Codes, count: Values, total: Values, low: Values, high: Values, at_ends: Values
) -> None:
    zero = np.float32(0)
    for row, region in enumerate(regions):
        for gene in range(values.shape[1]):
            value = values[row, gene]
            count[region, gene] += np.float32(value == value)
            total[region, gene] += value if value == value else zero
        for gene in range(values.shape[1]):
            value = values[row, gene]
            low[region, gene] = value if value < low[region, gene] else low[region, gene]
            high[region, gene] = value if value > high[region, gene] else high[region, gene]
    for row, region in enumerate(regions):
        for gene in range(values.shape[1]):
            value = values[row, gene]
            at_ends[region, gene] += np.float32(value == low[region, gene]) + np.float32(
                value == high[region, gene]
            )
