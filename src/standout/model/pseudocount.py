"""The pseudocount of a matrix: what was added before its logarithm, or what we add before ours."""

import numpy as np
from numpy.typing import NDArray

from standout.model.blocks import Blocks
from standout.model.glance import MOST_STRAYS
from standout.model.scale import LOG2_UNITS, Block

COMMON_ZEROS = 0.01  # From this share of zeros, the pseudocount of linear values is 1.
RAREST_FLOOR = 1e-3  # Rounded logarithms tie at their minimum by chance, but less often than this.
FEWEST_GENES = 100  # In a smaller panel, ties say little.


def pseudocount(name: str, blocks: Blocks, lows: NDArray[np.float64]) -> float:
    """The c of log2(x + c) for values on the scale `name`. `lows` is each sample's lowest; NaN leaves it out.

    Logarithms show their own c: the zeros pile up at log(c). For linear values c grows from 0 to 1 with the
    share of zeros. Either way, a stray zero leaves the other genes as they were.
    """
    if name == "counts":
        return 1.0
    lowest = np.sort(lows[~np.isnan(lows)])[: MOST_STRAYS + 2]
    if name == "linear" and lowest[0] <= 0:
        ties, values = _at_floor(blocks, 0 * lows).sum(axis=1)
        return min(1.0, float(ties / values) / COMMON_ZEROS)
    if name not in LOG2_UNITS:
        return 0.0
    if blocks.n_genes < FEWEST_GENES:
        return float(lowest[0] == 0)
    # The pile is at the very bottom or, above a stray value, at the lowest that two samples share.
    for floor in np.union1d(lowest[:1], lowest[1:][np.diff(lowest) == 0][:1]).tolist():
        ties, values = _at_floor(blocks, 0 * lows + floor).sum(axis=1)
        if ties > MOST_STRAYS and (not floor or ties >= RAREST_FLOOR * values):  # A floor of 0 is no chance.
            return float(2 ** (floor * LOG2_UNITS[name]))
    return 0.0


def own_pseudocounts(blocks: Blocks) -> NDArray[np.float64] | None:
    """Each sample's c, if most have a pile of zeros of their own, as in log((count + 0.5) / depth)."""
    if blocks.scale.name not in LOG2_UNITS or blocks.n_genes < FEWEST_GENES:
        return None
    lows, _ = blocks.sample_ranges()
    if np.unique(lows, return_counts=True)[1].max() > max(1, len(lows) / 3):
        return None
    ties, values = _at_floor(blocks, lows)
    piled = (ties > MOST_STRAYS) & (ties >= COMMON_ZEROS * values)
    if piled.mean() <= 0.5:
        return None
    return np.exp2(np.where(piled, lows, np.nanmin(lows)) * LOG2_UNITS[blocks.scale.name])


def _at_floor(blocks: Blocks, floors: NDArray[np.float64]) -> NDArray[np.intp]:
    """Two rows: each sample's values at or below its floor, and those that are not NaN."""

    def count(block: Block) -> NDArray[np.intp]:
        at_floor = block.raw <= floors.astype(np.result_type(block.raw, np.float32))[:, None]
        return np.stack([at_floor.sum(axis=1), block.raw.shape[1] - np.isnan(block.raw).sum(axis=1)])

    return blocks.sum(count) * ~np.isnan(floors)
