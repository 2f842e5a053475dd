"""Arrays that may be too large for memory."""

import math
import tempfile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

MOST_IN_MEMORY = 2**27


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """As `np.empty`. A large array is backed by a temporary file, which is read and written at need."""
    if math.prod(shape) <= MOST_IN_MEMORY:
        return np.empty(shape, dtype)
    with tempfile.TemporaryFile(prefix="standout-") as file:
        # Written out now, a full disk is an error. Met through the mapping, it would kill the process.
        row = bytes(math.prod(shape[1:]) * np.dtype(dtype).itemsize)
        file.writelines(row for _ in range(shape[0]))
        file.flush()
        return np.asarray(np.memmap(file, dtype, "r+", shape=shape))
