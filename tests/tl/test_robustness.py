import itertools
from collections import Counter

import anndata
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from tissue_profiles import KADOTA, atlas_of, rough_profiles

import standout as so
from standout.cli import main
from standout.errors import StandoutError
from standout.methods.published.robustness import leave_outs

COUNTS = ["tp", "tn", "fp", "fn"]


def by_calling_the_detector(adata, method, leave_out, options):
    def called(data):
        getattr(so.tl, method)(data, scale="log2", **options)
        return so.get.calls(data, method) != 0

    full = adata.copy()
    truth = called(full)
    tested = so.get.values(full, method, "log2fc").notna()
    pairs = Counter()
    for dropped in itertools.combinations(truth.index, leave_out):
        found = called(adata[~adata.obs["region"].isin(dropped)].copy())
        counted = tested.loc[found.index].to_numpy()
        pairs.update(zip(truth.loc[found.index].to_numpy()[counted], found.to_numpy()[counted], strict=True))
    share = truth.to_numpy().sum() / tested.to_numpy().sum()
    return [share, pairs[True, True], pairs[False, False], pairs[False, True], pairs[True, False]]


@pytest.mark.parametrize(
    ("options", "counts", "accuracy", "mcc"),
    [
        ({"n_max": [3, 4, 5]}, [27, 63, 0, 0], 1, 1),
        ({}, [27, 63, 0, 0], 1, 1),
        ({"method": "sprent"}, [16, 67, 5, 2], 0.9222, 0.7750),
    ],
)
def test_the_papers_example(options, counts, accuracy, mcc):
    table = so.tl.robustness(atlas_of(KADOTA), scale="log2", **options)
    assert table[[*COUNTS, "accuracy", "mcc"]].round(4).drop_duplicates().to_numpy().tolist() == [
        [*counts, accuracy, mcc]
    ]


@pytest.mark.parametrize(
    ("method", "sweeps", "leave_out"),
    [
        ("aic", {"n_max": [1, 0.5, 6], "penalty": [1, 2]}, 1),
        ("aic", {"n_max": [2, 0.5]}, 2),
        ("bic", {"penalty": [1, 2]}, 1),
        ("sprent", {"k": [3, 5]}, [1, 2]),
    ],
)
def test_a_sweep_equals_calling_the_detector(method, sweeps, leave_out):
    adata = atlas_of(*np.log2(1 + rough_profiles(9, 300, missing=0.15)), regions="abcdefgaa")
    table = so.tl.robustness(adata, method=method, leave_out=leave_out, scale="log2", **sweeps)
    assert not so.get.results(adata)
    assert len(table) == np.prod([len(values) for values in sweeps.values()]) * np.size(leave_out)
    for row in table.to_dict("records"):
        expected = by_calling_the_detector(
            adata, method, row["leave_out"], {name: row[name] for name in sweeps}
        )
        assert [row[name] for name in ["outlier_share", *COUNTS]] == expected


@pytest.mark.parametrize("n_replicates", [1, 3])
def test_the_recommended_test_equals_calling_it(n_replicates):
    adata = so.datasets.simulate_tissues(
        n_tissues=7, n_replicates=n_replicates, n_genes=600, n_selective=60, fold=6
    )
    table = so.tl.robustness(adata, method="tissue_outliers", fdr=[0.05, 0.3], min_fold=3, scale="log2")
    assert not so.get.results(adata)
    assert table["tp"].min() > 0
    for row in table.to_dict("records"):
        expected = by_calling_the_detector(adata, "tissue_outliers", 1, {"fdr": row["fdr"], "min_fold": 3})
        assert [row[name] for name in ["outlier_share", *COUNTS]] == expected


def test_too_many_subsets_are_sampled_with_the_seed():
    subsets = leave_outs(8, 3, 50, seed=1)
    assert len(np.unique(subsets, axis=0)) == 50
    assert set(subsets.sum(axis=1)) == {5}
    adata = atlas_of(*np.random.default_rng(0).standard_t(2, (200, 30)))
    first, again, other = (
        so.tl.robustness(adata, leave_out=5, max_subsets=10, seed=seed, scale="log2") for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)
    assert first[COUNTS].sum(axis=1).item() == first["n_subsets"].item() * 25 * 200


def test_mcc_is_undefined_without_outliers():
    row = so.tl.robustness(atlas_of(range(10)), method="sprent", scale="log2").iloc[0]
    assert (row["outlier_share"], row["accuracy"]) == (0, 1)
    assert np.isnan(row["mcc"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "tau"}, "method must be one of"),
        ({"k": 5}, "aic has no option 'k'"),
        ({"n_max": []}, "n_max must be a number or"),
        ({"n_max": "9:27"}, "n_max must be a number or"),
        ({"n_max": [3, 3.5]}, "whole number of tissues"),
        ({"n_max": range(2000)}, "the limit is"),
        ({"method": "sprent", "k": [1, 0]}, "k must be positive"),
        ({"method": "tissue_outliers", "fdr": [0.1, 5]}, "fdr must be"),
        ({"leave_out": 0}, "leave_out must be"),
        ({"leave_out": 8}, "3 tissues must remain"),
        ({"max_subsets": 0}, "max_subsets must be"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(StandoutError, match=message):
        so.tl.robustness(atlas_of(KADOTA), scale="log2", **options)


def test_on_the_atlas_aic_is_steadier_than_sprent(shared):
    adata = anndata.read_h5ad(shared / "data/gse2361_ge2005.h5ad")
    aic = so.tl.robustness(adata, n_max=[9, 18, 27])
    sprent = so.tl.robustness(adata, method="sprent", k=[4, 5, 6])
    assert aic["mcc"].min() > sprent["mcc"].max()
    assert np.ptp(aic["outlier_share"]) < np.ptp(sprent["outlier_share"]) / 10


class TestCommand:
    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        so.write(atlas_of(KADOTA), "example.h5ad")

    def run(self, options, source="example.h5ad"):
        arguments = ["robustness", source, "--scale", "log2", *options.split()]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    def test_each_sweep_goes_to_the_methods_that_take_it(self):
        result = self.run("--n-max 3:5 --k 4.8:5:0.1,6 -o out")
        assert result.exit_code == 0, result.output
        assert "0.7750" in result.output
        table = pd.read_csv("out/robustness.tsv", sep="\t")
        assert table["method"].tolist() == ["aic"] * 3 + ["sprent"] * 4
        assert table["n_max"].dropna().tolist() == [3, 4, 5]
        assert table["k"].dropna().tolist() == [4.8, 4.9, 5, 6]
        assert table.loc[table["k"] == 5, COUNTS].to_numpy().tolist() == [[16, 67, 5, 2]]

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ("--method aic --k 5", "--k has no effect"),
            ("--k five", "such as"),
            ("--k 6:4", "such as"),
            ("--k 1:2:0", "such as"),
            ("--k 1:inf", "such as"),
            ("--k 1:1e12", "at most"),
            ("--leave-out 9", "--leave-out 9"),
        ],
    )
    def test_bad_options_get_a_short_error(self, options, message):
        result = self.run(options)
        assert result.exit_code != 0
        assert message in result.output

    def test_the_input_is_not_overwritten(self, tmp_path):
        table = tmp_path / "robustness.tsv"
        atlas_of(KADOTA, KADOTA).to_df().T.to_csv(table, sep="\t")
        before = table.read_bytes()
        assert "overwritten" in self.run("-o .", source=table.name).output
        assert table.read_bytes() == before
