"""What an object says of its own scale. Records outlive the values they describe, so each is checked."""

import math
from typing import Any

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from standout.errors import StandoutError, option
from standout.model import reading
from standout.model.glance import Glance
from standout.model.matrix import dense
from standout.model.scale import LAST_CYCLE, LOG2_UNITS, SCALES
from standout.model.stored import is_record

LARGEST_LOG = 45.0
CORNER = np.s_[:8, :2000]


def scale_of_format(adata: AnnData, layer: str | None, glance: Glance) -> str | None:
    """The scale that the reader knew X to have, unless X has plainly been transformed since."""
    name = reading.fact(adata, "scale")
    if layer is not None or name not in SCALES:
        return None
    if name == "ct":  # Users turn Ct into 40 - Ct, which lies lower, and into differences of either sign.
        agrees = LAST_CYCLE / 2 < glance.quantile(0.5) < LARGEST_LOG
    elif name in LOG2_UNITS:
        agrees = glance.high <= LARGEST_LOG
    else:
        agrees = glance.low >= 0 and (glance.high > LARGEST_LOG or _is_whole(glance.nonzero))
    return name if agrees else None


def scale_of_log1p(adata: AnnData) -> str | None:
    """The base in `uns["log1p"]`, which scanpy writes without saying which matrix it logged."""
    record = adata.uns.get("log1p")
    if not hasattr(record, "get"):
        return None
    base = record.get("base") or math.e
    for name, units in LOG2_UNITS.items():
        if math.isclose(math.log2(base), units):
            return name
    raise StandoutError(
        f"uns['log1p'] has base {base}. Convert the values to log2 and pass {option('scale', 'log2')}."
    )


class OtherMatrices:
    """A corner of the matrix under analysis, beside the same corner of each other one that the user made."""

    def __init__(self, adata: AnnData, layer: str | None) -> None:
        results = tuple(f"{key}_" for key, entry in adata.uns.items() if is_record(entry))
        matrices = {
            name: adata.layers[name] for name in adata.layers if name and not name.startswith(results)
        }
        corners = {
            name: dense(matrix[CORNER]).astype(float)
            for name, matrix in {None: adata.X, **matrices, layer: adata.layers.get(layer, adata.X)}.items()
            if matrix is not None and matrix.dtype.kind in "fiu"
        }
        self.own = corners.pop(layer, np.empty(0))
        self.others = [other for other in corners.values() if not _same(other, self.own)]

    def base_of_logged_other(self) -> str | None:
        """The base under which these values are log(1 + another matrix), each sample scaled as it may be."""
        for name, units in LOG2_UNITS.items():
            linear = np.exp2(self.own * units) - 1
            if any(_proportional(linear, other) for other in self.others):
                return name
        return None

    def hold_logs(self) -> bool:
        """Whether scanpy's record could speak of one of them instead."""
        known = [other[~np.isnan(other)] for other in self.others]
        return any(not _is_whole(each) and each.min() >= 0 and each.max() <= LARGEST_LOG for each in known)


def _is_whole(values: NDArray[Any]) -> bool:
    return bool((values % 1 == 0).all())


def _same(one: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    return one.shape == other.shape and bool(np.allclose(one, other, rtol=1e-5, equal_nan=True))


def _proportional(one: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    """Whether each row of one is a multiple of the other's."""
    mine, theirs = (
        values / np.fmax(values.sum(axis=1, keepdims=True), 1e-300)
        for values in map(np.nan_to_num, (one, other))
    )
    return len(np.unique(other)) > 3 and bool(np.allclose(mine, theirs, rtol=1e-3, atol=1e-9))
