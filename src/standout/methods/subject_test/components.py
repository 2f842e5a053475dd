"""Each gene's variance, within subjects and between them."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test.carriers import genes_with_several
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.scores import Scores
from standout.methods.subject_test.sums import Mask, Sums, Values, quotient
from standout.numerics.kernel import kernel

CASE_SD = 3.0
CASE_SCATTER = 0.5
FEWEST_WITHIN_DF = 3

# Totals over subjects, each with n values of z whose sum is T and whose sum of squares is S.
N, SQUARES, SCATTER, DF = range(4)  # n, S, S - T^2 / n and n - 1, without the subject whose S is largest.
PRODUCTS, PAIRS, N_PAIRED = range(4, 7)  # T^2 - S, S (n - 1), and whether n > 1.


class Components(NamedTuple):
    """sd: of z. within: its variance between the regions of a subject, NaN if unknown.

    correlation: between two regions, from the n_paired reference subjects that have several; NaN if none.
    """

    sd: Values
    within: Values
    correlation: Values
    n_paired: Values


def variance_components(scores: Scores, suspects: Mask, layout: Layout) -> Components:
    """All leave out groups of suspects, and the variances also the most extreme subject.

    Without that one, the correlation would be biased.
    Cases count only toward the variance within subjects: a control's own scatter holds back its t, and a
    case's must too.
    """
    n, total, squares = everyone = layout.by_subject(scores.z)
    several = genes_with_several(suspects)
    subjects, genes = np.nonzero(suspects.take(several, 1))
    for part in everyone:
        part[subjects, several[genes]] = 0
    reference = inner = _totals(everyone, layout.is_reference)
    variance = quotient(reference[SQUARES], reference[N])
    if layout.has_cases:
        # A real defect differs a little between regions, and many cases may share it.
        shared = quotient(total**2, n)
        carrier = (shared > CASE_SD**2 * variance * n) & (squares - shared < CASE_SCATTER**2 * shared)
        carrier[layout.is_reference] = False
        for part in everyone:
            part[carrier] = 0
        inner = _totals(everyone, np.ones(layout.n_subjects, bool))
    within = quotient(np.maximum(inner[SCATTER], 0), inner[DF])
    within[inner[DF] < FEWEST_WITHIN_DF] = np.nan
    correlation = quotient(reference[PRODUCTS], reference[PAIRS])
    correlation[reference[N_PAIRED] == 0] = np.nan
    return Components(np.sqrt(np.maximum(variance, scores.floor)), within, correlation, reference[N_PAIRED])


def _totals(subjects: Sums, chosen: Mask) -> Values:
    largest, totals = (np.zeros((rows, subjects.n.shape[1]), np.float32) for rows in (3, N_PAIRED + 1))
    _add_subjects(*subjects, chosen, largest, totals)
    return totals


@kernel
def _add_subjects(
    counts: Values, sums: Values, sums_of_squares: Values, chosen: Mask, largest: Values, totals: Values
) -> None:
    """`largest` holds one subject's n, T and S back until a larger one comes."""
    zero, one = np.float32(0), np.float32(1)
    for subject in range(len(counts)):
        for gene in range(counts.shape[1] if chosen[subject] else 0):
            own = counts[subject, gene], sums[subject, gene], sums_of_squares[subject, gene]
            n, total, squares = own
            totals[PRODUCTS, gene] += total * total - squares
            totals[PAIRS, gene] += squares * (n - one)
            totals[N_PAIRED, gene] += np.float32(n > one)
            held = largest[0, gene], largest[1, gene], largest[2, gene]
            held, (n, total, squares) = (own, held) if squares > held[2] else (held, own)
            largest[0, gene], largest[1, gene], largest[2, gene] = held
            totals[N, gene] += n
            totals[SQUARES, gene] += squares
            totals[SCATTER, gene] += squares - total * total / max(n, one)
            totals[DF, gene] += max(n - one, zero)
