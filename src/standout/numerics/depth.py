"""Sequencing depth of each sample."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.numerics.order import sort_columns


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
