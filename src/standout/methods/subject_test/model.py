"""What the fit of every gene needs to know of the members, and of the other genes."""

from dataclasses import dataclass, field

import numpy as np

from standout.methods.subject_test.arrays import Mask, Values
from standout.methods.subject_test.factors import Factors
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.noise import Noise
from standout.methods.subject_test.parameters import Shared
from standout.methods.subject_test.variance import Freedom, Trend
from standout.numerics.variance_trend import Prior

# Beyond this, taking a square out of its sum would lose the rest to rounding.
LARGEST_SQUARE = np.float32(1e4)


@dataclass
class Model:
    """The first genes that are fitted teach it: while `learning`, each step first learns what it needs.

    clear: which of those genes are well measured.
    dispersion: for counts, levels and the usual variance beyond Poisson's there.
    regional: each region's trend of variances. within, between: those within and between subjects.
    correlation: a typical gene's, between regions. freedom: of the subjects' effects.
    """

    layout: Layout
    factors: Factors
    shared: Shared
    noise: Noise
    clear: Mask
    learning: bool = True
    dispersion: tuple[Values, Values] = field(init=False)
    regional: dict[int, Trend] = field(default_factory=dict)
    correlation: float = 0.0
    freedom: Freedom = field(init=False)
    within: Prior = field(init=False)
    between: Trend = field(init=False)
