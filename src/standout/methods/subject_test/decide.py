"""Decide: from p-values to q-values, calls, their kinds and their order."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.layout import Codes, Groups, Mask, Values, quotient
from standout.numerics.fdr import adjust

LEVELS = np.geomspace(1e-38, 1, 761)  # At which a reference counts its members' p-values.


class Precedents(NamedTuple):
    """2 x genes, for falls and for rises: what other subjects have shown.

    families: how many were called. change: their mean log2 fold, if there are several.
    crowd: the mean change of the few that follow the most extreme.
    """

    families: Values
    change: Values
    crowd: Values


def tally(pvalues: Values) -> NDArray[np.int64]:
    """How many p-values lie at or below each of LEVELS."""
    return sum(
        (np.sort(row).searchsorted(LEVELS, "right") for row in pvalues), np.zeros(len(LEVELS), np.int64)
    )


def joined_qvalues(pvalues: Values, counts: NDArray[np.int64]) -> Values:
    """Each subject's Benjamini-Hochberg q-values, had it alone joined the reference that `tally` counted."""
    qvalues = np.full_like(pvalues, np.nan)
    for own, row in zip(pvalues, qvalues, strict=True):
        ordered = np.sort(own[~np.isnan(own)])
        steps = np.union1d(ordered, LEVELS)
        ranks = (
            ordered.searchsorted(steps, "right") + np.append(0, counts)[LEVELS.searchsorted(steps, "right")]
        )
        levels = np.minimum.accumulate((steps * (counts[-1] + len(ordered)) / np.maximum(ranks, 1))[::-1])[
            ::-1
        ]
        row[~np.isnan(own)] = np.minimum(levels[steps.searchsorted(own[~np.isnan(own)])], 1)
    return qvalues


def precedents(called: Mask, log2fc: Values, family: Codes) -> Precedents:
    """From subjects x genes."""
    size = min(max(c.FEWEST_CROWD, round(c.CROWD_SHARE * len(called))), len(called) - 1)
    ordered = np.sort(np.ascontiguousarray(np.nan_to_num(log2fc).T), axis=1)
    crowd = np.array([-ordered[:, 1 : size + 1].mean(axis=1), ordered[:, -size - 1 : -1].mean(axis=1)])
    families, change = np.zeros((2, *crowd.shape), np.float32)
    for side, chosen in enumerate((called & (log2fc < 0), called & (log2fc > 0))):
        families[side] = (Groups.of(family).sum(chosen) > 0).sum(axis=0)
        change[side] = quotient(np.abs(log2fc).sum(axis=0, where=chosen), chosen.sum(axis=0))
    return Precedents(families, change * (families > 1), crowd)


def among_carriers(pvalues: Values, log2fc: Values, known: Precedents, n_subjects: int) -> Values:
    """q-values within the gene, for subjects whose change is like that of its several known carriers.

    Once a gene is known to have a variant, only its own subjects remain to be searched. Others get 1.
    """
    families, change = (np.where(log2fc > 0, part[1], part[0]) for part in (known.families, known.change))
    alike = (families > 1) & (np.abs(log2fc) >= c.LIKE_CARRIERS * change)
    return np.where(alike, np.minimum(pvalues * n_subjects / (families + 1), 1), np.float32(1))


def recurrent(log2fc: Values, known: Precedents, own: Mask) -> Mask:
    """Whether other families share a change. `own` marks those that are among the `known` themselves."""
    families, crowd = (np.where(log2fc > 0, part[1], part[0]) for part in (known.families, known.crowd))
    return (families > own) | (crowd >= np.abs(log2fc) / 2)


def deviates(pvalues: Values) -> Values:
    """The normal deviate with each two-sided p-value, and its sign."""
    return np.copysign(special.ndtri(np.abs(pvalues) / 2), pvalues)


def priority(score: Values, log2fc: Values) -> Values:
    """The odds, up to a constant, that a lesion and not ordinary variation made the change.

    A lesion's log2 fold is taken as Cauchy, around one copy's, and the ordinary tail as a power of the score.
    """
    size = np.abs(log2fc)
    return (
        np.abs(score) ** c.ORDINARY_TAIL
        * size
        / (1 + size**2)
        * np.where(log2fc < 0, c.LOSS_ODDS, 1).astype(np.float32)
    )


def candidate_qvalues(pvalues: Values, direction: NDArray[np.int8], subject: Codes) -> tuple[Values, Values]:
    """For a list of candidates with signed p-values: one-sided where a direction is expected, and then the
    q-values within each subject.
    """
    half = np.abs(pvalues) / 2
    sided = np.where(direction == 0, 2 * half, np.where(np.sign(pvalues) == direction, half, 1 - half))
    qvalues = np.empty_like(sided)
    for own in Groups.of(subject).members():
        qvalues[own] = adjust(sided[own])
    return sided, qvalues


def detectable_fold(error: Values, df: Values, threshold: float) -> Values:
    """The rise whose p-value falls below `threshold` about four times in five, for an effect's SD in log2."""
    grid = np.geomspace(1, 1000, 32)
    critical = np.exp(np.interp(np.log(df), np.log(grid), np.log(-special.stdtrit(grid, threshold / 2))))
    # Both the effect and its estimated standard error vary.
    needed = critical + special.ndtri(c.POWER) * np.sqrt(1 + critical**2 / (2 * df))
    return np.exp(np.minimum(error * needed * math.log(2), 80)).astype(np.float32)
