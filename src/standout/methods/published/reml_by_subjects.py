"""The mixed model from the spectrum of the subjects' equations: quick for many regions with gaps."""

import functools

import numpy as np
from numpy.typing import NDArray

from standout.methods.published.reml_likelihood import (
    ROUNDING,
    Floats,
    Spectrum,
    best_ratio,
    fit_status,
    spectral_terms,
)
from standout.numerics.kernel import kernel
from standout.numerics.status import Status

SMALLEST_ROOT = 1e-9  # Below this a root is zero, but for rounding.


def fit_by_subjects(cube: Floats, seen: NDArray[np.bool_]) -> tuple[Floats, NDArray[np.uint8]]:
    """One fit, laid out as those of `fit_by_regions`. `seen` has one pattern of values, or one for each gene.

    With N the 0/1 matrix of subjects x regions, the subjects' equations are
    diag(N 1) - N diag(1 / N'1) N', and their right side holds each subject's total deviation from the means.
    """
    n_subjects, n_regions, n_genes = cube.shape
    is_shared = seen.shape[2] == 1
    pattern, roots, axes = _shared(seen.tobytes(), seen.shape) if is_shared else _decompose(seen)

    def times(matrices: Floats, vectors: Floats) -> Floats:
        """Each gene's matrix by its column of `vectors`."""
        return matrices[0] @ vectors if is_shared else (matrices @ vectors.T[..., None])[..., 0].T

    centre, totals = np.full((n_regions, n_genes), np.nan), np.zeros((n_regions, n_genes))
    by_subject, squares = np.zeros((n_subjects, n_genes)), np.zeros(n_genes)
    _add_up(np.ascontiguousarray(cube), centre, totals, by_subject, squares)
    counts = pattern.sum(axis=1).T
    means = totals / np.maximum(counts, 1)
    spread = squares - (totals * means).sum(axis=0)
    scores = times(axes.mT, by_subject - times(pattern, means))
    explained = np.divide(scores**2, roots.T, out=np.zeros(scores.shape), where=roots.T > 0)

    fit, status, ratios = (
        np.full((3 + 2 * n_regions, n_genes), np.nan),
        np.empty(n_genes, np.uint8),
        np.zeros(n_genes),
    )
    fit[2], fit[3 + n_regions :] = pattern.any(axis=2).sum(axis=1), counts
    _search(
        roots, np.ascontiguousarray(explained.T), spread, spread <= ROUNDING * squares, fit, status, ratios
    )
    effects = times(axes, scores * ratios * (roots.T > 0) / (1 + ratios * roots.T))
    fit[3 : 3 + n_regions] = centre + means - times(pattern.mT, effects) / np.maximum(counts, 1)
    return fit, status


def _decompose(seen: NDArray[np.bool_]) -> tuple[Floats, Floats, Floats]:
    """For each pattern: N, and the eigenvalues and eigenvectors of the subjects' equations."""
    pattern = np.moveaxis(seen, 2, 0).astype(float, order="C")
    equations = -(pattern / np.maximum(pattern.sum(axis=1, keepdims=True), 1)) @ pattern.mT
    diagonal = np.arange(len(seen))
    equations[:, diagonal, diagonal] += pattern.sum(axis=2)
    roots, axes = np.linalg.eigh(equations)
    return pattern, np.where(roots > SMALLEST_ROOT, roots, 0), axes


@functools.lru_cache(maxsize=1)
def _shared(seen: bytes, shape: tuple[int, ...]) -> tuple[Floats, Floats, Floats]:
    """Each block of genes asks for the same design."""
    return _decompose(np.frombuffer(seen, bool).reshape(shape))


@kernel
def _add_up(cube: Floats, centre: Floats, totals: Floats, by_subject: Floats, squares: Floats) -> None:
    """Sums are taken about each region's first value, so that they do not cancel."""
    for subject in range(cube.shape[0]):
        for region in range(cube.shape[1]):
            values, first, total, own = (
                cube[subject, region],
                centre[region],
                totals[region],
                by_subject[subject],
            )
            for gene in range(len(values)):
                origin = values[gene] if np.isnan(first[gene]) else first[gene]
                step = 0.0 if np.isnan(values[gene]) else values[gene] - origin
                first[gene] = origin
                total[gene] += step
                own[gene] += step
                squares[gene] += step * step


@kernel
def _search(
    roots: Floats,
    explained: Floats,
    spread: Floats,
    is_constant: NDArray[np.bool_],
    fit: Floats,
    status: NDArray[np.uint8],
    ratios: Floats,
) -> None:
    for gene in range(len(status)):
        n_subjects, n_values, n_regions = fit[2, gene], 0.0, 0
        for count in fit[(len(fit) + 3) // 2 :, gene]:
            n_values, n_regions = n_values + count, n_regions + (count > 0)
        status[gene] = fit_status(n_values, n_subjects, n_regions, is_constant[gene])
        if status[gene] == Status.TESTED.value:
            within, df = max(spread[gene] - explained[gene].sum(), 0.0), n_values - n_regions
            spectrum = Spectrum(roots[gene % len(roots)], explained[gene], within)
            ratios[gene] = best_ratio(None, spectrum, df, df - n_subjects + 1)
            fit[1, gene] = spectral_terms(spectrum, ratios[gene])[1] / df
            fit[0, gene] = ratios[gene] * fit[1, gene]
