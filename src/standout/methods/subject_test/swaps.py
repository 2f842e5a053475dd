"""Samples that look like another subject."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.baseline import Measurement
from standout.methods.subject_test.factors import learn_factors
from standout.methods.subject_test.layout import Codes, Layout, Mask, Values, quotient
from standout.methods.subject_test.noise import robust_sd
from standout.methods.subject_test.training import centred


class Swaps(NamedTuple):
    """For each row: the subject that it seems to be (-1 for none), and the score behind that."""

    partner: Codes
    score: Values


def find_swaps(values: Values, layout: Layout, measurement: Measurement) -> Swaps:
    """Compare each row's residuals with every subject's mean over the other regions.

    The score is by how much the best other subject beats the row's own, in units of a typical row's
    similarity to its own subject. A swap needs a region in which subjects can be recognised at all, a match
    that chance does not explain, and less than half of that match with the row's own subject.
    """
    found = Swaps(np.full(len(layout), -1), np.full(len(layout), np.nan, np.float32))
    if layout.subjects.sizes.max() < 2 or (z := _residuals(values, layout, measurement)) is None:
        return found
    weight, own_part = _gene_weights(z, layout)
    totals = layout.subjects.sum(z)
    for rows in layout.region_rows.values():
        subjects = layout.subject[rows]
        elsewhere = layout.subjects.sizes[:, 0] > np.bincount(subjects, minlength=len(totals))
        if np.count_nonzero(elsewhere[subjects]) < c.FEWEST_REFERENCE:
            continue
        profiles = totals.copy()
        profiles[subjects] -= z[rows]
        profiles = quotient(profiles, np.linalg.norm(profiles, axis=1, keepdims=True))
        similarity = z[rows] * weight @ profiles.T
        # The weights were learnt from the labels as they are, and so flatter them.
        own = (z[rows] * (weight - own_part[subjects]) * profiles[subjects]).sum(axis=1)
        strangers = (layout.family[subjects, None] != layout.family) & elsewhere
        if not strangers.any():
            continue
        typical, chance = np.median(own[elsewhere[subjects]]), robust_sd(similarity[strangers])[0]
        if typical > c.MUTUAL_SWAP_SD * chance:
            similarity[~strangers] = -np.inf
            best, match = similarity.max(axis=1), similarity.argmax(axis=1)
            unlike_itself = (own < best / 2) & (best > max(c.MUTUAL_SWAP_SD * chance, typical / 2))
            match_of = np.full(len(totals), -1)
            match_of[subjects[unlike_itself]] = match[unlike_itself]
            convincing = (match_of[match] == subjects) | (best > c.SWAP_SD * chance)
            found.partner[rows] = np.where(unlike_itself & convincing, match, -1)
            found.score[rows] = np.where(strangers.any(axis=1), (best - own) / typical, np.nan)
    found.partner[_cleared(found.partner, layout)] = -1
    return found


def _residuals(values: Values, layout: Layout, measurement: Measurement) -> Values | None:
    """Within each region alone: other regions would explain a swapped sample by its true owner."""
    departures, _ = centred(values, layout, measurement)
    if departures.shape[1] < c.FEWEST_GENES:
        return None
    alone = replace(layout, design=layout.design[:, :1], family=np.arange(len(layout.family)))
    z = learn_factors(departures, alone, list(layout.region_rows.values()), None).residuals(departures)
    z = quotient(z, np.sqrt(np.mean(z**2, axis=1, keepdims=True)))
    z = np.clip(quotient(z, np.sqrt(layout.regions.spread(layout.regions.mean(z**2)))), -c.MOST_SD, c.MOST_SD)
    return quotient(z, np.sqrt(np.mean(z**2, axis=1, keepdims=True)))


def _gene_weights(z: Values, layout: Layout) -> tuple[Values, Values]:
    """Each gene's correlation between regions, drawn towards the mean, and every subject's part in it."""
    sizes = layout.subjects.sizes
    products = quotient(layout.subjects.sum(z) ** 2 - layout.subjects.sum(z**2), sizes * (sizes - 1))
    n = int(np.count_nonzero(sizes > 1))
    correlation = products.sum(axis=0) / n
    by_chance = products[sizes[:, 0] > 1].var(axis=0).mean() / max(n - 1, 1)
    trust = max(1 - by_chance / max(correlation.var(), 1e-12), 0)
    return correlation.mean() + trust * (correlation - correlation.mean()), trust / n * products


def _cleared(partner: Codes, layout: Layout) -> Mask:
    """Two regions cannot say which is at fault, but a partner that is sound in some region can."""
    flagged = partner >= 0
    cleared = np.zeros(len(partner), bool)
    for subject in np.unique(layout.subject[flagged]):
        own = np.flatnonzero(layout.subject == subject)
        for other in np.unique(partner[own][flagged[own]]):
            theirs = layout.subject == other
            named = theirs & (partner == subject)
            if len(own) > 1 and flagged[own].all() and named.any() and not flagged[theirs].all():
                cleared[own] = (partner[own] == other) & ~np.isin(layout.region[own], layout.region[named])
    return cleared
