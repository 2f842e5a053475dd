"""Joining each subject's regions into one effect that no single region can carry."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test.components import variance_components
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.scores import Noise, Scores
from standout.methods.subject_test.sums import Codes, Mask, Values
from standout.numerics.kernel import kernel

FREE_SD = np.float32(2.75)
LEAD = np.float32(1.25)
SUPPORT_SD = np.float32(1.5)
CORRELATION_PRIOR_SUBJECTS = 8
MOST_CORRELATION = 0.95

# The running values of one subject's genes: sums over its regions, then its two furthest regions.
COUNT, WEIGHTS, SQUARES, TOTAL, CHANGE, AGREEING, FIRST, FIRST_WEIGHT, SECOND = range(9)


class Pooled(NamedTuple):
    """effect, log2fc, supporting, observed: subjects x genes. The rest are for each gene.

    sd, within: see `Components`. floor: the least variance of an effect.
    dilution: the mean of 1 / regions. unit: the log2 change that moves a typical subject's effect by 1.
    """

    effect: Values
    log2fc: Values
    supporting: NDArray[np.int16]
    observed: NDArray[np.int16]
    sd: Values
    within: Values
    dilution: Values
    floor: Values
    unit: Values
    level: Values

    def reference_effects(self, layout: Layout) -> Values:
        """A copy of the effects, with NaN for cases."""
        effects = self.effect.copy()
        effects[~layout.is_reference] = np.nan
        return effects


def pool(scores: Scores, suspects: Mask, level: Values, layout: Layout, noise: Noise) -> Pooled:
    """The weighted mean of each subject's z, with its most extreme region held back.

    That region counts for at most FREE_SD standard deviations or LEAD times the next region, whichever is
    more. A mean over k effective regions that correlate at r has a variance proportional to r + (1 - r) / k,
    by which the subjects of a gene are put on one scale.
    """
    sd, within, correlation, n_paired = variance_components(scores, suspects, layout)
    shape = layout.n_subjects, len(sd)
    effect, log2fc, dilution = (np.empty(shape, np.float32) for _ in range(3))  # Each can be freed alone.
    supporting, observed = (np.empty(shape, np.int16) for _ in range(2))
    n, typical, unit = totals = np.zeros((3, len(sd)), np.float32)
    running = np.zeros((SECOND + 1, len(sd)), np.float32)
    inputs = scores.z, scores.weight, scores.log2fc, *layout.subject_rows, sd
    _join_regions(*inputs, running, effect, log2fc, dilution, supporting, observed, totals)
    typical, unit = typical / n, unit / n

    own = np.where(n_paired, n_paired * correlation, 0)
    shrunk = (own + CORRELATION_PRIOR_SUBJECTS * noise.correlation) / (n_paired + CORRELATION_PRIOR_SUBJECTS)
    shrunk = shrunk.clip(0, MOST_CORRELATION)
    variance = shrunk + (1 - shrunk) * typical
    dilution *= (1 - shrunk) / variance
    dilution += shrunk / variance
    effect /= np.sqrt(dilution, out=dilution)
    effect /= noise.subject[:, None]
    return Pooled(
        effect, log2fc, supporting, observed, sd, within, typical, scores.floor * typical, unit, level
    )


@kernel
def _join_regions(
    z: Values,
    weight: Values,
    change: Values,
    order: Codes,
    starts: Codes,
    sd: Values,
    running: Values,
    mean: Values,
    log2fc: Values,
    dilution: Values,
    supporting: NDArray[np.int16],
    observed: NDArray[np.int16],
    totals: Values,
) -> None:
    """`totals` adds up, over subjects: those with a value, their dilution and their unit."""
    n_genes, zero, one = len(sd), np.float32(0), np.float32(1)
    for subject in range(len(mean)):
        for place in range(starts[subject], starts[subject + 1]):
            row = order[place]
            for gene in range(n_genes):
                value, w, moved = z[row, gene], weight[row, gene], change[row, gene]
                seen = value == value
                value, w, moved = (value, w, moved) if seen else (zero, zero, zero)
                running[COUNT, gene] += np.float32(seen)
                running[WEIGHTS, gene] += w
                running[SQUARES, gene] += w * w
                running[TOTAL, gene] += w * value
                running[CHANGE, gene] += w * w * moved
        for place in range(starts[subject], starts[subject + 1]):
            row = order[place]
            for gene in range(n_genes):
                value, w = z[row, gene], weight[row, gene]
                value = value if running[TOTAL, gene] > zero else -value
                running[AGREEING, gene] += np.float32(value > SUPPORT_SD * sd[gene])
                first, second, held = running[FIRST, gene], running[SECOND, gene], running[FIRST_WEIGHT, gene]
                running[SECOND, gene] = first if value > first else value if value > second else second
                running[FIRST, gene] = value if value > first else first
                running[FIRST_WEIGHT, gene] = w if value > first else held
        for gene in range(n_genes):
            count, weights, squares = running[COUNT, gene], running[WEIGHTS, gene], running[SQUARES, gene]
            total, limit = running[TOTAL, gene], max(FREE_SD * sd[gene], LEAD * running[SECOND, gene])
            excess = max(running[FIRST, gene] - limit, zero) * running[FIRST_WEIGHT, gene]
            size = max(abs(total) - (excess if count > one else zero), zero) / weights
            mean[subject, gene] = size if total > zero else -size
            log2fc[subject, gene] = running[CHANGE, gene] / squares
            dilution[subject, gene] = squares / (weights * weights)
        for gene in range(n_genes):
            count, share = running[COUNT, gene], dilution[subject, gene]
            unit = running[WEIGHTS, gene] / running[SQUARES, gene]
            totals[0, gene] += np.float32(count > zero)
            totals[1, gene] += share if count > zero else zero
            totals[2, gene] += unit if count > zero else zero
            supporting[subject, gene], observed[subject, gene] = running[AGREEING, gene], count
        for part in range(len(running)):
            for gene in range(n_genes):
                running[part, gene] = zero
