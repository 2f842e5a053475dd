"""Samples that are odd as a whole."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values
from standout.methods.subject_test.eligibility import basis_of
from standout.methods.subject_test.evidence import shows_noise
from standout.methods.subject_test.score import Case, held_out
from standout.numerics.order import MAD_TO_SD

SKETCH_WIDTH = 256
WILD_TO_PEERS = 5


class Quality(NamedTuple):
    """For each row. `score` is its noise over the members' usual. `before` and `after` are sketches."""

    odd: Mask
    score: Values
    before: Values
    after: Values


def check(case: Case, share_of_genes: float) -> Quality:
    """`case` holds that share of all genes."""
    layout, found, baseline = case.layout, case.evidence.residuals.change, case.genes.baseline
    spread = layout.regions.spread
    logs = case.noise.sample[:, 0] - case.shared.usual_noise[layout.region, 0]
    t, n_seen = held_out(case).t, found.seen.sum(axis=1)
    wild, n_wild = wildness(t, found.seen, share_of_genes) > 1, (np.abs(t) > c.WILD_SD).sum(axis=1)
    # By the median, since a sample is odd as a whole only if most of its genes are.
    sizes = np.sort(np.where(shows_noise(found, baseline, layout), np.abs(t), np.inf), axis=1)
    middle = sizes[np.arange(len(t)), np.isfinite(sizes).sum(axis=1) // 2]
    logs += 2 * np.log(np.where(np.isfinite(middle) & (middle > 0), middle * MAD_TO_SD, 1))
    if np.ndim(case.evidence.own.regional[0]):
        for rows in layout.region_rows.values():
            # Unusual covariates make a member hard to predict, but not odd.
            logs[rows] += np.log1p(-(basis_of(layout.design[rows]) ** 2).sum(axis=1))
            logs[rows] -= np.median(logs[rows])
            wild[rows] &= n_wild[rows] > WILD_TO_PEERS * np.median(n_wild[rows])
    score = np.where(n_seen >= c.FEWEST_GENES, np.exp(logs / 2), np.nan).astype(np.float32)
    raw = (found.log2fc + found.moved * found.seen) / np.sqrt(
        found.poisson + spread(baseline.rough + baseline.moved)
    )
    return Quality(
        (score > c.ODD_SCORE) | (wild & ~np.isnan(score)), score, _sketch(raw), _sketch(case.evidence.cells.z)
    )


def wildness(t: Values, seen: Mask, share_of_genes: float) -> Values:
    """For a row with more wild genes than lesions explain, the factor that leaves few; otherwise 1."""
    sizes, factors, few = np.abs(t), np.ones(len(t), np.float32), c.FEWEST_WILD * share_of_genes
    for row in np.flatnonzero(
        (sizes > c.WILD_SD).sum(axis=1) >= np.maximum(c.WILD_SHARE * seen.sum(axis=1), few)
    ):
        factors[row] = np.sort(sizes[row])[-int(np.ceil(few / 10))] / c.WILD_SD
    return factors


def _sketch(values: Values) -> Values:
    """At most SKETCH_WIDTH columns whose rows correlate about as those of `values` do."""
    values = np.clip(values, -c.WILD_SD, c.WILD_SD)
    if values.shape[1] <= SKETCH_WIDTH:
        return values
    values *= np.random.default_rng(0).choice(np.array([-1, 1], np.float32), values.shape[1])
    return np.add.reduceat(values, np.arange(SKETCH_WIDTH) * values.shape[1] // SKETCH_WIDTH, axis=1)
