"""One fit and one pass over the genes, for the subject test and the test of single regions alike."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from anndata import AnnData

from standout.model.subjects.options import prepare
from standout.model.subjects.saved import Reference
from standout.model.subjects.scoring import Scored, score
from standout.model.subjects.study import Study


@dataclass
class FittedStudy:
    """A study, what it was made from, and its `parameters` for the record. It is scored at first need."""

    study: Study
    parameters: dict[str, Any]
    against: Reference | None
    options: dict[str, Any]
    with_samples: bool

    @functools.cached_property
    def scored(self) -> Scored:
        return score(self.study, samples=self.with_samples)


_waiting: ContextVar[list[FittedStudy] | None] = ContextVar("waiting", default=None)


@contextmanager
def sharing_a_fit() -> Iterator[None]:
    """Within this, the subject test leaves its work to a test of single regions with the same options.

    The values and annotations of the object must not change between the two.
    """
    token = _waiting.set([])
    try:
        yield
    finally:
        _waiting.reset(token)


def fit_for_subjects(adata: AnnData, against: Reference | None, **options: Any) -> FittedStudy:
    study, parameters = prepare(adata, against, **options)
    fitted, waiting = FittedStudy(study, parameters, against, options, with_samples=False), _waiting.get()
    if waiting is not None and study.cohort.has_regions:
        fitted.with_samples = True
        waiting[:] = [fitted]
    return fitted


def _same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """A scale that is already settled holds arrays, and is not compared."""
    return isinstance(first["scale"], str) and first == second


def fit_for_regions(adata: AnnData, against: Reference | None, **options: Any) -> FittedStudy:
    if waiting := _waiting.get():
        fitted = waiting.pop()
        if fitted.study.adata is adata and fitted.against is against and _same(fitted.options, options):
            return fitted
    study, parameters = prepare(adata, against, needs_regions=True, **options)
    return FittedStudy(study, parameters, against, options, with_samples=True)
