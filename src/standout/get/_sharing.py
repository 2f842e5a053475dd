"""With which other tissues a tissue shares a call."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def shared_with(
    gene: NDArray[np.intp], up: NDArray[np.bool_], size: NDArray[Any], log2fc: NDArray[Any], tissue: list[str]
) -> list[str]:
    """For each call, the other tissues of its group, most extreme first.

    Groups are nested: one of `size` tissues holds the gene's calls in that direction whose groups are no
    larger. Members that are no longer in the object are counted.
    """
    texts = [""] * len(gene)
    order = np.lexsort((-np.abs(log2fc), size, up, gene))
    sizes = size.tolist()
    starts = np.flatnonzero(np.diff((2 * gene + up)[order])) + 1
    for calls in map(np.ndarray.tolist, np.split(order, starts)):
        for call in calls:
            others = [tissue[other] for other in calls if other != call and sizes[other] <= sizes[call]]
            if removed := sizes[call] - 1 - len(others):
                others.append(f"{removed} since removed")
            texts[call] = "; ".join(others)
    return texts
