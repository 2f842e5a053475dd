"""Cuts of an array that several steps need."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

BAND_VALUES = 2**17


def without_nan(rising: NDArray[Any]) -> NDArray[Any]:
    """A view of sorted values up to their NaN, which sort last."""
    return rising[: rising.searchsorted(rising.dtype.type(np.nan))]


def bands(shape: tuple[int, ...]) -> list[slice]:
    """Runs of rows whose values fit the cache, and are one thread's work at a time."""
    height = -(-BAND_VALUES // math.prod(shape[1:]))
    return [slice(start, start + height) for start in range(0, shape[0], height)]


def runs(codes: NDArray[np.intp]) -> list[slice]:
    """Where each value stands in sorted `codes`."""
    ends = [*(np.flatnonzero(codes[1:] != codes[:-1]) + 1).tolist(), len(codes)]
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False) if end]
