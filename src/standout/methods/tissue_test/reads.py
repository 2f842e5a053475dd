"""What one read is worth in CPM, TPM and the like, which do not say.

Levels are tissues x genes in log2, with -inf for a zero. Results are in log2 too, and -inf if nothing shows.
"""

import numpy as np
from numpy.typing import NDArray

from standout.numerics.order import median

FEWEST_GENES = 200
MOST_ZEROS = 0.34  # A gene with more has no usual level to fall from.
FAINT_GENES = 0.25
LEAST_CONTRAST = 2.0  # Between faint and strong genes. Values that were centred on each gene have none.
# Chance falls are commonest in short genes, whose reads are worth most, and chance zeros even more so.
FALL_FACTOR = 4.0
ZERO_RAISE = 2.0  # In log2.
FEWEST_SPARSE_VALUES = 50
FAINTEST = 0.01  # The quantile of a tissue's positive values that follows its depth.
SINGLE_READS = 0.25  # At least this share of the positive values of sparse genes are one read.
MOST_STEP = 2.5  # In log2, from a tissue's faintest values, which are single reads of long genes.
SURE_READS = 32.0  # A gene with this many has no zeros by chance.
MOST_LOSSES = 0.01  # Of such genes, real tissues lack about one in a thousand altogether.

Cells = NDArray[np.float32]
Tissues = NDArray[np.float64]


def zero_share(level: Cells) -> NDArray[np.float64]:
    """Of each gene's values, with NaN left out."""
    return np.isneginf(level).sum(axis=0) / np.maximum((~np.isnan(level)).sum(axis=0), 1)


def _present(level: Cells) -> NDArray[np.bool_]:
    return ~np.isnan(level).all(axis=1)


def of_sparse_genes(level: Cells) -> Tissues:
    """One read in each tissue, from the genes that are zero in most: their other values are often just one.

    Tissues differ as their faintest values do, since a tissue's own markers are sparse genes too.
    """
    positive = np.isfinite(level)
    sparse = zero_share(level) >= 0.5
    if np.count_nonzero(positive[:, sparse]) < FEWEST_SPARSE_VALUES:
        return np.full(len(level), -np.inf)
    rising = np.sort(np.where(positive, level, np.inf), axis=1)
    faintest = rising[np.arange(len(level)), (FAINTEST * positive.sum(axis=1)).astype(np.intp)].astype(float)
    step = np.quantile((level[:, sparse] - faintest[:, None])[positive[:, sparse]], SINGLE_READS)
    return np.where(positive.any(axis=1), faintest + min(step, MOST_STEP), -np.inf)


def of_falls(level: Cells) -> Tissues:
    """The read by which each tissue's falls are judged. It needs no zeros, so it shows in filtered data too.

    If a read is worth u, counting gives x / m the variance u / m about a gene's median m. So u is the slope,
    against 1 / m, of twice the squared shortfall of x / m below 1, which no outlier can take past 2. It is
    taken from strong genes to faint ones, less its standard error, and is at least the median tissue's.
    """
    usual = median(level)
    shown = np.isfinite(usual) & (zero_share(level) <= MOST_ZEROS)
    unknown = np.full(len(level), -np.inf)
    if np.count_nonzero(shown) < FEWEST_GENES:
        return unknown
    low, middle = np.quantile(usual[shown], [FAINT_GENES, 0.5])
    bands = shown & (usual <= low), shown & (usual >= middle)
    faint, strong = (np.exp2(low - usual[genes], dtype=float).mean() for genes in bands)
    if faint < LEAST_CONTRAST * strong:
        return unknown
    means, errors = zip(*(_shortfall(level[:, genes] - usual[genes]) for genes in bands), strict=True)
    excess = means[0] - means[1]
    excess = np.maximum(excess - np.hypot(*errors), np.median(excess[_present(level)])).clip(0)
    with np.errstate(divide="ignore"):
        return low + np.log2(FALL_FACTOR * excess / (faint - strong))


def _shortfall(deviation: Cells) -> tuple[Tissues, Tissues]:
    """Each tissue's mean of twice the squared shortfall, and its standard error."""
    squares = 2 * (1 - np.exp2(np.fmin(deviation, 0), dtype=float)) ** 2
    n = np.maximum(np.count_nonzero(~np.isnan(deviation), axis=1), 1)
    mean = squares.sum(axis=1) / n
    return mean, np.sqrt(np.maximum((squares**2).sum(axis=1) / n - mean**2, 0) / n)


def zero_ceilings(level: Cells, read: Tissues) -> Cells:
    """The most that each zero may stand for; -inf for the other cells.

    It is one `read` of a short gene, unless a lower value of the gene shows that its reads are worth less.
    """
    zero = np.isneginf(level)
    genes = np.flatnonzero(zero.any(axis=0) & np.isfinite(level).any(axis=0))
    with np.errstate(invalid="ignore"):
        reads = level[:, genes] - read[:, None]
    lowest = np.min(reads, axis=0, where=np.isfinite(reads), initial=ZERO_RAISE)
    ceilings = np.full(level.shape, -np.inf, np.float32)
    ceilings[:, genes] = np.where(zero[:, genes], read[:, None] + lowest, -np.inf)
    return ceilings


def zeros_are_gaps(level: Cells, read: Tissues) -> bool:
    """Whether the usual tissue has too many zeros in strong genes, as where 0 marks a failed fit."""
    strong = median(level) >= read[:, None] + np.log2(SURE_READS)
    lost = (strong & np.isneginf(level)).sum(axis=1) / np.maximum(strong.sum(axis=1), FEWEST_GENES)
    return bool(lost.any() and np.median(lost[_present(level)]) > MOST_LOSSES)
