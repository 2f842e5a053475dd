"""Which raw values stand for "not detected", and how little each sample could detect."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from standout.model.blocks import Blocks
from standout.model.scale import LOG2_UNITS, Block

LIMIT_QUANTILE = 0.01  # Not the lowest value itself, which one stray would set.
USUAL_LAST_CYCLES = (35.0, 40.0, 45.0, 50.0, 55.0)  # Cyclers write the last one for a well that never rose.
MOST_CYCLES = 60.0  # Anything above is a code, such as Fluidigm's 999.
EMPTY_STRETCH = 5.0  # In log2 units: zeros this far below every other value are no part of their range.
TYPICAL_LOG2_INTENSITY = 13.0
SURE_LOG2_INTENSITY = 16.6  # Beyond any array, whose blanks are failed spots and not faint ones.
FEWEST_VALUES = 100  # Among fewer, an empty stretch can be chance.


def detected_range(name: str, blocks: Blocks, low: float) -> tuple[float, float] | None:
    """`Scale.detected` for raw values on the named scale, whose lowest is `low`."""
    if name == "intensity":
        return 0.0, math.inf
    if name == "ct":
        near_zero, _, _ = blocks.sum(functools.partial(_positives, EMPTY_STRETCH))
        last = max(blocks.each(_last_cycle))
        is_plain_ct = low >= -1 and not near_zero  # Otherwise a difference of two, for which 0 is a value.
        return (0.0 if is_plain_ct else -math.inf), (last if last in USUAL_LAST_CYCLES else MOST_CYCLES)
    if name in LOG2_UNITS and (low == 0 or low * LOG2_UNITS[name] > EMPTY_STRETCH):  # Logged intensities?
        units = LOG2_UNITS[name]
        near_zero, count, total = blocks.sum(functools.partial(_positives, EMPTY_STRETCH / units))
        has_gaps = FEWEST_VALUES <= count < blocks.n_samples * blocks.n_genes
        least = SURE_LOG2_INTENSITY if low else TYPICAL_LOG2_INTENSITY
        if has_gaps and near_zero <= 0.001 * count and total * units > least * count:
            return 0.0, math.inf
    return None


def detection_limits(blocks: Blocks) -> NDArray[np.float64]:
    """A low quantile of each sample's detected log2 values; NaN for a sample that has none."""
    most = int(LIMIT_QUANTILE * blocks.n_genes) + 1
    lowest, counts = np.empty((blocks.n_samples, 0)), np.zeros(blocks.n_samples)
    for values, count in blocks.each(functools.partial(_lowest, most)):
        lowest = np.sort(np.hstack([lowest, values]))[:, :most]
        counts += count
    return lowest[np.arange(blocks.n_samples), (LIMIT_QUANTILE * counts).astype(int)]


def _lowest(most: int, block: Block) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    values = np.sort(block.log2())
    return values[:, :most], np.count_nonzero(~np.isnan(values), axis=1)


def _positives(small: float, block: Block) -> tuple[int, int, float]:
    """How many positive values are small, how many there are, and their sum."""
    values = block.raw[block.raw > 0]
    return int(np.count_nonzero(values < small)), values.size, float(values.sum(dtype=float))


def _last_cycle(block: Block) -> float:
    return float(np.max(block.raw, initial=0, where=block.raw < MOST_CYCLES))
