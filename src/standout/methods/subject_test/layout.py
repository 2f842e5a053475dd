"""Who is who among the rows, a row being one subject in one region."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Values = NDArray[Any]  # float32, wherever there is one for each row and gene.
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]

NOT_LEARNT = np.zeros(0, np.float32)


def quotient(top: Any, bottom: Any) -> Values:
    """Zero where the denominator is not positive."""
    return top / np.where(bottom > 0, bottom, np.float32(np.inf))


class Groups:
    """Sums over the rows that share a code."""

    def __init__(self, codes: Codes, n_groups: int) -> None:
        self.codes, rows = codes, np.arange(len(codes))
        self.sizes = np.bincount(codes, minlength=n_groups).astype(np.float32)[:, None]
        self._alone = np.array_equal(codes, np.arange(n_groups))
        self._adder = sparse.csr_array(
            (np.ones(len(codes), np.float32), (codes, rows)), (n_groups, len(codes))
        )

    @classmethod
    def of(cls, labels: Codes) -> "Groups":
        distinct, codes = np.unique(labels, return_inverse=True)
        return cls(np.arange(len(labels)) if len(distinct) == len(labels) else codes, len(distinct))

    def members(self) -> list[Codes]:
        return np.split(self._adder.indices, self._adder.indptr[1:-1])

    def mean(self, values: NDArray[Any]) -> Values:
        return quotient(self.sum(values), self.sizes)

    def sum(self, values: NDArray[Any]) -> Values:
        values = values.astype(np.float32, copy=False)
        return values if self._alone else self._adder @ values

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each group's values on its rows, or in a shape that broadcasts to them."""
        return values if self._alone or len(values) == 1 else values[self.codes]

    def shared(self, values: NDArray[Any]) -> Values:
        """For each row, the sum over its group."""
        return self.spread(self.sum(values))


@dataclass(frozen=True)
class Layout:
    """Rows are sorted by region. Subjects are numbered from 0 without gaps.

    design: rows x terms, a column of ones first. depth: rows x 1, for counts only.
    limit: rows x 1, the detection limit in log2, for instruments that have one.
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
