"""The Human Protein Atlas's categories of tissue specificity (Uhlen et al. 2015)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.moments import Moments, moments
from standout.numerics.status import FEWEST_VALUES, Status

CATEGORIES = (
    "not expressed",
    "tissue enriched",
    "group enriched",
    "expressed in all",
    "tissue enhanced",
    "mixed",
)
NOT_EXPRESSED, TISSUE_ENRICHED, GROUP_ENRICHED, IN_ALL, ENHANCED, MIXED = range(len(CATEGORIES))
SLACK = 1 - 2e-7  # 5.5 is five times 1.1, however the two were rounded to float32.


class Hpa(NamedTuple):
    """`category` indexes CATEGORIES, or is -1. `fold` is the ratio that earned a gene its calls."""

    calls: NDArray[np.int8]
    category: NDArray[np.int8]
    fold: NDArray[np.float64]
    highest: NDArray[np.float64]
    status: NDArray[np.uint8]


def categorise(x: NDArray[np.float64], fold: float, max_group: int, min_expression: float) -> Hpa:
    """Give each gene the first of CATEGORIES that fits it. Only values from `min_expression` up are called.

    Tissue enriched: the highest value is at least `fold` times the next.
    Group enriched: at most `max_group` tissues are within `fold` of the highest, and the mean of the top k
    of them is at least `fold` times the next value; the least such k is called.
    Tissue enhanced: some tissues have at least `fold` times the mean of all.
    """
    gene = moments(x, linear=True)
    top = -np.sort(np.where(np.isnan(x), np.inf, -x), axis=0)[: max_group + 1]  # Falling, with -inf for NaN.
    category, (lead, cut) = np.empty(x.shape[1], np.int8), np.empty((2, x.shape[1]))
    _sort_genes(top, gene, fold * SLACK, min_expression * SLACK, category, lead, cut)
    return Hpa((x >= cut).view(np.int8), category, lead, gene.highest, gene.status)


@kernel
def _sort_genes(
    top: NDArray[np.float64],
    found: Moments,
    fold: float,
    floor: float,
    category: NDArray[np.int8],
    lead: NDArray[np.float64],
    cut: NDArray[np.float64],
) -> None:
    counts, mean, lowest, status = found.counts, found.mean, found.lowest, found.status
    for gene in range(len(category)):
        highest, category[gene], lead[gene], cut[gene] = top[0, gene], MIXED, np.nan, np.nan
        if counts[gene] < FEWEST_VALUES:
            category[gene] = -1
            continue
        if highest < floor:
            category[gene], status[gene] = NOT_EXPRESSED, Status.NOT_EXPRESSED.value
            continue
        if lowest[gene] >= floor:
            category[gene] = IN_ALL
        elif highest >= fold * mean[gene]:
            category[gene] = ENHANCED
            lead[gene], cut[gene] = highest / mean[gene], max(fold * mean[gene], floor)
        # Enrichment outranks both.
        near, total = max(highest / fold * SLACK**2, floor), 0.0
        for size in range(1, len(top) if top[-1, gene] < near else 2):
            value = top[size - 1, gene]
            if value < near:
                break
            total += value
            if total / size / top[size, gene] >= fold:
                category[gene] = TISSUE_ENRICHED if size == 1 else GROUP_ENRICHED
                lead[gene], cut[gene] = total / size / top[size, gene], value
                break
