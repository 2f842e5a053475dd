"""Results files of every format version, as scripts/make_format_file.py froze them."""

import json
from pathlib import Path

import pandas as pd
import pytest
from every_method import assert_same, read_back

import standout as so
from standout.model.stored import COMPARISON, FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def folder(request):
    return Path(__file__).parents[1] / "reference" / f"format-{request.param}"


def test_each_result_gives_the_hits_that_it_gave(folder):
    adata, best = so.read(folder / "results.h5ad"), json.loads((folder / "hits.json").read_text())
    assert set(so.get.results(adata)) == set(best)
    for key, expected in best.items():
        found = so.get.hits(adata, key).head(5)
        assert len(found)
        pd.testing.assert_frame_equal(
            found, pd.DataFrame(expected), check_dtype=False, check_categorical=False, atol=0
        )


def test_nothing_is_lost_by_reading_and_writing(folder, tmp_path):
    adata = so.read(folder / "results.h5ad")
    so.write(adata, tmp_path / "again.h5ad")
    again = so.read(tmp_path / "again.h5ad")
    for key in so.get.results(adata):
        assert_same(read_back(again, key), read_back(adata, key), tolerance=0)


def test_the_stored_options_still_run(folder):
    adata = so.read(folder / "results.h5ad")
    for key, method in so.get.results(adata).items():
        if so.get.parameters(adata, key).get("against"):  # The reference itself is not in the file.
            continue
        getattr(so.tl, method)(adata, **so.get.parameters(adata, key), key_added="again")
        given = {name: value for name, value in so.get.parameters(adata, key).items() if value is not None}
        assert so.get.parameters(adata, "again").items() >= given.items()


def test_the_report_opens_it(folder, tmp_path):
    adata = so.read(folder / "results.h5ad")
    so.report.write(adata, tmp_path / "report.html")
    assert so.get.hits(adata, "subject_outliers")["gene"][0] in (tmp_path / "report.html").read_text("utf-8")


def test_format_2_keeps_each_kind_of_finding():
    adata = so.read(Path(__file__).parents[1] / "reference" / "format-2" / "results.h5ad")
    assert set(so.get.hits(adata, "against")["kind"]) >= {"private"}
    assert set(so.get.hits(adata, "subject_outliers")["kind"]) >= {"private", "segment", "programme"}
    assert set(so.get.hits(adata, "region_outliers")["kind"]) == {"confirmed", "unconfirmed"}
    assert set(so.get.candidates(adata, "subject_outliers")["consequence"]) == {"stop_gained"}
    assert len(adata.uns[COMPARISON]["burden"])
