"""From the statistics of all genes to p-values, calls, and the fold change that could have been called."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from standout.methods.subject_test.model import Model, Tested
from standout.methods.subject_test.sums import Codes, Each, Matrix, Values, median
from standout.methods.subject_test.tails import EDGES, Tail, fit_tails, to_pvalues
from standout.numerics.fdr import adjust

POWER = 0.8


class Decision(NamedTuple):
    """calls, score, pvalues, qvalues: subjects x genes. detectable_fold: for each gene."""

    calls: NDArray[np.int8]
    score: Values
    pvalues: Values
    qvalues: Values
    detectable_fold: Values
    typical_fold: float
    n_tests: int
    tails: list[Tail]


def decide(tested: Tested, model: Model, candidates: Codes | slice, fdr: float, each: Each) -> Decision:
    """Benjamini-Hochberg over all subjects at the `candidates` among the genes. This uses `tested` up.

    A p-value from one region is at least the rate of spikes that large: the chance that a single measurement
    is simply bad.
    """
    # Found first, while there is room for the masks.
    upward = 3 if np.count_nonzero(tested.observed > 1) > np.count_nonzero(tested.observed == 1) else 1
    tails = fit_tails(tested.position, tested.observed, tested.tied, model.df, model.layout.has_cases, each)
    beyond = np.array(list(each(Tail.beyond, tails)))
    table = np.vstack([np.maximum(beyond[:2], model.spikes / 2), beyond[2:]])
    pvalues, score = to_pvalues(tested.position, tested.observed, table, each)
    qvalues = adjust(pvalues[:, candidates])
    if qvalues.shape != pvalues.shape:
        among_candidates, qvalues = qvalues, np.full_like(pvalues, np.nan)
        qvalues[:, candidates] = among_candidates
    n_tests = qvalues.size - int(np.count_nonzero(np.isnan(qvalues)))
    is_called = qvalues <= fdr
    called, calls = np.flatnonzero(is_called), is_called.view(np.int8)
    calls.flat[called] = np.sign(score.flat[called])

    next_call = fdr * min((len(called) + 1) / max(n_tests, 1), 1)
    poisson_share = tested.floor_share * (model.layout.depth is not None)
    folds = _detectable_fold(tested.error, poisson_share, next_call, tails[upward], beyond[upward])
    # Genes that are mostly zeros would dominate the typical figure in RNA-seq.
    typical = median(np.where(tested.tied, np.nan, folds)[candidates])
    return Decision(calls, score, pvalues, qvalues, folds, typical, n_tests, tails)


def _detectable_fold(
    error: Values, poisson_share: Values, threshold: float, tail: Tail, beyond: Matrix
) -> Values:
    """The rise whose p-value falls below `threshold` about four times in five.

    Noise is even on the log scale, but for the `poisson_share` of it, which is even on the square-root scale.
    """
    critical = np.interp(-math.log(threshold / 2), -np.log(beyond), EDGES)
    # Both the effect and its estimated standard error vary.
    needed = critical + special.ndtri(POWER) * np.sqrt(tail.width**2 + critical**2 / (2 * tail.df))
    power = np.maximum(poisson_share, 1e-3) / 2
    return np.exp(np.minimum(np.log1p(power * error * np.float32(needed * math.log(2))) / power, 80))
