"""NumPy, SciPy and pandas objects as R objects. No value is ever written into R source."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from standout.r._session import DOUBLE_NA, INTEGER_NA, call, package_version, start


def to_r(value: Any) -> Any:
    """Convert a scalar, array, sparse matrix, column, table or nested mapping. NaN becomes NA."""
    r = start()
    if isinstance(value, r.Sexp):
        return value
    if value is None:
        return r.NULL
    if isinstance(value, pd.DataFrame):
        return call("as_frame", to_r(dict(value.items())), _strings(value.index))
    if isinstance(value, Mapping):
        return _with(r.ListSexpVector([to_r(item) for item in value.values()]), names=_strings(list(value)))
    if sparse.issparse(value):
        return _sparse(value)
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return _column(pd.Series(value))
    array = np.asarray(value)
    if array.dtype.names:  # As scanpy stores its rankings.
        return to_r(pd.DataFrame(array.ravel()))
    vector = _numbers(array) if array.dtype.kind in "biuf" else _strings(array.ravel(order="F"))
    # R has no scalars, so a dimension marks an array of one element as an array.
    return (
        _with(vector, dim=r.IntSexpVector(array.shape)) if array.ndim > 1 or array.shape == (1,) else vector
    )


def _with(r_object: Any, **attributes: Any) -> Any:
    """Set attributes in place, where R code would copy the object."""
    for name, value in attributes.items():
        r_object.do_slot_assign(name, value)
    return r_object


def _sparse(matrix: Any) -> Any:
    package_version("Matrix")
    columns = sparse.csc_matrix(matrix, copy=True)
    columns.sum_duplicates()
    places = (_numbers(part, "integer") for part in (columns.indices, columns.indptr))
    return call("as_sparse", _numbers(columns.data, "double"), *places, to_r(columns.shape))


def _column(values: pd.Series) -> Any:
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = _numbers(
            np.where(values.isna(), INTEGER_NA, values.cat.codes.astype(np.int32) + 1), "integer"
        )
        return call("as_factor", codes, _strings(values.cat.categories), bool(values.cat.ordered))
    if values.dtype == object:
        values = values.convert_dtypes()
    if values.dtype.kind not in "biuf":
        return _strings(values)
    doubles = values.to_numpy(float, na_value=np.nan)
    return _numbers(doubles, _mode(values.dtype.kind, doubles))


def _mode(kind: str, values: np.ndarray) -> str:
    """R's type for values of this NumPy kind."""
    if kind in "bf":
        return "logical" if kind == "b" else "double"
    low, high = (extreme.reduce(values, axis=None, initial=0) for extreme in (np.fmin, np.fmax))
    return "integer" if int(low) > INTEGER_NA and int(high) <= np.iinfo(np.int32).max else "double"


def _numbers(values: np.ndarray, mode: str | None = None) -> Any:
    """Copied once, straight into R's memory and in R's column order."""
    mode = mode or _mode(values.dtype.kind, values)
    vector = start().baseenv["vector"](mode, float(values.size))
    held = np.asarray(vector).reshape(values.shape, order="F")
    with np.errstate(invalid="ignore"):
        held[...] = values
    if values.dtype.kind == "f":
        held[np.isnan(values)] = DOUBLE_NA if mode == "double" else INTEGER_NA
    return vector


def _strings(values: Any) -> Any:
    """Sent as one run of bytes, since rpy2 takes microseconds over each string."""
    texts = pd.Series(values, dtype=object)
    encoded = [str(text).encode() for text in texts.tolist()]
    joined = start().ByteSexpVector.from_memoryview(memoryview(b"".join(encoded)))
    sizes = _numbers(np.fromiter(map(len, encoded), np.int32))
    return call("as_strings", joined, sizes, _numbers(texts.isna().to_numpy()))


def compute(function: str, *arguments: Any) -> dict[str, np.ndarray]:
    """Call one of our R functions on Python values. It returns a named list of numeric arrays."""
    answers = call("as_doubles", call(function, *map(to_r, arguments)))
    arrays = zip(answers.names, map(np.asarray, answers), strict=True)
    return {name: np.where(np.isnan(values), np.nan, values) for name, values in arrays}
