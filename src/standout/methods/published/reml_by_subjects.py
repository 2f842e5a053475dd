"""The mixed model from the subjects' equations: quick for many regions with gaps.

With N the 0/1 matrix of subjects x regions, absorbing the region means leaves the equations
C = diag(N 1) - N diag(1 / N'1) N', whose right side holds each subject's total deviation from the means.
Reflections Q make Q'CQ tridiagonal, in a quarter of the time that its eigenvectors take.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.published.reml_likelihood import (
    ROUNDING,
    Floats,
    Tridiagonal,
    best_ratio,
    fit_status,
    solve,
)
from standout.numerics.kernel import summing_kernel
from standout.numerics.slicing import bands
from standout.numerics.status import Status

PANEL = 8  # Columns that LAPACK reduces at a time.


class Reduced(NamedTuple):
    """What LAPACK's dsytrd makes of C. Reflection k is I - `gains`[k] v v', with v in row k of `mirrors`."""

    mirrors: Floats
    diagonal: Floats
    beside: Floats
    gains: Floats


def fit_by_subjects(cube: Floats, design: NDArray[np.bool_] | None) -> tuple[Floats, NDArray[np.uint8]]:
    """One fit, laid out as those of `fit_by_regions`. `design` is N, if all the genes have the same."""
    tables = np.empty((cube.shape[2], *cube.shape[:2]))
    for subjects in bands(cube.shape):  # In bands, turning the cube is several times faster.
        tables[:, subjects] = np.moveaxis(cube[subjects], 2, 0)
    fits, status = np.full((len(tables), 3 + 2 * cube.shape[1]), np.nan), np.empty(len(tables), np.uint8)
    if design is not None:
        _fit(tables, *_shared(design.tobytes(), design.shape), fits, status)
    else:
        for gene, table in enumerate(tables):
            _fit(table[None], *_reduce(~np.isnan(table)), fits[gene:], status[gene:])
    return fits.T, status


def _reduce(seen: NDArray[np.bool_]) -> Reduced:
    from scipy.linalg.blas import dsyrk
    from scipy.linalg.lapack import dsytrd

    scaled = seen.astype(float)
    sizes = scaled.sum(axis=1)
    scaled /= np.sqrt(np.maximum(scaled.sum(axis=0), 1))
    equations = dsyrk(-1.0, scaled.T, 1.0, np.diag(sizes).T, trans=True, lower=True, overwrite_c=True)
    mirrors, *rest, _ = dsytrd(equations, lower=True, lwork=PANEL * len(seen), overwrite_a=True)
    return Reduced(mirrors.T, *rest)


@functools.lru_cache(maxsize=1)
def _shared(design: bytes, shape: tuple[int, ...]) -> Reduced:
    """Each block of genes asks for the same design."""
    return _reduce(np.frombuffer(design, bool).reshape(shape))


@summing_kernel
def _fit(
    tables: Floats,
    mirrors: Floats,
    diagonal: Floats,
    beside: Floats,
    gains: Floats,
    fits: Floats,
    status: NDArray[np.uint8],
) -> None:
    n_genes, n_subjects, n_regions = tables.shape
    right, effects, pivots = np.empty(n_subjects), np.empty(n_subjects), np.empty(n_subjects)
    totals = np.empty(n_regions)
    for gene in range(n_genes):
        table, fit = tables[gene], fits[gene]
        means, counts = fit[3 : 3 + n_regions], fit[3 + n_regions :]
        squares = _region_means(table, means, counts, totals)
        spread = fit[2] = 0.0
        for subject in range(n_subjects):
            total = size = 0.0
            for region in range(n_regions):
                step = table[subject, region] - means[region]
                size += 1.0 if step == step else 0.0
                step = step if step == step else 0.0
                total, spread = total + step, spread + step * step
            right[subject] = total
            fit[2] += size > 0
        n_values, n_filled = counts.sum(), int(np.count_nonzero(counts))
        status[gene] = fit_status(n_values, fit[2], n_filled, spread <= ROUNDING * squares)
        if status[gene] != Status.TESTED.value:
            continue

        for k in range(n_subjects - 1):
            _reflect(mirrors[k, k + 2 :], gains[k], right[k + 1 :])
        equations, df = Tridiagonal(diagonal, beside, right, spread, pivots, effects), n_values - n_filled
        ratio = best_ratio(None, equations, df, df - fit[2] + 1)
        fit[1] = solve(equations, ratio)[1] / df
        fit[0] = ratio * fit[1]
        for k in range(n_subjects - 2, -1, -1):
            _reflect(mirrors[k, k + 2 :], gains[k], effects[k + 1 :])
        totals[:] = 0
        for subject in range(n_subjects):
            effect = ratio * effects[subject]
            for region in range(n_regions):
                totals[region] += 0.0 if np.isnan(table[subject, region]) else effect
        means -= totals / counts


@summing_kernel
def _region_means(table: Floats, means: Floats, counts: Floats, totals: Floats) -> float:
    """Sums are taken about each region's first value, so that they do not cancel. Returns their squares."""
    counts[:] = totals[:] = squares = 0.0
    for row in table:
        for region in range(len(row)):
            value = row[region]
            first = means[region] = means[region] if counts[region] else value
            step = value - first if value == value else 0.0
            counts[region] += 1.0 if value == value else 0.0
            totals[region] += step
            squares += step * step
    means += totals / counts
    return squares


@summing_kernel
def _reflect(mirror: Floats, gain: float, vector: Floats) -> None:
    """LAPACK leaves out the first element of the mirror, which is 1."""
    rest, along = vector[1:], vector[0]
    for k in range(len(rest)):
        along += mirror[k] * rest[k]
    vector[0] -= gain * along
    for k in range(len(rest)):
        rest[k] -= gain * along * mirror[k]
