"""What the samples have in common: the known design, and hidden factors."""

from typing import NamedTuple

import numpy as np
from scipy import special

from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.sums import Mask, Matrix, Values, sums

MOST_JOINT_ROWS = 300
JOINT_GENES_PER_ROW = 4
MOST_FACTORS = 60  # In one region. It bounds the work for each value.
EDGE_MARGIN = 1.1
LEAST_NOISE = 0.02
FEWEST_GENES_FOR_TAIL = 200
QUANTILE = 0.99
SHARED = 0.4


class Factors(NamedTuple):
    """scores: rows x hidden factors, in units of the noise. basis: rows x the known design, orthonormal."""

    rows: slice
    scores: Matrix
    basis: Matrix


def region_designs(layout: Layout) -> list[Factors]:
    """Each region's mean and covariates, with no hidden factor."""
    bases = [design_basis(layout.covariates[rows]) for rows in layout.region_rows]
    return [Factors(rows, basis[:, :0], basis) for rows, basis in zip(layout.region_rows, bases, strict=True)]


def design_basis(covariates: Matrix) -> Matrix:
    """Orthonormal columns that span a constant and the covariates, however collinear these are."""
    design = np.hstack([np.ones((len(covariates), 1)), covariates])
    vectors, lengths, _ = np.linalg.svd(design, full_matrices=False)
    return vectors[:, lengths > 1e-6 * lengths[0]]


def side_by_side(parts: list[Factors]) -> Factors:
    """Consecutive rows as one, each part keeping columns of its own."""
    rows, scores, bases = zip(*parts, strict=True)
    return Factors(slice(rows[0].start, rows[-1].stop), _block_diagonal(scores), _block_diagonal(bases))


def _block_diagonal(blocks: tuple[Matrix, ...]) -> Matrix:
    """As in scipy.linalg, whose import would take longer than a small run."""
    whole = np.zeros((sum(map(len, blocks)), sum(block.shape[1] for block in blocks)))
    top = left = 0
    for block in blocks:
        whole[top : top + len(block), left : left + block.shape[1]] = block
        top, left = top + len(block), left + block.shape[1]
    return whole


def can_join(layout: Layout, n_genes: int) -> bool:
    """Whether to let regions predict one another, which pays when subjects are few and genes are many."""
    most_rows = min(MOST_JOINT_ROWS, n_genes // JOINT_GENES_PER_ROW)
    return len(layout.region_rows) > 1 and len(layout.region) <= most_rows


def find_factors(filled: Values, layout: Layout, n_factors: int | None, design: Factors) -> Factors:
    """Probabilistic principal components of the rows' covariance across genes, once the design is removed.

    Each gene is scaled to unit length, so no gene's outlier can make a factor. A component counts as a factor
    while its eigenvalue is above (1 + sqrt(m / G))^2 times the mean of those that remain: the edge of pure
    noise (Marchenko and Pastur) for m remaining dimensions and G genes, each counted by its remaining noise.
    """
    layout = layout.keep(design.rows)
    free = _unit_residuals(filled[design.rows], design.basis.astype(np.float32))
    rank, n_genes = len(free) - design.basis.shape[1], free.shape[1]
    wanted = MOST_FACTORS * len(layout.region_rows) if n_factors is None else n_factors
    count = min(rank - 1, n_genes // 2, wanted)
    if count < 1:
        return design
    variances, vectors = np.linalg.eigh((free @ free.T).astype(float) * rank / n_genes)
    variances, vectors = variances[::-1][:rank], vectors[:, ::-1]
    taken = np.arange(count + 1)
    remaining = np.cumsum(variances[::-1])[::-1][taken] / (rank - taken) * n_genes / (n_genes - taken)

    def above_edge(most: int, genes: Values | int) -> int:
        edge = EDGE_MARGIN * remaining[:most] * (1 + np.sqrt((rank - taken[:most]) / genes)) ** 2
        return most if n_factors else int(np.logical_and.accumulate(variances[:most] > edge).sum())

    count = above_edge(count, n_genes)  # A bound, which spares the loadings of the rest.
    squares = np.square(vectors[:, :count].T.astype(np.float32) @ free)
    unexplained = 1 - np.tri(count, k=-1, dtype=np.float32) @ squares
    count = above_edge(count, unexplained.sum(1) ** 2 / np.einsum("ij,ij->i", unexplained, unexplained))
    noise = max(remaining[count], 0) + LEAST_NOISE
    variances, vectors = np.maximum(variances[:count], 0) + LEAST_NOISE, vectors[:, :count]
    if n_genes >= FEWEST_GENES_FOR_TAIL:
        active = _variance_where_active(squares[:count], variances, noise, rank)
        variances = np.maximum(variances, active * _is_shared(vectors, layout))
    return design._replace(scores=vectors * np.sqrt(np.maximum(variances / noise - 1, 0)))


def _unit_residuals(filled: Values, basis: Values) -> Values:
    """What the design leaves of each gene, at unit length. Genes of which it leaves nothing are dropped."""
    free = np.dot(basis, basis.T @ filled)  # Unlike @, this is fast for a single column.
    np.subtract(filled, free, out=free)
    lengths = np.einsum("ij,ij->j", free, free)
    if not (varying := lengths > 1e-6).all():
        free = free.compress(varying, axis=1)
    free /= np.sqrt(lengths[varying])
    return free


def _is_shared(vectors: Matrix, layout: Layout) -> Mask:
    """Whether others can predict each factor. One subject's many outliers make a factor that they cannot."""
    families = np.where(layout.reference_rows, layout.family[layout.subject], -1)
    shares = sums(vectors.astype(np.float32), families, layout.n_subjects).squares
    return shares.sum(0) - shares.max(0) > SHARED


def _variance_where_active(squares: Values, variances: Matrix, noise: float, rank: int) -> Matrix:
    """Each factor's variance, judged by the QUANTILE of its genes' squared loadings.

    A batch that shifts few genes far has a small eigenvalue, and would be only partly removed from them.
    """
    explained = squares / variances[:, None].astype(np.float32)
    total = explained.sum(0) + np.maximum(1 - squares.sum(0), 0) / np.float32(noise)
    ratios = np.sort(squares * (rank - 1) / np.maximum(total - explained, np.float32(1e-6)))
    place, share = divmod(QUANTILE * (ratios.shape[1] - 1), 1)
    quantile = ratios[:, int(place) : int(place) + 2] @ [1 - share, share]
    return quantile / special.stdtrit(rank - 1, (1 - QUANTILE) / 2) ** 2
