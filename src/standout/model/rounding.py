"""The digits of a result that a file keeps. Values at a call, and p- and q-values up to 0.001, keep all."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

EXACT_BELOW = 2.0**-9  # The thresholds are powers of two, so that rounding keeps the order of values.
SMALL_BELOW = 2.0**-4
SMALL_BITS = 7
PROBABILITIES = ("pvalues", "qvalues")
FINE_SHARE = 1 / 3  # Of a float32 layer's size, that is left of it at the fine grade.
MOST_ADDED = 1.7  # Times the matrix. Calls, names and the file's own tables take the rest up to 2.


class Grade(NamedTuple):
    """The binary digits after the first of a large p- or q-value, and the steps of the other values."""

    bits: int
    steps: dict[str, float]


GRADES = {
    "fine": Grade(SMALL_BITS, {"score": 2.0**-7, "log2fc": 2.0**-9}),
    "coarse": Grade(2, {"score": 2.0**-1, "log2fc": 2.0**-4}),
}


def roundable(layers: list[str]) -> list[str]:
    """Those of a result's layers. A score beside a fold change counts SDs; another may be a correlation."""
    if "calls" not in layers:
        return []
    return [name for name in (*PROBABILITIES, *["score", "log2fc"] * ("log2fc" in layers)) if name in layers]


def grade_for(n_layers: float, unrounded: float) -> str:
    """The finer that keeps results within twice the matrix: so many layers, and `unrounded` times it."""
    return "fine" if n_layers * FINE_SHARE + unrounded <= MOST_ADDED else "coarse"


def rounded(
    name: str, values: NDArray[np.float32], is_call: NDArray[np.bool_], grade: str
) -> NDArray[np.float32]:
    """q-values are rounded up, so that none comes to pass a threshold that it had failed."""
    bits, steps = GRADES[grade]
    values = np.ascontiguousarray(values)
    if name in PROBABILITIES:
        small, large = (np.uint32(2 ** (23 - kept) - 1) for kept in (SMALL_BITS, bits))
        dropped = np.where(values < SMALL_BELOW, small, large) if large > small else small
        words = values.view(np.uint32) + (dropped if name == "qvalues" else dropped >> 1)
        words &= ~dropped
        short, is_exact = words.view(np.float32), is_call | ~(values >= EXACT_BELOW)
    else:
        short, is_exact = values / np.float32(steps[name]), is_call
        np.rint(short, out=short)
        short *= steps[name]
        short += 0  # This turns -0 into 0.
    short[is_exact] = values[is_exact]
    return short


def largest_error(name: str, values: NDArray[Any], grade: str | None) -> NDArray[Any] | float:
    """How far such values may be from those that were computed. Without a grade they were not rounded."""
    if grade is None:
        return 0.0
    bits, steps = GRADES[grade]
    if name not in PROBABILITIES:
        return steps[name] / 2
    share = np.select([values < EXACT_BELOW, values < SMALL_BELOW], [0, 2.0**-SMALL_BITS], 2.0**-bits)
    return values * share * (1 if name == "qvalues" else 0.5)
