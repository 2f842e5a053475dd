"""Permutation tests of cases against controls, for statistics of one tail of a gene's values.

A gene's labels are permuted among the subjects that have a value for it. Its p-value is the share of
arrangements, the observed one included, whose statistic is at least the observed. A test of both tails
takes the larger of the two statistics.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel

CHUNK_VALUES = 2**16  # Genes x arrangements scored at a time, so that they stay in cache.
TIE = 1e-9  # Statistics this close differ by rounding alone.
GENE_WEIGHT = 2**36  # Whole weights add up to the same total in any order.

Members = NDArray[np.uint8]
"""Subjects x arrangements, 1 for a case. The first arrangement is the observed one."""


class Tail(NamedTuple):
    """Genes x ranks: the values in falling order, and the row of `Members` that each belongs to."""

    values: NDArray[np.float64]
    rows: NDArray[np.intp]

    def mirrored(self) -> "Tail":
        """The other tail, as the upper tail of the negated values."""
        return Tail(-self.values[:, ::-1], self.rows[:, ::-1].copy())

    def percentile(self, members: Members, percent: float) -> NDArray[np.float64]:
        """Genes x arrangements: the members' percentile, interpolated as R's default (type 7) does."""
        place = (np.count_nonzero(members[:, 0]) - 1) * (100 - percent) / 100
        found = np.empty((len(self.values), members.shape[1]))
        _value_at(self.values, self.rows, members, int(place), place % 1, found)
        return found


OfTail = Callable[[Tail, Members], NDArray[np.float64]]


class Scores(NamedTuple):
    """Each gene's observed statistic in each tail that was tested (tails x genes), and its p-value."""

    tails: NDArray[np.float64]
    pvalues: NDArray[np.float64]


