"""What the other subjects and the other chromosomes predict of a subject's genes."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import STRIP
from standout.numerics.order import MAD_TO_SD, median
from standout.numerics.variance_trend import moderate

CLIP = 3.0  # SDs beyond which a value teaches nothing more, so that one outlier cannot predict another.


def _strips(values: NDArray[Any]) -> list[slice]:
    """Runs of genes whose temporary arrays stay in the cache."""
    return [slice(start, start + STRIP) for start in range(0, values.shape[1], STRIP)]


def centre_of(values: NDArray[Any]) -> NDArray[Any]:
    """Each gene's median."""
    return np.concatenate([median(values[:, genes]) for genes in _strips(values)])


def spread(values: NDArray[Any], expected: NDArray[Any], level: NDArray[Any]) -> NDArray[np.float32]:
    """Each gene's SD about `expected`, with outliers clipped, shrunk towards that of genes at its level."""
    squares, count = np.empty((2, values.shape[1]))
    for genes in _strips(values):
        sizes = np.abs(values[:, genes] - expected[..., genes])
        count[genes] = len(sizes) - np.isnan(sizes).sum(axis=0, dtype=np.int32)
        clipped = np.fmax(np.minimum(sizes, CLIP * MAD_TO_SD * median(sizes)), 0)  # fmax turns NaN to 0.
        squares[genes] = np.einsum("sg,sg->g", clipped, clipped)
    variance = squares / np.maximum(count, 1)
    return np.sqrt(moderate(variance, count - 1, level.astype(float)).variance).astype(np.float32)


def predict(values: NDArray[Any], level: NDArray[Any], bounds: NDArray[np.intp]) -> NDArray[np.float32]:
    """Each subject's values as a blend of the other subjects'. Chromosome c is `bounds[c]:bounds[c + 1]`.

    The blend is the ridge regression of the subject on the others, over the genes of all other chromosomes,
    with coefficients that sum to one. It removes what hidden factors would, but no change on a chromosome
    can shape that chromosome's own fit. With K the subjects' covariance, and P its inverse on the contrasts,
    subject i's error is (P y)_i / P_ii.
    """
    centre = centre_of(values)
    sd = spread(values, centre, level)
    n_subjects, n_genes = values.shape
    chromosomes = [slice(start, stop) for start, stop in pairwise(bounds)]
    scaled = np.empty_like(values)
    for genes in chromosomes:
        own = np.clip((values[:, genes] - centre[genes]) / sd[genes], -CLIP, CLIP)
        scaled[:, genes] = np.where(np.isnan(own), 0, own)
    whole = (scaled @ scaled.T).astype(float)
    for genes in chromosomes:
        own = scaled[:, genes]
        n_others = max(n_genes - own.shape[1], 1)
        covariance = (whole - own @ own.T) / n_others
        # The blend's noise grows with subjects over genes, and the ridge with it.
        covariance[np.diag_indices(n_subjects)] += np.sqrt(n_subjects / n_others)
        precision = np.linalg.inv(covariance)
        totals = precision.sum(axis=0)
        precision -= np.outer(totals, totals) / totals.sum()
        blend = np.eye(n_subjects) - precision / np.diag(precision)[:, None]
        own[:] = centre[genes] + sd[genes] * (blend.astype(np.float32) @ own)
    return scaled
