"""Noise in single samples, which has heavier tails than a Gaussian.

It is learnt from the values that their subject's other regions do not support, so real outliers do not count.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.layout import Layout, Mask, Values, quotient
from standout.methods.subject_test.pooling import Cells, Pooled

# Tails are tabulated at these values of t, evenly spaced in arsinh.
PER_UNIT, HALF = 16, 112
SIZES = np.sinh(np.arange(-HALF, HALF + 1) / PER_UNIT)


class Spikes(NamedTuple):
    """Rows x SIZES: how many unsupported values lie at least that far out on that side, of `n` that could."""

    beyond: Values
    n: Values


def witnessed(cells: Cells, faint: Mask, layout: Layout) -> Mask:
    """The cells whose subject has another region that could bear them out."""
    expressed = (cells.weight > 0) & ~faint
    return (layout.subjects.shared(expressed) > expressed) & (cells.weight > 0)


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
    return np.maximum(
        quotient(spikes.beyond.sum(axis=0), spikes.n.sum()), special.stdtr(df, -np.abs(SIZES))
    ).astype(np.float32)


def own_deviates(spikes: Spikes, usual: Values, layout: Layout) -> Values:
    """Rows x SIZES: the Gaussian deviates that are as rare, by the usual rates or the subject's own."""
    count, n = (layout.subjects.shared(part) for part in spikes)
    surely = quotient(np.maximum(count - 2 * np.sqrt(count), 0), n)  # A few may be chance.
    rates = np.clip(np.maximum(usual[layout.region], surely), 1e-37, 0.5)
    return (-special.ndtri(rates) * np.sign(SIZES)).astype(np.float32)


def tamed(t: Values, witnessed: Mask, deviates: Values, cap: float) -> Values:
    """Each t as the Gaussian deviate that is as rare. One that has a witness counts for at most `cap`."""
    places = _places(t)
    left = places.astype(np.int32)
    places -= left
    left += len(SIZES) * np.arange(len(t), dtype=np.int32)[:, None]
    low = deviates.take(left)
    z = low + places * (deviates.take(left + 1) - low)
    return np.clip(z, -cap, cap, out=z, where=witnessed)


def _places(t: Values) -> Values:
    return np.clip(np.arcsinh(t) * PER_UNIT + HALF, 0, 2 * HALF - 1e-3)
