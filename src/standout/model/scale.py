"""The scale of a matrix, and how its values become log2 or linear."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

LOG2_UNITS = {"log2": 1.0, "log": 1 / math.log(2), "log10": math.log2(10)}
SCALES = (*LOG2_UNITS, "linear", "counts", "intensity", "ct")
LARGEST_LOG = 45.0  # Above the log2 of any intensity, and the Ct of a well that rose.
LAST_CYCLE = 40.0  # Each cycle doubles the product, so this minus Ct is log2 expression.

Samples = NDArray[np.intp] | None


@dataclass(frozen=True)
class Scale:
    """`offset` is what is, or was, added before taking logs.

    `size_factors` has one value for each sample: its depth for counts and intensities, and NaN for a sample
    that holds only zeros and so counts as missing. It is None when no sample needs one.

    `detected` is set for instruments that give no number below some level. It is the open range of raw
    values that are measurements; every other cell, NaN included, was not detected. `limits` then holds each
    sample's detection limit, as a log2 value.
    """

    name: str
    offset: float = 0.0
    size_factors: NDArray[np.float64] | None = None
    reason: str = "given"
    detected: tuple[float, float] | None = None
    limits: NDArray[np.float64] | None = None

    @property
    def is_logarithmic(self) -> bool:
        return self.name in LOG2_UNITS or self.name == "ct"

    def to_log2(
        self, raw: NDArray[Any], dtype: DTypeLike = np.float64, samples: Samples = None
    ) -> NDArray[Any]:
        """A new C-ordered array of log2 values, of all samples or of those given. Not detected is NaN."""
        values = self._measured(raw, dtype, samples)
        if self.name == "ct":
            return np.subtract(LAST_CYCLE, values, out=values)
        if self.name in LOG2_UNITS:
            if self.name != "log2":
                values *= LOG2_UNITS[self.name]
            return values
        if self.offset:
            self._clip_at_zero(values)
            values += self.offset
        return np.log2(values, out=values)

    def to_linear(
        self, raw: NDArray[Any], dtype: DTypeLike = np.float64, samples: Samples = None
    ) -> NDArray[Any]:
        """The same on the linear scale, with no value below zero. Not detected is zero."""
        if self.is_logarithmic:
            values = self.to_log2(raw, dtype, samples)
            np.exp2(values, out=values)
            values -= self.offset
        else:
            values = self._measured(raw, dtype, samples)
        if self.offset:
            self._clip_at_zero(values)
        if self.detected:
            values[self.undetected(raw, samples)] = 0
        return values

    def undetected(self, raw: NDArray[Any], samples: Samples = None) -> NDArray[np.bool_]:
        """The cells in which the instrument saw nothing. A sample that counts as missing has none."""
        chosen = _rows(samples)
        raw = raw[chosen]
        if not self.detected:
            return np.zeros(raw.shape, bool)
        cells = ~((raw > self.detected[0]) & (raw < self.detected[1]))
        for per_sample in (self.size_factors, self.limits):
            if per_sample is not None:
                cells[np.isnan(per_sample[chosen])] = False
        return cells

    def _measured(self, raw: NDArray[Any], dtype: DTypeLike, samples: Samples) -> NDArray[Any]:
        """A copy divided by depth, with NaN for what is no measurement."""
        chosen = _rows(samples)
        values = np.array(raw[chosen], dtype, order="C", copy=True if samples is None else None)
        if self.detected:
            values[(values <= self.detected[0]) | (values >= self.detected[1])] = np.nan
        if self.size_factors is not None:
            values /= self.size_factors[chosen, None].astype(dtype)
        return values

    @staticmethod
    def _clip_at_zero(values: NDArray[Any]) -> None:
        if np.fmin.reduce(values, axis=None, initial=0) < 0:  # Looking is the faster step.
            np.maximum(values, 0, out=values)


@dataclass(frozen=True)
class Block:
    """Some genes of every sample. `raw` may be a view of the user's matrix: never write to it."""

    raw: NDArray[Any]
    scale: Scale

    def log2(self, dtype: DTypeLike = np.float64, samples: Samples = None) -> NDArray[Any]:
        return self.scale.to_log2(self.raw, dtype, samples)

    def linear(self, dtype: DTypeLike = np.float64, samples: Samples = None) -> NDArray[Any]:
        return self.scale.to_linear(self.raw, dtype, samples)

    def undetected(self, samples: Samples = None) -> NDArray[np.bool_]:
        return self.scale.undetected(self.raw, samples)

    def log2_at_limits(self, dtype: DTypeLike = np.float64, samples: Samples = None) -> NDArray[Any]:
        """log2 values, with each cell that was not detected at the most it can be: its sample's limit."""
        values = self.log2(dtype, samples)
        if self.scale.limits is not None:
            np.copyto(values, self.scale.limits[_rows(samples), None], where=self.undetected(samples))
        return values


def _rows(samples: Samples) -> NDArray[np.intp] | slice:
    return slice(None) if samples is None else samples
