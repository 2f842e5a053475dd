"""The filters of Extreme Values Analysis (Ernst, Bureau and Turecki 2008).

Cubes are subjects x regions x genes of log2 values, with NaN for what is missing.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.moments import moments, standard_deviation
from standout.numerics.status import Status

ROUNDING = 1e-12

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Rules(NamedTuple):
    """`screening` marks the regions that the fold rule applies to; the others confirm."""

    fold: float
    n_sd: float
    min_regions: int
    screening: Flags


class Calls(NamedTuple):
    """Subjects x genes, except for `status`, which names the first rule that no subject passed."""

    calls: NDArray[np.int8]
    log2fc: Floats
    regions_supporting: NDArray[np.int32]
    regions_observed: NDArray[np.int32]
    status: NDArray[np.uint8]


def mean_and_sd(cube: Floats, subjects: Flags) -> tuple[Floats, Floats]:
    """Regions x genes, over the chosen subjects. The SD has divisor n - 1; both need two values."""
    chosen = cube if subjects.all() else cube[subjects]
    values = np.ascontiguousarray(chosen).reshape(len(chosen), -1)
    gene = moments(values)
    gene.mean[gene.counts < 2] = np.nan
    sd = standard_deviation(values, gene)
    return gene.mean.reshape(cube.shape[1:]), sd.reshape(cube.shape[1:])


def screen(sd: Floats, present: Flags, top_sd: float, min_regions: int) -> NDArray[np.uint8]:
    """Each gene's status after the presence filter and the SD screen, from the screening regions x genes.

    A gene must be present, and among the `top_sd` share of the region's present genes by SD, in every region
    where it has an SD. Genes that tie with the last one admitted are admitted too, unless they do
    not vary at all.
    """
    measured = ~np.isnan(sd)
    in_top = np.zeros_like(measured)
    for region, entered in enumerate(measured & present):
        ranked = sd[region][entered]
        if len(ranked):
            admitted = math.ceil(round(top_sd * len(ranked), 9))
            in_top[region] = sd[region] >= np.partition(ranked, -admitted)[-admitted]
    status = np.full(sd.shape[1], Status.TESTED, np.uint8)
    status[(measured & ~in_top).any(axis=0)] = Status.SD_NOT_IN_TOP
    status[~(sd > ROUNDING).any(axis=0)] = Status.SD_NOT_IN_TOP
    status[(measured & ~present).any(axis=0)] = Status.NOT_PRESENT
    status[measured.sum(axis=0) < min(min_regions, len(sd))] = Status.TOO_FEW_VALUES
    return status


def call(cube: Floats, is_reference: Flags, is_case: Flags, rules: Rules) -> Calls:
    """Call the cases that lie beyond the reference mean, in one direction, in every region that they have.

    The distance must exceed `n_sd` reference SDs in every region, and log2(`fold`) in the screening regions.
    A region counts for a gene when at least two reference subjects have a value there.
    """
    mean, sd = mean_and_sd(cube, is_reference)
    deviation = cube - mean
    observed = ~np.isnan(deviation)
    n_observed = observed.sum(axis=1, dtype=np.int32)
    screened = observed & rules.screening[:, None]
    sign = np.sign(np.where(screened, deviation, 0).sum(axis=1))
    distance = deviation * sign[:, None]
    beyond_fold = distance > math.log2(rules.fold)
    beyond_sd = distance > rules.n_sd * sd

    eligible = is_case[:, None] & (n_observed >= rules.min_regions) & screened.any(axis=1)
    by_fold = eligible & ~(screened & ~beyond_fold).any(axis=1)
    by_sd = by_fold & ~(screened & ~beyond_sd).any(axis=1)
    confirmed = by_sd & ~(observed & ~beyond_sd).any(axis=1)
    status = np.select(
        [~passed.any(axis=0) for passed in (eligible, by_fold, by_sd, confirmed)],
        [Status.TOO_FEW_VALUES, Status.FAILS_FOLD_RULE, Status.FAILS_SD_RULE, Status.NOT_CONFIRMED],
        Status.TESTED,
    )
    return Calls(
        calls=(sign * confirmed).astype(np.int8),
        log2fc=np.where(observed, deviation, 0).sum(axis=1) / np.where(n_observed > 0, n_observed, np.nan),
        regions_supporting=(beyond_sd & (beyond_fold | ~screened)).sum(axis=1, dtype=np.int32),
        regions_observed=n_observed,
        status=status.astype(np.uint8),
    )
