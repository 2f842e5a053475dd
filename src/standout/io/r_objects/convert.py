"""R's vectors, matrices, tables and lists as NumPy, SciPy and pandas objects."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from standout.io.r_objects.value import RValue


def matrix(value: RValue) -> Any:
    """A numeric matrix, transposed: R's genes x samples become samples x genes. Else None."""
    slots = value.attributes
    if "Dim" in slots:
        return _matrix_package(value)
    if is_table(value):
        members = [member for _, member in table_members(value)]
        if not (members and all(map(is_numeric, members))):
            return None
        return np.array([pd.array(column(member)).to_numpy(float, na_value=np.nan) for member in members])
    if not value.is_atomic or "dim" not in slots or len(slots["dim"].vector()) != 2:
        return None
    values = value.vector()
    return None if values.dtype == object else _nan_for_na(values).reshape(slots["dim"].vector()[::-1])


def _matrix_package(value: RValue) -> Any:
    """The general matrices of R's Matrix package, whose second letter is g."""
    kind = value.classes[0]
    slots = {name: value.attributes[name].vector() for name in "ijpx" if name in value.attributes}
    shape = tuple(value.attributes["Dim"].vector()[::-1])
    if kind[1] != "g" or "x" not in slots:
        return None
    values = _nan_for_na(slots["x"])
    if kind.endswith("eMatrix"):
        return values.reshape(shape)
    if kind.endswith("TMatrix"):
        return sparse.csr_matrix((values, (slots["j"], slots["i"])), shape=shape)
    layout, indices = (sparse.csr_matrix, "i") if kind.endswith("CMatrix") else (sparse.csc_matrix, "j")
    transposed = layout((values, slots[indices], slots["p"]), shape=shape)
    transposed.check_format()
    return transposed


def _nan_for_na(values: np.ndarray) -> np.ndarray:
    return np.ma.filled(values.astype(float), np.nan) if isinstance(values, np.ma.MaskedArray) else values


def dimnames(value: RValue) -> tuple[list[str] | None, list[str] | None]:
    """The row and column names of a matrix or a table."""
    if is_table(value):
        return row_names(value), [name for name, _ in table_members(value)]
    names = value.attributes.get("dimnames") or value.attributes.get("Dimnames")
    if names is None or len(names.elements()) != 2:
        return None, None
    rows, columns = names.elements()
    return rows.strings(), columns.strings()


def column(value: RValue) -> Any:
    """A vector with its NA, factor levels and order. Dates become ISO text. Else None."""
    slots = value.attributes
    if "Rle" in value.classes:
        return column(slots["values"]).repeat(slots["lengths"].vector())
    if not value.is_atomic or len(slots["dim"].vector() if "dim" in slots else ()) > 1:
        return None
    values = value.vector()
    if "factor" in value.classes:
        level_codes, levels = pd.factorize(slots["levels"].vector())  # NA may be a level in R.
        codes = np.append(-1, level_codes)[np.ma.filled(values, 0)]
        return pd.Categorical.from_codes(codes, list(levels), ordered="ordered" in value.classes)
    if "Date" in value.classes:
        return _iso_times(values, "D", "")
    if "POSIXct" in value.classes:
        return _iso_times(values, "s", "Z")
    if "integer64" in value.classes:
        return None
    if isinstance(values, np.ma.MaskedArray):
        nullable = pd.arrays.BooleanArray if values.dtype == bool else pd.arrays.IntegerArray
        return nullable(values.data, np.ma.getmaskarray(values))
    return values


def _iso_times(values: np.ndarray, unit: Literal["D", "s"], zone: str) -> np.ndarray:
    """Through NumPy, whose calendar has no last year. R's infinite dates become missing."""
    times = _nan_for_na(values).astype(float)
    known = np.abs(times) < 2**53
    texts = np.datetime_as_string(np.floor(np.where(known, times, 0)).astype(np.int64).view(f"M8[{unit}]"))
    return np.where(known, np.char.add(texts, zone).astype(object), np.array(None))


def is_numeric(value: RValue) -> bool:
    values = column(value)
    return values is not None and values.dtype.kind in "bif"


def is_table(value: RValue) -> bool:
    return "data.frame" in value.classes or "nrows" in value.attributes


def table_members(table: RValue) -> list[tuple[str, RValue]]:
    """The columns of a data.frame or an S4 DataFrame."""
    return table.attributes.get("listData", table).members()


def row_names(table: RValue) -> list[str] | None:
    """Row names, or None where R only numbers the rows."""
    names = table.attributes.get("row.names") or table.attributes.get("rownames")
    return None if names is None or np.ma.is_masked(names.vector()) else names.strings()


def metadata(value: RValue, path: str, left_out: list[str]) -> Any:
    """Nested lists of plain values as `uns` holds them. Else None, with `path` added to `left_out`."""
    if is_table(value):
        columns = {name: column(member) for name, member in table_members(value)}
        left_out += [f"{path}${name}" for name, values in columns.items() if values is None]
        kept = {name: values for name, values in columns.items() if values is not None}
        return pd.DataFrame(kept, index=row_names(value))
    if value.is_list:
        items = {name: metadata(member, f"{path}${name}", left_out) for name, member in value.members()}
        return {name: item for name, item in items.items() if item is not None}
    if not value.is_atomic:
        left_out.append(path)
        return None
    values = np.asarray(column(value), object) if "factor" in value.classes else _nan_for_na(value.vector())
    if "dim" in value.attributes:
        return values.reshape(value.attributes["dim"].vector(), order="F")
    return values.item() if len(values) == 1 else values
