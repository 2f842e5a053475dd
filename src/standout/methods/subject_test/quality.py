"""Samples that are odd as a whole, or that look like another subject."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test.factors import Factors
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.noise import spread
from standout.methods.subject_test.prediction import Predictor, predictor
from standout.methods.subject_test.scores import Noise
from standout.methods.subject_test.signal import Signal, fill_gaps
from standout.methods.subject_test.sums import Codes, Mask, Values, median, quotient

ODD_SCORE = 2.5
WILD_SD = 4.0
WILD_SHARE = 0.025
FEWEST_WILD = 120
FEWEST_GENES = 100
SWAP_SD = 4.0
MUTUAL_SWAP_SD = 2.0
SKETCH_WIDTH = 256


class Swaps(NamedTuple):
    """For each row: the subject that it seems to be (-1 for none), and the score behind that."""

    partner: Codes
    score: Values


class Checks(NamedTuple):
    """For each row, but for the count of hidden factors in each region. `before` and `after` are sketches."""

    odd: Mask
    odd_score: Values
    swaps: Swaps
    before: Values
    after: Values
    n_factors: NDArray[np.int32]


def check_samples(
    signal: Signal,
    z: Values,
    factors: list[Factors],
    layout: Layout,
    known: Predictor,
    noise: Noise,
    n_genes: int,
) -> Checks:
    """`z` is residuals in units of the noise, for some of `n_genes` genes. `factors` are each region's."""
    filled = signal.filled
    # A sample whose covariates are far from the reference's is hard to predict, but not odd.
    after, before = noise.sample / known.error, spread(signal.standard - known(filled)) / known.error
    odd, odd_score = _odd_samples(z, after, before, layout, n_genes)
    # Regions that predict one another would explain a swapped sample by its true owner, and so hide the swap.
    regional = predictor(factors, replace(layout, is_reference=np.ones(layout.n_subjects, bool)))
    swaps = _swaps(filled - regional(filled), layout)
    n_found = np.zeros(layout.n_regions, np.int32)
    n_found[np.unique(layout.region)] = [found.scores.shape[1] for found in factors]
    return Checks(odd, odd_score, swaps, _sketch(filled), _sketch(z), n_found)


def _relative_to_peers(values: Values, layout: Layout) -> Values:
    """Each row's value over the median in its region. Three or more cases are compared among themselves."""
    relative = np.empty_like(values)
    for rows in layout.region_rows:
        is_reference, own = layout.reference_rows[rows], values[rows]
        typical = np.full_like(own, median(own[is_reference]))
        if np.count_nonzero(~is_reference) >= 3:
            typical[~is_reference] = median(own[~is_reference])
        relative[rows] = quotient(own, typical)
    return relative


def _odd_samples(
    z: Values, after: Values, before: Values, layout: Layout, n_genes: int
) -> tuple[Mask, Values]:
    """Flags and scores. `z` is rows x some of `n_genes` genes of standardised residuals.

    The score is the geometric mean of a row's spread `before` and `after` hidden factors are removed, over
    that of its peers. A row is odd when this exceeds ODD_SCORE, or when it is beyond WILD_SD in WILD_SHARE
    of the genes, in FEWEST_WILD of them at least, and in five times as many as its peers.
    """
    score = _relative_to_peers(np.sqrt(before * after), layout)
    n_seen = z.shape[1] - np.isnan(z).sum(1, dtype=np.int32)
    wild = (np.abs(z) > WILD_SD).sum(1, dtype=np.int32)
    often_wild = wild >= np.maximum(WILD_SHARE * n_seen, FEWEST_WILD * z.shape[1] / n_genes)
    often_wild &= _relative_to_peers(wild.astype(np.float32) + 1, layout) > 5
    return (n_seen >= FEWEST_GENES) & ((score > ODD_SCORE) | often_wild), score


def _swaps(residuals: Values, layout: Layout) -> Swaps:
    """Compare each row with every subject's mean over the other regions.

    The score is by how much the best other subject beats the row's own, in units of a typical row's
    similarity to its own subject. A swap needs a region in which subjects are recognisable at all, a match
    that chance does not explain, and less than half of that match with the row's own subject. Two rows that
    name each other need less evidence.
    """
    unit = quotient(residuals, _lengths(residuals)[:, None])
    partner, score = np.full(len(unit), -1), np.full(len(unit), np.nan, np.float32)
    totals = layout.by_subject(unit).total
    n_rows = np.bincount(layout.subject, minlength=layout.n_subjects)
    for rows in layout.region_rows:
        subjects = layout.subject[rows]
        elsewhere = n_rows - np.bincount(subjects, minlength=layout.n_subjects) > 0
        if np.count_nonzero(elsewhere[subjects]) < 3 or unit.shape[1] < FEWEST_GENES:
            continue
        profiles = totals.copy()
        profiles[subjects] -= unit[rows]
        similarity = quotient(unit[rows] @ profiles.T, _lengths(profiles))
        own = similarity[np.arange(len(subjects)), subjects]
        strangers = (layout.family[subjects, None] != layout.family) & elsewhere
        typical = median(own[elsewhere[subjects]])
        chance = 1.4826 * median(np.abs(similarity[strangers]), np.inf)
        if typical > MUTUAL_SWAP_SD * chance:
            similarity[~strangers] = -1
            best, match = similarity.max(1), similarity.argmax(1)
            unlike_itself = (own < best / 2) & (best > max(MUTUAL_SWAP_SD * chance, typical / 2))
            match_of = np.full(layout.n_subjects, -1)
            match_of[subjects[unlike_itself]] = match[unlike_itself]
            convincing = (match_of[match] == subjects) | (best > SWAP_SD * chance)
            partner[rows] = np.where(unlike_itself & convincing, match, -1)
            score[rows] = (best - own) / typical
    return Swaps(partner, score)


def _lengths(rows: Values) -> Values:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _sketch(values: Values) -> NDArray[np.float32]:
    """At most SKETCH_WIDTH columns whose rows correlate about as those of `values` do."""
    values = fill_gaps(values, np.zeros_like(values))
    np.clip(values, -WILD_SD, WILD_SD, out=values)
    if values.shape[1] <= SKETCH_WIDTH:
        return values
    values *= np.random.default_rng(0).choice(np.array([-1, 1], np.float32), values.shape[1])
    starts = np.arange(SKETCH_WIDTH) * values.shape[1] // SKETCH_WIDTH
    return np.add.reduceat(values, starts, axis=1)
