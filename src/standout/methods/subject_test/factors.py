"""Hidden factors: what the samples of a pool of regions share across genes."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Codes, Values, quotient
from standout.methods.subject_test.eligibility import basis_of
from standout.methods.subject_test.layout import Layout

ROUNDS = 3  # Of finding factors, and reweighting genes and samples by what the factors leave.


class Pool(NamedTuple):
    """Regions that share their factors. Values enter multiplied by `weight`, each row's 1 / SD.

    Their inverse covariance is then P = I - basis diag(removed) basis'. The basis is orthonormal: first the
    design, which is removed in full, and then `n_factors` factors. `leave_out` inverts P's block for each
    family, so that leave_out P x are the residuals of each family when predicted from everyone else.
    `ridge` and `gene_weight` place a newcomer among the factors, by the genes that they were learnt from.
    """

    rows: slice
    weight: Values
    basis: Values
    removed: Values
    n_factors: int
    ridge: float
    gene_weight: Values
    leave_out: sparse.csr_array

    def precision(self, values: Values) -> Values:
        weighted = values * self.weight
        weighted -= self.basis @ (self.removed * (self.basis.T @ weighted))
        weighted *= self.weight
        return weighted

    def loadings(self, values: Values) -> Values:
        return self.basis[:, self.basis.shape[1] - self.n_factors :].T @ (values * self.weight)


class Factors(NamedTuple):
    """`error` is the variance of each row's residual, relative to a typical one of its region."""

    pools: list[Pool]
    error: Values

    def precision(self, values: Values) -> Values:
        return _stack([pool.precision(values[pool.rows]) for pool in self.pools])

    def residuals(self, values: Values) -> Values:
        """Each family's values, less their prediction from everyone else."""
        return _stack([pool.leave_out @ pool.precision(values[pool.rows]) for pool in self.pools])


def pool_rows(layout: Layout, most: int) -> list[slice]:
    """Neighbouring regions, while they have at most `most` rows together."""
    pools: list[slice] = []
    for rows in layout.region_rows.values():
        joins = pools and rows.stop - pools[-1].start <= most
        pools.append(slice(pools.pop().start, rows.stop) if joins else rows)
    return pools


def learn_factors(centred: Values, layout: Layout, pools: list[slice], n_factors: int | None) -> Factors:
    """`centred` is rows x genes, and zero at gaps."""
    learnt = [_learn_pool(centred[rows], layout, rows, n_factors) for rows in pools]
    error = np.concatenate([pool.leave_out.diagonal() for pool in learnt])[:, None]
    for rows in layout.region_rows.values():
        error[rows] /= np.median(error[rows])
    return Factors(learnt, error)


def _learn_pool(values: Values, layout: Layout, rows: slice, n_factors: int | None) -> Pool:
    """Factor analysis of the samples. Each gene is scaled by its own residuals, which bounds its say."""
    weight = np.ones((len(values), 1), np.float32)
    gene_weight = quotient(np.float32(1), np.sqrt(np.mean(values**2, axis=0)))
    for turn in range(ROUNDS):
        pool = _pool(values, weight, gene_weight, layout, rows, n_factors)
        if turn < ROUNDS - 1:
            squares = (pool.leave_out @ pool.precision(values)) ** 2 / pool.leave_out.diagonal()[:, None]
            variance = squares.mean(axis=0)
            noise = np.minimum(quotient(squares, variance), c.MOST_SD**2).sum(axis=1) + c.NOISE_PRIOR_GENES[0]
            if values.shape[1] >= c.FEWEST_GENES / 2:
                weight = weight * np.sqrt(noise.mean() / noise)[:, None]
            gene_weight = quotient(np.float32(1), np.sqrt(variance))
    return pool


def _pool(
    values: Values, weight: Values, gene_weight: Values, layout: Layout, rows: slice, n_factors: int | None
) -> Pool:
    design = _design_basis(layout, rows, weight)
    scaled = values * weight * gene_weight
    scaled -= design @ (design.T @ scaled)
    n_genes, free = int(np.count_nonzero(scaled.any(axis=0))) or 1, len(scaled) - design.shape[1]
    eigenvalues, vectors = _components(scaled)
    eigenvalues = np.pad(eigenvalues, (0, len(scaled)))[:free]
    rest = np.cumsum(eigenvalues[::-1])[::-1] / np.arange(free, 0, -1)
    most = min(int(np.count_nonzero(rest > c.ROUNDING * rest[0])) - 2, c.MOST_FACTORS)
    if n_factors is None:
        edge = c.FACTOR_EDGE * (1 + np.sqrt(np.arange(free, 0, -1) / n_genes)) ** 2 * rest
        n_factors = min(int(np.argmin(eigenvalues > edge)), n_genes // c.GENES_PER_FACTOR)
    n_factors = max(min(n_factors, most), 0)
    ridge = rest[n_factors] * free / n_genes  # The eigenvalues' sampling error.
    removed = 1 - (rest[n_factors] + ridge) / (eigenvalues[:n_factors] + ridge)
    basis = np.hstack([design, vectors[:, :n_factors]]).astype(np.float32)
    removed = np.concatenate([np.ones(design.shape[1]), removed]).astype(np.float32)[:, None]
    leave_out = _leave_out(basis * weight, removed, weight, layout.family[layout.subject[rows]])
    return Pool(rows, weight, basis, removed, n_factors, float(ridge), gene_weight, leave_out)


def _components(values: Values) -> tuple[Values, Values]:
    """The eigenvalues of values values', falling, and its leading eigenvectors; from the shorter side."""
    tall = len(values) > values.shape[1]
    eigenvalues, vectors = np.linalg.eigh((values.T @ values if tall else values @ values.T).astype(float))
    eigenvalues, vectors = np.maximum(eigenvalues[::-1], 0), vectors[:, ::-1][:, : c.MOST_FACTORS]
    if tall:
        vectors = quotient(values @ vectors, np.sqrt(eigenvalues[: c.MOST_FACTORS]))
    return eigenvalues, vectors


def _design_basis(layout: Layout, rows: slice, weight: Values) -> Values:
    """Orthonormal columns that span each region's own mean and covariates."""
    columns = []
    for region in np.unique(layout.region[rows]):
        own = layout.region[rows] == region
        basis = basis_of((layout.design[rows] * weight)[own])
        columns.append(np.zeros((len(own), basis.shape[1]), np.float32))
        columns[-1][own] = basis
    return np.hstack(columns)


def _leave_out(basis: Values, removed: Values, weight: Values, family: Codes) -> sparse.csr_array:
    """Families of one size are inverted together."""
    order, sizes = np.argsort(family, kind="stable"), np.bincount(family)
    entries = []
    for size in np.unique(sizes[sizes > 0]):
        members = order[sizes[family[order]] == size].reshape(-1, size)
        own = basis[members].astype(float)
        blocks = np.eye(size) * weight[members] ** 2 - own * removed.T @ own.transpose(0, 2, 1)
        places = np.broadcast_arrays(members[:, :, None], members[:, None, :])
        entries.append(np.reshape([np.linalg.pinv(blocks, c.ROUNDING, hermitian=True), *places], (3, -1)))
    inverse, *cells = np.hstack(entries)
    return sparse.csr_array((inverse, np.array(cells, np.intp)), (len(family),) * 2, np.float32)


def _stack(parts: list[Values]) -> Values:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
