"""One profile for each subject: how far each gene lies from the cohort, over the subject's regions.

Values come as rows x genes, with a row for each pair of subject and region, in the order of the regions.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.order import MAD_TO_SD, median, sort_columns
from standout.numerics.slicing import runs


class Profiles(NamedTuple):
    """`deviations` is subjects x genes, in log2 units, NaN where unknown. `level` is each gene's median."""

    deviations: NDArray[np.float32]
    level: NDArray[np.float32]


def weighted_mean(values: NDArray[Any], weights: NDArray[Any] | float, axis: int) -> NDArray[Any]:
    """Without NaN; NaN where nothing has weight."""
    known = ~np.isnan(values)
    used = known * np.asarray(weights, values.dtype)
    with np.errstate(invalid="ignore"):
        return (np.where(known, values, 0) * used).sum(axis) / used.sum(axis)


def region_levels(values: NDArray[Any], regions: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Regions x genes: the median and the robust variance.

    Both are NaN where most subjects have one value, as where the gene is silent.
    """
    centre, mad = np.full((2, regions.max(initial=0) + 1, values.shape[1]), np.nan, values.dtype)
    for rows in runs(regions):
        region, ordered = regions[rows.start], sort_columns(values[rows])
        centre[region] = ordered.median()
        mad[region] = ordered.mad(centre[region])
    return np.where(mad > 0, centre, np.nan), np.where(mad > 0, (MAD_TO_SD * mad) ** 2, np.nan)


def profiles(
    values: NDArray[np.float32], subjects: NDArray[np.intp], regions: NDArray[np.intp], n_subjects: int
) -> Profiles:
    """A noisy region weighs less, but no quiet one takes over: a gene at background level is quiet too."""
    centre, variance = region_levels(values, regions)
    sums, totals = np.zeros((2, n_subjects, values.shape[1]), np.float32)
    _add_deviations(values, subjects, regions, centre, 1 / (variance + median(variance)), sums, totals)
    with np.errstate(invalid="ignore"):
        return Profiles(sums / totals, median(centre))


@kernel
def _add_deviations(
    values: NDArray[np.float32],
    subjects: NDArray[np.intp],
    regions: NDArray[np.intp],
    centre: NDArray[np.float32],
    weights: NDArray[np.float32],
    sums: NDArray[np.float32],
    totals: NDArray[np.float32],
) -> None:
    for row in range(len(values)):
        own, usual, weight = values[row], centre[regions[row]], weights[regions[row]]
        summed, total = sums[subjects[row]], totals[subjects[row]]
        for gene in range(len(own)):
            deviation = own[gene] - usual[gene]
            is_known = not np.isnan(deviation)
            summed[gene] += weight[gene] * deviation if is_known else np.float32(0)
            total[gene] += weight[gene] if is_known else np.float32(0)
