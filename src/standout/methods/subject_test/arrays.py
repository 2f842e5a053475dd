"""The kinds of array that the subject test passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]  # float32, wherever there is one for each row and gene.
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]

NOT_LEARNT = np.zeros(0, np.float32)


def quotient(top: Any, bottom: Any) -> Values:
    """Zero where the denominator is not positive."""
    if np.min(bottom, initial=1) > 0:  # Looking is the faster step.
        return top / bottom
    return top / np.where(bottom > 0, bottom, np.float32(np.inf))


def column_dot(first: NDArray[Any], second: NDArray[Any]) -> Values:
    """Each column's sum of products."""
    return np.einsum("ij,ij->j", first, second)


def packed(values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """For a kernel, which checks no bounds: of this shape, C-ordered, writable, and float32 unless a mask."""
    whole = values if values.shape == shape else np.broadcast_to(values, shape)
    return np.require(whole, bool if values.dtype == bool else np.float32, ["C", "W"])
