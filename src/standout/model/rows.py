"""The subject-region pairs that a cohort has, as rows. A sparse design costs no more than its samples."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from standout.model.design import Cohort
from standout.model.scale import Block, Scale
from standout.numerics.group_mean import group_mean


class Rows(NamedTuple):
    """Sorted by region, then subject. Sample i belongs to row `of_sample[i]`, or to none if that is -1."""

    subject: NDArray[np.intp]
    region: NDArray[np.intp]
    of_sample: NDArray[np.intp]

    @classmethod
    def of(cls, cohort: Cohort, scale: Scale) -> "Rows":
        """Samples without expression get no row."""
        n_subjects = len(cohort.subjects)
        pairs = cohort.regions.codes * n_subjects + cohort.subjects.codes
        used = np.ones(len(pairs), bool) if scale.size_factors is None else ~np.isnan(scale.size_factors)
        distinct = np.unique(pairs[used])
        return cls(
            distinct % n_subjects, distinct // n_subjects, np.where(used, distinct.searchsorted(pairs), -1)
        )

    def keep(self, rows: NDArray[np.bool_]) -> "Rows":
        renumbered = np.append(np.where(rows, rows.cumsum() - 1, -1), -1)
        return Rows(self.subject[rows], self.region[rows], renumbered[self.of_sample])

    def mean(self, values: NDArray[Any]) -> NDArray[Any]:
        """Samples x genes to rows x genes, with replicates averaged."""
        used = np.flatnonzero(self.of_sample >= 0)
        return group_mean(values[used], self.of_sample[used], len(self.subject))

    def log2(self, block: Block) -> NDArray[Any]:
        """Rows x genes."""
        return self._averaged(block.log2, np.float64)

    def values(self, block: Block) -> NDArray[np.float32]:
        """Rows x genes: counts divided by depth, and anything else as log2."""
        return self._averaged(block.linear if block.scale.name == "counts" else block.log2, np.float32)

    def depth(self, scale: Scale) -> NDArray[np.float32] | None:
        """For counts, the depth of a single sample that would be as precise as each row."""
        if scale.name != "counts" or scale.size_factors is None:
            return None
        replicates = np.bincount(self.of_sample[self.of_sample >= 0])
        return (replicates / self.mean(1 / scale.size_factors[:, None])[:, 0]).astype(np.float32)

    def on_samples(self, values: NDArray[Any], otherwise: Any) -> NDArray[Any]:
        """Repeat each row's values on its samples."""
        spread = values[self.of_sample]
        spread[self.of_sample < 0] = otherwise
        return spread

    def _averaged(self, convert: Callable[..., NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
        used = np.flatnonzero(self.of_sample >= 0)
        if len(used) > len(self.subject):
            return self.mean(convert(dtype))
        return convert(dtype, used[np.argsort(self.of_sample[used])])  # Without replicates, one copy does.
