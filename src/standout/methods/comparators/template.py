"""Template matching (Pavlidis and Noble 2001)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.moments import moments, spread
from standout.numerics.status import Status
from standout.numerics.student_tails import two_sided

EXACT_BELOW = 0.1


class Match(NamedTuple):
    """`r` and `pvalues` have a row for each template."""

    r: NDArray[np.float32]
    pvalues: NDArray[np.float32]
    status: NDArray[np.uint8]


def match(values: NDArray[np.float64], members: NDArray[np.bool_] | None) -> Match:
    """Pearson's r with a template that is 1 in the `members` and 0 elsewhere, or with each tissue's own.

    With m of N tissues in the template, r = sum(x - mean over the m) / sqrt(SS m (N - m) / N), where SS is
    the gene's sum of squares about its mean, and t = r sqrt((N - 2) / (1 - r^2)) on N - 2 degrees of freedom.
    """
    gene = moments(values)
    n, status = gene.counts, gene.status
    with np.errstate(divide="ignore", invalid="ignore"):
        r, m = values - gene.mean, np.ones_like(n)
        if members is not None:
            r, m = np.nansum(r[members], axis=0, keepdims=True), (~np.isnan(values[members])).sum(axis=0)
            status[(status == Status.TESTED) & ((m == 0) | (m == n))] = Status.TOO_FEW_VALUES
        r *= np.where(status == Status.TESTED, np.sqrt(n / (spread(values, gene) * m * (n - m))), np.nan)
        t = r * np.sqrt((n - 2) / np.maximum(1 - r * r, 0))
    return Match(r.astype(np.float32), _pvalues(t, np.maximum(n - 2, 1)), status)


def _pvalues(t: NDArray[np.float64], df: NDArray[np.intp]) -> NDArray[np.float32]:
    """Two-sided. Interpolation serves for the many that are far from significant."""
    from scipy.special import stdtr

    freedom = np.tile(df.astype(np.float32), (len(t), 1))
    pvalues = two_sided(t.astype(np.float32), freedom)
    small = np.flatnonzero(~(pvalues >= EXACT_BELOW))
    pvalues.flat[small] = 2 * stdtr(freedom.flat[small], -np.abs(t.flat[small]))
    return pvalues
