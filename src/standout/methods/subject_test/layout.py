"""Who is who among the rows, a row being one subject in one region."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test.arrays import Codes, Mask, Values
from standout.methods.subject_test.groups import Groups


@dataclass(frozen=True)
class Layout:
    """Rows are sorted by region. Subjects are numbered from 0 without gaps.

    design: rows x terms, a column of ones first. depth: rows x 1, for counts only.
    limit: rows x 1, the detection limit in log2, for instruments that have one.
    one_read: rows x 1, its size among values that are normalised reads.
    family, batch: a code for each subject and for each row; a batch of -1 is none.
    """

    subject: Codes
    region: Codes
    design: NDArray[np.float64]
    depth: Values | None
    limit: Values | None
    family: Codes
    batch: Codes
    n_regions: int
    one_read: Values | None = None

    def __len__(self) -> int:
        return len(self.subject)

    @cached_property
    def subjects(self) -> Groups:
        return Groups(self.subject, len(self.family))

    @cached_property
    def regions(self) -> Groups:
        return Groups(self.region, self.n_regions)

    @cached_property
    def families(self) -> Groups:
        """Of subjects, not of rows."""
        return Groups.of(self.family)

    @cached_property
    def relatives(self) -> Groups:
        """The rows of one family in one region."""
        return Groups.of(self.region * (self.family.max() + 1) + self.family[self.subject])

    @cached_property
    def region_rows(self) -> dict[int, slice]:
        """Of the regions that have any."""
        edges = np.searchsorted(self.region, np.arange(self.n_regions + 1))
        return {int(region): slice(edges[region], edges[region + 1]) for region in np.unique(self.region)}

    def keep(self, rows: Mask) -> "Layout":
        subjects, subject = np.unique(self.subject[rows], return_inverse=True)
        depth, limit = (None if values is None else values[rows] for values in (self.depth, self.limit))
        return Layout(
            subject,
            self.region[rows],
            self.design[rows],
            depth,
            limit,
            self.family[subjects],
            self.batch[rows],
            self.n_regions,
        )
