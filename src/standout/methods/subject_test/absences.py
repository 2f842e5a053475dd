"""Values that an instrument did not detect: mostly dropouts, and a few real losses."""

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.parameters import Shared

CHANCE = 0.05


def safe_height(heights: Values, shared: Shared) -> float:
    """From how far above the detection limit each lone absence was expected.

    A few that lie clearly above it are all losses. If there are more, the assay drops out, and a loss must
    lie higher than their exponential tail reaches by chance.
    """
    highest = np.sort(heights[heights > c.WILD_SD * np.sqrt(shared.measurement.typical)])[::-1]
    if len(highest) <= c.REAL_LOSSES:
        return 0.0
    # The very highest may be real, so the tail is measured below them.
    first, last = min(c.REAL_LOSSES, len(highest) // 3), min(4 * c.REAL_LOSSES, len(highest))
    decay = (highest[first - 1] - highest[last - 1]) / np.log(last / first)
    return float(highest[first - 1] + decay * np.log(first / CHANCE))


def with_losses(values: Values, expected: Values, lone: Mask, layout: Layout, shared: Shared) -> Values:
    """An absence that no other family has is taken at the detection limit, if it was expected high."""
    assert layout.limit is not None
    return np.where(lone & (expected - layout.limit > shared.safe_height), layout.limit, values)
