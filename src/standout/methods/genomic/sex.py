"""Sex from the expression of Y genes and XIST."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.genomic.profiles import weighted_mean
from standout.numerics.order import MAD_TO_SD, median

MALE, FEMALE, UNKNOWN = 1, -1, 0
MALE_WITH_XIST = 2

# All in log2 units.
SWITCH = 2.5  # Between on and off, in the best marker. Arrays give 4 or more, and sequencing 8 or more.
MOVES = 1.0  # The least for a marker to count as following the split.
FAINTEST = 4.0  # A marker that is on lies at most this far below a typical expressed gene.
PLAINLY_OFF = 2.0  # With no sample to compare, a strong marker this far below a typical gene is off.
LEAST_DOUBLING = 0.65  # What arrays leave of 1.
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


def fails_to_part(
    markers: NDArray[Any], is_on: NDArray[np.bool_], is_off: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """The markers that these samples show to be no switch: silent in all, or given the reads of an X gene."""
    if not (is_on.any() and is_off.any()):
        return np.zeros(markers.shape[1], bool)
    gaps = median(markers[is_on]) - median(markers[is_off])
    best = np.sort(gaps[gaps >= MOVES])[-MOST_MARKERS:]
    return gaps < (min(best[0], SWITCH) if (best >= SWITCH).any() else SWITCH)


def against_levels(markers: NDArray[Any], on: NDArray[Any], otherwise: Presence) -> Presence:
    """Judge each sample by `on`, the levels that its markers have when on, where those are known."""
    state, is_sure = otherwise
    for row, drops in enumerate(on - markers):
        if len(known := np.flatnonzero(~np.isnan(drops))):
            drops = drops[known[np.argsort(-on[row, known])[:MOST_MARKERS]]]
            state[row], is_sure[row] = not (drops.max() >= SWITCH and np.mean(drops >= MOVES) > 0.5), True
    return Presence(state, is_sure)


def lacking(
    markers: NDArray[Any], sexes: NDArray[np.int8], regions: NDArray[np.intp], typical: NDArray[Any]
) -> NDArray[Any]:
    """Samples x Y genes: 1 where a man is at the women's level, 0 where not, NaN if it cannot be told."""
    found = np.full(markers.shape, np.nan)
    for region, level in enumerate(typical):
        men, women = (np.flatnonzero((regions == region) & (sexes == sex)) for sex in (MALE, FEMALE))
        if len(men) and len(women):
            on = median(markers[men]) if len(men) >= SHARED else np.fmax.reduce(markers[men])
            gap, drops = on - median(markers[women]), on - markers[men]
            tells = (gap >= SWITCH) & ~(on < level - FAINTEST) & ~np.isnan(drops)
            found[men] = np.where(tells, drops >= np.maximum(0.75 * gap, SWITCH), np.nan)
    return found


def doubled(markers: NDArray[Any], sexes: NDArray[np.int8], regions: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The men's samples whose Y genes, three at least, are as high as a second Y would make them."""
    found = np.zeros(len(markers), bool)
    for region in np.unique(regions) if markers.shape[1] >= SHARED else ():
        if len(men := np.flatnonzero((regions == region) & (sexes == MALE))) >= 2 * SHARED:
            dose = median((markers[men] - median(markers[men])).T)
            found[men] = dose >= max(LEAST_DOUBLING, APART * MAD_TO_SD * np.nanmedian(np.abs(dose)))
    return found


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


def reconciled(y: Presence, xist: Presence) -> tuple[Presence, Presence]:
    """Few in a cohort have both or neither. If most do, XIST misleads; or Y, if only its low level spoke."""
    known = ~np.isnan(y.state + xist.state)
    if not known.any() or (y.state == xist.state)[known].mean() <= 0.5:
        return y, xist
    blank = Presence(np.full(len(known), np.nan), np.zeros(len(known), bool))
    return (
        (blank, xist)
        if xist.is_sure.any() and not y.is_sure.any() and not (y.state == 1).any()
        else (y, blank)
    )


def sample_sexes(y: Presence, xist: Presence) -> NDArray[np.int8]:
    """Y genes decide, and XIST where they say nothing.

    A sample with neither has no sex: it may be a man's that has lost Y, or a woman's that has lost an X.
    """
    by_y = [y.state == 1, (y.state == 0) & (xist.state != 0)]
    by_xist = [np.isnan(y.state) & (xist.state == 0), xist.state == 1]
    return np.select([*by_y, *by_xist], [MALE, FEMALE, MALE, FEMALE], UNKNOWN).astype(np.int8)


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
