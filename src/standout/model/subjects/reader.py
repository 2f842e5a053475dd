"""From a block of the user's matrix to the values that the subject test takes, and back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test.arrays import Codes, Mask, Values
from standout.methods.subject_test.constants import PSEUDOCOUNT
from standout.model.rows import Rows
from standout.model.scale import LAST_CYCLE, LOG2_UNITS, Block, Scale

# The upper decile of the genes' levels in CPM or TPM: a usual one, and the least.
USUAL_TOP, LEAST_TOP = 64.0, 8.0
LEAST_RANGE = 8.0  # From the lower quartile to there. Ratios and z-scores that were cut off span less.
SINGLE_PRECISION = 2e-6  # What it may leave of a zero, as a share of the pseudocount.


class Data(NamedTuple):
    """Rows x genes: log2 values, or counts divided by depth. `undetected` is for scales with a limit."""

    values: Values
    undetected: Mask | None

    def take(self, rows: Codes) -> "Data":
        if len(rows) == len(self.values):
            return self
        return Data(self.values[rows], None if self.undetected is None else self.undetected[rows])


class Reader(NamedTuple):
    """`offset` is what the test adds before logarithms. `sex` is each row's place in a `by_sex` array."""

    rows: Rows
    offset: float
    sex: Codes

    def read(self, block: Block, by_sex: Values) -> Data:
        """`by_sex` has, for each sex and gene, a log2 change to take away, or NaN to leave the value out."""
        samples, scale = self.rows.samples, block.scale
        if scale.name == "counts":
            values = block.linear(np.float32, samples)
        elif self.offset == scale.offset:
            values = block.log2(np.float32, samples)
        else:
            values = np.log2(block.linear(np.float32, samples) + np.float32(self.offset))
        values = self.rows.mean(values)
        undetected = None if scale.limits is None else np.isnan(values)
        if len(genes := np.flatnonzero(by_sex.any(axis=0))):
            own, shift = values[:, genes], by_sex[:, genes][self.sex]
            values[:, genes] = own / np.exp2(shift) if scale.name == "counts" else own - shift
            if undetected is not None:
                undetected[:, genes] &= ~np.isnan(shift)
        return Data(values, undetected)


def common_offset(sample: Block) -> float:
    """The test's pseudocount, which is about 1 per million whatever the user's was.

    A smaller one would make every zero a huge loss. And 1 among counts per 10,000 would hide most changes.
    """
    scale = sample.scale
    if scale.name not in (*LOG2_UNITS, "linear") or not 0 < scale.offset <= 1:
        return scale.offset
    values = sample.linear(np.float32)
    zero = SINGLE_PRECISION * scale.offset if scale.is_logarithmic else 0
    levels = np.where(values > zero, values, 0).mean(axis=0)
    faint, top = np.quantile(levels[levels > 0], [0.25, 0.9]) if levels.any() else (0, 0)
    usual = scale.offset if scale.name == "linear" else 1.0
    if top >= LEAST_TOP:
        return usual
    return usual * float(top) / USUAL_TOP if top > LEAST_RANGE * faint else scale.offset


def as_given(log2: NDArray[np.float32], scale: Scale, offset: float) -> Values:
    """The test's log2 values in the units of the input. Counts are reads, at the sample's own depth."""
    if scale.name == "ct":
        return np.float32(LAST_CYCLE) - log2
    if scale.name in LOG2_UNITS and offset == scale.offset:
        return log2 / np.float32(LOG2_UNITS[scale.name])
    added = PSEUDOCOUNT if scale.name == "counts" else offset
    values = np.exp2(log2, dtype=float) - added
    values[values < SINGLE_PRECISION * added] = 0
    if scale.name in LOG2_UNITS:
        values = np.log2(values + scale.offset) / LOG2_UNITS[scale.name]
    return values.astype(np.float32)
