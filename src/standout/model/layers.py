"""Turning values for each subject or tissue into layers, which have a row for each sample."""

import importlib.util
import uuid
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from standout._settings import log
from standout.model import scratch

BAND_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class _Repeated:
    """Row i of the layer is `distinct[codes[i]]`."""

    distinct: NDArray[Any]
    codes: NDArray[np.intp]

    def band(self, codes: NDArray[np.intp]) -> NDArray[Any]:
        return self.distinct[codes]


# By the name of the Dask array, which any change to that array replaces.
_behind: WeakValueDictionary[str, _Repeated] = WeakValueDictionary()


def on_samples(values: NDArray[Any], codes: NDArray[np.intp], lazy: bool) -> Any:
    """Repeat each unit's row on its samples; for a large matrix on disk, only as the rows are read."""
    if np.array_equal(codes, np.arange(len(values))):
        return values
    if not lazy:
        return values[codes]
    if not importlib.util.find_spec("dask"):
        gigabytes = values[0].nbytes * len(codes) / 1e9
        log.warning(f"A result layer takes {gigabytes:.1f} GB of memory. The [dask] extra avoids that.")
        return values[codes]
    import dask.array

    name = f"standout-{uuid.uuid4().hex}"  # Naming it spares Dask from hashing the values.
    repeated = _Repeated(scratch.kept(values), codes)  # The next method needs the room.
    rows = dask.array.from_array(codes, chunks=max(1, BAND_VALUES // values.shape[1]))
    chunks = rows.chunks[0], values.shape[1]
    layer = rows.map_blocks(repeated.band, chunks=chunks, new_axis=1, meta=values[:0, :0].copy(), name=name)
    _behind[layer.name] = repeated
    return layer


def distinct_rows(layer: Any) -> tuple[Any, NDArray[np.intp]]:
    """A matrix, and the row in it of each of the layer's. For a lazy layer this avoids repeating them."""
    if repeated := _behind.get(getattr(layer, "name", "")):
        return repeated.distinct, repeated.codes
    return layer, np.arange(layer.shape[0])
