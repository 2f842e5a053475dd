"""One value for each subject and gene, for the methods that were published for one tissue."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.order import MAD_TO_SD, sort_columns
from standout.numerics.status import Status

ROUNDING = 1e-12  # In log2: what averaging and centring can leave of no difference.


class SubjectValues(NamedTuple):
    """Subjects x genes: `log2fc` from the reference's median, and the `values` to score."""

    values: NDArray[np.float64]
    log2fc: NDArray[np.float32]
    status: NDArray[np.uint8]


def subject_values(
    cube: NDArray[np.float64],
    is_case: NDArray[np.bool_],
    is_reference: NDArray[np.bool_],
    *,
    fewest: int,
    standardise: bool,
) -> SubjectValues:
    """Reduce subjects x regions x genes to x_i = median over j of (y_ij - m_j).

    y_ij is subject i's log2 value in region j, and m_j that region's median over all subjects, less the
    middle one if their number is odd. No label is used, so the subjects stay exchangeable. `standardise`
    gives z_i = (x_i - median x) / (1.4826 MAD x). A gene is tested if `fewest` subjects have a value, a case
    and a reference subject among them.
    """
    values = _across_regions(cube) if cube.shape[1] > 1 else cube[:, 0]
    ordered = sort_columns(values)
    reference = ordered if is_reference.all() else sort_columns(values[is_reference])
    log2fc = (values - reference.median()).astype(np.float32)

    status = ordered.status(fewest)
    status[(status == Status.TESTED) & np.isnan(values[is_case]).all(axis=0)] = Status.TOO_FEW_VALUES
    status[(status == Status.TESTED) & (reference.counts == 0)] = Status.TOO_FEW_REFERENCE_VALUES
    if standardise:
        median = ordered.median()
        mad = ordered.mad(median)
        status[(status == Status.TESTED) & (mad < ROUNDING)] = Status.ZERO_MAD
        values = (values - median) / (MAD_TO_SD * np.maximum(mad, ROUNDING))
    return SubjectValues(values, log2fc, status)


def _across_regions(cube: NDArray[np.float64]) -> NDArray[np.float64]:
    n_subjects, n_regions, n_genes = cube.shape
    regions = sort_columns(cube.reshape(n_subjects, n_regions * n_genes))
    # A centre that is itself a value would put a zero in every region, and those shrink the MAD.
    # A region with one value gets no centre, as its neighbour in the order is NaN.
    centres = (regions.at(regions.counts // 2 - 1) + regions.at((regions.counts + 1) // 2)) / 2
    centred = np.subtract(cube.transpose(1, 0, 2), centres.reshape(n_regions, 1, n_genes), order="C")
    return sort_columns(centred.reshape(n_regions, -1)).median().reshape(n_subjects, n_genes)
