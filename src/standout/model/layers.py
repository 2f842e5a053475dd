"""Turning values for each subject or tissue into layers, which have a row for each sample."""

import importlib.util
import uuid
from typing import Any

from numpy.typing import NDArray

from standout._settings import log
from standout.model import scratch
from standout.model.labels import Grouping
from standout.model.source import SLAB_VALUES


def on_samples(values: NDArray[Any], units: Grouping, lazy: bool) -> Any:
    """Repeat each unit's row on its samples; for a large matrix on disk, only as the rows are read."""
    if units.is_identity:
        return values
    if not lazy:
        return values[units.codes]
    if not importlib.util.find_spec("dask"):
        gigabytes = values[0].nbytes * len(units.codes) / 1e9
        log.warning(f"A result layer takes {gigabytes:.1f} GB of memory. The [dask] extra avoids that.")
        return values[units.codes]
    import dask.array

    values = scratch.kept(values)  # The next method needs the room.
    codes = dask.array.from_array(units.codes, chunks=max(1, SLAB_VALUES // values.shape[1]))
    return codes.map_blocks(
        lambda band: values[band],
        chunks=(codes.chunks[0], values.shape[1]),
        new_axis=1,
        meta=values[:0, :0],
        name=f"standout-{uuid.uuid4().hex}",  # Naming it spares Dask from hashing the values.
    )
