"""Observed minus predicted, with suspects and gaps kept from distorting the predictions of others."""

import math
from typing import NamedTuple

import numpy as np

from standout.methods.subject_test.carriers import carriers, genes_with_several, log_factorials
from standout.methods.subject_test.layout import FEWEST_REFERENCE, Layout
from standout.methods.subject_test.prediction import Predictor
from standout.methods.subject_test.signal import Signal, fill_gaps
from standout.methods.subject_test.sums import Codes, Counts, Mask, Values, column_sums, sums
from standout.numerics.kernel import kernel

SUSPICION = 0.05
ACCEPTANCE = 0.01
LONE_T = 5
REFILLS = 3
MOST_PICKED = 0.25


class Residuals(NamedTuple):
    """values: rows x genes. suspects: subjects x genes, those who stand apart.

    replaced: subjects x genes, those who took no part in predicting the others.
    """

    values: Values
    suspects: Mask
    replaced: Mask


def held_out_residuals(signal: Signal, layout: Layout, known: Predictor, full: Predictor) -> Residuals:
    """`known` predicts from the covariates alone, `full` from the hidden factors as well.

    An outlier leaks into every prediction that it enters, and so inflates the variance that it is judged by.
    Subjects that stand apart, their relatives and any gaps are therefore replaced by their own predictions,
    and the gene is predicted again.
    """
    standard, predicted = signal.standard, full(signal.filled)
    effects = _effects(standard - predicted, layout, full)
    suspects = _lone(effects, full.leak)
    if full is not known:
        groups = _hidden_groups(signal, effects, layout, known, full)
        suspects[:, groups.genes] = groups.members
        predicted[:, groups.genes], effects[:, groups.genes] = groups.predicted, groups.effects
    suspects |= carriers(effects, SUSPICION)
    replaced = _with_relatives(suspects, effects, layout) if layout.has_relatives else suspects

    again = replaced.any(0) | signal.has_gaps
    if again.mean() > MOST_PICKED:  # Picking so many out would cost more than predicting the rest again.
        predicted = _refill(layout.without(replaced, standard), predicted, full)
    else:
        kept = layout.without(replaced.compress(again, 1), standard.compress(again, 1))
        predicted[:, again] = _refill(kept, predicted.compress(again, 1), full)
    return Residuals(np.subtract(standard, predicted, out=predicted), suspects, replaced)


def _refill(kept: Values, predicted: Values, predictor: Predictor) -> Values:
    """Predict again and again, with the last prediction in the gaps. This uses `predicted` up."""
    for _ in range(REFILLS):
        predicted = predictor(fill_gaps(kept, predicted))
    return predicted


def _with_relatives(suspects: Mask, effects: Values, layout: Layout) -> Mask:
    """The suspects' families, and that of the most extreme subject, whose relatives may be masking it."""
    size = np.fmax(np.abs(effects), 0)
    has_relatives = np.bincount(layout.family)[layout.family, None] > 1
    marked = suspects | (has_relatives & (size == size.max(0)))
    return sums(marked.astype(np.float32), layout.family, layout.n_subjects).total[layout.family] > 0


def _effects(residuals: Values, layout: Layout, predictor: Predictor) -> Values:
    """A rough mean for each reference subject, on one scale if regions correlate at 0.5. NaN for cases.

    It is the sum of its n residuals, each over its prediction error, over sqrt(n (n + 1)).
    """
    n, effects = np.zeros((2, layout.n_subjects, residuals.shape[1]), np.float32)
    _add_effects(residuals, layout.subject, layout.reference_rows / predictor.error, n, effects)
    return effects


def _lone(effects: Values, leak: Values) -> Mask:
    """Each gene's most extreme subject, if it is LONE_T standard deviations out once its leak is undone."""
    top = np.zeros(effects.shape[1], np.int32)
    extreme, n, squares = np.zeros((3, len(top)), np.float32)
    _extreme_and_rest(effects, leak, top, extreme, n, squares)
    genes = np.flatnonzero((extreme**2 * n > LONE_T**2 * squares) & (n > FEWEST_REFERENCE))
    lone = np.zeros(effects.shape, bool)
    lone[top[genes], genes] = True
    return lone


class _Groups(NamedTuple):
    """For some genes: who is in the group, and the predictions and effects found without them."""

    genes: Codes
    members: Mask
    predicted: Values
    effects: Values


def _hidden_groups(
    signal: Signal, effects: Values, layout: Layout, known: Predictor, full: Predictor
) -> _Groups:
    """Genes whose carriers leak so much that they show only before hidden factors are removed.

    A batch looks the same there. So a group is accepted only if leaving it out explains the other subjects
    better than chance allows, which fails when a factor explained it already.
    """
    standard, filled = signal.standard, signal.filled
    plain = standard - known(filled) if layout.covariates.size else standard  # It is centred already.
    group = carriers(_effects(plain, layout, known), SUSPICION)
    genes = genes_with_several(group)
    group, standard, filled, effects = (part.take(genes, 1) for part in (group, standard, filled, effects))
    kept = layout.without(group, standard)
    predicted = _refill(kept, _refill(kept, known(filled), known), full)

    after = _effects(standard - predicted, layout, full)
    n, _, squares = column_sums(effects)
    n, k = n.astype(np.intp), group.sum(0)
    gain = squares / column_sums(np.where(group, np.nan, after)).squares * (n - k) / n
    log_factorial = log_factorials(layout.n_subjects)
    choices = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
    accepted = choices - (n - k - 1) * full.df_share / 2 * np.log(gain) < math.log(ACCEPTANCE)
    return _Groups(genes[accepted], group[:, accepted], predicted[:, accepted], after[:, accepted])


@kernel
def _add_effects(residuals: Values, subjects: Codes, weights: Values, n: Values, effects: Values) -> None:
    for row in range(len(subjects)):
        subject, weight = subjects[row], weights[row]
        for gene in range(residuals.shape[1] if weight else 0):
            value = residuals[row, gene] * weight
            n[subject, gene] += np.float32(value == value)
            effects[subject, gene] += value if value == value else np.float32(0)
    for subject in range(len(n)):
        for gene in range(n.shape[1]):
            effects[subject, gene] /= math.sqrt(n[subject, gene] * (n[subject, gene] + np.float32(1)))


@kernel
def _extreme_and_rest(
    effects: Values, leak: Values, top: Counts, extreme: Values, n: Values, squares: Values
) -> None:
    """Who is the most extreme and by how much; then the count and sum of squares of the others' effects."""
    for subject in range(len(effects)):
        for gene in range(len(top)):
            value, held, holder = effects[subject, gene], extreme[gene], top[gene]
            further = abs(value) > abs(held)
            extreme[gene], top[gene] = (value, np.int32(subject)) if further else (held, holder)
    for subject in range(len(effects)):
        for gene in range(len(top)):
            share = leak[subject, np.uint32(top[gene])] if len(leak) else np.float32(0)
            value = effects[subject, gene] - share * extreme[gene]
            counted = (value == value) & (top[gene] != subject)
            n[gene] += np.float32(counted)
            squares[gene] += value * value if counted else np.float32(0)
