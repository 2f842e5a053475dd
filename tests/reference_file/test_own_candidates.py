"""Each subject's own candidates."""

import numpy as np
import pandas as pd
import pytest
from patient_cohorts import KEY, LOST, calls, scored, split

import standout as so

GIVEN = pd.DataFrame(
    [
        ("P0", f"ENSG9{LOST:010}", "", "down", "1:10 C>T"),
        ("P0", "ENSG8", "SILENT1", "down", "2:20 G>A"),
        ("P0", "ENSG8", "SILENT1", "", "2:30 G>C"),
        ("P0", "ENSG7", "SILENT2", "", "3:30 G>C"),
        ("P1", "", "gen900x", "", ""),
        ("P1", "ENSG6", "OTHERS3", "up", ""),
    ],
    columns=["subject", "gene", "symbol", "direction", "variant"],
)


def test_candidates_that_are_not_in_the_data_are_kept(tmp_path):
    so.write(scored(*split(), candidates=GIVEN), tmp_path / "results.h5ad")
    result = so.read(tmp_path / "results.h5ad")
    table = so.get.candidates(result, KEY, positions=True).set_index("symbol")
    assert table["position"].tolist() == [LOST, 900, -1, -1, -1]
    assert table.loc["SILENT1", ["subject", "gene", "expected_direction", "variant", "called"]].tolist() == [
        *("P0", "ENSG8", "down", "2:20 G>A; 2:30 G>C", False)
    ]
    assert table[["observed", "expected", "pvalue", "qvalue"]].iloc[2:].isna().all(axis=None)
    assert so.get.hits(result, KEY)["variant"].iloc[0] == "1:10 C>T"
    assert so.get.ranking(result, KEY, "P0")["candidate"].sum() == 1
    assert so.get.candidates(result[1:, 950:].copy(), KEY)["symbol"].tolist() == ["OTHERS3"]


def test_they_change_no_other_result():
    with_absent, without = (scored(*split(), candidates=given) for given in (GIVEN, GIVEN.iloc[[0, 4]]))
    np.testing.assert_array_equal(calls(with_absent), calls(without))
    pd.testing.assert_frame_equal(so.get.candidates(with_absent, KEY)[:2], so.get.candidates(without, KEY))


def test_the_reports_say_that_they_are_not_in_the_data(tmp_path):
    result = scored(*split(), candidates=GIVEN)
    so.report.write(result, tmp_path / "P0.html", subject="P0")
    so.report.write(result, tmp_path / "all.html")
    own, everyone = ((tmp_path / name).read_text("utf-8") for name in ("P0.html", "all.html"))
    assert own.count(">not in the data<") == 2 and "2:20 G&gt;A" in own and "OTHERS3" not in own
    assert everyone.count(">not in the data<") == 3


def test_real_genes_may_all_be_silent_but_unknown_names_are_a_mistake(tmp_path):
    flu = so.datasets.flu()
    so.tl.subject_outliers(flu, candidates={"flu005": ["PRM1"]})
    assert so.get.candidates(flu, KEY, positions=True)[["symbol", "position"]].values.tolist() == [
        ["PRM1", -1]
    ]
    so.report.write(flu, tmp_path / "own.html", subject="flu005")
    assert ">not in the data<" in (tmp_path / "own.html").read_text("utf-8")
    with pytest.raises(so.StandoutError, match="None of the candidates"):
        so.tl.subject_outliers(flu, candidates={"flu005": ["no such gene"]})


def test_versioned_ids_match_a_list_without_versions(shared):
    folder = shared / "cases" / "versioned_candidates"
    adata = so.read(folder / "counts.tsv")
    so.tl.subject_outliers(adata, subject=None, candidates=so.io.read_candidates(folder / "panel.txt"))
    assert so.get.qvalues(adata, KEY).notna().any().sum() == 10


def test_patients_of_one_batch_keep_a_loss(shared):
    folder = shared / "cases" / "patients_batch_with_reference"
    adata = so.read(folder / "counts.tsv", samples=folder / "samples.csv")
    reference = so.reference.fit(adata, group="group", reference="control")
    found = calls(scored(adata[adata.obs["group"] == "case"], reference, batch="group"))
    assert found[0, 0] == -1 and np.count_nonzero(found) <= 10
