"""With which other tissues a tissue shares a call."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_NAMED = 50  # Naming all would take space in the square of the group's size.


def shared_with(
    gene: NDArray[np.intp], up: NDArray[np.bool_], size: NDArray[Any], log2fc: NDArray[Any], tissue: list[str]
) -> list[str]:
    """For each call, the other tissues of its group, most extreme first.

    Groups are nested: one of `size` tissues holds the gene's calls in that direction whose groups are no
    larger. Members past `MOST_NAMED`, or no longer in the object, are counted.
    """
    texts = [""] * len(gene)
    order = np.lexsort((-np.abs(log2fc), size, up, gene))
    sizes = size.tolist()
    starts = np.flatnonzero(np.diff((2 * gene + up)[order])) + 1
    for calls in map(np.ndarray.tolist, np.split(order, starts)):
        for call in calls:
            members = [other for other in calls[: MOST_NAMED + 1] if sizes[other] <= sizes[call]]
            others = [tissue[other] for other in members if other != call][:MOST_NAMED]
            if unnamed := sizes[call] - 1 - len(others):
                others.append(f"{unnamed} more")
            texts[call] = "; ".join(others)
    return texts
