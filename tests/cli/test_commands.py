import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from click.testing import CliRunner
from genome_cohort import placed_cohort
from scipy import sparse

import standout as so
from standout.cli import main
from standout.model.registry import METHODS


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adata = so.datasets.simulate(n_subjects=12, n_regions=3, n_genes=300, n_controls=6, n_outliers=4, fold=16)
    adata.var["symbol"] = "SYM" + adata.var_names
    so.write(adata, "cohort.h5ad")
    return tmp_path


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def succeed(command):
    result = run(command)
    assert result.exit_code == 0, result.output
    return result.output


def test_subjects_prints_and_writes_the_planted_outliers(folder):
    output = succeed("subjects cohort.h5ad -o out --group group --reference control")
    assert sorted(path.name for path in (folder / "out").iterdir()) == [
        "burden.tsv",
        "findings.tsv",
        "hits-eva.tsv",
        "hits-region_outliers.tsv",
        "hits.tsv",
        "recurrence.tsv",
        "report.html",
        "results.h5ad",
    ]
    results = so.read("out/results.h5ad")
    assert set(so.get.results(results)) == {"subject_outliers", "region_outliers", "eva", "mixed_model"}
    hits = pd.read_csv("out/hits.tsv", sep="\t")
    assert list(hits["method"].unique()) == ["subject_outliers"]
    assert len(pd.read_csv("out/hits-eva.tsv", sep="\t")) == len(so.get.hits(results, "eva")) > 0
    planted = results.var["symbol"][results.layers["truth"].any(axis=0)]
    assert set(planted) <= set(hits["symbol"])
    assert all(symbol in output for symbol in planted)


def test_a_table_and_a_sample_sheet_give_the_same_calls():
    adata = so.read("cohort.h5ad")
    adata.to_df().T.to_csv("matrix.tsv", sep="\t")
    adata.obs.rename(columns={"subject": "donor"}).iloc[::-1].to_csv("samples.csv")
    succeed("subjects matrix.tsv --samples samples.csv --subject donor -o out --no-report")
    so.tl.subject_outliers(adata)
    found = so.get.calls(so.read("out/results.h5ad"), "subject_outliers")
    np.testing.assert_array_equal(found, so.get.calls(adata, "subject_outliers"))


def test_one_region_skips_eva_unless_it_is_asked_for():
    adata = so.read("cohort.h5ad")
    so.write(adata[adata.obs["region"] == adata.obs["region"].iloc[0]], "one.h5ad")
    succeed("subjects one.h5ad -o out")
    assert list(so.get.results(so.read("out/results.h5ad"))) == ["subject_outliers"]
    assert "at least two regions" in run("subjects one.h5ad -o out --method eva").output


def test_no_hits_names_the_step():
    assert "'fold rule' removed the last" in succeed(
        "subjects cohort.h5ad -o out --method eva --set eva.fold=999"
    )


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_selectable(method):
    if method == "segments":
        so.write(placed_cohort(), "cohort.h5ad")
    settings = {
        "ppst": "--group group --reference control",
        "outlier_sum": "--group group --reference control",
    }
    assert method in succeed(f"subjects cohort.h5ad -o out --method {method} {settings.get(method, '')}")
    assert so.get.results(so.read("out/results.h5ad")) == {method: method}


def test_set_converts_each_kind_of_value():
    regions = list(so.read("cohort.h5ad").obs["region"].unique()[:2])
    changes = f"--set eva.screen_regions={','.join(regions)} --set eva.min-regions=3 --set eva.fdr_method=by"
    succeed(f"subjects cohort.h5ad -o out --no-report {changes}")
    parameters = so.get.parameters(so.read("out/results.h5ad"), "eva")
    assert [parameters[name] for name in ("screen_regions", "min_regions", "fdr_method")] == [
        regions,
        3,
        "by",
    ]


