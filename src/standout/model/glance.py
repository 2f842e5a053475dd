"""A bounded look at a matrix whose scale is not known yet."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.model.blocks import Blocks

FEWEST_GENES = 500
MOST_VALUES = 2**17
MOST_STRAYS = 2  # So few values at or below a floor may be slips, and decide nothing.


class Glance:
    """The range of all values, and the values of some genes from all over the matrix."""

    def __init__(self, blocks: Blocks, low: float, high: float) -> None:
        self.blocks, self.low, self.high = blocks, low, high
        self.n_genes = blocks.n_genes
        self.span = f"values run from {low:.4g} to {high:.4g}"

    @functools.cached_property
    def values(self) -> NDArray[Any]:
        """Samples x genes, without the samples that hold nothing."""
        wanted = max(FEWEST_GENES, MOST_VALUES // self.blocks.n_samples)
        values = self.blocks.take(np.arange(0, self.n_genes, max(1, self.n_genes // wanted))).raw
        used = ((values != 0) & ~np.isnan(values)).any(axis=1)
        return values[used] if used.any() else values

    @functools.cached_property
    def nonzero(self) -> NDArray[Any]:
        """The values other than zero and NaN, sorted."""
        values = np.sort(self.values[(self.values != 0) & ~np.isnan(self.values)])
        return values if values.size else np.array([self.high])

    @property
    def has_zeros(self) -> bool:
        """Whether the values end at zero, in more than a stray cell."""
        return bool(self.low == 0 and np.count_nonzero(self.values == 0) > MOST_STRAYS)

    def quantile(self, share: float) -> float:
        """Of the values other than zero."""
        return float(self.nonzero[int(share * (self.nonzero.size - 1))])
