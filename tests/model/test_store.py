import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from builders import from_cube, noise_cube

import standout as so
from standout.model.expression import Expression
from standout.model.labels import grouping
from standout.model.store import Result, store


@pytest.fixture
def adata():
    cube = noise_cube(10, 3, 60)
    cube[2, :, 7] += 4
    cube[5, :, 33] -= 4
    adata = from_cube(cube)
    adata.var["symbol"] = [f"S{gene}" if gene != 33 else "---" for gene in range(60)]
    so.tl.eva(adata)
    return adata


def test_a_call_stands_on_each_sample_of_the_subject(adata):
    assert adata.layers["eva_calls"].dtype == np.int8
    assert adata.obs["subject"][adata.layers["eva_calls"][:, 7] == 1].tolist() == ["s02"] * 3
    assert adata.obs["eva_burden"].sum() == 6


def test_a_rerun_replaces_its_own_results_only(adata):
    adata.var["eva_notes"] = "mine"
    so.tl.eva(adata, key_added="eva_strict", fold=8)
    so.tl.sprent(adata, key_added="eva")
    assert so.get.results(adata) == {"eva": "sprent", "eva_strict": "eva"}
    assert "eva_pvalues" not in adata.obsm
    assert "eva_column" not in adata.var
    assert "eva_notes" in adata.var
    assert len(so.get.hits(adata, "eva_strict")) == 2


@pytest.mark.parametrize(
    ("key", "message"), [("BA8/9", "without '/'"), ("mine", "did not write"), ("roku_plain", "in use")]
)
def test_keys_that_would_lose_data_are_refused(adata, key, message):
    adata.uns["mine"] = {"note": 1}
    so.tl.roku(adata)
    before = adata.var.copy()
    with pytest.raises(so.StandoutError, match=message):
        so.tl.roku(adata, key_added=key)
    pd.testing.assert_frame_equal(adata.var, before)


@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
def test_running_on_a_view_leaves_the_parent_alone(adata):
    view = adata[:, :30]
    so.tl.eva(view, fold=100, scale="log2")
    assert so.get.parameters(view, "eva")["fold"] == 100
    assert so.get.parameters(adata, "eva")["fold"] == 3
    assert adata.layers["eva_calls"].any()


def test_stored_parameters_reproduce_the_result(adata, tmp_path):
    so.tl.eva(adata, screen_regions=["r0", "r2"], fold=2.5)
    so.write(adata, tmp_path / "results.h5ad")
    again = so.read(tmp_path / "results.h5ad")
    so.tl.eva(again, key_added="again", **so.get.parameters(again, "eva"))
    pd.testing.assert_frame_equal(so.get.hits(again, "again"), so.get.hits(adata, "eva"), check_dtype=False)


def test_getters_follow_subsets_and_new_names(adata):
    expected = so.get.pvalues(adata, "eva")
    part = adata[::-2, [33, 0, 7]].copy()
    part.var_names = ["same", "same", "other"]
    found = so.get.pvalues(part, "eva")
    np.testing.assert_array_equal(found, expected.loc[found.index, ["g33", "g0", "g7"]])


def test_hits_come_best_first_under_symbols_or_ids(adata):
    hits = so.get.hits(adata, "eva")
    assert sorted(hits["symbol"]) == ["S7", "g33"]
    assert hits["pvalue"].is_monotonic_increasing
    assert hits["regions_observed"].tolist() == [3, 3]


def test_expression_keeps_the_scale_of_the_whole_analysis():
    counts = so.datasets.simulate(n_genes=300, counts=True)
    so.tl.eva(counts)
    whole = so.get.expression(counts, "eva", [5, 2])
    part = so.get.expression(counts[3:9, [2, 5]], "eva", list(whole.columns))
    pd.testing.assert_frame_equal(part, whole.iloc[3:9])


def test_getters_say_what_is_gone(adata):
    with pytest.raises(so.StandoutError, match=r"no result 'aic'\. It holds 'eva'"):
        so.get.hits(adata, "aic")
    with pytest.raises(so.StandoutError, match="no score for each subject"):
        so.get.values(adata, "eva", "score")
    del adata.obsm["eva_pvalues"]
    with pytest.raises(so.StandoutError, match="has been removed"):
        so.get.pvalues(adata, "eva")
    del adata.obs["subject"]
    with pytest.raises(so.StandoutError, match="which is gone"):
        so.get.calls(adata, "eva")


