"""A reference, together with the rows that it judges."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from standout.methods.subject_test.arrays import Codes, Mask
from standout.methods.subject_test.fit import Fit, fit, loadings
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.model import Model
from standout.methods.subject_test.newcomers import Fitted, Placement, judge, widened
from standout.methods.subject_test.parameters import select
from standout.methods.subject_test.score import Case
from standout.methods.subject_test.training import case_of, pools_of
from standout.model.subjects.reader import Data


class Seats(NamedTuple):
    """Where a layout's rows and subjects stand among those of the whole study."""

    rows: Codes
    subjects: Codes

    @classmethod
    def of(cls, whole: Layout, chosen: Mask) -> "Seats":
        return cls(np.flatnonzero(chosen), np.unique(whole.subject[chosen]))


class Newcomers(NamedTuple):
    seats: Seats
    placement: Placement

    def judged(self, data: Data, reference: Fitted) -> tuple[Seats, Case]:
        return self.seats, judge(*data.take(self.seats.rows), self.placement, reference)


def as_reference(fitted: Fit, model: Model) -> Fitted:
    return Fitted(fitted.genes, loadings(fitted, model), model.shared, pools_of(model))


class CohortPanel(NamedTuple):
    """Members of the study, fitted anew for each block of genes. They are judged too, unless told not to."""

    model: Model
    members: Seats
    newcomers: Newcomers | None
    judges_members: bool = True

    def fit(self, data: Data) -> Fit:
        return fit(*data.take(self.members.rows), self.model)

    def cases(self, data: Data, positions: Codes) -> Iterator[tuple[Seats, Case]]:
        fitted = self.fit(data)
        if self.judges_members:
            yield self.members, case_of(fitted, self.model)
        if self.newcomers:
            seats, case = self.newcomers.judged(data, as_reference(fitted, self.model))
            yield seats, widened(case)


class SavedPanel(NamedTuple):
    """A reference that was fitted before. `positions` are the block's genes' places in it."""

    reference: Fitted
    newcomers: Newcomers

    def cases(self, data: Data, positions: Codes) -> Iterator[tuple[Seats, Case]]:
        yield self.newcomers.judged(data, genes_of(self.reference, positions))


def genes_of(reference: Fitted, positions: Codes) -> Fitted:
    genes, weights = select((reference.genes, reference.loadings), positions)
    pools = reference.pools._replace(gene_weight=reference.pools.gene_weight[:, positions])
    return Fitted(genes, weights, reference.shared, pools)
