"""From an expression matrix to the evidence of the tissue test that suits its design."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout._settings import log
from standout.methods.tissue_test import balance, margin_test, reads, spread_test, tissue_means, zeros
from standout.methods.tissue_test.decision import Evidence
from standout.methods.tissue_test.donor_effects import DonorDesign
from standout.methods.tissue_test.sides import distinctness
from standout.methods.tissue_test.spread_noise import Reads
from standout.methods.tissue_test.tissue_means import TissueMeans
from standout.model.expression import Expression
from standout.model.labels import Grouping
from standout.model.scale import Block, Scale
from standout.numerics.group_mean import group_mean
from standout.numerics.order import sort_columns
from standout.numerics.status import Status
from standout.tl._tissue_values import Values

FEW_TISSUES = 8  # Up to this many show a gene's spread too poorly to pass over any replicate.
MOST_DONORS = 2000  # Donor effects cost donors^2 for each gene, and this many average out.
ROUNDING = 1e-5  # What single precision may leave of a zero, as a share of the pseudocount.
READS_AT_LIMIT = 4.0  # Assumed where the values are not counts.
# Pseudocounts, in limits of detection: of the spread test's fold changes, and of the order of hits.
DAMPING = 5.0
ORDER_DAMPING = 128.0


class Panel(NamedTuple):
    """`test` is "margin" or "spread". `evidence` takes the minimum fold; `level` is what orders the hits."""

    test: str
    evidence: Callable[[float], Evidence]
    level: NDArray[np.float32]
    status: NDArray[np.uint8]
    shift: NDArray[np.float64]
    spread: NDArray[np.float64]
    prior_df: float
    limit: float


class _Replicates:
    """Rows that are distinct (tissue, donor) pairs: the samples of one donor and tissue are one replicate."""

    def __init__(self, units: Grouping, donors: Grouping | None, factors: NDArray[np.float64] | None) -> None:
        self.n_tissues = len(units)
        self.factors = np.ones(len(units.codes)) if factors is None else factors
        donor_codes = np.arange(len(units.codes)) if donors is None else donors.codes
        self.n_donors = donor_codes.max() + 1
        self.codes, pairs = pd.factorize(units.codes * self.n_donors + donor_codes)
        self.tissue, self.donor = np.divmod(pairs, self.n_donors)
        self.depth = np.bincount(self.codes, np.nan_to_num(self.factors))

    def mean(self, values: NDArray[Any]) -> NDArray[Any]:
        return group_mean(values, self.codes, len(self.tissue))

    def counts(self, block: Block) -> NDArray[np.float64]:
        """Each row's reads over its depth."""
        factors = self.factors[:, None]
        return self.mean(block.linear() * factors) / self.mean(factors)

    def show_their_noise(self) -> bool:
        """Whether there is a spare replicate for every two tissues or, among few tissues, any at all."""
        tissue = self.tissue[self.depth > 0]
        n_tissues = len(np.unique(tissue))
        return len(tissue) - n_tissues >= (1 if n_tissues <= FEW_TISSUES else n_tissues / 2)

    def donor_design(self) -> DonorDesign | None:
        shared = self.n_donors < min(len(self.tissue), MOST_DONORS + 1)
        return DonorDesign(self.tissue, self.donor) if shared else None


def fit_panel(expression: Expression, units: Grouping, donors: Grouping | None, normalize: bool) -> Panel:
    """A tissue without values counts as absent."""
    rows = _Replicates(units, donors, expression.scale.size_factors)
    read = Values.of(expression)
    if not rows.show_their_noise():
        return _fit_spread(expression, rows, read, normalize)
    if normalize and expression.scale.name != "counts":
        read = read.evened(expression, units)
    return _fit_margin(expression, rows, read, normalize)


def _fit_margin(expression: Expression, rows: _Replicates, read: Values, normalize: bool) -> Panel:
    design, counts, limit = rows.donor_design(), expression.scale.name == "counts", read.limits.general

    def summarise(block: Block) -> tuple[NDArray[Any], ...]:
        if counts:
            values = rows.counts(block)
            found = tissue_means.of_counts(values, rows.depth, rows.tissue, rows.n_tissues, design)
        else:
            values = rows.mean(read.logs(block))
            found = tissue_means.of_logs(values, rows.tissue, rows.n_tissues, design)
        return _status(block, found.level, values), *(part.astype(np.float32) for part in found)

    status, *parts = expression.map(summarise)
    means = TissueMeans(*parts)
    means.level[:, status != Status.TESTED] = np.nan
    added = 0.0 if counts else limit
    shift = _balance(means.level, added, limit, normalize).shift
    level, damped = (_rescaled(means.level, shift, added, new) for new in (added, ORDER_DAMPING * limit))
    zero = np.zeros(level.shape, bool)
    if _may_be_reads(expression.scale) and limit:
        # Replicates that are all zero agree perfectly, however few reads they had.
        plain = _rescaled(means.level, shift, added, 0.0)
        zero, level = np.isneginf(plain), np.maximum(level, reads.zero_ceilings(plain, reads.of_falls(plain)))
    errors, prior_df = margin_test.fit_errors(means)
    evidence = functools.partial(margin_test.compare, level, zero, errors, _weights(damped))
    return Panel("margin", evidence, damped, status, shift, np.ones(len(shift)), prior_df, limit)


