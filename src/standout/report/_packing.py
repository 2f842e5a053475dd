"""Arrays as the page's script reads them: base64 of JavaScript's typed arrays."""

import base64
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

BASE64_GROWTH = 4 / 3
NO_LEVEL = 2**16 - 1

Json = dict[str, Any]


def narrowed(values: Any) -> NDArray[Any]:
    """The smallest of JavaScript's typed arrays that keeps the values, or seven digits of them."""
    array = values.codes if isinstance(values, pd.Categorical) else values
    if array.dtype.kind == "f":
        is_tiny = (array != 0) & (np.abs(array) < np.finfo(np.float32).tiny)
        return array if is_tiny.any() else array.astype(np.float32, copy=False)
    limits = int(array.min(initial=0)), int(array.max(initial=0))
    dtype = np.result_type(*map(np.min_scalar_type, limits))
    return array.astype(dtype if dtype.itemsize <= 4 else np.float64, copy=False)


def packed(values: Any) -> Json:
    """An array of numbers, or a categorical with its `labels`."""
    array = narrowed(values)
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    found: Json = {"type": array.dtype.name, "bytes": base64.b64encode(little_endian.tobytes()).decode()}
    if isinstance(values, pd.Categorical):
        found["labels"] = values.categories.astype(str).tolist()
    return found


def as_column(values: pd.Series) -> Any:
    """Numbers as an array, and anything else as a categorical."""
    return values.to_numpy() if pd.api.types.is_numeric_dtype(values) else pd.Categorical(values)


def text_bytes(texts: Any) -> NDArray[np.intp]:
    """At most what each text takes in the page, where all but plain characters become escapes."""
    labels = pd.Series(texts, dtype="string[pyarrow]")
    return (3 + labels.str.len() + 11 * labels.str.count(r"[^A-Za-z0-9_ .,:;/|()-]")).to_numpy(np.intp)


def levels(values: NDArray[Any]) -> Json:
    """Values to draw need only 16 bits: each is `low + step * level`."""
    known = np.isfinite(values)
    low, high = float(values.min(initial=0, where=known)), float(values.max(initial=1, where=known))
    step = (high - low) / (NO_LEVEL - 1)
    codes = np.where(known, (values - low) / step + 0.5, NO_LEVEL).astype(np.uint16)
    return packed(codes) | {"low": low, "step": step, "missing": NO_LEVEL}


def chances(values: NDArray[Any]) -> Json:
    """P-values as `levels` of their logarithm, rounded first so that the two digits shown are exact."""
    values = np.maximum(values, np.finfo(np.float32).smallest_subnormal, dtype=np.float64)
    last_digit = np.floor(np.log10(values)) - 1
    return levels(np.log10(np.round(values / 10**last_digit)) + last_digit) | {"log10": True}
