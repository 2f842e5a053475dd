"""Sex from the expression of Y genes and XIST."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.genomic.profiles import median, weighted_mean

MALE, FEMALE, UNKNOWN = 1, -1, 0

# All in log2 units.
SWITCH = 2.5  # Between on and off, in the best marker. Arrays give 4 or more, and sequencing 8 or more.
MOVES = 1.0  # The least for a marker to count as following the split.
FAINTEST = 4.0  # A marker that is on lies at most this far below a typical expressed gene.
PLAINLY_OFF = 2.0  # With no sample to compare, a strong marker this far below a typical gene is off.
APART = 4.0  # SDs within the two groups that must lie between them.
MOST_MARKERS = 4
SHARED = 3  # Samples too many to have lost the same Y gene by chance.


class Presence(NamedTuple):
    """For each sample: 1 on, 0 off or NaN. `is_sure` where its region has samples of both kinds."""

    state: NDArray[np.float64]
    is_sure: NDArray[np.bool_]


def presence(
    markers: NDArray[Any], is_strong: NDArray[np.bool_], regions: NDArray[np.intp], typical: NDArray[Any]
) -> Presence:
    """Whether samples x markers of log2 values, the Y genes or XIST alone, are on.

    `typical` is the level of an expressed gene in each region, or NaN if the values are ratios. Regions are
    judged apart, since levels differ between them. One that does not split in two is judged by level.
    """
    state, is_sure = np.full(len(markers), np.nan), np.zeros(len(markers), bool)
    for region, level in enumerate(typical):
        rows = np.flatnonzero((regions == region) & ~np.isnan(markers).all(axis=1))
        if not len(rows):
            continue
        values = markers[rows]
        if (split := _split(values, level)) is not None:
            state[rows], is_sure[rows] = split, True
        elif np.fmax.reduce(levels := median(values)) >= level:
            state[rows] = 1
        elif np.isfinite(levels[is_strong]).any() and np.fmax.reduce(levels) <= level - PLAINLY_OFF:
            state[rows] = 0
    return Presence(state, is_sure)


def _split(values: NDArray[Any], typical: float) -> NDArray[np.float64] | None:
    """Which samples are on, if some are and some are not. One gene that a man has lost makes no split."""
    highest = np.nan_to_num(np.fmax.reduce(values), nan=-np.inf)
    is_complete = np.isnan(values).mean(axis=0) <= 0.5
    values = values[:, np.lexsort((-highest, ~is_complete))[: min(MOST_MARKERS, max(is_complete.sum(), 1))]]
    if (is_high := _two_groups(median((values - median(values)).T))) is None:
        return None
    low, high = median(values[~is_high]), median(values[is_high])
    follows = high - low >= MOVES
    if not (high - low >= SWITCH).any() or high[follows].max() < typical - FAINTEST:
        return None
    if follows.mean() <= 0.5 and min(is_high.sum(), (~is_high).sum()) < SHARED:
        return None
    # Any real expression from Y outweighs the silence of another marker, so a tie is on.
    way = ((values - low) / np.where(follows, high - low, np.nan))[:, follows]
    votes = weighted_mean(np.where(np.isnan(way), np.nan, way > 0.5), 1, 1)
    return np.where(np.isnan(votes), np.nan, votes >= 0.5)


def _two_groups(scores: NDArray[Any]) -> NDArray[np.bool_] | None:
    """The cut that leaves the least variance within the groups, if they then stand apart."""
    ordered = np.sort(scores[~np.isnan(scores)])
    if len(ordered) < 2:
        return None
    below = np.arange(1, len(ordered))
    sums = np.cumsum(ordered - ordered.mean())[:-1]
    between = sums**2 / below + sums**2 / (len(ordered) - below)
    cut = int(np.argmax(between))
    within = max(ordered.var() - between[cut] / len(ordered), 0)
    gap = ordered[cut + 1 :].mean() - ordered[: cut + 1].mean()
    return scores > ordered[cut] if gap > APART * np.sqrt(within) else None


def sample_sexes(y: Presence, xist: Presence) -> tuple[NDArray[np.int8], Presence, Presence]:
    """Each sample's sex, and the evidence without what contradicts itself.

    Y genes decide. XIST decides where they say nothing, and a sample with neither has no sex: it may be a
    man's that has lost Y, or a woman's that has lost an X.
    """
    # Few have both or neither. If most do, the one that was judged by level alone, or else XIST, misleads.
    known = ~np.isnan(y.state + xist.state)
    if known.any() and (y.state == xist.state)[known].mean() > 0.5:
        blank = Presence(np.full(len(known), np.nan), np.zeros(len(known), bool))
        y, xist = (
            (blank, xist) if xist.is_sure.any() and not y.is_sure.any() and not y.state.any() else (y, blank)
        )
    by_y = [y.state == 1, (y.state == 0) & (xist.state != 0)]
    by_xist = [np.isnan(y.state) & (xist.state == 0), xist.state == 1]
    return np.select([*by_y, *by_xist], [MALE, FEMALE, MALE, FEMALE], UNKNOWN).astype(np.int8), y, xist


def rarer_sex(sexes: NDArray[np.int8]) -> NDArray[np.bool_]:
    """Who is of the sex that fewer have; on a tie, the women."""
    return sexes == min((FEMALE, MALE), key=lambda sex: np.count_nonzero(sexes == sex))


def sex_shift(
    values: NDArray[Any], is_rarer: NDArray[np.bool_], sd: NDArray[Any], is_known: NDArray[np.bool_]
) -> NDArray[Any]:
    """How far the rarer sex lies from the others, for the genes of subjects x genes that differ by sex.

    Those are the genes known to, and those that enough subjects show to. Elsewhere it is zero, so that a
    lesion in a cohort's only woman is not taken for her sex.
    """
    if not is_rarer.any():
        return np.zeros_like(sd)
    shift = np.nan_to_num(median(values[is_rarer]) - median(values[~is_rarer]))
    count = np.count_nonzero(~np.isnan(values[is_rarer]), axis=0)
    is_shown = (count >= SHARED) & (np.abs(shift) * np.sqrt(count) > APART * sd)
    return np.where(is_known | is_shown, shift, 0)
