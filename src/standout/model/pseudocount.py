"""The pseudocount of a matrix: what was added before its logarithm, or what we add before ours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.model.blocks import Blocks
from standout.model.scale import LOG2_UNITS

COMMON_ZEROS = 0.01  # From this share of zeros, the pseudocount of linear values is 1.
FEWEST_TIES = 3
RAREST_FLOOR = 1e-3  # Rounded logarithms tie at their minimum by chance, but less often than this.
FEWEST_GENES = 100  # In a smaller panel, ties say little.


def pseudocount(name: str, blocks: Blocks, low: float, used: NDArray[np.bool_]) -> float:
    """The c of log2(x + c), for values on the scale `name` whose lowest is `low` in the samples `used`.

    Logarithms show their own c: the zeros pile up at log(c). For linear values c grows from 0 to 1 with the
    share of zeros, so that a stray zero leaves the other genes as they were.
    """
    if name == "counts":
        return 1.0
    if name not in LOG2_UNITS and (name != "linear" or low > 0):
        return 0.0
    floor = 0.0 if name == "linear" else low
    ties, values = blocks.sum(lambda block: _at_floor(block.raw, floor, used))
    if name == "linear":
        return min(1.0, ties / values / COMMON_ZEROS)
    if blocks.n_genes < FEWEST_GENES:
        return float(low == 0)
    fewest = max(FEWEST_TIES, RAREST_FLOOR * values) if low else FEWEST_TIES  # A floor of 0 is no chance.
    return 2 ** (low * LOG2_UNITS[name]) if ties >= fewest else 0.0


def _at_floor(raw: NDArray[Any], floor: float, used: NDArray[np.bool_]) -> tuple[int, int]:
    """The values at or below the floor, and all that are not NaN."""
    raw = raw if used.all() else raw[used]
    return int(np.count_nonzero(raw <= floor)), raw.size - int(np.count_nonzero(np.isnan(raw)))
