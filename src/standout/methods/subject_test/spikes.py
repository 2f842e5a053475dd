"""Noise in single samples, which has heavier tails than a Gaussian.

It is learnt from the values that their subject's other regions do not support, so real outliers do not count.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values, packed, quotient
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.pooling import Cells, Pooled
from standout.numerics.kernel import kernel

# Tails are tabulated at these values of t, evenly spaced in arsinh.
PER_UNIT, HALF = 16, 112
SIZES = np.sinh(np.arange(-HALF, HALF + 1) / PER_UNIT)


class Spikes(NamedTuple):
    """Rows x SIZES: how many unsupported values lie at least that far out on that side, of `n` that could."""

    beyond: Values
    n: Values

    def rates(self, rows: Mask | slice = slice(None)) -> Values:
        """Of these rows together, at each of SIZES."""
        return quotient(self.beyond[rows].sum(axis=0), self.n[rows].sum())


def witnessed(cells: Cells, faint: Mask, layout: Layout) -> Mask:
    """The cells whose subject has another region that could bear them out."""
    seen = cells.weight > 0
    expressed = seen & ~faint
    n_expressed = np.minimum(layout.subjects.sum(expressed), 2).astype(np.uint8)
    return (layout.subjects.spread(n_expressed) > expressed) & seen


def count_spikes(t: Values, cells: Cells, pooled: Pooled, witnessed: Mask, layout: Layout) -> Spikes:
    rest = layout.subjects.spread(pooled.total) - cells.weight * cells.z
    rest_sd = np.sqrt(np.maximum(layout.subjects.spread(pooled.precision) - cells.weight**2, 0))
    unsupported = witnessed & (rest * np.sign(t) < c.SUPPORT_SD * rest_sd)
    places = np.trunc(_places(t) - HALF).astype(np.intp) + HALF + len(SIZES) * np.arange(len(t))[:, None]
    count = np.bincount(places[unsupported], minlength=len(t) * len(SIZES)).reshape(len(t), -1)
    count[:, :HALF], count[:, :HALF:-1] = count[:, :HALF].cumsum(axis=1), count[:, :HALF:-1].cumsum(axis=1)
    return Spikes(
        count.astype(np.float32),
        witnessed.sum(axis=1, keepdims=True) * np.float32(special.ndtr(c.SUPPORT_SD)),
    )


def usual_rates(spikes: Spikes, df: Values) -> Values:
    """Regions x SIZES: the members' rates, or Student's on each region's `df` where that is more."""
    return np.maximum(spikes.rates(), special.stdtr(df, -np.abs(SIZES))).astype(np.float32)


def own_deviates(spikes: Spikes, usual: Values, layout: Layout) -> Values:
    """Rows x SIZES: the Gaussian deviates that are as rare, by the usual rates or the subject's own."""
    count, n = (layout.subjects.shared(part) for part in spikes)
    surely = quotient(np.maximum(count - 2 * np.sqrt(count), 0), n)  # A few may be chance.
    rates = np.clip(np.maximum(usual[layout.region], surely), 1e-37, 0.5)
    return (-special.ndtri(rates) * np.sign(SIZES)).astype(np.float32)


def tamed(t: Values, wanted: Mask, witnessed: Mask, deviates: Values, cap: float) -> Values:
    """Each wanted t as the Gaussian deviate that is as rare. One with a witness counts for at most `cap`."""
    z = np.zeros(t.shape, np.float32)
    places, wanted, witnessed = (packed(part, t.shape) for part in (_places(t), wanted, witnessed))
    _look_up(places, wanted, witnessed, packed(deviates, (len(t), len(SIZES))), np.float32(cap), z)
    return z


@kernel
def _look_up(
    places: Values, wanted: Mask, witnessed: Mask, deviates: Values, cap: np.float32, z: Values
) -> None:
    for row in range(len(places)):
        for gene in range(places.shape[1]):
            if wanted[row, gene]:
                left = int(places[row, gene])
                low, high = deviates[row, left], deviates[row, left + 1]
                own = low + (places[row, gene] - left) * (high - low)
                z[row, gene] = min(max(own, -cap), cap) if witnessed[row, gene] else own


def _places(t: Values) -> Values:
    """In SIZES, with a fraction."""
    places = np.arcsinh(t)
    places *= PER_UNIT
    places += HALF
    return np.fmin(np.fmax(places, 0, out=places), 2 * HALF - 1e-3, out=places)
