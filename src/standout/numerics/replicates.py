"""The mean and spread of each tissue's replicates."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.status import Status


class Pooled(NamedTuple):
    """Each gene's sums of squares between and within tissues, and its numbers of tissues and values."""

    between: NDArray[np.float64]
    within: NDArray[np.float64]
    n_tissues: NDArray[np.float64]
    n_values: NDArray[np.float64]

    @property
    def df(self) -> NDArray[np.float64]:
        return self.n_values - self.n_tissues

    def status(self) -> NDArray[np.uint8]:
        """Whether each gene has two tissues to compare, and a spread within tissues to compare them by."""
        status = np.full(len(self.within), Status.TESTED, np.uint8)
        flat = self.within == 0
        status[flat] = np.where(self.between[flat] == 0, Status.CONSTANT, Status.IDENTICAL_REPLICATES)
        status[(self.df == 0) | (self.n_tissues < 2)] = Status.TOO_FEW_VALUES
        status[self.n_values == 0] = Status.NO_VALUES
        return status

    def variance(self) -> NDArray[np.float64]:
        """The variance within tissues; NaN for a gene that cannot be tested."""
        return self.within / np.where(self.status() == Status.TESTED, self.df, np.nan)


class Replicates(NamedTuple):
    """Tissues x genes: how many values are not NaN, their mean, and their sum of squares about it."""

    counts: NDArray[np.float64]
    means: NDArray[np.float64]
    squares: NDArray[np.float64]

    def pooled(self) -> Pooled:
        # Distances from one of the means are exactly 0 if all are equal.
        steps = np.where(self.counts > 0, self.means - np.fmax.reduce(self.means), 0)
        n_values = self.counts.sum(axis=0)
        steps -= (self.counts * steps).sum(axis=0) / np.maximum(n_values, 1)
        between = (self.counts * steps**2).sum(axis=0)
        return Pooled(between, self.squares.sum(axis=0), np.sign(self.counts).sum(axis=0), n_values)


def summarise(values: NDArray[Any], tissue: NDArray[np.intp], n_tissues: int) -> Replicates:
    """Summarise samples x genes, given each sample's tissue."""
    found = np.empty((3, n_tissues, values.shape[1]))
    stops = np.cumsum(np.bincount(tissue, minlength=n_tissues))
    _summarise(values, np.argsort(tissue, kind="stable"), stops, found)
    return Replicates(*found)


@kernel
def _summarise(
    values: NDArray[Any], rows: NDArray[np.intp], stops: NDArray[np.intp], found: NDArray[np.float64]
) -> None:
    # Sums are taken about a tissue's first value, so they do not cancel and equal replicates give exactly 0.
    n_genes = values.shape[1]
    origin = np.empty(n_genes)
    for tissue in range(len(stops)):
        count, total, squares = found[0, tissue], found[1, tissue], found[2, tissue]
        for gene in range(n_genes):
            count[gene] = total[gene] = squares[gene] = 0.0
        for place in range(stops[tissue - 1] if tissue else 0, stops[tissue]):
            source = values[rows[place]]
            for gene in range(n_genes):
                value, first = np.float64(source[gene]), origin[gene]
                origin[gene] = first = first if count[gene] else value
                seen = not np.isnan(value)
                step = value - first if seen else 0.0
                count[gene] += 1.0 if seen else 0.0
                total[gene] += step
                squares[gene] += step * step
        for gene in range(n_genes):
            step = total[gene] / count[gene]
            squares[gene] -= step * total[gene] if count[gene] else 0.0
            total[gene] = origin[gene] + step
