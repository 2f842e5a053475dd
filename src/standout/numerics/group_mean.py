"""Averaging the samples that share a label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel


def group_mean(values: NDArray[Any], codes: NDArray[np.intp], n_groups: int) -> NDArray[Any]:
    """Groups x genes: the mean of the rows with each code, NaN left out; NaN where a group has no value.

    If each row already is its group, this is `values` itself.
    """
    if len(codes) == n_groups and (codes == np.arange(n_groups)).all():
        return values
    sizes = np.bincount(codes, minlength=n_groups)
    means = np.empty((n_groups, values.shape[1]), values.dtype)
    if sizes.max(initial=0) <= 1:
        means[codes], means[sizes == 0] = values, np.nan
    else:
        means[:] = np.nan
        _running_mean(np.ascontiguousarray(values), codes, np.zeros_like(means), means)
    return means


@kernel
def _running_mean(
    values: NDArray[Any], codes: NDArray[np.intp], seen: NDArray[Any], means: NDArray[Any]
) -> None:
    # Unlike sum / n, a running mean of equal replicates is exactly their value, so ties stay ties.
    for row in range(len(codes)):
        source, count, mean = values[row], seen[codes[row]], means[codes[row]]
        for gene in range(len(source)):
            value = source[gene]
            if not np.isnan(value):
                count[gene] += 1
                mean[gene] = value if count[gene] == 1 else mean[gene] + (value - mean[gene]) / count[gene]
