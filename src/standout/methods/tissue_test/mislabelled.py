"""Replicates that look like another tissue. One is enough to blur both tissues' markers, and most others."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.tissue_test import balance
from standout.numerics.kernel import summing_kernel
from standout.numerics.order import median, sort_columns

MOST_GENES = 400  # The most variable ones tell tissues apart best.
WITNESSES = 9  # The samples that stand for a tissue.
FURTHER = 2.0  # Than replicates usually are from their own tissue, and than it is from the other.

Codes = NDArray[np.intp]


class Likeness(NamedTuple):
    """For each sample: whether it had a replicate to be `compared` with, the other tissue that it is much
    closer to than to its own, or -1, and whether the fault `is_its_own`.

    It need not be: of two replicates that disagree, the sound one may lie near a related tissue.
    """

    compared: NDArray[np.bool_]
    resembles: Codes
    is_its_own: NDArray[np.bool_]

    @classmethod
    def unknown(cls, n_samples: int) -> "Likeness":
        return cls(np.zeros(n_samples, bool), np.full(n_samples, -1), np.zeros(n_samples, bool))


def compare(logs: NDArray[np.float64], floor: float, tissue: Codes, donor: Codes) -> Likeness:
    """From samples x genes. Values below the log2 `floor` are mostly counting noise.

    A donor's samples resemble each other anyway, so they are not compared.
    """
    found, level = np.full(len(logs), -1), median(logs)
    gauges = balance.strongest(level, len(logs), floor)
    if not len(gauges):
        return Likeness.unknown(len(logs))
    values = np.maximum(logs - balance.loadings(logs[:, gauges] - level[gauges])[:, None], floor)
    variable = np.argsort(-np.nansum(np.abs(values - np.fmax(level, floor)), axis=0))[:MOST_GENES]
    values, is_measured = np.ascontiguousarray(values[:, variable], np.float32), ~np.isnan(logs).all(axis=1)

    own, nearest = np.full(len(logs), np.nan), np.full(len(logs), np.inf)
    for code in np.unique(tissue[is_measured]):
        members = np.flatnonzero((tissue == code) & is_measured)
        witnesses = members[:: -(-len(members) // WITNESSES)]
        distances = np.empty((len(witnesses), len(values)))
        _distances(values[witnesses], values, distances)
        distances[donor[witnesses, None] == donor] = np.nan
        ordered = sort_columns(distances)
        distance = ordered.at((ordered.counts - 1) // 2)  # The lower median: of two, one may be the stranger.
        own[members] = distance[members]
        is_nearer = (distance < nearest) & (tissue != code)
        nearest[is_nearer], found[is_nearer] = distance[is_nearer], code
    usual, compared = median(own[:, None]), ~np.isnan(own)
    is_stranger = own > FURTHER * np.maximum(nearest, usual)
    n_agreeing, n_strangers, n_compared = (
        np.bincount(tissue, flags)[tissue] for flags in (own <= FURTHER * usual, is_stranger, compared)
    )
    is_mixture = (n_strangers == n_compared) & (n_compared > 2)
    return Likeness(compared, np.where(is_stranger, found, -1), is_stranger & ((n_agreeing > 1) | is_mixture))


@summing_kernel
def _distances(
    witnesses: NDArray[np.float32], values: NDArray[np.float32], distances: NDArray[np.float64]
) -> None:
    """The mean size of the differences. Their squares would let a few genes, such as those of sex, decide."""
    for sample in range(len(values)):
        for witness in range(len(witnesses)):
            total = count = np.float32(0)
            for gene in range(values.shape[1]):
                size = abs(values[sample, gene] - witnesses[witness, gene])
                total += size if size == size else np.float32(0)
                count += np.float32(size == size)
            distances[witness, sample] = total / count
