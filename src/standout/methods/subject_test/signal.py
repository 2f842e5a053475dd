"""Expression values, centred and scaled in each region."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test import counts
from standout.methods.subject_test.layout import FEWEST_REFERENCE, Layout
from standout.methods.subject_test.sums import Mask, Values, quotient, sums
from standout.numerics.kernel import kernel
from standout.numerics.status import Status

REGION_PRIOR_DF = 4
ROUNDING = 1e-5  # A spread below this share of the level is float32 error.
TIED_SHARE = 0.1
NOT_COUNTS = np.empty((0, 0), np.float32)


class Signal(NamedTuple):
    """standard: rows x genes, (y - centre) / spread, with NaN for a gap or an unusable value.
    filled: the same with 0 for NaN.
    spread: regions x genes, in the units of y.
    level, has_gaps, status: for each gene; the level is its mean y.
    tied: whether many of a gene's values sit at its minimum, as zeros do.
    mean, shift: for counts, regions x genes; y is log2(count + shift).
    """

    standard: Values
    filled: Values
    spread: Values
    level: Values
    has_gaps: Mask
    tied: Mask
    status: NDArray[np.uint8]
    mean: Values = NOT_COUNTS
    shift: Values = NOT_COUNTS


def prepare(values: Values, layout: Layout) -> Signal:
    """`values` are log2, or counts divided by depth when the layout has depths."""
    if layout.depth is None:
        return _standardise(values, values, layout)
    n, total, squares = layout.by_region(values)
    mean = quotient(total, n)
    shift = counts.shift(mean, quotient(squares, n) - mean * mean)
    shifted = shift[layout.region]
    shifted += values
    return _standardise(np.log2(shifted, out=shifted), values, layout)._replace(mean=mean, shift=shift)


def region_variance(squares: Values, df: Values) -> Values:
    """Regions x genes: each region's variance, drawn toward the gene's variance over all regions."""
    pooled = quotient(squares.sum(0), df.sum(0))
    return np.maximum((squares + REGION_PRIOR_DF * pooled) / (df + REGION_PRIOR_DF), np.float32(1e-8))


def fill_gaps(values: Values, substitutes: Values) -> Values:
    """`values` with `substitutes` for their NaN, written over those."""
    _copy_known(np.ascontiguousarray(values), substitutes)
    return substitutes


def _standardise(values: Values, given: Values, layout: Layout) -> Signal:
    n, total, _ = layout.by_region(values)
    centre = quotient(total, n)
    standard = centre[layout.region]
    np.subtract(values, standard, out=standard)
    reference = layout.by_region(standard)
    everyone = sums(standard, layout.region, layout.n_regions) if layout.has_cases else reference
    enough = n >= FEWEST_REFERENCE
    usable = (enough & (everyone.squares > everyone.n * (ROUNDING * centre) ** 2)).astype(np.float32)
    spread = np.sqrt(region_variance(reference.squares * usable, (n - 1) * usable))
    standard *= (usable / (spread * usable))[layout.region]  # NaN where unusable.
    has_gaps = (everyone.n * usable).sum(0) < len(values)
    filled = fill_gaps(standard, np.zeros_like(standard)) if has_gaps.any() else standard

    n_values, n_usable = everyone.n.sum(0), usable.sum(0)
    lowest, n_lowest = np.full_like(n_values, np.inf), np.zeros_like(n_values)
    _count_lowest(np.ascontiguousarray(given), lowest, n_lowest)
    tied = n_lowest >= np.maximum(TIED_SHARE * n_values, FEWEST_REFERENCE)
    status = np.full(len(tied), Status.TESTED, np.uint8)
    if not n_usable.all():
        status[n_usable == 0] = Status.CONSTANT
        status[~enough.any(0)] = Status.TOO_FEW_REFERENCE_VALUES
        status[n_values < FEWEST_REFERENCE] = Status.TOO_FEW_VALUES
        status[n_values == 0] = Status.NO_VALUES
    level = quotient((centre * usable).sum(0), n_usable)
    return Signal(standard, filled, spread, level, has_gaps, tied, status)


@kernel
def _copy_known(values: Values, target: Values) -> None:
    for row in range(len(values)):
        for gene in range(values.shape[1]):
            value, other = values[row, gene], target[row, gene]
            target[row, gene] = other if np.isnan(value) else value


@kernel
def _count_lowest(values: Values, lowest: Values, n_lowest: Values) -> None:
    for row in range(len(values)):
        for gene in range(len(lowest)):
            value, low, count = values[row, gene], lowest[gene], n_lowest[gene]
            n_lowest[gene] = np.float32(1) if value < low else count + np.float32(value == low)
            lowest[gene] = value if value < low else low
