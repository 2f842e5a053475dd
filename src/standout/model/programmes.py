"""Each subject's programmes among the calls of a cohort."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.methods.genomic import programmes as method
from standout.methods.genomic.profiles import weighted_mean
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.gene_names import symbols_of
from standout.model.genome import gene_codes, gene_map
from standout.model.loci import families
from standout.model.scale import Block
from standout.model.sex_genes import current_names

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
    cells = np.unique(cohort.cells)
    cells = cells[np.unique(np.linspace(0, len(cells) - 1, MOST_SAMPLES).astype(np.intp))]

    def deviations(block: Block) -> tuple[NDArray[Any], ...]:
        cube = cohort.cube(block.log2_at_limits(np.float32))
        cube = cube - weighted_mean(cube, 1, 0)
        by_sample = cube.reshape(len(cube) * cube.shape[1], -1)[cells]
        return tuple(np.where(np.isnan(v), 0, v) for v in (by_sample, weighted_mean(cube[subjects], 1, 1)))

    by_sample, own = expression.map(deviations)
    samples = method.Samples(by_sample)
    labels = gene_codes(var), gene_map(var).table["chromosome"], families(current_names(var))
    kinship = method.Kinship(*(pd.factorize(names)[0].astype(np.int32) for names in labels))
    symbols = symbols_of(var).to_numpy(object)
    for subject, values in zip(subjects, own, strict=True):
        hits = np.flatnonzero(calls[subject])
        hits = hits[np.argsort(-np.abs(values[hits]), kind="stable")[:MOST_HITS]]
        is_other = cells // len(cohort.regions) != subject
        for group in method.programmes(samples, is_other, values, hits, calls[subject, hits], kinship):
            name = ", ".join(list(dict.fromkeys(symbols[group]))[:NAMING_GENES])
            if name not in found.names:
                found.names.append(name)
            found.codes[subject, np.searchsorted(called, group)] = found.names.index(name)
    return found
