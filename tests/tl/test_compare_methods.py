import numpy as np
import pytest

import standout as so
from standout.errors import StandoutError
from standout.methods.comparators import recovery


def test_a_ranking_worked_by_hand():
    evidence = np.array([9, 8, 7, 6, 6, 5, np.nan])
    truth = np.array([1, 1, 0, 1, 0, 0, 1], bool)
    assert recovery.of_ranking(evidence, truth, 0.7) == pytest.approx((2 / 4, (1 + 1 + 3 / 5) / 4))
    assert recovery.of_ranking(evidence, truth, 0.6).missed == 1 / 4


def test_a_call_in_the_wrong_direction_is_false():
    assert recovery.of_calls(np.int8([1, 1, -1, 0, 0]), np.int8([1, -1, 0, 1, 1])) == (3, 1 / 4, 2 / 3)


def test_subject_methods_with_every_kind_of_output():
    adata = so.datasets.simulate(n_genes=600, n_controls=10, n_outliers=0)
    planted = so.datasets.plant(
        adata, fold=64, decoy_share=0, group="group", reference="control", scale="log2"
    )
    scores = so.tl.compare_methods(planted, ["subject_outliers", "median_z", "eva", "copa", "ppst"])
    assert scores.loc["subject_outliers", ["recall", "missed", "genes_missed"]].tolist() == [1, 0, 0]
    assert scores.loc["eva", "recall"] > 0.5 and scores.loc["median_z", "false_share"] > 0.5
    assert scores.loc["copa"].notna().tolist() == [False] * 5 + [True]
    assert not so.get.results(planted)


def test_tissue_methods():
    planted = so.datasets.plant(so.datasets.tissues(), unit="tissue", fold=64, share=0.1, scale="log2")
    scores = so.tl.compare_methods(planted, ["tissue_outliers", "aic", "roku", "tau", "anova"])
    assert scores.loc["aic", "recall"] > 0.9 and scores.loc["tissue_outliers", "genes_missed"] < 0.2
    assert scores["genes_missed"].notna().all()


def test_stored_results_are_scored_as_they_are():
    adata = so.datasets.simulate(n_genes=300)
    for threshold in (1, 100):
        so.tl.median_z(adata, threshold=threshold, max_outliers=None, scale="log2", key_added=f"z{threshold}")
    assert so.tl.compare_methods(adata)["recall"].to_dict() == {"z1": 1, "z100": 0}


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        (None, {}, "nothing to compare"),
        (["robustness"], {}, "nor a detector"),
        (["aic"], {}, "not planted by tissue"),
        (["eva"], {"truth": "answers"}, "no layer 'answers'"),
        (["eva"], {"precision": 90}, "precision must be"),
    ],
)
def test_mistakes_are_explained(methods, options, message):
    planted = so.datasets.plant(so.datasets.simulate(n_genes=100), scale="log2")
    with pytest.raises(StandoutError, match=message):
        so.tl.compare_methods(planted, methods, **options)
