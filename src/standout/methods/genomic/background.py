"""What the other subjects and the other chromosomes predict of a subject's genes."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.methods.genomic.profiles import MAD_TO_SD, median, weighted_mean
from standout.numerics.variance_trend import moderate

CLIP = 3.0  # SDs beyond which a value teaches nothing more, so that one outlier cannot predict another.


def spread(residuals: NDArray[Any], level: NDArray[Any]) -> NDArray[np.float32]:
    """Each gene's SD about zero, with outliers clipped, shrunk towards that of genes at its level."""
    limit = CLIP * MAD_TO_SD * median(np.abs(residuals))
    variance = weighted_mean(np.minimum(np.abs(residuals), limit) ** 2, 1, 0)
    df = np.count_nonzero(~np.isnan(residuals), axis=0) - 1.0
    return np.sqrt(moderate(variance.astype(float), df, level.astype(float)).variance).astype(np.float32)


def predict(values: NDArray[Any], level: NDArray[Any], bounds: NDArray[np.intp]) -> NDArray[np.float32]:
    """Each subject's values as a blend of the other subjects'. Chromosome c is `bounds[c]:bounds[c + 1]`.

    The blend is the ridge regression of the subject on the others, over the genes of all other chromosomes,
    with coefficients that sum to one. It removes what hidden factors would, but no change on a chromosome
    can shape that chromosome's own fit. With K the subjects' covariance, and P its inverse on the contrasts,
    subject i's error is (P y)_i / P_ii.
    """
    centre = median(values)
    sd = spread(values - centre, level)
    scaled = np.clip(np.nan_to_num((values - centre) / sd), -CLIP, CLIP)
    n_subjects, n_genes = scaled.shape
    whole = (scaled @ scaled.T).astype(float)
    predicted = np.empty_like(scaled)
    for start, stop in pairwise(bounds):
        own = scaled[:, start:stop]
        n_others = max(n_genes - (stop - start), 1)
        covariance = (whole - own @ own.T) / n_others
        # The blend's noise grows with subjects over genes, and the ridge with it.
        covariance[np.diag_indices(n_subjects)] += np.sqrt(n_subjects / n_others)
        precision = np.linalg.inv(covariance)
        totals = precision.sum(axis=0)
        precision -= np.outer(totals, totals) / totals.sum()
        predicted[:, start:stop] = own - (precision / np.diag(precision)[:, None]).astype(np.float32) @ own
    return centre + sd * predicted
