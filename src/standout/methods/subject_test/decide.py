"""Decide: from p-values to q-values, calls, their kinds and their order."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Codes, Mask, Values, quotient
from standout.methods.subject_test.groups import Groups
from standout.numerics.fdr import adjust

LEVELS = np.geomspace(1e-38, 1, 761)  # At which a reference counts its members' p-values.


class Precedents(NamedTuple):
    """2 x genes, for falls and for rises: what other subjects have shown.

    families: how many were called. change: their mean log2 fold, if there are several.
    crowd: the mean change of the few that follow the most extreme, if they too lie outside the bulk.
    """

    families: Values
    change: Values
    crowd: Values


def gene_weights(error: Values, pvalues: Values) -> Values:
    """Weights for the FDR, with a mean of 1 over the tests. `error` is each gene's SD in log2.

    Genes too noisy to show the loss of one copy count for less: few of their calls are lesions.
    A moderated t is independent of its own variance, so the weights leave the FDR intact.
    """
    n_tests = len(pvalues) - np.isnan(pvalues).sum(axis=0)
    if not n_tests.any():
        return np.ones_like(error)
    weights = np.maximum(
        special.ndtr(quotient(np.float32(1), error) - c.HALVING_SD), np.float32(c.LEAST_WEIGHT)
    )
    return weights / np.float32(np.average(weights, weights=n_tests))


def weighted(pvalues: Values, weights: Values) -> Values:
    return np.minimum(pvalues / weights, 1)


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
    quartiles = ordered[:, [len(called) // 4, -1 - len(called) // 4]]
    crowd *= crowd > c.CROWD_SD * np.diff(quartiles)[:, 0] / 1.349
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


def priority(pvalues: Values, df: Values, log2fc: Values) -> Values:
    """For hits: the odds, up to a constant, that a lesion and not ordinary variation made the change.

    A lesion's log2 fold is taken as Student's t on 2 degrees of freedom, so mostly near one copy's. The tail
    of ordinary variation is a power of t. Within a gene, a larger change always comes first.
    """
    size, t = np.abs(log2fc), -special.stdtrit(df, pvalues.astype(float) / 2)
    odds = t**c.ORDINARY_TAIL * size / (1 + size**2) ** 1.5 * np.where(log2fc < 0, c.LOSS_ODDS, 1)
    return np.minimum(odds, np.finfo(np.float32).max)


def candidate_qvalues(
    pvalues: Values, direction: NDArray[np.int8], error: Values, subject: Codes
) -> tuple[Values, Values]:
    """For a list of candidates with signed p-values: one-sided ones where a direction is expected, and
    q-values within each subject.

    One lost copy halves expression at most, which shows only in tight genes. So each candidate is weighted
    by 1 / `error`, its gene's SD. The share that does nothing is estimated as by Storey.
    """
    half = np.abs(pvalues) / 2
    sided = np.where(direction == 0, 2 * half, np.where(np.sign(pvalues) == direction, half, 1 - half))
    qvalues, tested = np.full_like(sided, np.nan), np.flatnonzero(~np.isnan(sided))
    for own in (tested[members] for members in Groups.of(subject[tested]).members() if len(members)):
        weight = 1 / error[own] / np.mean(1 / error[own])
        idle = min(2 * (weight.max() + weight[sided[own] > 0.5].sum()) / len(own), 1)
        qvalues[own] = adjust(np.minimum(idle * sided[own] / weight, 1))
    return sided, qvalues


def detectable_fold(error: Values, df: Values, threshold: Values | float) -> Values:
    """The rise whose p-value falls below `threshold` about four times in five, for an effect's SD in log2."""
    critical = -special.stdtrit(df, np.minimum(threshold, 1) / 2)
    # Both the effect and its estimated standard error vary.
    needed = critical + special.ndtri(c.POWER) * np.sqrt(1 + critical**2 / (2 * df))
    return np.exp(np.minimum(error * needed * math.log(2), 80)).astype(np.float32)
