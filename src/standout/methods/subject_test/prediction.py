"""Predicting each sample from other families of the reference, by covariates and hidden factors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from standout.methods.subject_test.factors import Factors, design_basis, region_designs, side_by_side
from standout.methods.subject_test.layout import FEWEST_REFERENCE, Layout
from standout.methods.subject_test.sums import Codes, Mask, Matrix, Values
from standout.numerics.kernel import kernel

SMALL_ROWS = 64  # Up to these, the size of a matrix hardly adds to the time of a product.
FEW_COLUMNS = 12
ENTRY_COST = 8  # Of a sparse matrix's entry, in those of a dense one.
MOST_LEAKY_SUBJECTS = 200
FLAT_PRIOR = 1e7


class Entries(NamedTuple):
    """Of a sparse matrix."""

    rows: Codes
    columns: Codes
    values: Values


class Weights(NamedTuple):
    """For rows x that predict one another. The prediction is left @ right @ x - own @ x, or just left @ x."""

    rows: slice
    left: Values
    right: Values | None = None
    own: Entries | None = None


class Predictor(NamedTuple):
    """error: each row's prediction error over its noise. It is huge where covariates single a row out.
    leak: subjects x subjects, the correlation of their residuals; empty when so many that it does not matter.
    df_share: the share of the degrees of freedom that such correlated residuals keep.
    """

    weights: list[Weights]
    error: Values
    leak: Values
    df_share: float

    def __call__(self, filled: Values) -> Values:
        predicted = np.empty(filled.shape, np.float32)
        for rows, left, right, own in self.weights:
            np.dot(left, filled[rows] if right is None else right @ filled[rows], out=predicted[rows])
            if own is not None:
                _subtract_product(*own, filled[rows], predicted[rows])
        return predicted


def predictable(layout: Layout) -> Mask:
    """The rows that other families of the reference can predict, in regions with a spread to judge by."""
    usable = predictor(region_designs(layout), layout).error < FLAT_PRIOR**0.25
    for rows in layout.region_rows:
        reference = layout.covariates[rows][usable[rows] & layout.reference_rows[rows]]
        n = len(reference)
        usable[rows] &= n >= FEWEST_REFERENCE and n - design_basis(reference).shape[1] >= FEWEST_REFERENCE - 1
    if usable.any() and not usable.all():  # A row that goes may be all that others were predicted from.
        usable[usable] = predictable(layout.keep(usable))
    return usable


def predictor(factors: list[Factors], layout: Layout) -> Predictor:
    """Kriging with each family left out in turn.

    With L the factor scores beside the design (whose prior is flat), A = I + L_ref' L_ref and the hat matrix
    H = L A^-1 L_ref', a reference family f has the residual (I - H_ff)^-1 (x - H x)_f with covariance
    (I - H_ff)^-1. Other subjects have x - H x, with variance 1 + diag(L A^-1 L').
    """
    weights, variances = [], []
    covariance = np.zeros((layout.n_subjects if layout.n_subjects <= MOST_LEAKY_SUBJECTS else 0,) * 2)
    part = np.repeat(np.arange(len(factors)), [len(found.basis) for found in factors])
    family = layout.family[layout.subject] * len(factors) + part
    for rows, scores, basis in _in_batches(factors):
        loadings = np.hstack([scores, basis * FLAT_PRIOR**0.5])
        is_reference, subject = layout.reference_rows[rows], layout.subject[rows]
        known = loadings * is_reference[:, None]
        solved = np.linalg.solve(np.eye(known.shape[1]) + known.T @ known, loadings.T)
        right = solved * is_reference
        left, own, inflation = _held_out(loadings, right, family[rows])
        weights.append(_weights(rows, left, right, own))
        variances.append(np.where(is_reference, inflation, 1 + np.einsum("ij,ji->i", loadings, solved)))
        member = is_reference * (subject == np.arange(len(covariance))[:, None]) * 1.0
        covariance += np.diag(member.sum(1)) - (member @ known) @ (right @ member.T)
    return Predictor(weights, np.sqrt(np.concatenate(variances)).astype(np.float32), *_leak(covariance))


def _in_batches(factors: list[Factors]) -> Iterator[Factors]:
    """Parts share a matrix while its zeros cost less than a product for each."""
    batch: list[Factors] = []
    n_rows = n_columns = 0
    for part in factors:
        height, width = len(part.basis), part.scores.shape[1] + part.basis.shape[1]
        if batch and n_rows + height > SMALL_ROWS and n_columns + width > FEW_COLUMNS:
            yield side_by_side(batch)
            batch, n_rows, n_columns = [], 0, 0
        batch, n_rows, n_columns = [*batch, part], n_rows + height, n_columns + width
    yield side_by_side(batch)


def _held_out(loadings: Matrix, right: Matrix, family: Codes) -> tuple[Matrix, Entries, Matrix]:
    """B L, B - I and the diagonal of B, the matrix with a block (I - H_ff)^-1 for each family f."""
    order, sizes = np.argsort(family, kind="stable"), np.bincount(family)[family]
    left, diagonal, entries = np.empty_like(loadings), np.empty(len(family)), []
    for size in np.unique(sizes):
        members = order[sizes[order] == size].reshape(-1, size)
        blocks = np.linalg.inv(np.eye(size) - loadings[members] @ right.T[members].mT)
        left[members], diagonal[members] = blocks @ loadings[members], blocks.diagonal(0, 1, 2)
        entries.append(
            (members.repeat(size), members.repeat(size, 0).ravel(), (blocks - np.eye(size)).ravel())
        )
    return left, Entries(*map(np.concatenate, zip(*entries, strict=True))), diagonal


def _weights(rows: slice, left: Matrix, right: Matrix, own: Entries) -> Weights:
    """In whichever form is less work to apply."""
    if len(left) > SMALL_ROWS + 2 * len(right) + ENTRY_COST * len(own.rows) / len(left):
        own = own._replace(values=own.values.astype(np.float32))
        return Weights(rows, left.astype(np.float32), right.astype(np.float32), own)
    whole = left @ right
    whole[own.rows, own.columns] -= own.values
    return Weights(rows, whole.astype(np.float32))


def _leak(covariance: Matrix) -> tuple[Values, float]:
    """The correlation, and Satterthwaite's degrees of freedom for it over the n - 1 of a plain mean."""
    informative = covariance.diagonal() > 1e-4
    scale = informative / np.sqrt(np.maximum(covariance.diagonal(), 1e-4))
    correlation = covariance * np.outer(scale, scale)
    n = np.count_nonzero(informative)
    share = n * n / np.square(correlation).sum() / (n - 1) if n > 1 else 1
    return correlation.astype(np.float32), float(share)


@kernel
def _subtract_product(rows: Codes, columns: Codes, weights: Values, values: Values, target: Values) -> None:
    for entry in range(len(rows)):
        row, column, weight = rows[entry], columns[entry], weights[entry]
        for gene in range(values.shape[1]):
            target[row, gene] -= weight * values[column, gene]
