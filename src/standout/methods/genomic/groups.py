"""Cases against controls, from outliers that were called without knowing who is which."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

TIE = 1e-9
BATCH = 1000  # Permutations at a time.


class Recurrence(NamedTuple):
    pvalues: NDArray[np.float64]
    qvalues: NDArray[np.float64]


def recurrence(
    case_outliers: NDArray[Any], outliers: NDArray[Any], cases: NDArray[Any], subjects: NDArray[Any]
) -> Recurrence:
    """Fisher's one-sided exact test for each gene, from its counts of outliers and of tested subjects.

    Most genes have too few outliers ever to reach a small p-value, and should not count against the rest. The
    FDR at a threshold t is therefore the sum over genes of P(p <= t) under the null, over the number of genes
    with p <= t: the Benjamini-Hochberg-Heyse procedure.
    """
    tables, table_of, n_genes = np.unique(
        np.stack([outliers, cases, subjects], axis=1), axis=0, return_inverse=True, return_counts=True
    )
    pvalues = np.ones(len(outliers))
    attainable, expected = [np.ones(1)], [np.zeros(1)]
    for number, (n_outliers, n_cases, n_subjects) in enumerate(tables.tolist()):
        most = min(n_outliers, n_cases)
        counts = np.arange(most, max(n_outliers - (n_subjects - n_cases), 0) - 1, -1)
        ways = _log_choose(n_cases, counts) + _log_choose(n_subjects - n_cases, n_outliers - counts)
        chances = np.exp(ways - _log_choose(n_subjects, n_outliers))
        tails = np.minimum(np.cumsum(chances), 1)
        genes = table_of.ravel() == number
        pvalues[genes] = tails[most - case_outliers[genes]]
        attainable.append(tails)
        expected.append(n_genes[number] * chances)
    levels = np.concatenate(attainable)
    order = np.argsort(levels)
    thresholds, rank_of = np.unique(pvalues, return_inverse=True)
    reach = thresholds * (1 + TIE)
    false = np.cumsum(np.concatenate(expected)[order])[np.searchsorted(levels[order], reach, "right") - 1]
    rates = np.minimum(false / np.searchsorted(np.sort(pvalues), reach, "right"), 1)
    return Recurrence(pvalues, np.maximum(np.minimum.accumulate(rates[::-1])[::-1][rank_of], pvalues))


def _log_choose(n: Any, k: Any) -> Any:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def without(values: NDArray[Any], covariate: NDArray[Any]) -> NDArray[np.float64]:
    """Subjects x tests less their regression on a covariate, which may have a column for each test."""
    values, covariate = values - values.mean(axis=0), covariate - covariate.mean(axis=0)
    squares = (covariate**2).sum(axis=0)
    return values - covariate * (values * covariate).sum(axis=0) / np.where(squares > TIE, squares, np.inf)


def permutation_pvalues(
    values: NDArray[Any], is_case: NDArray[np.bool_], n_permutations: int, seed: int
) -> NDArray[np.float64]:
    """Two-sided p-values for the groups' difference in the mean of subjects x tests."""
    rng, labels = np.random.default_rng(seed), is_case - is_case.mean()
    observed = np.abs(labels @ values) - TIE
    reached = np.ones(values.shape[1])
    for start in range(0, n_permutations, BATCH):
        shuffled = rng.permuted(np.tile(labels, (min(BATCH, n_permutations - start), 1)), axis=1)
        reached += (np.abs(shuffled @ values) >= observed).sum(axis=0)
    return reached / (n_permutations + 1)
