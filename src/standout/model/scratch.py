"""Arrays that may be too large for memory."""

import errno
import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from standout.errors import StandoutError

MOST_IN_MEMORY = 2**25
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def needing_space(n_bytes: int) -> Iterator[None]:
    """Name the temporary folder if it is full, which would otherwise pass for a fault of the output's."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise StandoutError(
            f"Cannot write {n_bytes / 1e6:,.0f} MB of working data to the temporary folder "
            f"{tempfile.gettempdir()}: {os.strerror(error.errno)}. Set TMPDIR to a folder with room."
        ) from error


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """As `np.empty`. A large array is backed by a temporary file, which is read and written at need."""
    if math.prod(shape) <= MOST_IN_MEMORY:
        return np.empty(shape, dtype)
    with (
        needing_space(math.prod(shape) * np.dtype(dtype).itemsize),
        tempfile.TemporaryFile(prefix="standout-") as file,
    ):
        # Written out now, a full disk is an error. Met through the mapping, it would kill the process.
        row = bytes(math.prod(shape[1:]) * np.dtype(dtype).itemsize)
        file.writelines(row for _ in range(shape[0]))
        file.flush()
        return np.asarray(np.memmap(file, dtype, "r+", shape=shape))


def kept(values: NDArray[Any]) -> NDArray[Any]:
    """The values, moved out of memory if they are large and are still in it."""
    if values.size <= MOST_IN_MEMORY or isinstance(values.base, np.memmap):
        return values
    copy = empty(values.shape, values.dtype)
    copy[:] = values
    return copy
