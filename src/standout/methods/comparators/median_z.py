"""GTEx's median Z."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.moments import moments, standard_deviation
from standout.numerics.order import sort_columns
from standout.numerics.status import Status

FEWEST_SUBJECTS = 3
ROUNDING = 1e-9
GTEX_LIMIT = 50
TIMES_THE_MEDIAN = 5  # The median donor of GTEx had 10 calls.

Matrix = NDArray[np.float64]
Mask = NDArray[np.bool_]


class MedianZ(NamedTuple):
    """score, log2fc, observed: subjects x genes."""

    score: NDArray[np.float32]
    log2fc: NDArray[np.float32]
    observed: NDArray[np.int16]
    status: NDArray[np.uint8]


class _Standard(NamedTuple):
    """Each gene's reference values: their number, mean and SD. The SD is NaN if they cannot give a z."""

    counts: NDArray[np.intp]
    mean: Matrix
    sd: Matrix


def covariances(values: Matrix, regions: list[slice], is_reference: Mask) -> tuple[Matrix, ...]:
    """For each region's rows, Z Z' of the standardised genes, which adds up over blocks of genes."""
    scores = (_z(values[rows], _standard(values[rows], is_reference[rows])) for rows in regions)
    return tuple(z @ z.T for z in scores)


def components(covariance: Matrix, n_factors: float) -> Matrix:
    """The leading eigenvectors: `n_factors` or, below 1, that share. Two dimensions are always left."""
    count = round(n_factors * len(covariance)) if n_factors < 1 else int(n_factors)
    count = max(min(count, len(covariance) - FEWEST_SUBJECTS), 0)
    return np.linalg.eigh(covariance).eigenvectors[:, ::-1][:, :count].copy()


def median_z(
    values: Matrix,
    regions: list[slice],
    is_reference: Mask,
    factors: list[Matrix],
    subject: NDArray[np.intp],
    n_subjects: int,
    min_regions: int,
) -> MedianZ:
    """Each subject's median over regions of z = (y - mean) / SD, for rows x genes of log2 values y.

    The mean and SD (divisor n - 1) are those of a region's n reference subjects, a tested one included. With
    a region's orthonormal `factors` U, z becomes z - U U' z and is standardised again; a gap counts as 0.
    log2fc is the mean over regions of what remains of y - mean.
    """
    places = np.zeros(n_subjects, np.intp)
    stacked = np.full((np.bincount(subject).max(), n_subjects, values.shape[1]), np.nan)
    change = np.zeros(stacked.shape[1:])
    most_values = np.zeros(values.shape[1], np.intp)
    for rows, vectors in zip(regions, factors, strict=True):
        remaining = values[rows]
        standard = _standard(remaining, is_reference[rows])
        np.maximum(most_values, standard.counts, out=most_values)
        if vectors.size:
            fitted = vectors @ (vectors.T @ _z(remaining, standard))
            remaining, units = (remaining - standard.mean) / standard.sd - fitted, standard.sd
            standard = _standard(remaining, is_reference[rows])
        else:
            units = np.ones(values.shape[1])
        _add_region(remaining, standard, units, subject[rows], places, stacked, change)
    ordered = sort_columns(stacked.reshape(len(stacked), -1))
    observed = ordered.counts.reshape(change.shape)
    tested = observed >= min_regions
    status = np.select(
        [tested.any(0), observed.any(0), most_values >= FEWEST_SUBJECTS, most_values > 0],
        [Status.TESTED, Status.TOO_FEW_REGIONS, Status.CONSTANT, Status.TOO_FEW_VALUES],
        Status.NO_VALUES,
    )
    score, log2fc = (
        np.where(tested, part, np.nan).astype(np.float32)
        for part in (ordered.median().reshape(change.shape), change / np.maximum(observed, 1))
    )
    return MedianZ(score, log2fc, observed.astype(np.int16), status.astype(np.uint8))


def call(score: NDArray[np.float32], threshold: float, one_per_gene: bool) -> NDArray[np.int8]:
    size = np.abs(score)
    called = size >= threshold
    if one_per_gene:
        called &= size == np.fmax.reduce(size)
    return (called & (score > 0)).view(np.int8) - (called & (score < 0))


def usual_limit(n_calls: NDArray[np.intp]) -> int:
    """The calls from which a subject is dropped, given those of the subjects that were tested.

    With fewer donors than GTEx had, each is the most extreme in more genes, and 50 would drop them all.
    """
    return max(GTEX_LIMIT, int(TIMES_THE_MEDIAN * np.median(n_calls)) if len(n_calls) else 0)


def _standard(values: Matrix, is_reference: Mask) -> _Standard:
    reference = values if is_reference.all() else values[is_reference]
    gene = moments(reference)
    sd = standard_deviation(reference, gene)
    usable = (gene.counts >= FEWEST_SUBJECTS) & (sd > ROUNDING * (1 + np.abs(gene.mean)))
    return _Standard(gene.counts, gene.mean, np.where(usable, sd, np.nan))


def _z(values: Matrix, standard: _Standard) -> Matrix:
    """With 0 where there is no z."""
    z = (values - standard.mean) / standard.sd
    z[np.isnan(z)] = 0
    return z


@kernel
def _add_region(
    values: Matrix,
    standard: _Standard,
    units: Matrix,
    subject: NDArray[np.intp],
    places: NDArray[np.intp],
    stacked: Matrix,
    change: Matrix,
) -> None:
    """Put each row's z in its subject's next free place, and add its change, which `units` take to log2."""
    _, mean, sd = standard
    for row in range(len(values)):
        z, total = stacked[places[subject[row]], subject[row]], change[subject[row]]
        places[subject[row]] += 1
        for gene in range(len(sd)):
            z[gene] = (values[row, gene] - mean[gene]) / sd[gene]
        for gene in range(len(sd)):
            total[gene] += z[gene] * sd[gene] * units[gene] if z[gene] == z[gene] else 0.0
