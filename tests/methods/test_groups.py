import numpy as np
import pytest
from scipy import stats

from standout.methods.genomic import groups


def test_recurrence_is_fishers_one_sided_test():
    tables = np.array(
        [[5, 5, 16, 33], [3, 7, 10, 30], [0, 2, 5, 9], [0, 0, 5, 9], [4, 8, 4, 8], [3, 7, 4, 8]]
    )
    expected = [
        stats.fisher_exact([[a, m - a], [k - a, n - m - k + a]], "greater")[1] for a, k, m, n in tables
    ]
    assert groups.recurrence(*tables.T).pvalues == pytest.approx(expected)


def test_genes_that_cannot_be_significant_cost_nothing():
    tables = np.array([[8, 8, 16, 32]] + [[1, 1, 16, 32], [0, 1, 16, 32]] * 500)
    found = groups.recurrence(*tables.T)
    assert found.qvalues[0] == pytest.approx(found.pvalues[0])
    assert found.qvalues[1:].min() > 0.9


def test_recurrence_makes_a_discovery_in_few_relabellings():
    rng = np.random.default_rng(0)
    outlying = rng.random((40, 300)) < rng.beta(0.7, 5, 300) * rng.uniform(0.3, 1.7, (40, 1))
    sizes = np.full(300, 20), np.full(300, 40)
    smallest = [
        groups.recurrence(
            outlying[rng.permutation(40)[:20]].sum(axis=0), outlying.sum(axis=0), *sizes
        ).qvalues.min()
        for _ in range(400)
    ]
    assert 0.01 < np.mean(np.array(smallest) <= 0.05) < 0.075


def test_permutation_pvalues_match_the_exact_ones():
    values, is_case = np.random.default_rng(0).exponential(size=(10, 3)), np.arange(10) < 4
    values[is_case] += [0, 1, 2]

    def distance(cases, controls, axis):
        return np.abs(cases.mean(axis) - controls.mean(axis))

    exact = stats.permutation_test(
        (values[is_case], values[~is_case]), distance, alternative="greater"
    ).pvalue
    assert groups.permutation_pvalues(values, is_case, 20_000, 0) == pytest.approx(exact, abs=0.01)
