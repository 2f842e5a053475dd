"""What a subject's sex leads one to expect of each gene."""

import numpy as np

from standout.methods.genomic.profiles import median, profiles
from standout.methods.genomic.sex import FEMALE, MALE, UNKNOWN, rarer_sex, sex_shift
from standout.methods.subject_test.layout import Codes, Values
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.sex import Sexes

ORDER = (FEMALE, UNKNOWN, MALE)


def sex_places(sexes: np.ndarray) -> Codes:
    """Where these sexes stand in ORDER."""
    return np.searchsorted(ORDER, sexes)


def expectations(sexes: Sexes | None, cohort: Cohort, expression: Expression) -> Values:
    """ORDER x genes: the log2 change of X genes in the rarer sex, and NaN for the genes that a sex lacks."""
    by_sex = np.zeros((len(ORDER), expression.n_genes), np.float32)
    if sexes is None or not sexes.subjects.any():
        return by_sex
    genes, members = sexes.genes, sexes.subjects[cohort.is_reference]
    on_x = np.flatnonzero(genes.on_x & ~genes.is_xist)
    if len(on_x) and (is_rarer := rarer_sex(members)).any():
        cube = cohort.cube(expression.take(on_x).log2_at_limits(np.float32))[cohort.is_reference]
        deviations = profiles(cube)[0]
        sd = 1.4826 * median(np.abs(deviations[~is_rarer]))
        shift = sex_shift(deviations, is_rarer, sd, genes.escapes[on_x])
        by_sex[sex_places(members[is_rarer][0]), on_x] = shift
    by_sex[np.ix_(sex_places(np.array([FEMALE, UNKNOWN])), np.flatnonzero(genes.on_y))] = np.nan
    by_sex[np.ix_(sex_places(np.array([MALE, UNKNOWN])), np.flatnonzero(genes.is_xist))] = np.nan
    return by_sex
