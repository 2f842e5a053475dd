"""One profile for each subject: how far each gene lies from the cohort, over the subject's regions."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAD_TO_SD = 1.4826


class Profiles(NamedTuple):
    """`deviations` is subjects x genes, in log2 units, NaN where unknown. `level` is each gene's median."""

    deviations: NDArray[np.float32]
    level: NDArray[np.float32]


def median(values: NDArray[Any]) -> NDArray[Any]:
    """Along the first axis, without NaN. Far quicker than `np.nanmedian` where that axis is short."""
    ordered = np.sort(values, axis=0)
    count = np.count_nonzero(~np.isnan(ordered), axis=0)[None]
    low, high = (np.take_along_axis(ordered, np.maximum(at, 0) // 2, 0) for at in (count - 1, count))
    return (low[0] + high[0]) / 2


def weighted_mean(values: NDArray[Any], weights: NDArray[Any] | float, axis: int) -> NDArray[Any]:
    """Without NaN; NaN where nothing has weight."""
    known = ~np.isnan(values)
    used = known * np.asarray(weights, values.dtype)
    with np.errstate(invalid="ignore"):
        return (np.where(known, values, 0) * used).sum(axis) / used.sum(axis)


def region_deviations(cube: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Subjects x regions x genes less each region's median; that median; and the regions' robust variances.

    A region in which most subjects have one value, as where the gene is silent, gives NaN.
    """
    centre = median(cube)
    deviations = cube - centre
    variance = (MAD_TO_SD * median(np.abs(deviations))) ** 2
    silent = ~(variance > 0)
    deviations[:, silent], centre[silent], variance[silent] = np.nan, np.nan, np.nan
    return deviations, centre, variance


def profiles(cube: NDArray[Any]) -> Profiles:
    """A noisy region weighs less, but no quiet one takes over: a gene at background level is quiet too."""
    deviations, centre, variance = region_deviations(cube)
    weights = np.nan_to_num(1 / (variance + median(variance)))
    return Profiles(
        weighted_mean(deviations, weights, 1).astype(np.float32), median(centre).astype(np.float32)
    )
