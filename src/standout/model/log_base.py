"""The base of logged values, told by what undoing each base gives back, or by scanpy's record."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from standout.errors import StandoutError, option
from standout.model.glance import Glance
from standout.model.matrix import dense
from standout.model.scale import LARGEST_LOG, LOG2_UNITS, Block
from standout.model.stored import is_record

MILLION = 1e6
LARGEST_EXACT_COUNT = 1e5  # Above it, the logarithm of a count in float32 has lost the count's last digit.
TRANSCRIPTOME_GENES = 5000
STEPS_FOLLOWED = 30
SAMPLES_FOLLOWED = 12
CORNER = np.s_[:8, :2000]  # Enough of two matrices to compare them by.


def proven_base(adata: AnnData, layer: str | None, glance: Glance) -> tuple[str, str] | None:
    """The scale's name and the reason for it, if the values show it."""
    if "log1p" in adata.uns:
        own, others = _corners(adata, layer)
        if name := _only(
            lambda units: any(_proportional(_undone(own, units) - 1, other) for other in others)
        ):
            return name, "undoing that logarithm gives another of the object's matrices"
    if name := _only(lambda units: _gives_whole_numbers(glance, units)):
        return name, "undoing that logarithm gives whole counts"
    if name := _only(lambda units: _gives_even_steps(glance, units)):
        return name, "undoing that logarithm gives even steps, as of single reads"
    totals = _totals(glance)
    if name := _base_of_equal_totals(totals):
        return name, "undoing that logarithm gives equal totals"
    if name := _base_of_totals_per_million(glance, totals):
        return name, "undoing that logarithm gives the totals of CPM, TPM or FPKM"
    return None


def base_in_log1p(adata: AnnData) -> str | None:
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


def has_other_logs(adata: AnnData, layer: str | None) -> bool:
    """Whether scanpy's record could speak of another of the object's matrices instead."""
    known = (other[~np.isnan(other)] for other in _corners(adata, layer)[1])
    return any((each % 1).any() and each.min() >= 0 and each.max() <= LARGEST_LOG for each in known)


def _corners(adata: AnnData, layer: str | None) -> tuple[NDArray[np.float64], list[NDArray[np.float64]]]:
    """A corner of the matrix under analysis, and of each different one that the user made."""
    results = tuple(f"{key}_" for key, entry in adata.uns.items() if is_record(entry))
    matrices = [
        adata.X,
        *(adata.layers[name] for name in adata.layers if name and not name.startswith(results)),
    ]
    own, *others = (
        dense(matrix[CORNER]).astype(float)
        for matrix in (adata.X if layer is None else adata.layers[layer], *matrices)
        if matrix is not None and matrix.dtype.kind in "fiub"
    )
    return own, [other for other in others if not np.allclose(other, own, rtol=1e-5, equal_nan=True)]


def _proportional(one: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    """Whether each row of one is a multiple of the other's."""
    mine, theirs = (
        values / np.fmax(values.sum(axis=1, keepdims=True), 1e-300)
        for values in map(np.nan_to_num, (one, other))
    )
    return len(np.unique(other)) > 3 and bool(np.allclose(mine, theirs, rtol=1e-3, atol=1e-9))


def _only(holds: Callable[[float], bool]) -> str | None:
    names = [name for name, units in LOG2_UNITS.items() if holds(units)]
    return names[0] if len(names) == 1 else None


def _undone(values: NDArray[Any], units: float) -> NDArray[np.float64]:
    return np.exp2(values.astype(float) * units)


def _gives_whole_numbers(glance: Glance, units: float) -> bool:
    """log(count + c) leaves the same fraction on every value. The smallest suffer least from rounding."""
    linear = _undone(np.unique(glance.nonzero)[:100], units)
    linear = linear[linear < LARGEST_EXACT_COUNT]
    if linear.size < 15 or np.ptp(linear) < 0.5 * linear.size:
        return False
    return bool(abs(np.exp(2j * np.pi * linear).mean()) > 0.8)


def _gives_even_steps(glance: Glance, units: float) -> bool:
    """Counts divided by depth, as in CPM, rise in steps of one read, whichever genes were kept."""
    samples = glance.values[:: max(1, len(glance.values) // SAMPLES_FOLLOWED)]
    return np.mean([_is_ladder(_undone(_lowest_levels(sample), units)) for sample in samples]).item() > 0.6


def _lowest_levels(sample: NDArray[Any]) -> NDArray[Any]:
    return np.unique(sample[~np.isnan(sample)])[:STEPS_FOLLOWED]


def _is_ladder(levels: NDArray[np.float64]) -> bool:
    # Within a narrow range, rounded logarithms rise in even steps under any base.
    if levels.size < 8 or levels[-1] < 2 * levels[0]:
        return False
    rises = np.diff(levels)
    step = rises[rises <= 1.5 * rises.min()].mean()
    rungs = np.append(0, np.rint(rises / step).cumsum())
    misfit = levels - np.polyval(np.polyfit(rungs, levels, 1), rungs)
    return bool(misfit.std() < 0.06 * step)


def _totals(glance: Glance) -> dict[str, NDArray[np.float64]]:
    """Each sample's total under each base, less what was added to the zeros."""
    floor = glance.low if glance.has_floor else -np.inf
    totals = glance.blocks.sum(functools.partial(_undone_totals, floor))
    return dict(zip(LOG2_UNITS, totals[:, totals[0] > 0], strict=True))


def _undone_totals(floor: float, block: Block) -> NDArray[np.float64]:
    values = np.fmax(block.raw, floor, dtype=np.float32)
    with np.errstate(over="ignore"):
        totals = [
            (np.exp2(values * np.float32(units)) - np.float32(2 ** (floor * units))).sum(axis=1, dtype=float)
            for units in LOG2_UNITS.values()
        ]
    return np.where(values.any(axis=1), np.fmin(totals, 1e300), 0)


def _base_of_equal_totals(totals: dict[str, NDArray[np.float64]]) -> str | None:
    if len(totals["log2"]) < 3:
        return None
    unevenness = {
        name: np.ptp(each) / each.max() if each.max() < 1e300 else 1 for name, each in totals.items()
    }
    best, second, _ = sorted(unevenness, key=unevenness.__getitem__)
    return best if unevenness[best] < min(1e-3, unevenness[second] / 20) else None


def _base_of_totals_per_million(glance: Glance, totals: dict[str, NDArray[np.float64]]) -> str | None:
    """Some genes in log2 can total a million under a larger base, so those bases must hit it closely."""
    if glance.n_genes < 500 or not len(totals["log2"]):
        return None
    # edgeR's and DESeq2's factors have a geometric mean of 1.
    millions = {name: np.exp(np.log(each).mean()) / MILLION for name, each in totals.items()}
    for name, typical in millions.items():
        if abs(typical - 1) < (0.03 if name == "log2" else 0.003):
            return name
    if millions["log"] < 2.5 or not 0.1 < millions["log2"] < 2.5:
        return None
    # Natural logs of counts and of array signals can have such totals too, but not such small values.
    if glance.n_genes >= TRANSCRIPTOME_GENES:
        is_cpm = 0.7 < millions["log2"] < 1.3 and glance.quantile(0.02) < 0.5
        return "log2" if is_cpm or glance.quantile(0.75) < 5.7 else None
    # A small genome's values are not small. There, counts differ in depth, and arrays have no zeros.
    is_even = totals["log2"].max() < 1.25 * totals["log2"].min() and np.mean(glance.values == 0) > 0.005
    return "log2" if is_even and 0.2 < millions["log2"] < 1.2 else None
