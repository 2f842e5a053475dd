"""What a subject's sex leads one to expect of each gene."""

import numpy as np

from standout.methods.genomic.profiles import profiles
from standout.methods.genomic.sex import (
    FEMALE,
    MALE,
    MALE_WITH_XIST,
    UNKNOWN,
    fails_to_part,
    rarer_sex,
    sex_shift,
)
from standout.methods.subject_test.layout import Codes, Mask, Values
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.rows import Rows
from standout.model.sex import Levels, Sexes
from standout.model.subjects.saved import Reference
from standout.numerics.order import MAD_TO_SD, median

ORDER = (FEMALE, UNKNOWN, MALE, MALE_WITH_XIST)
FEWEST_WOMEN = 4  # With fewer, XIST is judged among the men.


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
        subjects = cohort.subjects.codes
        regions = np.where(cohort.is_reference[subjects], cohort.regions.codes, -1)
        rows = Rows.of(subjects, regions, expression.scale)
        values = rows.mean(expression.take(on_x).log2_at_limits(np.float32, rows.samples))
        deviations = profiles(values, rows.subject, rows.region, len(cohort.subjects))[0][cohort.is_reference]
        sd = MAD_TO_SD * median(np.abs(deviations[~is_rarer]))
        shift = sex_shift(deviations, is_rarer, sd, genes.escapes[on_x])
        by_sex[sex_places(members[is_rarer][0]), on_x] = shift
    women, unknown, men, men_with_xist = by_sex
    unknown[(women != 0) | (men != 0) | genes.on_y | genes.is_xist] = np.nan
    women[genes.on_y], men_with_xist[:] = np.nan, men
    if len(xist := np.flatnonzero(genes.is_xist)):
        n_women, n_men = (int(np.count_nonzero(members == sex)) for sex in (FEMALE, MALE))
        if n_women < min(FEWEST_WOMEN, n_men):
            women[xist] = np.nan
        else:
            # A man with XIST is judged by the women's spread, around the other men's level.
            values = expression.take(xist).log2_at_limits(np.float32)
            levels = [
                median(values[sexes.samples == sex]) if sex in sexes.samples else np.nan
                for sex in (MALE, FEMALE)
            ]
            men[xist], men_with_xist[xist] = np.nan, levels[0] - levels[1]
    return by_sex


def mute_markers(sexes: Sexes | None, expression: Expression) -> Mask:
    """The Y genes and XIST that fail to tell this cohort's sexes apart."""
    is_mute = np.zeros(expression.n_genes, bool)
    if sexes is not None:
        men, women = sexes.samples == MALE, sexes.samples == FEMALE
        for genes, sides in ((sexes.genes.is_marker, (men, women)), (sexes.genes.is_xist, (women, men))):
            if genes.any():
                is_mute[genes] = fails_to_part(
                    expression.take(np.flatnonzero(genes)).log2_at_limits(), *sides
                )
    return is_mute


def levels_when_on(reference: Reference, positions: Codes, regions: Codes) -> Levels:
    """From a saved reference: the men's level of Y genes and the women's of XIST, for new samples' genes."""
    baseline, extras = reference.fitted.genes.baseline, reference.extras

    def levels(genes: Codes, is_xist: Mask) -> Values:
        women, _, men, _ = extras.by_sex[:, positions[genes]]
        is_sexed = (positions[genes] >= 0) & np.isnan(np.where(is_xist, men, women))
        is_sexed &= ~extras.is_mute[positions[genes]]
        cells = np.ix_(regions, positions[genes])
        is_known = is_sexed & (regions[:, None] >= 0) & (baseline.n[cells] > 0)
        return np.where(is_known, baseline.level[cells], np.nan)

    return levels
