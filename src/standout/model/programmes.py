"""Each subject's programmes among the calls of a cohort."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.methods.genomic import programmes as method
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.gene_names import symbols_of
from standout.model.genome import gene_codes, gene_map
from standout.model.loci import families
from standout.model.rows import Rows
from standout.model.scale import Block
from standout.model.sex_genes import current_names
from standout.numerics.group_mean import group_mean

FEWEST_SUBJECTS = 6
MOST_SAMPLES = 300  # Enough to know a correlation to within 0.06.
MOST_HITS = 2000  # Of one subject, by size; time and memory grow with their square.
NAMING_GENES = 3


class Programmes(NamedTuple):
    """`codes` is subjects x genes with a call: each hit's place in `names`, whose first is empty."""

    codes: NDArray[np.int32]
    names: list[str]

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "Programmes":
        return cls(np.zeros(shape, np.int32), [""])


def find_programmes(
    var: pd.DataFrame, cohort: Cohort, expression: Expression, calls: NDArray[np.int8]
) -> Programmes:
    """A programme is named by its most central genes."""
    called = np.flatnonzero(calls.any(axis=0))
    found = Programmes.none((len(calls), len(called)))
    subjects = np.flatnonzero(np.count_nonzero(calls, axis=1) >= method.FEWEST_GENES)
    if not len(subjects) or len(calls) < FEWEST_SUBJECTS:
        return found
    rows = Rows.of(cohort.subjects.codes, cohort.regions.codes, expression.scale)
    used, by_subject = rows.samples, np.argsort(rows.subject, kind="stable")
    drawn = by_subject[np.unique(np.linspace(0, len(by_subject) - 1, MOST_SAMPLES).astype(np.intp))]
    of_subjects = np.flatnonzero(np.isin(rows.subject, subjects))
    places = np.searchsorted(subjects, rows.subject[of_subjects])

    def deviations(block: Block) -> tuple[NDArray[Any], ...]:
        """From each region's mean: in the drawn rows, and over the rows of each subject with hits."""
        values = rows.mean(block.log2_at_limits(np.float32, used))
        means = group_mean(values, rows.region, len(cohort.regions))
        by_sample, own = (values[some] - means[rows.region[some]] for some in (drawn, of_subjects))
        return np.nan_to_num(by_sample), np.nan_to_num(group_mean(own, places, len(subjects)))

    by_sample, own = expression.map(deviations)
    samples = method.Samples(by_sample)
    kinship, symbols = _kinship(var), symbols_of(var)
    for subject, values in zip(subjects, own, strict=True):
        hits = np.flatnonzero(calls[subject])
        hits = hits[np.argsort(-np.abs(values[hits]), kind="stable")[:MOST_HITS]]
        is_other = rows.subject[drawn] != subject
        for group in method.programmes(samples, is_other, values, hits, calls[subject, hits], kinship):
            name = ", ".join(list(dict.fromkeys(symbols[group]))[:NAMING_GENES])
            if name not in found.names:
                found.names.append(name)
            found.codes[subject, np.searchsorted(called, group)] = found.names.index(name)
    return found


def _kinship(var: pd.DataFrame) -> method.Kinship:
    chromosome, family = pd.factorize(gene_map(var).table["chromosome"])[0], np.full(len(var), -1)
    if (is_placed := chromosome >= 0).any():  # A family matters only among the genes of one chromosome.
        family[is_placed] = pd.factorize(families(current_names(var)[is_placed]))[0]
    return method.Kinship(gene_codes(var), chromosome, family)