def test_cells_are_summed_in_one_command():
    rng = np.random.default_rng(0)
    obs = (
        pd.DataFrame({"donor": np.arange(4000) % 10, "type": np.arange(4000) // 2000}).astype(str).rename(str)
    )
    rates = np.tile(np.geomspace(0.05, 5, 150), (4000, 1))
    rates[obs["donor"] == "3", 120] = 0
    so.write(AnnData(sparse.csr_matrix(rng.poisson(rates)), obs=obs), "cells.h5ad")
    succeed("subjects cells.h5ad --subject donor --region type -o out")
    results = so.read("out/results.h5ad")
    assert results.n_obs == 20
    best = so.get.hits(results, "subject_outliers").iloc[0]
    assert best[["gene", "subject", "direction"]].tolist() == ["120", "3", "down"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cohort.h5ad --subject donor", "name one with --subject."),
        ("cohort.h5ad --group subject --reference nobody", "no 'nobody'"),
        ("cohort.h5ad --group group", "pass --reference one of"),
        ("cohort.h5ad --set subject_outliers.key_added=eva", "its own key_added"),
        ("cohort.h5ad --method outliers", "Choose from"),
        ("cohort.h5ad --method eva --fdr 0.1", "--fdr has no effect"),
        ("cohort.h5ad --set eva.folds=2", "eva takes"),
        ("cohort.h5ad --set eva.fold=big", "not a valid float"),
        ("cohort.h5ad --set eva.fold=0.5", "ratio of 1 or more"),
        ("natural.h5ad", "--scale log2"),
        ("broken.h5ad", "broken.h5ad"),
        ("absent.h5ad", "absent.h5ad"),
    ],
)
def test_errors_are_short_and_leave_nothing(folder, arguments, message):
    adata = so.read("cohort.h5ad")
    adata.X = adata.X / 2
    so.write(adata, "natural.h5ad")
    (folder / "broken.h5ad").write_bytes((folder / "cohort.h5ad").read_bytes()[:5000])
    result = run(f"subjects {arguments} -o out")
    assert result.exit_code == 1
    assert message in result.output
    assert not (folder / "out").exists()


def test_the_input_is_never_overwritten(folder):
    succeed("subjects cohort.h5ad -o out --no-report")
    before = (folder / "out/results.h5ad").read_bytes()
    assert "would be overwritten" in run("subjects out/results.h5ad -o out/../out").output
    assert (folder / "out/results.h5ad").read_bytes() == before


@pytest.mark.parametrize("name", ["hits.tsv", "hits-eva.tsv", "report.html"])
def test_a_gene_list_is_never_overwritten(folder, name):
    genes = "\n".join(so.read("cohort.h5ad").var_names[:50])
    (folder / "o").mkdir()
    (folder / "o" / name).write_text(genes)
    assert "would be overwritten" in run(f"subjects cohort.h5ad --candidates o/{name} -o o").output
    assert {path.name: path.read_text() for path in (folder / "o").iterdir()} == {name: genes}


def test_a_rerun_retires_only_what_standout_wrote(folder):
    succeed("subjects cohort.h5ad -o out")
    (folder / "out/hits-mine.tsv").write_bytes((folder / "out/hits-eva.tsv").read_bytes())
    rerun = "subjects cohort.h5ad -o out --no-report --method median_z"
    succeed(rerun)
    assert {path.name for path in (folder / "out").iterdir()} == {"hits.tsv", "hits-mine.tsv", "results.h5ad"}
    (folder / "out/report.html").write_text("<title>MultiQC</title>")
    succeed(rerun)
    assert (folder / "out/report.html").read_text() == "<title>MultiQC</title>"


def test_report_needs_only_the_results(folder):
    succeed("subjects cohort.h5ad -o out --no-report")
    (folder / "cohort.h5ad").unlink()
    succeed("report out/results.h5ad")
    assert "SYM" in (folder / "out/report.html").read_text("utf-8")


def test_the_demo_leads_with_the_recommended_tests(folder):
    output = succeed("demo")
    assert output.index("subject_outliers:") < output.index("eva:") < output.index("tissue_outliers:")
    hits = pd.read_csv("standout-demo/tissues/hits.tsv", sep="\t").query("method == 'tissue_outliers'")
    assert hits.loc[hits["symbol"] == "HAMP", "tissue"].tolist() == ["liver"]
    assert (folder / "standout-demo/report.html").exists()
    assert (folder / "standout-demo/tissues/report.html").exists()


def test_tissues_finds_the_atlas_markers(shared):
    succeed(f"tissues {shared}/data/gse2361_ge2005.h5ad -o out --no-report")
    markers = {("ALB", "Liver"), ("TG", "Thyroid"), ("PRM1", "Testis"), ("SFTPC", "Lung")}
    for name in ("hits", "hits-roku", "hits-aic", "hits-sprent"):
        table = pd.read_csv(f"out/{name}.tsv", sep="\t").query("direction == 'up'")
        assert markers <= set(zip(table["symbol"], table["tissue"], strict=True))


def test_help_imports_no_scientific_library():
    code = "import sys, standout.cli; print(sorted({'numpy', 'numba', 'anndata'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_runs_where_no_kernel_cache_can_be_written(folder):
    # numba tries only this locator, which serves notebook cells and so finds no place for a file's cache.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    command = [sys.executable, "-m", "standout", "tissues", "cohort.h5ad", "-o", "out", "--method", "sprent"]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "Compiling" in finished.stderr
    assert (folder / "out/results.h5ad").exists()


@pytest.mark.parametrize(
    ("command", "rate", "n_samples"),
    [
        ("tissues --region type", 0.2, 4),
        ("tissues --region type", 1, 4),
        ("tissues --region type", 20, 400),
        ("subjects --subject donor --region none", 0.2, 5),
    ],
)
def test_cells_are_summed_by_the_one_column_given_and_bulk_is_not(command, rate, n_samples):
    obs = pd.DataFrame({"donor": np.arange(400) % 5, "type": np.arange(400) % 4}).astype(str).rename(str)
    so.write(AnnData(np.random.default_rng(0).poisson(rate, (400, 150)), obs=obs), "rows.h5ad")
    succeed(f"{command} rows.h5ad -o out --no-report")
    assert so.read("out/results.h5ad").n_obs == n_samples


def test_one_sample_a_subject_needs_no_sheet():
    so.datasets.simulate(n_subjects=12, n_regions=1, n_genes=300).to_df().T.to_csv("table.csv")
    command = "subjects table.csv -o out --scale log2 --no-report"
    advice = run(command).output
    assert "--samples" in advice
    assert "--subject none" in advice
    succeed(f"{command} --subject none")


def test_notes_name_options_that_the_command_has(caplog):
    atlas = so.datasets.simulate_tissues(n_genes=300)
    atlas.X = atlas.X + 2.0 * (atlas.obs["region"] == atlas.obs["region"].iloc[0]).to_numpy()[:, None]
    so.write(atlas, "atlas.h5ad")
    command = "tissues atlas.h5ad -o out --scale log2 --no-report"
    succeed(command)
    assert "--set tissue_outliers.normalize=false" in caplog.text
    succeed(f"{command} --set tissue_outliers.normalize=false")


def test_a_capitalised_region_column_is_not_passed_over():
    atlas = so.datasets.tissues()
    atlas.obs = atlas.obs.rename(columns=str.title)
    so.write(atlas, "atlas.h5ad")
    assert "Pass --region Region" in run("tissues atlas.h5ad -o out").output
