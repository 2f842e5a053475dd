"""Who and what each row of values is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from standout.methods.subject_test.sums import Codes, Mask, Matrix, Sums, Values, sums

FEWEST_REFERENCE = 3


@dataclass(frozen=True)
class Layout:
    """A row is one subject in one region. Rows are sorted by region, then subject; absent pairs have none.

    subject, region, covariates, depth: for each row. Depth is None unless the values are counts.
    family, is_reference: for each subject. Without relatives, each subject is a family.
    """

    subject: Codes
    region: Codes
    covariates: Matrix
    depth: Values | None
    family: Codes
    is_reference: Mask
    n_regions: int

    @property
    def n_subjects(self) -> int:
        return len(self.family)

    @cached_property
    def reference_rows(self) -> Mask:
        return self.is_reference[self.subject]

    @cached_property
    def has_cases(self) -> bool:
        return not self.is_reference.all()

    @cached_property
    def has_relatives(self) -> bool:
        return bool(self.family.max() + 1 < self.n_subjects)

    @cached_property
    def region_rows(self) -> list[slice]:
        """The rows of each region that has any."""
        return runs(self.region)

    @cached_property
    def subject_rows(self) -> tuple[Codes, Codes]:
        """`order` and `starts`: the rows of subject i are order[starts[i] : starts[i + 1]]."""
        order = np.argsort(self.subject, kind="stable")
        return order, np.searchsorted(self.subject[order], np.arange(self.n_subjects + 1))

    @cached_property
    def _reference_region(self) -> Codes:
        return np.where(self.reference_rows, self.region, -1)

    def keep(self, rows: Mask | slice) -> "Layout":
        return replace(
            self,
            subject=self.subject[rows],
            region=self.region[rows],
            covariates=self.covariates[rows],
            depth=None if self.depth is None else self.depth[rows],
        )

    def without(self, subjects: Mask, values: Values) -> Values:
        """A copy of rows x genes, with NaN where subjects x genes is marked."""
        kept = np.where(subjects, np.float32(np.nan), np.float32(1))[self.subject]
        kept *= values
        return kept

    def by_subject(self, values: Values) -> Sums:
        return sums(values, self.subject, self.n_subjects)

    def by_region(self, values: Values) -> Sums:
        """Over the reference subjects alone."""
        return sums(values, self._reference_region, self.n_regions)


def runs(codes: Codes) -> list[slice]:
    """Where each value stands in sorted `codes`."""
    ends = [*(np.flatnonzero(codes[1:] != codes[:-1]) + 1).tolist(), len(codes)]
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False) if end]
