"""Each tissue's level, and what its replicates show of their noise."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.tissue_test.donor_effects import DonorDesign
from standout.numerics.kernel import kernel
from standout.numerics.replicates import summarise

DISPERSION = 0.1  # A usual squared biological CV. It sets only the weights: the noise itself is measured.
FEW_READS = 4.0  # Well below this count replicates are averaged as they are, and well above it in logs.
LEAST_READS = 0.5
MOST_STEPS = 12
SETTLED = 1e-4


class TissueMeans(NamedTuple):
    """Tissues x genes. The variance of `level` is a noise factor / `precision` + `donor_error`.

    `squares` / `df` estimates that factor. `counting` is the share of the noise that comes from counting
    reads, and `reads` the log2 of the count in one replicate; for other data they are 0 and `level`.
    """

    level: NDArray[Any]
    precision: NDArray[Any]
    squares: NDArray[Any]
    df: NDArray[Any]
    donor_error: NDArray[Any]
    counting: NDArray[Any]
    reads: NDArray[Any]


def of_logs(
    values: NDArray[np.float64], tissue: NDArray[np.intp], n_tissues: int, donors: DonorDesign | None
) -> TissueMeans:
    """From rows x genes of log2 values."""
    shifts, kept, error = donors.fit(values) if donors else (0.0, 1.0, np.zeros((1, values.shape[1])))
    counts, means, squares = summarise(values - shifts, tissue, n_tissues)
    return TissueMeans(means, counts, squares, kept * np.maximum(counts - 1, 0), error, 0 * means, means)


def of_counts(
    values: NDArray[np.float64],
    depth: NDArray[np.float64],
    tissue: NDArray[np.intp],
    n_tissues: int,
    donors: DonorDesign | None,
) -> TissueMeans:
    """From rows x genes of counts that were divided by each row's `depth`."""
    logs = np.log2(values + 1)
    shifts, kept, error = donors.fit(logs) if donors else (0 * logs, 1.0, np.zeros((1, values.shape[1])))
    counts, start, _ = summarise(logs - shifts, tissue, n_tissues)
    found = np.full((5, *start.shape), np.nan)
    reads, exposure = values * depth[:, None], depth[:, None] * np.exp2(shifts)
    for code in range(n_tissues):
        rows = tissue == code
        _fit_counts(reads[rows].T.copy(), exposure[rows].T.copy(), np.exp2(start[code]) - 1, found[:, code])
    level, precision, squares, counting, typical = found
    return TissueMeans(level, precision, squares, kept * np.maximum(counts - 1, 0), error, counting, typical)


@kernel
def _fit_counts(
    reads: NDArray[np.float64], exposure: NDArray[np.float64], start: NDArray[np.float64], found: NDArray[Any]
) -> None:
    """One tissue's mean m of each gene, from genes x replicates of counts k with expectation u = s m.

    m solves sum w ln((k + a) / (u + a)) = 0, with a = `FEW_READS` and w = (u + a) / (1 + `DISPERSION` u), the
    best weight for negative binomial counts. A mean of logs would make shallow samples look low, and a plain
    mean would let one wild replicate carry the tissue.
    """
    for gene in range(len(reads)):
        seen = np.flatnonzero(~np.isnan(reads[gene] + exposure[gene]))
        if not len(seen):
            continue
        total_depth = 0.0
        for row in seen:
            total_depth += exposure[gene, row]
        least = LEAST_READS * max(1.0, 1 / total_depth)
        mean = max(start[gene], least)
        precision = squares = pull = 0.0
        for _ in range(MOST_STEPS):
            precision = squares = pull = 0.0
            for row in seen:
                expected = exposure[gene, row] * mean
                damped = expected + FEW_READS
                residual = math.log((reads[gene, row] + FEW_READS) / damped) * damped / expected
                weight = expected / (1 + DISPERSION * expected)
                precision += weight
                pull += weight * residual
                squares += weight * residual**2
            step = pull / precision
            before, mean = mean, max(mean * (1 + step if step > 0 else math.exp(step)), least)
            if abs(mean - before) < SETTLED * mean:
                break
        typical = mean * total_depth / len(seen)
        found[0, gene] = math.log2(mean)
        found[1, gene] = precision * math.log(2) ** 2
        # Next to no reads say nothing of the noise.
        found[2, gene] = squares - pull**2 / precision if mean > least else 0.0
        found[3, gene] = 1 / (1 + DISPERSION * typical)
        found[4, gene] = math.log2(typical)
