"""A study's scores at every gene, a block at a time."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test.arrays import Codes, Values
from standout.methods.subject_test.constants import FEWEST_REFERENCE
from standout.methods.subject_test.score import Case, held_out, score_samples, score_subjects, supporting
from standout.model.scale import Block
from standout.model.subjects.panels import CohortPanel, SavedPanel, Seats
from standout.model.subjects.reader import Data, Reader
from standout.model.subjects.study import Study
from standout.numerics.status import Status


class Scored(NamedTuple):
    """Genes are last.

    For subjects: `pvalues`, with the change's sign; `log2fc`; `observed`, in log2; `n_supporting`.
    For rows, in bits: `support`. For samples, if asked for: `sample_pvalues` and `sample_log2fc`.
    For genes: `status`, and the `error` in log2 and `df` of a typical subject's effect.
    """

    pvalues: Values
    log2fc: Values
    observed: Values
    n_supporting: NDArray[np.int16]
    support: NDArray[np.uint8]
    sample_pvalues: Values
    sample_log2fc: Values
    status: NDArray[np.uint8]
    error: Values
    df: Values


def score(study: Study, *, samples: bool = False) -> Scored:
    work = functools.partial(_score_block, study.reader, study.panels, len(study.cohort.subjects), samples)
    return study.expression.map(work, study.by_sex, study.positions)


def _score_block(
    reader: Reader,
    panels: Sequence[CohortPanel | SavedPanel],
    n_subjects: int,
    samples: bool,
    block: Block,
    by_sex: Values,
    positions: Codes,
) -> Scored:
    data = reader.read(block, by_sex)
    cases = [case for panel in panels for case in panel.cases(data, positions)]
    return _gather(cases, data, reader, n_subjects, by_sex, samples)


def _gather(
    cases: Sequence[tuple[Seats, Case]],
    data: Data,
    reader: Reader,
    n_subjects: int,
    by_sex: Values,
    samples: bool,
) -> Scored:
    of_subjects, of_rows = [], []
    for seats, case in cases:
        rows, support = held_out(case) if samples else None, supporting(case)
        counts = case.layout.subjects.sum(support).astype(np.int16)
        of_subjects.append((seats.subjects, (*score_subjects(case, rows), counts)))
        of_rows.append((seats.rows, (support, *(score_samples(case, rows)[:2] if rows else ()))))
    pvalues, log2fc, observed, n_supporting = _seated(of_subjects, n_subjects)
    support, *single = _seated(of_rows, len(data.values))
    shifted = np.flatnonzero(by_sex.any(axis=0))
    observed[np.ix_(reader.rows.subject, shifted)] += by_sex[:, shifted][reader.sex]
    genes = cases[0][1].genes
    sample_pvalues, sample_log2fc = [reader.rows.on_samples(part, np.nan) for part in single] or [
        pvalues[:0]
    ] * 2
    return Scored(
        pvalues,
        log2fc,
        observed,
        n_supporting,
        np.packbits(support, axis=0),
        sample_pvalues,
        sample_log2fc,
        _status(pvalues, data.values, genes.baseline.n),
        *genes.between.error(),
    )


def _seated(parts: Sequence[tuple[Codes, Sequence[Values]]], n_places: int) -> Sequence[Values]:
    """Each part's arrays, joined at its places. The places of none get NaN, or zero."""
    if len(parts[0][0]) == n_places:
        return parts[0][1]
    wholes = [
        np.full((n_places, like.shape[1]), np.nan if like.dtype.kind == "f" else 0, like.dtype)
        for like in parts[0][1]
    ]
    for places, arrays in parts:
        for whole, values in zip(wholes, arrays, strict=True):
            whole[places] = values
    return wholes


def _status(pvalues: Values, values: Values, in_reference: Values) -> NDArray[np.uint8]:
    is_tested = ~np.isnan(pvalues).all(axis=0)
    low, high = np.zeros((2, len(is_tested)))
    low[~is_tested], high[~is_tested] = (end.reduce(values[:, ~is_tested]) for end in (np.fmin, np.fmax))
    reasons = {
        Status.TESTED: is_tested,
        Status.NO_VALUES: np.isnan(high),
        Status.TOO_FEW_VALUES: in_reference.max(axis=0) < FEWEST_REFERENCE,
        Status.NOT_EXPRESSED: (low == 0) & (high == 0),
    }
    return np.select(list(reasons.values()), list(reasons), Status.CONSTANT).astype(np.uint8)
