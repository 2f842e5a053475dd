"""The tissue test where a replicate has the wrong tissue, or no known donor."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_array_equal

import standout as so

KEY = "tissue_outliers"


def panel(n_tissues=5, n_replicates=3, *, tissue_sd=1.5, donor_sd=0.0, depth_sd=0.3, seed=0):
    rng = np.random.default_rng(seed)
    tissue, donor = np.divmod(np.arange(n_tissues * n_replicates), n_replicates)
    logs = rng.normal(6, 2, 1500) + rng.normal(0, tissue_sd, (n_tissues, 1500))[tissue]
    logs += rng.normal(0, donor_sd, (n_replicates, 1500))[donor] + rng.normal(0, 0.25, logs.shape)
    counts = rng.poisson(np.exp2(logs - np.abs(rng.normal(0, depth_sd, (len(logs), 1)))))
    return AnnData(
        counts.astype(np.float32),
        pd.DataFrame({"region": [f"t{code}" for code in tissue]}).rename(index="s{}".format),
    )


def calls(adata, scale="counts", **options):
    so.tl.tissue_outliers(adata, scale=scale, **options)
    return so.get.calls(adata, KEY).to_numpy()


def flagged(adata):
    return so.get.samples(adata, KEY).query("resembles != ''")["resembles"].to_dict()


@pytest.mark.parametrize("scale", ["counts", "linear"])
@pytest.mark.parametrize("wrong", [{"s0": "t1"}, {"s0": "t1", "s3": "t0"}])
def test_a_mislabelled_replicate_is_named_and_left_out(wrong, scale, caplog):
    adata = panel()
    right, expected = adata.obs["region"].copy(), calls(adata[~adata.obs_names.isin(wrong)].copy(), scale)
    adata.obs.loc[list(wrong), "region"] = list(wrong.values())
    found = calls(adata, scale)
    assert flagged(adata) == right[list(wrong)].to_dict()
    assert "are left out: 's0'" in caplog.text
    assert np.count_nonzero(found != expected) < 0.05 * np.count_nonzero(expected)
    assert np.count_nonzero(calls(adata, scale, exclude_flagged=False)) < 0.7 * np.count_nonzero(expected)
    assert len(flagged(adata)) == len(wrong)
    assert (so.get.samples(adata, KEY)["left_out"] == "").all()


def test_the_report_and_the_plot_show_what_was_left_out(tmp_path):
    adata = panel()
    adata.obs.loc["s0", "region"] = "t1"
    calls(adata)
    so.write(adata, tmp_path / "results.h5ad")
    adata = so.read(tmp_path / "results.h5ad")
    so.report.write(adata, tmp_path / "report.html")
    page = " ".join((tmp_path / "report.html").read_text(encoding="utf-8").split())
    assert "Much closer to t0 than to its own replicates" in page
    assert "We excluded 1 sample that looked like another tissue." in page
    (cross,) = (line for line in so.pl.tissues(adata, "0").lines if line.get_label() == "left out")
    assert cross.get_xdata() == pytest.approx(so.get.expression(adata, KEY, ["0"]).iloc[0, 0])


@pytest.mark.parametrize(
    "design",
    [
        {"n_replicates": 2, "tissue_sd": 0.1, "donor_sd": 1.0},
        {"n_replicates": 12, "tissue_sd": 0.0},
        {"n_replicates": 8, "tissue_sd": 0.3, "depth_sd": 4.0},
    ],
)
def test_sound_replicates_are_not_flagged(design):
    for seed in range(5):
        calls(adata := panel(**design, seed=seed))
        assert not flagged(adata)


def test_nothing_is_left_out_where_the_labels_are_in_doubt_as_a_whole(caplog):
    adata = panel(3)
    adata.obs["region"] = np.roll(adata.obs["region"].to_numpy(), 1)
    calls(adata)
    assert len(flagged(adata)) == 3
    assert (so.get.samples(adata, KEY)["left_out"] == "").all()
    assert "Nothing says which are sound" in caplog.text


@pytest.mark.parametrize("fault", ["another tissue", "an unknown tissue", "few reads"])
def test_of_two_replicates_that_disagree_the_sound_one_is_never_dropped(fault, caplog):
    adata, rng = panel(6, 2), np.random.default_rng(1)
    adata.X[2:4] = rng.poisson(adata.X[0] * rng.lognormal(0, 0.2, (2, adata.n_vars)))  # t1 is akin to t0.
    adata.X[1] = {
        "another tissue": rng.poisson(adata.X[6]),
        "an unknown tissue": rng.permutation(adata.X[1]),
        "few reads": rng.poisson(adata.X[1] / 300),
    }[fault]
    found = calls(adata)
    assert "Replicates disagree, which costs many calls: 's0', 's1'." in caplog.text
    assert_array_equal(found, calls(adata, exclude_flagged=False))


def test_a_label_for_a_mixture_of_the_other_tissues_is_left_out():
    adata = panel()
    adata.obs.loc[adata.obs_names[::3], "region"] = "unknown"
    assert np.count_nonzero(calls(adata)) > 500
    assert (so.get.samples(adata, KEY)["left_out"] != "").tolist() == [True, False, False] * 5


@pytest.mark.parametrize("donors", [["unknown"] * 15, ["pool"] * 14 + ["P1"]])
def test_replicates_of_unknown_donors_stay_replicates(donors):
    expected = calls(adata := panel())
    adata.obs["subject"] = donors
    assert_array_equal(calls(adata), expected)
