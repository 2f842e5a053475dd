"""Annotations in the types that R's readers and every supported anndata understand."""

from collections.abc import Container, Iterable, Mapping
from datetime import date
from enum import Enum
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from standout._settings import log
from standout.errors import listing

_INT32 = np.iinfo(np.int32)


def annotations(adata: AnnData, without: Container[str] = ()) -> dict[str, Any]:
    """Every slot but X, layers, raw and the paths of obsm in `without`, converted with `adata` untouched."""
    obs, uns = adata.obs, dict(adata.uns)
    obsm = {key: value for key, value in adata.obsm.items() if f"obsm/{key}" not in without}
    for key, table in adata.obsm.items():
        if not isinstance(table, pd.DataFrame):
            continue
        if all(map(pd.api.types.is_numeric_dtype, table.dtypes)):
            names = _unused(f"{key}_columns", uns)
            obsm[key], uns[names] = table.to_numpy(float, na_value=np.nan), list(map(str, table.columns))
            log.info(f"The table obsm[{key!r}] is written as a matrix, its column names as uns[{names!r}].")
        else:
            obs = pd.concat([obs, obsm.pop(key).add_prefix(f"{key}_")], axis=1)
            log.info(f"The table obsm[{key!r}] is written as columns of obs that begin with '{key}_'.")
    slots = {"obs": obs, "var": adata.var, "obsm": obsm, "uns": uns}
    return element(slots | {slot: getattr(adata, slot) for slot in ("varm", "obsp", "varp")})


def element(value: Any) -> Any:
    """A value of any slot, with None and empty tables left out of mappings."""
    if hasattr(value, "to_memory"):
        value = value.to_memory()
    if isinstance(value, Mapping):
        kept = {key: item for key, item in value.items() if item is not None and not _is_empty_table(item)}
        return dict(zip(keys(kept), map(element, kept.values()), strict=True))
    if isinstance(value, pd.DataFrame):
        return _frame(value)
    if isinstance(
        value, list | tuple | set | range | pd.Index | pd.Series | pd.api.extensions.ExtensionArray
    ):
        items = sorted(value, key=str) if isinstance(value, set) else list(value)
        if all(map(pd.api.types.is_scalar, items)):
            return _array(np.asarray(_column(pd.Series(items, dtype=None if items else float))))
        if len({np.shape(item) for item in items}) == 1 and not any(isinstance(i, Mapping) for i in items):
            return _array(np.asarray(items))
        return element(dict(enumerate(items)))
    if isinstance(value, np.ndarray):
        return _array(value)
    if sparse.issparse(value):
        compressed = value if value.format in ("csr", "csc") else value.tocsr()
        return compressed.astype(matrix_dtype(value.dtype, is_sparse=True), copy=False)
    if isinstance(value, Enum):
        return element(value.value)
    return str(value) if isinstance(value, PurePath | date) else value


def matrix_dtype(dtype: np.dtype, *, is_sparse: bool) -> np.dtype:
    """The type in which a matrix is stored. It holds every value of `dtype`."""
    if dtype.kind not in "biuf" or dtype.itemsize >= 4:
        return dtype
    if is_sparse or dtype.kind == "f":
        return np.dtype(np.float32)
    return np.dtype(np.int8 if np.can_cast(dtype, np.int8) else np.int32)


def keys(names: Iterable[object]) -> list[str]:
    """Distinct names that a file can hold as keys. A slash would start a subgroup."""
    given = [str(name) for name in names]
    taken, seen, result = set(given), set(), []
    for name in given:
        key = name.replace("/", "_").replace("\\", "_")
        if key in ("", ".", "..", "_index"):
            key = "unnamed"
        if key != name or name in seen:
            key = _unused(key, taken)
        seen.add(name)
        taken.add(key)
        result.append(key)
    if changed := {name: key for name, key in zip(given, result, strict=True) if name != key}:
        log.warning(
            f"A file cannot hold the names {listing(changed)}: written as {listing(changed.values())}."
        )
    return result


def _unused(name: str, taken: Mapping[str, Any] | set[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _is_empty_table(value: Any) -> bool:
    return isinstance(value, pd.DataFrame) and len(value) == 0


def _array(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "OUTM":
        text = ["" if pd.isna(item) is True else str(item) for item in values.ravel().tolist()]
        return np.array(text, object).reshape(values.shape)
    if values.dtype.kind in "iu" and values.dtype != np.int8:
        # R keeps the lowest int32 for NA.
        fits = values.size == 0 or (values.min() > _INT32.min and values.max() <= _INT32.max)
        return values.astype(np.int32, copy=False) if fits else values
    return values.astype(np.float32) if values.dtype == np.float16 else values


def _frame(frame: pd.DataFrame) -> pd.DataFrame:
    names = keys(frame.columns)
    index_name = frame.index.name
    if not isinstance(index_name, str) or index_name in names or "/" in index_name or not index_name:
        index_name = None
    index = pd.Index(_text(frame.index), dtype=object, name=index_name)
    columns = (_column(column) for _, column in frame.items())
    series = (pd.Series(values, index=index, dtype=values.dtype, copy=False) for values in columns)
    return pd.DataFrame(dict(zip(names, series, strict=True)), index=index, copy=False)


def _text(values: pd.Index | pd.Series) -> np.ndarray:
    items = values.to_numpy(object)
    is_text = pd.api.types.infer_dtype(items, skipna=False) == "string"
    return items if is_text else np.array([str(item) for item in items], object)


def _column(column: pd.Series) -> np.ndarray | pd.Categorical:
    if column.dtype == object:
        column = column.infer_objects()
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = column.cat.categories
        if labels.dtype.kind not in "iuf" or not isinstance(labels.dtype, np.dtype):
            labels = pd.Index(_text(labels), dtype=object)
        return pd.Categorical.from_codes(column.cat.codes, labels, ordered=column.cat.ordered)
    if pd.api.types.is_numeric_dtype(column):
        if isinstance(column.dtype, np.dtype):
            return _array(column.to_numpy())
        return (
            column.to_numpy(float, na_value=np.nan) if column.hasnans else _array(np.array(column.tolist()))
        )
    # Only a categorical can hold both text and a missing value.
    return (
        _column(column.map(str, na_action="ignore").astype("category")) if column.hasnans else _text(column)
    )
