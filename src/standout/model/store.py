"""Writing a method's result into an AnnData object: all of it, or none."""

import functools
import warnings
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._version import __version__
from standout.errors import option, require
from standout.model.expression import Expression
from standout.model.labels import Grouping
from standout.model.layers import on_samples
from standout.model.stored import (
    COMPARISON,
    CROSSCHECK,
    FORMAT_VERSION,
    RUN,
    SLOTS,
    Stored,
    encode,
    full_name,
    is_record,
    result_keys,
)
from standout.numerics.status import Status

MOST_EAGER_VALUES = 2**26

# Columns go in one by one, so that obs and var stay the objects they were. pandas objects at the hundredth.
warnings.filterwarnings("ignore", category=pd.errors.PerformanceWarning, module=__name__)


@dataclass
class Result:
    """What a method found. A unit is a subject or a tissue, and names are given without the key.

    status: each gene's `Status` code.
    calls: units x genes, int8.
    cells: units x genes, stored as layers. Those named "pvalues" also go to obsm for the called genes.
    called: units x genes with a call, stored in obsm, for values that exist only there.
    labels: the texts of those `cells` or `called` values that are integer codes; -1 stands for no text.
    genes: one value for each gene, stored in var.
    samples: one value (for obs) or one row (for obsm) for each sample. A "burden" here replaces the
        plain count of calls, so that an untested unit can have NaN.
    summary: scalars, arrays and dicts of them, stored in uns.
    rank_by: the names that order the hits; "-name" puts the largest magnitude first.
    """

    status: NDArray[np.uint8]
    calls: NDArray[np.int8] | None = None
    cells: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    called: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    genes: Mapping[str, Any] = field(default_factory=dict)
    samples: Mapping[str, Any] = field(default_factory=dict)
    summary: Mapping[str, Any] = field(default_factory=dict)
    rank_by: Sequence[str] = ("pvalues", "-score", "-log2fc")


def store(
    adata: AnnData,
    key: str,
    result: Result,
    *,
    method: str,
    units: Grouping,
    expression: Expression,
    parameters: Mapping[str, Any],
) -> None:
    """Replace whatever `key` held. `parameters` are the options but layer and scale."""
    require(
        isinstance(key, str) and key and "/" not in key, f"key_added must be a name without '/', not {key!r}."
    )
    contents, called_genes = _contents(result, units, expression)
    run = _fingerprint(adata, result.calls, called_genes)
    entries = {**contents, **{slot: {**contents[slot], RUN: np.int32(run)} for slot in ("obs", "var")}}
    _refuse_clashes(adata, key, entries, expression.layer)
    scale = expression.scale
    record = {
        "method": method,
        "standout_version": __version__,
        "standout_format": FORMAT_VERSION,
        RUN: run,
        "unit": units.role,
        "unit_column": units.column,
        "shape": adata.shape,
        "scale": scale.name,
        "scale_offset": scale.offset,
        "scale_reason": scale.reason,
        **({"scale_detected": scale.detected} if scale.detected else {}),
        "parameters": {**parameters, "layer": expression.layer, "scale": scale.name},
        "rank_by": " ".join(result.rank_by),
        "stored": {part: " ".join(names) for part, names in {**contents, "called": result.called}.items()},
        **result.summary,
    }
    if result.labels:
        record["labels"] = {name: np.array(texts, object) for name, texts in result.labels.items()}
    if called_genes is not None:
        record["genes"] = adata.var_names[called_genes].to_numpy(dtype=object)
    record = encode(record)

    if adata.is_view:
        adata.uns = dict(adata.uns)  # Assigning detaches a view from its parent.
    remove(adata, key)
    for slot in SLOTS:
        for name, values in entries[slot].items():
            getattr(adata, slot)[full_name(key, name)] = values
    adata.uns[key] = record


