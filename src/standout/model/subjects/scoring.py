"""A study's scores at every gene, a block at a time."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test.constants import FEWEST_REFERENCE
from standout.methods.subject_test.layout import Codes, Values
from standout.methods.subject_test.score import Case, score_samples, score_subjects, supporting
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
    return gather(cases, data, reader, n_subjects, by_sex, samples)


def gather(
    cases: Sequence[tuple[Seats, Case]],
    data: Data,
    reader: Reader,
    n_subjects: int,
    by_sex: Values,
    samples: bool,
) -> Scored:
    n_rows, n_genes = data.values.shape
    of_subjects = np.full((3, n_subjects, n_genes), np.nan, np.float32)
    of_rows = np.full((2, n_rows * samples, n_genes), np.nan, np.float32)
    support, n_supporting = np.zeros((n_rows, n_genes), bool), np.zeros((n_subjects, n_genes), np.int16)
    for seats, case in cases:
        for whole, part in zip(of_subjects, score_subjects(case), strict=True):
            whole[seats.subjects] = part
        support[seats.rows] = own = supporting(case)
        n_supporting[seats.subjects] = case.layout.subjects.sum(own)
        if samples:
            of_rows[:, seats.rows] = score_samples(case)[:2]
    pvalues, log2fc, observed = of_subjects
    shifted = np.flatnonzero(by_sex.any(axis=0))
    observed[np.ix_(reader.rows.subject, shifted)] += by_sex[:, shifted][reader.sex]
    genes = cases[0][1].genes
    sample_pvalues, sample_log2fc = (
        reader.rows.on_samples(part, np.nan) if samples else part for part in of_rows
    )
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


def _status(pvalues: Values, values: Values, in_reference: Values) -> NDArray[np.uint8]:
    highest = np.fmax.reduce(values)
    reasons = {
        Status.TESTED: ~np.isnan(pvalues).all(axis=0),
        Status.NO_VALUES: np.isnan(highest),
        Status.TOO_FEW_VALUES: in_reference.max(axis=0) < FEWEST_REFERENCE,
        Status.NOT_EXPRESSED: (highest == 0) & (np.fmin.reduce(values) == 0),
    }
    return np.select(list(reasons.values()), list(reasons), Status.CONSTANT).astype(np.uint8)
