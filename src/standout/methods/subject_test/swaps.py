"""Samples that look like another subject."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Codes, Mask, Values, quotient
from standout.methods.subject_test.baseline import Measurement
from standout.methods.subject_test.factors import learn_factors
from standout.methods.subject_test.layout import Layout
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
    likeness, strength = np.ones(len(layout)), np.zeros(len(layout))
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
            likeness[rows], strength[rows] = np.where(elsewhere[subjects], own / typical, 1), best / chance
            found.score[rows] = np.where(strangers.any(axis=1), (best - own) / typical, np.nan)
    return found._replace(partner=_at_fault(found.partner, likeness, strength, z, weight, layout))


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


def _at_fault(
    partner: Codes, likeness: Values, strength: Values, z: Values, weight: Values, layout: Layout
) -> Codes:
    """Settle the flags, given each row's `likeness` to its own subject and the `strength` of its match.

    One wrong sample makes its subject's others look foreign too. Of two that name different subjects, the
    better match is at fault.
    """
    partner = partner.copy()
    for subject in np.unique(layout.subject[partner >= 0]):
        own = np.flatnonzero(layout.subject == subject)
        if len(own) == 2 and (partner[own] >= 0).all() and partner[own[0]] != partner[own[1]]:
            partner[own[strength[own].argmin()]] = -1
    pairs = np.sort(np.column_stack([layout.subject, partner])[partner >= 0], axis=1)
    for pair in np.unique(pairs, axis=0):
        rows = np.flatnonzero(np.isin(layout.subject, pair))
        other, region = pair.sum() - layout.subject[rows], layout.region[rows]
        named = partner[rows] == other
        swapped = _exchanged(z[rows] * weight @ z[rows].T, other == pair[0], region, np.unique(region[named]))
        # The other half of a swap may match its owner only weakly, but it is unlike its label.
        at_fault = np.isin(region, swapped) & (named | (likeness[rows] < 0.5))
        partner[rows] = np.where(at_fault, other, np.where(named, -1, partner[rows]))
    return partner


def _exchanged(similarity: Values, side: Mask, region: Codes, suspects: Codes) -> list[int]:
    """The regions in which exchanging two subjects' rows makes each most like itself, the best first.

    Where both have the same two regions, either exchange does, and nothing tells which is right.
    """

    similarity = similarity * (region[:, None] != region)

    def agreement(side: Mask) -> float:
        return float(np.where(side[:, None] == side, similarity, -similarity).sum())

    chosen: list[int] = []
    while left := [own for own in suspects if own not in chosen]:
        gains = np.array([agreement(side ^ (region == own)) for own in left]) - agreement(side)
        if chosen and gains.max() <= 0:
            break
        chosen += np.compress(gains == gains.max(), left).tolist()
        side = side ^ (region == chosen[-1])
    return chosen
