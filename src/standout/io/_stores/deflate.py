"""Matrices in HDF5's own shuffle and gzip filters, which every reader has, packed here on all threads."""

from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from standout.model.workers import on_threads

WINDOW_BYTES = 2**15  # How far back gzip can find a row that repeats.
NARROWEST = 64
TASK_VALUES = 2**19
LEVEL = 2


def create(root: h5py.Group, path: str, shape: tuple[int, int], dtype: np.dtype, height: int) -> h5py.Dataset:
    """Its chunks are so narrow that gzip sees all their rows at once."""
    chunks = height, min(max(WINDOW_BYTES // height, NARROWEST), shape[1])
    return root.create_dataset(
        path, shape, dtype.newbyteorder("<"), chunks=chunks, shuffle=True, compression="gzip"
    )


def write_band(
    target: h5py.Dataset,
    top: int,
    values_at: Callable[[slice], NDArray[Any]],
    rows: NDArray[np.intp],
    repeats: bool,
) -> None:
    """Fill the row of chunks that starts at `top` with `values_at(columns)[rows]`, for runs of columns."""
    (height, width), dtype = target.chunks, target.dtype
    step = width * max(1, TASK_VALUES // (height * width))
    rows = np.pad(rows, (0, height - len(rows)), mode="edge")  # What lies past the edge is never read.

    def packed(left: int) -> list[bytes]:
        values = values_at(slice(left, left + step)).astype(dtype, copy=False)
        if padding := -values.shape[1] % width:
            values = np.pad(values, [(0, 0), (0, padding)])
        words = values.view(f"<u{dtype.itemsize}")
        planes = np.empty((dtype.itemsize, *words.shape), np.uint8)
        for byte, plane in enumerate(planes):
            plane[:] = words >> 8 * byte
        by_chunk = planes.reshape(*planes.shape[:2], -1, width).transpose(2, 0, 1, 3)
        return [_deflated(chunk, repeats) for chunk in by_chunk.take(rows, axis=2)]

    lefts = range(0, target.shape[1], step)
    for left, chunks in zip(lefts, on_threads(packed, lefts), strict=True):
        for number, chunk in enumerate(chunks):
            target.id.write_direct_chunk((top, left + number * width), chunk)


def _deflated(planes: NDArray[np.uint8], repeats: bool) -> bytes:
    """Each byte of the values gets a code of its own. Unless rows repeat, chance matches only spoil it."""
    stream = zlib_ng.compressobj(
        LEVEL, memLevel=9, strategy=zlib_ng.Z_DEFAULT_STRATEGY if repeats else zlib_ng.Z_RLE
    )
    return (
        b"".join(stream.compress(plane.data) + stream.flush(zlib_ng.Z_SYNC_FLUSH) for plane in planes)
        + stream.flush()
    )
