"""What the numbers in a column or row say about whether it is expression."""

import enum
import itertools
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from standout.io._tables.name_signs import Name, stem
from standout.io._tables.summaries import are_summaries

_FEWEST_GENES = 8
_JUDGED_GENES = 100
_FEWEST_CELLS = 4
_MOST_PEERS = 50
_MOST_CENTRED = 200
_LONGEST_RUN = 4
_AGREEING = 0.6  # A rank correlation from which samples can be said to share an order of genes.


class Values(enum.IntEnum):
    COMPUTED = 0  # From the others: their mean, say.
    UNLIKE = 1  # Another kind of number.
    UNCLEAR = 2  # Somewhat unlike, or too few to tell.
    ALIKE = 3


def sample_value_signs(values: np.ndarray, names: Sequence[str], signs: dict[int, Name]) -> dict[int, Values]:
    """Judge the rows of `values` (samples x some genes) that `signs` lists, against the likely samples."""
    likely = (None, Name.PLAIN, Name.RARE, Name.SERIAL)
    peers = [place for place in range(len(values)) if signs.get(place) in likely]
    peers = peers or [place for place in signs if signs[place] is not Name.FOREIGN]
    if not signs or not peers or values.shape[1] < _FEWEST_GENES:
        return dict.fromkeys(signs, Values.UNCLEAR)
    some = values[peers[:: max(1, len(peers) // _MOST_PEERS)]]
    found = dict(zip(signs, _compare(values[list(signs)], some), strict=True))
    if len(peers) < 3:  # Of two that differ, either could be the sample.
        found |= {place: Values.UNCLEAR for place in peers if place in found}
    unlike = {place for place in found if found[place] is Values.UNLIKE}
    for suspects, samples in _possible_summaries(values, signs, unlike):
        if suspects := [place for place in suspects if found[place] is not Values.COMPUTED]:
            computed = np.compress(are_summaries(values[suspects], values[samples]), suspects)
            found |= dict.fromkeys(computed.tolist(), Values.COMPUTED)
    # One odd member of a series is a failed sample.
    serial = {place: stem(names[place]) for place in signs if signs[place] is Name.SERIAL}
    sound = {serial[place] for place in serial if found[place] in (Values.ALIKE, Values.UNCLEAR)}
    found |= {place: Values.UNCLEAR for place in serial if serial[place] in sound}
    return found


def gene_value_signs(values: np.ndarray, signs: dict[int, Name]) -> dict[int, Values]:
    """Judge the rows of `values` (genes x some samples) that `signs` lists.

    A gene may have any level short of a total, but is the same kind of number as the rest. Since one in a
    hundred is not by chance, only an unbroken run of such rows from either end counts.
    """
    places, n_genes = sorted(signs), len(values)
    found = dict.fromkeys(places, Values.UNCLEAR)
    if not values.size:
        return found
    peers = values[n_genes // 4 : -(n_genes // 4) or None : 1 + n_genes // (2 * _JUDGED_GENES)]
    whole, fractional = _wholeness(values[places])
    n_whole, n_fractional = (kind.sum() for kind in _wholeness(peers))
    unlike = (whole & (n_fractional > 50 * n_whole)) | (fractional & (n_whole > 50 * n_fractional))
    unlike &= n_whole + n_fractional >= _FEWEST_GENES
    if n_genes > _JUDGED_GENES and not (peers < 0).any():
        with np.errstate(all="ignore"):
            others = np.nansum(values, axis=0) - np.nansum(values[places], axis=0)
        is_total = (values[places] >= 0.95 * others).all(axis=1) & (others > 0).any()
        unlike |= is_total & (2 * len(places) < n_genes)
    odd = set(np.compress(unlike, places).tolist())
    passed = odd | {place for place in places if signs[place] is not Name.PLAIN}
    for order in (range(n_genes), reversed(range(n_genes))):
        found |= dict.fromkeys(
            odd.intersection(itertools.takewhile(passed.__contains__, order)), Values.UNLIKE
        )
    return found


def are_other_kinds(judged: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """Which rows differ from all usual peers in being whole numbers, in sign, or greatly in range."""
    both, n = np.vstack([judged, peers]), len(judged)
    whole, fractional = _wholeness(both)
    negative = (both < 0).mean(axis=1)
    low, middle, high, spread = _ranges(both)
    with warnings.catch_warnings(action="ignore"):  # An empty column has no range.
        narrow, wide = np.nanquantile(spread[n:], [0.25, 0.75])
        lowest, highest = np.nanmedian(low[n:]), np.nanmedian(high[n:])
    other = (
        (whole & (fractional[n:].mean() > 0.7))
        | (fractional & (whole[n:].mean() > 0.7))
        | ((negative > 0.1) & (np.median(negative[n:]) == 0))
        | ((negative == 0) & (np.median(negative[n:]) > 0.3) & (judged.shape[1] > 5 * _FEWEST_GENES))
        | (middle < lowest)
        | (middle > highest)
        | (spread < narrow / 15)
        | (spread > wide * 15)
    )
    return (other & (np.nan_to_num(both) != 0).any(axis=1))[:n]  # A blank sample holds only zeros.


def _compare(judged: np.ndarray, peers: np.ndarray) -> list[Values]:
    ranks = pd.DataFrame(peers.T).rank(pct=True)
    usual = ranks.median(axis=1)
    with warnings.catch_warnings(action="ignore"):  # A constant column has no correlation.
        typical = ranks.corrwith(usual).median()
        own = pd.DataFrame(judged.T).rank().corrwith(usual).to_numpy()
        lower, upper = np.nanmedian(_quantiles(peers, [0.15, 0.85]), axis=1)
        usual_spread = np.nanmedian(_ranges(peers)[3])
    # The consensus includes each sample, which lends it some agreement even in pure noise.
    share_order = typical > _AGREEING + 0.7 / len(peers)
    _, middle, _, spread = _ranges(judged)
    unlike = are_other_kinds(judged, peers) | (share_order & (own < typical / 3))
    fits = (lower <= middle) & (middle <= upper) & (usual_spread / 4 <= spread) & (spread <= usual_spread * 4)
    alike = fits & (own > 0.7 * typical if share_order else True)
    return [
        Values.UNLIKE if is_unlike else Values.ALIKE if is_alike else Values.UNCLEAR
        for is_unlike, is_alike in zip(unlike, alike, strict=True)
    ]


def _wholeness(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows hold varied whole numbers only, and which hold many fractions. Zeros say nothing."""
    telling = np.isfinite(values) & (values != 0)
    n_telling, n_fractions = telling.sum(axis=1), (telling & (values != np.round(values))).sum(axis=1)
    varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    is_judged = varies & (n_telling >= _FEWEST_CELLS)
    return is_judged & (n_fractions == 0), is_judged & (2 * n_fractions > n_telling)


def _ranges(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """The least, middle and greatest of each row, and the spread of its values other than zero."""
    bottom, top = _quantiles(np.where(values == 0, np.nan, values), [0.1, 0.9])
    return *_quantiles(values, [0, 0.5, 1]), top - bottom


def _quantiles(values: np.ndarray, shares: list[float]) -> np.ndarray:
    """Shares x rows, of the finite values. `np.nanquantile` would take a Python call for each row."""
    halves, rows = np.sort(np.where(np.isfinite(values), values / 2, np.nan)), np.arange(len(values))
    places = np.outer(shares, np.isfinite(values).sum(axis=1) - 1)
    return halves[rows, np.floor(places).astype(int)] + halves[rows, np.ceil(places).astype(int)]


def _possible_summaries(
    values: np.ndarray, signs: dict[int, Name], unlike: set[int]
) -> Iterator[tuple[list[int], list[int]]]:
    """Sets of columns that may be summaries, each with the samples that they would be computed from."""
    rest = [place for place in range(len(values)) if place not in unlike]
    foreign = {place for place in rest if signs.get(place) is Name.FOREIGN}
    named = {place for place in rest if signs.get(place) not in (None, Name.PLAIN, Name.SERIAL)}
    rest = [place for place in rest if place not in foreign]
    runs = [run for size in range(1, _LONGEST_RUN + 1) for run in (rest[:size], rest[-size:])]
    if 2 < len(rest) <= _MOST_CENTRED:  # Wherever a mean stands, it orders the genes as the mean of all does.
        columns = pd.DataFrame(values[rest].T)
        runs.append([rest[columns.rank().sub(columns.mean(axis=1).rank(), axis=0).abs().sum().argmin()]])
    tried = [foreign, named, *(foreign.union(run) for run in runs if signs.keys() >= set(run))]
    for suspects in dict.fromkeys(map(frozenset, tried)):
        yield sorted(suspects | unlike), [place for place in rest if place not in suspects]
