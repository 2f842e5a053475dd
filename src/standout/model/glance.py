"""A bounded look at a matrix whose scale is not known yet."""

import functools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.model.blocks import Blocks
from standout.model.scale import Block

FEWEST_GENES = 500
MOST_VALUES = 2**17
MOST_STRAYS = 2  # So few values at or below a floor may be slips, and decide nothing.


class Tally(NamedTuple):
    """Of the whole matrix: its positive values, those with a fraction, and each sample's total."""

    positive: int
    fractional: int
    totals: NDArray[np.float64]


class Glance:
    """The range of all values, and the values of some genes. The order of the genes changes neither."""

    def __init__(self, blocks: Blocks, names: pd.Index, low: float, high: float) -> None:
        self.blocks, self.names, self.low, self.high = blocks, names, low, high
        self.n_genes = blocks.n_genes
        self.span = f"values run from {low:.4g} to {high:.4g}"

    @functools.cached_property
    def values(self) -> NDArray[Any]:
        """Samples x every so many genes by name, without the samples that hold nothing."""
        step = max(1, self.n_genes // max(FEWEST_GENES, MOST_VALUES // self.blocks.n_samples))
        genes = np.arange(self.n_genes) if step == 1 else np.sort(self.names.argsort()[::step])
        values = self.blocks.take(genes).raw
        used = ((values != 0) & ~np.isnan(values)).any(axis=1)
        return values[used] if used.any() else values

    @functools.cached_property
    def nonzero(self) -> NDArray[Any]:
        """The values other than zero and NaN, sorted."""
        values = np.sort(self.values[(self.values != 0) & ~np.isnan(self.values)])
        return values if values.size else np.array([self.high])

    @functools.cached_property
    def genes(self) -> pd.DataFrame:
        """The `level` (mean), `variance` and number of `gaps` of each gene that has two values or more."""
        gaps = np.isnan(self.values).sum(axis=0)
        values = self.values[:, is_known := gaps < len(self.values) - 1].astype(float)
        level, variance = np.nanmean(values, axis=0), np.nanvar(values, axis=0, ddof=1)
        return pd.DataFrame({"level": level, "variance": variance, "gaps": gaps[is_known]})

    @functools.cached_property
    def tally(self) -> Tally:
        """It takes a pass over the matrix. Samples that hold nothing have no total."""
        found = self.blocks.sum(_tally)
        return found._replace(totals=found.totals[found.totals > 0])

    @property
    def is_whole(self) -> bool:
        """Whether all values are whole numbers, and none is negative."""
        return self.low >= 0 and not (self.nonzero % 1).any() and not self.tally.fractional

    @property
    def noise_trend(self) -> float:
        """How surely the higher genes vary more: a rank correlation over its standard error."""
        return float(self.genes.corr("spearman").loc["level", "variance"] * len(self.genes) ** 0.5)

    @property
    def has_zeros(self) -> bool:
        """Whether the values end at zero, in more than a stray cell."""
        return bool(self.low == 0 and np.count_nonzero(self.values == 0) > MOST_STRAYS)

    @property
    def has_floor(self) -> bool:
        """Whether values pile up at the bottom, as zeros do at the logarithm of what was added to them."""
        return self.has_zeros or (self.low < 0 and bool(np.mean(self.values < self.low + 1e-3) > 0.01))

    def quantile(self, share: float) -> float:
        """Of the values other than zero."""
        return float(self.nonzero[int(share * (self.nonzero.size - 1))])


def _tally(block: Block) -> Tally:
    values = np.fmax(block.raw, 0)
    return Tally(
        int((values > 0).sum()), int((values > np.floor(values)).sum()), values.sum(axis=1, dtype=float)
    )
