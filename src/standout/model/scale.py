"""The scale of a matrix, and how its values become log2 or linear."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

LOG2_UNITS = {"log2": 1.0, "log": 1 / math.log(2), "log10": math.log2(10)}
SCALES = (*LOG2_UNITS, "linear", "counts")

Samples = NDArray[np.intp] | None


@dataclass(frozen=True)
class Scale:
    """`offset` is what is, or was, added before taking logs.

    `size_factors` has one value for each sample: its depth for counts, and NaN for a sample that holds
    only zeros and so counts as missing. It is None when no sample needs one.
    """

    name: str
    offset: float = 0.0
    size_factors: NDArray[np.float64] | None = None
    reason: str = "given"

    def to_log2(
        self, raw: NDArray[Any], dtype: DTypeLike = np.float64, samples: Samples = None
    ) -> NDArray[Any]:
        """A new C-ordered array of log2 values, of all samples or of those given."""
        if self.name in LOG2_UNITS:
            values = self._per_depth(raw, dtype, samples)
            if self.name != "log2":
                values *= LOG2_UNITS[self.name]
            return values
        values = self.to_linear(raw, dtype, samples)
        if self.offset:
            values += self.offset
        return np.log2(values, out=values)

    def to_linear(
        self, raw: NDArray[Any], dtype: DTypeLike = np.float64, samples: Samples = None
    ) -> NDArray[Any]:
        """The same on the linear scale, with no value below zero."""
        if self.name in LOG2_UNITS:
            values = self.to_log2(raw, dtype, samples)
            np.exp2(values, out=values)
            values -= self.offset
        else:
            values = self._per_depth(raw, dtype, samples)
        if self.offset and np.fmin.reduce(values, axis=None, initial=0) < 0:  # Looking is the faster step.
            np.maximum(values, 0, out=values)
        return values

    def _per_depth(self, raw: NDArray[Any], dtype: DTypeLike, samples: Samples) -> NDArray[Any]:
        chosen = slice(None) if samples is None else samples
        values = np.array(raw[chosen], dtype, order="C", copy=True if samples is None else None)
        if self.size_factors is not None:
            values /= self.size_factors[chosen, None].astype(dtype)
        return values


@dataclass(frozen=True)
class Block:
    """Some genes of every sample. `raw` may be a view of the user's matrix: never write to it."""

    raw: NDArray[Any]
    scale: Scale

    def log2(self, dtype: DTypeLike = np.float64, samples: Samples = None) -> NDArray[Any]:
        return self.scale.to_log2(self.raw, dtype, samples)

    def linear(self, dtype: DTypeLike = np.float64, samples: Samples = None) -> NDArray[Any]:
        return self.scale.to_linear(self.raw, dtype, samples)