def _contents(
    result: Result, units: Grouping, expression: Expression
) -> tuple[dict[str, dict[str, Any]], NDArray[np.intp] | None]:
    """Each slot's new entries, and the genes that obsm's columns stand for."""
    cells, called = dict(result.cells), dict(result.called)
    var = {"status": _status_column(result.status), **result.genes}
    obs = {name: values for name, values in result.samples.items() if np.ndim(values) == 1}
    obsm = {name: values for name, values in result.samples.items() if np.ndim(values) == 2}
    called_genes = None
    if result.calls is not None:
        cells = {"calls": result.calls, **cells}
        burden = np.array([np.count_nonzero(row) for row in result.calls], np.int32)
        obs.setdefault("burden", burden[units.codes])
        # Nearly every gene has some sample's call, so obsm would only repeat the layer.
        if called or ("pvalues" in cells and units.role != "sample"):
            called_genes = np.flatnonzero(result.calls.any(axis=0))
            if "pvalues" in cells:
                called["pvalues"] = cells["pvalues"][:, called_genes]
            var["column"] = np.full(expression.n_genes, -1, np.int32)
            var["column"][called_genes] = np.arange(len(called_genes))
    if expression.scale.size_factors is not None:
        obs["size_factor"] = expression.scale.size_factors
    if expression.scale.limits is not None:
        obs["detection_limit"] = expression.scale.limits
    lazy = not expression.source.in_memory and expression.n_samples * expression.n_genes > MOST_EAGER_VALUES
    layers = {name: on_samples(values, units.codes, lazy) for name, values in cells.items()}
    obsm |= {
        name: on_samples(values, units.codes, lazy and values.size > 0) for name, values in called.items()
    }
    return {"layers": layers, "obsm": obsm, "var": var, "obs": obs}, called_genes


def _fingerprint(
    adata: AnnData, calls: NDArray[np.int8] | None, called_genes: NDArray[np.intp] | None
) -> int:
    """A number that tells this run from one on other samples or genes, whatever their order."""
    names = adata.var_names.fillna("")  # Symbols may be missing.
    traits = [sorted(adata.obs_names.tolist()), len(names), names.min(), names.max()]
    # Parts whose samples and genes are merely numbered still differ in their calls.
    traits.append(None if calls is None else int(np.count_nonzero(calls)))
    traits.append(None if called_genes is None else sorted(names[called_genes].tolist()))
    return zlib.crc32(repr(traits).encode()) >> 1


def _status_column(status: NDArray[np.uint8]) -> pd.Categorical:
    used = np.bincount(status, minlength=1) > 0
    used[Status.TESTED] = True
    codes = (np.cumsum(used, dtype=np.int8) - 1).take(status)
    return pd.Categorical.from_codes(
        codes, dtype=_status_type(*np.flatnonzero(used).tolist()), validate=False
    )


@functools.cache
def _status_type(*codes: int) -> pd.CategoricalDtype:
    return pd.CategoricalDtype([Status(code).label for code in codes])


def _refuse_clashes(adata: AnnData, key: str, contents: dict[str, dict[str, Any]], layer: str | None) -> None:
    require(
        key not in adata.uns or is_record(adata.uns[key]),
        f"uns[{key!r}] holds something that standout did not write. "
        f"Choose another name with {option('key_added')}.",
    )
    taken = {("layers", layer)}
    for other in result_keys(adata):
        if other != key:
            taken |= Stored(adata, other).holdings()
    for slot in SLOTS:
        for name in contents[slot]:
            require(
                (slot, full_name(key, name)) not in taken,
                f"{slot}[{full_name(key, name)!r}] is in use. "
                f"Choose another name with {option('key_added')}.",
            )


def remove(adata: AnnData, key: str) -> None:
    """Take a result out of the object, with all that was concluded from it."""
    if key in adata.uns:
        for slot, name in Stored(adata, key).holdings():
            if name in getattr(adata, slot):
                del getattr(adata, slot)[name]
        del adata.uns[key]
    if adata.uns.get(COMPARISON, {}).get("result") == key:
        del adata.uns[COMPARISON]
    if CROSSCHECK in adata.uns:  # A verdict on the old result says nothing of the new one.
        checks = adata.uns.pop(CROSSCHECK)
        if (others := checks["result"] != key).any():
            adata.uns[CROSSCHECK] = checks[others]
