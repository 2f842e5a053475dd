import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from every_method import contents
from genome_cohort import placed_cohort, shift

import standout as so
from standout.cli import main

GROUPS = {"group": "group", "reference": "control"}
PATHWAY = [f"g{gene}" for gene in range(500, 900, 25)]


@pytest.fixture(scope="module")
def cohort():
    """Controls s00 to s19. Seven cases have lost g7, sixteen a gene of the pathway, and s39 a segment."""
    adata = placed_cohort(n_subjects=40, n_controls=20, n_genes=1000)
    shift(adata, range(20, 27), [7], -4)
    for number, gene in enumerate(PATHWAY):
        shift(adata, 20 + number, [int(gene[1:])], -3)
    shift(adata, 39, slice(300, 330), -2)
    shift(adata, 0, [50], 3)
    so.tl.subject_outliers(adata, scale="log2")
    return adata


def test_recurrence_finds_the_gene_of_seven_cases(cohort):
    table = so.tl.recurrence(cohort, **GROUPS)
    assert len(table) == cohort.n_vars
    assert table.index[table["qvalue"] < 0.05].tolist() == ["g7"]
    assert table.loc["g7", ["case_outliers", "cases", "control_outliers", "down"]].tolist() == [7, 20, 0, 7]
    assert table.loc["g7", "pvalue"] == pytest.approx(77520 / 18643560)  # C(20, 7) / C(40, 7)


def test_burden_counts_a_segment_once_and_finds_the_pathway(cohort, tmp_path):
    sets = {"segment": [f"g{gene}" for gene in range(300, 330)], "pathway": PATHWAY, "absent": ["none"]}
    (gmt := tmp_path / "sets.gmt").write_text(
        "".join("\t".join([k, "", *v]) + "\r\n" for k, v in sets.items())
    )
    table = so.tl.burden(cohort, **GROUPS, gene_sets=gmt)
    assert table.index.tolist() == ["all", "up", "down", "pathway", "segment", "absent"]
    assert table.loc[["pathway", "segment"], "case_findings"].tolist() == [16, 1]
    assert 24 <= table.loc["all", "case_findings"] <= 27
    assert (table.loc[["all", "down", "pathway"], "qvalue"] < 0.01).all() and table.loc["up", "pvalue"] > 0.05
    assert table.loc[["segment", "absent"], "pvalue"].isna().all()
    pd.testing.assert_frame_equal(so.tl.burden(cohort, **GROUPS, gene_sets=sets), table)


@pytest.mark.parametrize("function", [so.tl.recurrence, so.tl.burden])
def test_calls_made_against_controls_are_not_used_and_nothing_is_left(function, cohort):
    expected = function(cohort, **GROUPS)
    labelled, bare = cohort.copy(), cohort.copy()
    so.tl.subject_outliers(labelled, scale="log2", **GROUPS)
    del bare.uns["subject_outliers"]
    for adata in (labelled, bare):
        before = contents(adata)
        pd.testing.assert_frame_equal(function(adata, **GROUPS, scale="log2"), expected)
        assert contents(adata) == before
    assert so.get.hits(labelled, "subject_outliers").groupby("subject")["group"].first()["s39"] == "case"


def test_burden_is_calibrated_under_random_groups(cohort):
    adata, rng, pvalues = cohort.copy(), np.random.default_rng(0), []
    so.tl.segments(adata, scale="log2")
    for _ in range(60):
        adata.obs["group"] = np.repeat(rng.permutation(["case", "control"] * 20), 2)
        pvalues.append(so.tl.burden(adata, **GROUPS, n_permutations=199)["pvalue"].iloc[0])
    assert np.mean(np.array(pvalues) <= 0.05) <= 0.12 and 0.4 < np.mean(pvalues) < 0.7


def test_probes_of_one_gene_are_one_row(cohort):
    adata = cohort.copy()
    adata.var["symbol"] = np.where(adata.var_names.isin(PATHWAY), "ONE", adata.var_names)
    best = so.tl.recurrence(adata, **GROUPS).iloc[0]
    assert (best["symbol"], best["case_outliers"]) == ("ONE", 16)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reference": "healthy"}, "no 'healthy'"),
        ({"key": "eva"}, "no result of"),
        ({"gene_sets": {"a": ["other"]}}, "None of the sets' genes"),
        ({"gene_sets": "absent.gmt"}, "No such file"),
    ],
)
def test_errors_name_the_cause(options, cause, cohort):
    with pytest.raises(so.StandoutError, match=cause):
        so.tl.burden(cohort, **GROUPS | options)


def test_a_comparison_is_kept_and_equals_its_two_functions(cohort):
    adata = cohort.copy()
    so.tl.subject_outliers(adata, scale="log2")
    with pytest.raises(so.StandoutError, match="compared no groups"):
        so.tl.compare_groups(adata)
    so.tl.subject_outliers(adata, **GROUPS | {"scale": "log2"})
    tables = so.tl.compare_groups(adata)
    pd.testing.assert_frame_equal(tables["recurrence"], so.tl.recurrence(adata, **GROUPS))
    pd.testing.assert_frame_equal(so.get.comparison(adata)["burden"], so.tl.burden(adata, **GROUPS))


def test_the_command_compares_groups_and_retires_the_tables_without_them(cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    so.write(cohort, "in.h5ad")
    (tmp_path / "sets.gmt").write_text("\t".join(["pathway", "", *PATHWAY]))
    command = "subjects in.h5ad -o out --scale log2 --group group --reference control --gene-sets sets.gmt"
    output = CliRunner().invoke(main, command.split(), catch_exceptions=False).output
    assert "recurrence: 1 gene with more outliers" in output and "pathway" in output
    assert pd.read_csv("out/recurrence.tsv", sep="\t")["gene"][0] == "g7"
    first = pd.read_csv("out/findings.tsv", sep="\t").iloc[0]
    assert first[["subject", "group", "kind"]].tolist() == ["s39", "case", "segment"]
    assert so.get.comparison(so.read("out/results.h5ad"))["burden"].index[3] == "pathway"

    (tmp_path / "out/results.h5ad").rename("again.h5ad")
    CliRunner().invoke(main, ["subjects", "again.h5ad", "-o", "out", "--scale", "log2", "--no-report"])
    assert not (tmp_path / "out/burden.tsv").exists()
    assert so.get.comparison(so.read("out/results.h5ad")) == {}