@dataclass(frozen=True)
class PermutationTest:
    """`statistic` scores an upper tail, as genes x arrangements. `signs` lists the tails: 1 up, -1 down.

    `draws` is subjects x permutations of uniform numbers. Where there are no more distinct arrangements
    than permutations, all are used once and the p-value is exact.
    """

    statistic: OfTail
    signs: tuple[int, ...]
    is_case: NDArray[np.bool_]
    draws: NDArray[np.float32]

    def run(self, values: NDArray[np.float64], tested: NDArray[np.bool_]) -> Scores:
        """Score the tested genes of subjects x genes."""
        tails, pvalues = np.full((len(self.signs), len(tested)), np.nan), np.full(len(tested), np.nan)
        for genes, observed, null in self._scored(values, tested):
            tails[:, genes] = observed
            if null.shape[1] > 1:
                pvalues[genes] = np.count_nonzero(null >= null[:, :1] - TIE, axis=1) / null.shape[1]
        return Scores(tails, pvalues)

    def pool(
        self, values: NDArray[np.float64], tested: NDArray[np.bool_], scores: NDArray[np.float64]
    ) -> NDArray[np.int64]:
        """The weight of the permuted statistics that reach exactly 0, 1, ... of the rising `scores`.

        Every gene has the same total weight, however many arrangements it has.
        """
        weights = np.zeros(len(scores) + 1, np.int64)
        for _, _, null in self._scored(values, tested):
            _add_to_bins(null.ravel(), scores, GENE_WEIGHT // null.shape[1], weights)
        return weights

    def calls(
        self, values: NDArray[np.float64], tails: NDArray[np.float64], cutoff: OfTail
    ) -> NDArray[np.int8]:
        """Mark the cases beyond `cutoff`, in the tail that gave the gene its score; in both if they tie."""
        calls = np.zeros(values.shape, np.int8)
        scores = tails.max(axis=0)
        for sign, tail_scores in zip(self.signs, tails, strict=True):
            limits = np.full(len(scores), np.inf)
            won = (tail_scores > 0) & (tail_scores >= scores - TIE)
            for genes, tail, n_cases in _tails_by_size(sign * values, self.is_case, won):
                limits[genes] = cutoff(tail, _observed(tail.values.shape[1], n_cases))
            calls[(sign * values > limits) & self.is_case[:, None]] = sign
        return calls

    def _scored(
        self, values: NDArray[np.float64], tested: NDArray[np.bool_]
    ) -> Iterator[tuple[NDArray[np.intp], list[NDArray[np.float64]], NDArray[np.float64]]]:
        """Chunks of genes, with their observed statistic in each tail and the test's in each arrangement."""
        for genes, upper, n_cases in _tails_by_size(values, self.is_case, tested):
            members = self._arrangements(upper.values.shape[1], n_cases)
            tails = [upper if sign > 0 else upper.mirrored() for sign in self.signs]
            step = max(1, CHUNK_VALUES // members.shape[1])
            for start in range(0, len(genes), step):
                cut = slice(start, start + step)
                nulls = [self.statistic(Tail(tail.values[cut], tail.rows[cut]), members) for tail in tails]
                largest = nulls[0] if len(nulls) == 1 else np.maximum(nulls[0], nulls[1])
                yield genes[cut], [null[:, 0] for null in nulls], largest

    def _arrangements(self, n_subjects: int, n_cases: int) -> Members:
        n_permutations = self.draws.shape[1]
        if math.comb(n_subjects, n_cases) > n_permutations:
            members = _observed(n_subjects, n_cases).repeat(n_permutations + 1, axis=1)
            _draw_cases(self.draws, n_cases, members)
            return members
        cases = np.array(list(itertools.combinations(range(n_subjects), n_cases)))
        members = np.zeros((n_subjects, len(cases)), np.uint8)
        members[cases.T, np.arange(len(cases))] = 1
        return members


def _observed(n_subjects: int, n_cases: int) -> Members:
    """The observed arrangement alone. The rows of a `Tail` number the cases first."""
    return (np.arange(n_subjects) < n_cases).astype(np.uint8)[:, None]


def _tails_by_size(
    values: NDArray[np.float64], is_case: NDArray[np.bool_], tested: NDArray[np.bool_]
) -> Iterator[tuple[NDArray[np.intp], Tail, int]]:
    """Tested genes that have as many values and cases as each other, their upper tail, and those cases."""
    cases_first = values[np.argsort(~is_case, kind="stable")].T
    present = ~np.isnan(cases_first)
    n_cases = present[:, : is_case.sum()].sum(axis=1)
    sizes = np.where(tested, present.sum(axis=1) * (len(values) + 1) + n_cases, 0)
    for size in np.unique(sizes[tested]):
        genes = np.flatnonzero(sizes == size)
        kept = cases_first[genes][present[genes]].reshape(len(genes), -1)
        rows = np.argsort(-kept, axis=1)
        yield genes, Tail(np.take_along_axis(kept, rows, axis=1), rows), int(n_cases[genes[0]])


@kernel
def _draw_cases(draws: NDArray[np.float32], n_cases: int, members: Members) -> None:
    # Each subject in turn is a case with probability (cases left) / (subjects left), so all are as likely.
    left = np.empty(draws.shape[1])
    left[:] = n_cases
    for row in range(len(members)):
        subjects_left = float(len(members) - row)
        for column in range(len(left)):
            chosen = draws[row, column] * subjects_left < left[column]
            members[row, column + 1] = chosen
            left[column] -= chosen


@kernel
def _value_at(
    values: NDArray[np.float64],
    rows: NDArray[np.intp],
    members: Members,
    place: int,
    fraction: float,
    found: NDArray[np.float64],
) -> None:
    # The rank of a member is the number of ranks before it, which all arrangements count side by side.
    n_ranks, n_columns = members.shape
    ahead, first, second = (
        np.empty(n_columns, np.int32),
        np.empty(n_columns, np.uint32),
        np.empty(n_columns, np.uint32),
    )
    for gene in range(len(values)):
        for column in range(n_columns):
            ahead[column], first[column], second[column] = place + 1, 0, 0
        for rank in range(n_ranks - 1):
            row = members[rows[gene, rank]]
            searching = False
            for column in range(n_columns):
                left = np.int32(ahead[column] - row[column])
                ahead[column] = left
                first[column] += left > 0
                second[column] += left >= 0
                searching |= bool(left >= 0)
            if not searching:
                break
        ordered, out = values[gene], found[gene]
        for column in range(n_columns):
            above = ordered[first[column]]
            out[column] = above + fraction * (ordered[second[column]] - above)


@kernel
def _add_to_bins(
    null: NDArray[np.float64], scores: NDArray[np.float64], weight: int, weights: NDArray[np.int64]
) -> None:
    # A gene's permutations repeat a few values, so a small hash table spares most of the searches.
    known, bins = np.empty(2**10), np.empty(2**10, np.intp)
    known[:] = np.nan
    bits = null.view(np.uint64)
    for index in range(len(null)):
        slot = (bits[index] * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(54)
        if known[slot] != null[index]:
            known[slot] = null[index]
            low, width = 0, len(scores)
            while width > 1:
                low += (width // 2) * (scores[low + width // 2] - TIE <= null[index])
                width -= width // 2
            bins[slot] = low + (scores[low] - TIE <= null[index])
        weights[bins[slot]] += weight