@pytest.mark.parametrize("axis", ["obs", "var"])
@pytest.mark.parametrize("merge", ["first", "same"])
def test_joined_results_are_refused_until_they_are_rerun(adata, axis, merge):
    cube = noise_cube(10, 3, 60, seed=1)
    cube[[1, 3], :, [20, 40]] += 4
    so.tl.eva(other := from_cube(cube))
    if axis == "obs":
        other.obs["subject"] += "b"
    joined = anndata.concat([adata, other], axis=axis, merge=merge, uns_merge=merge, index_unique="-")
    for part in (joined, joined[-30:, -60:]):
        for getter in (so.get.hits, so.get.pvalues, so.get.describe):
            with pytest.raises(so.StandoutError, match="concat"):
                getter(part, "eva")
    so.tl.eva(joined, top_sd=0.2)
    assert len(so.get.hits(joined, "eva")) == 4


@pytest.mark.parametrize("axis", ["obs", "var"])
def test_parts_of_one_result_can_be_joined_again(adata, axis):
    parts = [adata[12:], adata[:12]] if axis == "obs" else [adata[:, 20:], adata[:, :20]]
    joined = anndata.concat(parts, axis=axis, merge="first", uns_merge="first")
    pd.testing.assert_frame_equal(so.get.hits(joined, "eva"), so.get.hits(adata, "eva"))


def test_a_newer_format_is_not_guessed_at(adata):
    adata.uns["eva"]["standout_format"] += 1
    with pytest.raises(so.StandoutError, match="Upgrade"):
        so.get.hits(adata, "eva")


def test_labels_that_differ_in_case_are_neither_split_nor_merged(adata):
    adata.obs.loc["sample0", "subject"] = "S00 "
    with pytest.raises(so.StandoutError, match="'S00 ' and 's00'"):
        so.tl.eva(adata)


def test_a_plain_table_is_named_as_such(adata):
    with pytest.raises(so.StandoutError, match="not DataFrame"):
        so.tl.aic(adata.to_df())


def test_numeric_labels_match_as_typed(adata):
    adata.obs["affected"] = (adata.obs["subject"] < "s04").astype(float)
    so.tl.eva(adata, group="affected", reference="0")
    assert so.get.hits(adata, "eva")["subject"].tolist() == ["s02"]


def test_getters_refuse_regrouped_samples(adata):
    adata.obs["subject"] = adata.obs["subject"].astype(str).replace("s02", "s01")
    with pytest.raises(so.StandoutError, match="regrouped"):
        so.get.calls(adata, "eva")


def test_a_report_needs_samples(adata, tmp_path):
    with pytest.raises(so.StandoutError, match="no samples"):
        so.report.write(adata[:0], tmp_path / "report.html")


def test_a_hundred_result_columns_raise_no_warning():
    cohort = "so.datasets.simulate(n_subjects=4, n_regions=120, n_genes=20)"
    code = f"import standout as so; so.tl.mixed_model({cohort}, scale='log2')"
    # pytest puts warning filters of its own before ours.
    assert (
        "Warning"
        not in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr
    )


def stored_by_hand(adata, **parts):
    """Calls at (s01, g3), (s04, g3) and (s04, g9), with the given parts of a result."""
    calls = np.zeros((10, 60), np.int8)
    calls[[1, 4, 4], [3, 3, 9]] = 1
    result = Result(np.zeros(60, np.uint8), calls, **parts)
    units, expression = grouping(adata, "subject", "subject"), Expression(adata, layer=None, scale="log2")
    store(adata, "mine", result, method="mine", units=units, expression=expression, parameters={})
    return result


@pytest.mark.parametrize("part", ["cells", "called"])
def test_codes_are_ranked_in_their_order_and_shown_as_text(adata, part, tmp_path):
    codes = np.full((10, 60), -1, np.int8)
    codes[[1, 4], [3, 9]] = 1, 0
    values = {"kind": codes if part == "cells" else codes[:, [3, 9]]}
    result = stored_by_hand(adata, labels={"kind": ["z/first", "a"]}, rank_by=["kind"], **{part: values})
    assert list(getattr(result, part)) == ["kind"]
    so.write(adata, tmp_path / "results.h5ad")
    for held in (adata, so.read(tmp_path / "results.h5ad")[:, ::-1]):
        hits = so.get.hits(held, "mine").fillna({"kind": "none"})
        assert hits[["subject", "kind"]].to_numpy().tolist() == [
            ["s04", "none"],
            ["s04", "z/first"],
            ["s01", "a"],
        ]


def test_an_untested_subject_may_have_no_burden(adata):
    stored_by_hand(adata, samples={"burden": np.repeat([np.nan, 1, 0, 0, 2, 0, 0, 0, 0, 0], 3)})
    assert adata.obs["mine_burden"].isna().sum() == 3
    assert len(so.get.hits(adata, "mine")) == 3
