"""Sequencing depth of each sample."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.numerics.order import sort_columns

FEW_READS = 8  # In a sample's median gene. Below it, leaving out the zeros overstates the depth.
DISPERSION = 0.3  # It bounds the say of a strong gene.
STEPS = 4


def size_factors(counts: NDArray[Any]) -> NDArray[np.float64]:
    """Median of ratios over each sample's non-zero counts, scaled to a geometric mean of 1.

    With K_ig the count of gene g in sample i, and m_g the mean of ln K_ig over the samples where it is
    positive, ln s_i is the median of ln K_ig - m_g over the genes that are positive in sample i. A second
    round takes m_g from ln K_ig - ln s_i, since a gene seen only in deep samples overstates m_g.
    A sample with no positive count gets NaN.
    """
    logs = np.log(np.where(counts > 0, counts, np.nan), dtype=np.float32)
    seen = np.maximum(np.count_nonzero(counts > 0, axis=0), 1)
    depth = np.zeros(len(counts))
    for _ in range(2):
        typical = np.nansum(logs - depth[:, None].astype(np.float32), axis=0, dtype=np.float64) / seen
        bands = np.array_split(logs, len(logs) // 512 + 1)
        depth = np.concatenate([sort_columns((band - typical).T).median() for band in bands])
    return np.exp(depth - np.nanmean(depth))


def with_few_reads(
    counts: NDArray[Any], depth: NDArray[np.float64], usual: NDArray[Any] | None = None
) -> NDArray[np.float64]:
    """Correct the `depth` of samples with few reads, whose zeros count too.

    With u_g = s m_g, it solves sum (K_g - u_g) / (1 + `DISPERSION` u_g) = 0, as for negative binomial counts.
    m_g is the `usual` count at a depth of 1, by default that of these samples.
    """
    is_positive = counts > 0
    rows = 2 * np.count_nonzero(is_positive & (counts < FEW_READS), axis=1) > is_positive.sum(axis=1)
    if not rows.any():
        return depth
    depth, seen, counts = depth.copy(), ~np.isnan(counts), np.nan_to_num(counts)
    for _ in range(STEPS):
        means = (
            counts.sum(axis=0) / np.maximum(np.nan_to_num(depth) @ seen, 1e-30) if usual is None else usual
        )
        expected = depth[rows, None] * means * seen[rows]
        weights = 1 / (1 + DISPERSION * expected)
        depth[rows] *= (weights * counts[rows]).sum(axis=1) / (weights * expected).sum(axis=1)
    return depth