def _fit_spread(expression: Expression, rows: _Replicates, read: Values, normalize: bool) -> Panel:
    scale, limit = expression.scale, read.limits.general

    def summarise(block: Block) -> tuple[NDArray[Any], ...]:
        means = group_mean(rows.mean(read.logs(block)), rows.tissue, rows.n_tissues)
        missed = group_mean(rows.mean(block.undetected().astype(float)), rows.tissue, rows.n_tissues) == 1
        return _status(block, means, means), means.astype(np.float32), missed

    status, means, undetected = expression.map(summarise)
    means[:, status != Status.TESTED] = np.nan
    shift, gauges = _balance(means, limit, limit, normalize)
    level, damped = (_rescaled(means, shift, limit, new) for new in (0.0, ORDER_DAMPING * limit))
    log_limit = zeros.log2(limit)
    if scale.name == "counts":
        depth = np.bincount(rows.tissue, rows.depth)
        one_read = fall_read = log_limit - shift - np.log2(np.where(depth > 0, depth, 1))
        floors = (one_read + zeros.CLEARANCE).astype(np.float32)[:, None]
    else:
        floors, one_read = _uncounted_floors(level, read.limits, shift)
        fall_read = one_read
        if _may_be_reads(scale):
            fall_read = np.maximum(one_read, reads.of_falls(level))
        if _may_be_reads(scale) and limit:
            is_fall = reads.zero_share(level) < 0.5
            floors = np.maximum(floors, np.where(is_fall, reads.zero_ceilings(level, fall_read), -np.inf))
            if reads.zeros_are_gaps(level, np.maximum(fall_read, log_limit - shift)):
                log.info("Many well-expressed genes have zeros, which may be gaps. No zero is called down.")
                undetected |= np.isneginf(level)
    floor = spread_test.Floor(
        floors, Reads(one_read, fall_read, scale.name == "counts"), log_limit + math.log2(DAMPING)
    )
    found, prior_df, spread = spread_test.compare(level, undetected, floor, gauges, _weights(damped))
    return Panel("spread", lambda _: found, damped, status, shift, spread, prior_df, limit)


def _may_be_reads(scale: Scale) -> bool:
    """Whether the values may be reads that were rescaled."""
    return scale.name not in ("counts", "intensity", "ct") and not scale.detected


def _uncounted_floors(
    level: NDArray[np.float32], limits: zeros.Limit, shift: NDArray[np.float64]
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """The limits of detection of values that are not counts, and what one read is worth in each tissue."""
    if not limits.general:
        return np.full((len(shift), 1), -np.inf, np.float32), np.full(len(shift), -np.inf)
    step = reads.of_sparse_genes(level) + shift + zeros.CLEARANCE
    coarseness = np.maximum(step - math.log2(limits.of_zeros), 0)
    # A step as small as the background is one of rounding, and holds several reads.
    clear, several = step - math.log2(min(limits.of_zeros, zeros.BACKGROUND)), math.log2(READS_AT_LIMIT)
    one_read = np.maximum(step - np.clip(several - clear, 0, several), math.log2(limits.general) - several)
    one_read -= shift
    return zeros.own_limits(level, limits, shift - coarseness, one_read), one_read


def _status(block: Block, means: NDArray[np.float64], values: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Whether each gene has enough tissue `means`, and `values` that vary."""
    status = sort_columns(means).status()
    status[(status == Status.TESTED) & (np.fmin.reduce(values) == np.fmax.reduce(values))] = Status.CONSTANT
    status[block.undetected().all(axis=0)] = Status.NO_VALUES
    return status


def _balance(means: NDArray[np.float32], added: float, limit: float, normalize: bool) -> balance.Balance:
    if not normalize:
        return balance.Balance.none(len(means))
    floor, level = zeros.log2(limit), _rescaled(means, np.zeros(1), added, 0.0)
    # Only zeros go up to the limit: a tissue whose library one gene has taken lies mostly below it.
    return balance.measure(np.where(np.isneginf(level), np.float32(floor), level), floor)


def _rescaled(means: NDArray[np.float32], shift: NDArray[np.float64], old: float, new: float) -> NDArray[Any]:
    """From log2(x + old) to log2(x / 2^shift + new), so that zero stays zero."""
    if not old and not new:
        return (means - shift[:, None]).astype(np.float32)
    linear = np.exp2(means, dtype=float) - old
    linear[linear < ROUNDING * old] = 0
    with np.errstate(divide="ignore"):
        return np.log2(linear * np.exp2(-shift)[:, None] + new).astype(np.float32)


def _weights(level: NDArray[Any]) -> NDArray[np.float64]:
    return distinctness(level - sort_columns(level).median())
