"""The subject-region pairs that a cohort has, as rows. A sparse design costs no more than its samples."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from standout.model.scale import Block, Scale

Codes = NDArray[np.intp]
Values = NDArray[np.float32]


class Rows(NamedTuple):
    """Sorted by region, then subject. Sample i belongs to row `of_sample[i]`, or to none if that is -1."""

    subject: Codes
    region: Codes
    of_sample: Codes

    @classmethod
    def of(cls, subjects: Codes, regions: Codes, scale: Scale) -> "Rows":
        """From each sample's codes. A sample without expression, or of region -1, gets no row."""
        n_subjects = subjects.max() + 1
        pairs = regions.astype(np.intp) * n_subjects + subjects
        used = (regions >= 0) & (True if scale.size_factors is None else ~np.isnan(scale.size_factors))
        distinct = np.unique(pairs[used])
        return cls(
            distinct % n_subjects, distinct // n_subjects, np.where(used, distinct.searchsorted(pairs), -1)
        )

    @property
    def samples(self) -> Codes:
        """Those that have a row, in the rows' order."""
        used = np.flatnonzero(self.of_sample >= 0)
        return used[np.argsort(self.of_sample[used], kind="stable")]

    @property
    def first_samples(self) -> Codes:
        samples = self.samples
        return samples[np.unique(self.of_sample[samples], return_index=True)[1]]

    def mean(self, values: NDArray[Any]) -> NDArray[Any]:
        """From the values of `self.samples` to those of rows: replicates averaged, NaN left out."""
        if len(values) == len(self.subject):
            return values
        from standout.numerics.group_mean import group_mean

        return group_mean(values, self.of_sample[self.samples], len(self.subject))

    def log2(self, block: Block, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """Rows x genes."""
        return self.mean(block.log2(dtype, self.samples))

    def depth(self, scale: Scale) -> Values | None:
        """For counts, the depth of a single sample that would be as precise as each row."""
        if scale.name != "counts" or scale.size_factors is None:
            return None
        replicates = np.bincount(self.of_sample[self.samples])[:, None]
        return (replicates / self.mean(1 / scale.size_factors[self.samples, None])).astype(np.float32)

    def limit(self, scale: Scale) -> Values | None:
        return (
            None if scale.limits is None else self.mean(scale.limits[self.samples, None]).astype(np.float32)
        )

    def on_samples(self, values: NDArray[Any], otherwise: Any) -> NDArray[Any]:
        """Repeat each row's values on its samples."""
        spread = values.take(self.of_sample, axis=0)
        spread[self.of_sample < 0] = otherwise
        return spread
