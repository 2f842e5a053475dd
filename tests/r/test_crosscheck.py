from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from builders import from_cube, noise_cube
from click.testing import CliRunner

import standout as so
from standout.cli import main
from standout.r._checks import mixed_model, tissues

KADOTA_STYLE = Path(__file__).with_name("kadota_style.R")


@pytest.fixture(autouse=True)
def _references(needs):
    needs("nlme", "mvtnorm")


def analysed_cohort(n_regions=3, **options):
    """Six controls and four cases, with a gap, a replicate, two outliers and two genes without a fit."""
    cube = noise_cube(10, n_regions, 24)
    cube[7, :, 3] += 4
    cube[8, :, 11] -= 4
    cube[..., 1] = 5
    cube[2, 1] = cube[..., 0] = np.nan
    adata = from_cube(cube, n_controls=6)
    adata = AnnData(
        np.vstack([adata.X, adata.X[:1] + 0.1 * (np.arange(24) > 1)]),
        obs=pd.concat([adata.obs, adata.obs[:1].rename(index=lambda name: "again")]),
        var=adata.var,
    )
    design = {"group": "group", "reference": "control", "scale": "log2"}
    so.tl.eva(adata, top_sd=0.2, **design, **options)
    so.tl.mixed_model(adata, **design)
    return adata


@pytest.fixture
def cohort():
    return analysed_cohort()


@pytest.fixture
def atlas():
    adata = so.datasets.simulate_tissues(n_tissues=12, n_replicates=2, n_genes=40, n_selective=9)
    adata.X[:, 0] = 5
    adata.X[:, 1] = adata.X[adata.obs["region"] == adata.obs["region"].iloc[0], 2] = np.nan
    so.tl.aic(adata, n_max=0.25, scale="log2")
    so.tl.sprent(adata, k=4, scale="log2")
    return adata


def check(adata, **options):
    table = so.r.crosscheck(adata, **{"aic_source": KADOTA_STYLE, **options})
    return table[table["reference"] != "maanova::fitmaanova"].set_index(["result", "quantity"])


def disagreements(adata):
    table = check(adata)
    return table["genes"][table["verdict"] == "disagrees"].to_dict()


@pytest.mark.parametrize(
    "options",
    [{}, {"pvalue": "joint", "fdr_method": "by"}, {"screen_regions": ["r0"], "confirm_regions": ["r2"]}],
    ids=str,
)
def test_subject_results_agree(options):
    table = check(analysed_cohort(**options))
    assert table["verdict"].tolist() == ["agrees"] * 4
    assert table.loc[("eva", "p-values"), "compared"] == 2 * 30
    assert table.loc[("mixed_model", "variances"), "compared"] == 2 * 22


def test_tissue_results_agree_and_the_table_survives_a_file(atlas, tmp_path):
    table = so.r.crosscheck(atlas, aic_source=KADOTA_STYLE)
    assert table["verdict"].tolist() == ["agrees"] * 3
    so.write(atlas, tmp_path / "checked.h5ad")
    stored = so.read(tmp_path / "checked.h5ad").uns["crosscheck"]
    assert stored.to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("method", ["subject_outliers", "outlier_sum"])
def test_the_fdr_of_other_methods_is_checked(method):
    adata = so.datasets.simulate(n_subjects=12, n_controls=6, n_regions=6, n_genes=200)
    design = {"group": "group", "reference": "control"} if method == "outlier_sum" else {}
    getattr(so.tl, method)(adata, scale="log2", **design)
    assert check(adata)["verdict"].to_dict() == {(method, "q-values"): "agrees"}


@pytest.mark.parametrize("key", ["aic", "sprent"])
def test_a_wrong_call_on_one_replicate_is_caught(atlas, key):
    atlas.layers[f"{key}_calls"][-1, 7] = 1 - abs(atlas.layers[f"{key}_calls"][-1, 7])
    assert disagreements(atlas) == {(key, "calls"): atlas.var_names[7]}


@pytest.mark.parametrize("factor", [1.001, np.nan])
def test_a_wrong_variance_is_caught(cohort, factor):
    cohort.var.loc["g5", "mixed_model_residual_var"] *= factor
    assert disagreements(cohort)["mixed_model", "variances"] == "g5"


def test_a_wrong_mean_is_caught(cohort):
    cohort.var.loc["g5", "mixed_model_mean_2"] += 1e-4
    assert disagreements(cohort) == {("mixed_model", "means"): "g5"}


@pytest.mark.parametrize(("n_regions", "factor"), [(2, 1.002), (3, 1.002), (5, 1.05)])
def test_a_wrong_pvalue_is_caught_in_the_far_tail(n_regions, factor):
    adata = analysed_cohort(n_regions, pvalue="joint")
    pvalues = adata.obsm["eva_pvalues"]
    assert pvalues[:, 0].min() < 1e-4
    assert not disagreements(adata)
    pvalues[pvalues[:, 0].argmin(), 0] *= factor
    assert disagreements(adata)["eva", "p-values"] == "g3"


def test_a_wrong_qvalue_is_caught(cohort):
    cohort.obsm["eva_qvalues"][:, 1] *= 0.999
    assert disagreements(cohort) == {("eva", "q-values"): "g11"}


def test_split_ties_are_counted_apart_and_still_checked():
    adata = AnnData(np.array([[*np.linspace(0, 1, 16), 20, 20, 50, 60, 70, 80]]).T)
    so.tl.aic(adata, n_max=5, scale="log2")
    assert check(adata).iloc[0][["verdict", "known_departures"]].tolist() == ["agrees", 1]
    adata.layers["aic_calls"][:, 0] = 0
    assert disagreements(adata) == {("aic", "calls"): "0"}


def test_exact_fits_are_not_compared():
    cube = noise_cube(5, 2, 3)
    cube[..., 0] = [[8, np.nan], [9, 9], [11, 11], [11, 11], [11, 11]]
    adata = from_cube(cube)
    so.tl.mixed_model(adata, scale="log2")
    row = check(adata).loc["mixed_model", "variances"]
    assert (row["verdict"], row["compared"]) == ("agrees", 4)
    assert mixed_model.EXACT in row["note"]


def test_reordering_changes_nothing(cohort, atlas):
    for adata in (cohort, atlas):
        view = adata[::-1, ::-1]
        table = check(view, n_genes=5)
        assert "crosscheck" not in adata.uns
        assert set(table["verdict"]) == {"agrees"}
        assert table["compared"].equals(check(adata, n_genes=5)["compared"])


def test_hits_are_always_checked(cohort):
    assert check(cohort, n_genes=0).loc[("mixed_model", "variances"), "compared"] == 2 * 2


def test_a_subset_of_genes_is_checked_except_for_its_fdr(cohort):
    table = check(cohort[:, 5:].copy())
    assert table["verdict"].tolist() == ["agrees", "not checked", "agrees", "agrees"]
    assert "24 genes and the object now has 19" in table.loc[("eva", "q-values"), "note"]


def test_a_subset_of_samples_is_refused(cohort, atlas):
    for adata in (cohort, atlas):
        assert check(adata[1:].copy())["note"].str.contains("samples and the object now has").all()


@pytest.mark.parametrize(
    ("options", "reason"), [({"n_max": 0.5}, "Rerun that with n_max=3"), ({"penalty": 2}, "penalty=2")]
)
def test_settings_that_the_published_function_lacks(atlas, options, reason):
    so.tl.aic(atlas, scale="log2", **options)
    row = check(atlas).loc["aic", "calls"]
    assert row["verdict"] == "not checked"
    assert reason in row["note"]


def test_results_share_the_references_answers_only_if_they_ask_the_same(atlas, monkeypatch):
    so.tl.roku(atlas, n_max=0.25, scale="log2")
    so.tl.aic(atlas, n_max=0.5, scale="log2", key_added="wider")
    asked, compute = [], tissues.compute
    monkeypatch.setattr(tissues, "compute", lambda name, *rest: asked.append(name) or compute(name, *rest))
    verdicts = check(atlas)["verdict"].xs("calls", level="quantity")
    assert list(verdicts[["aic", "roku", "wider"]]) == ["agrees", "agrees", "not checked"]
    assert asked.count("published_aic") == 2


def test_a_file_with_tccs_interface_as_notepad_saves_it(atlas, tmp_path):
    roku = """ROKU <- function(data, upper.limit) {  # Größe
      calls <- function(x) if (sd(x)) outliers(scale(x), floor(length(x) * upper.limit)) else x * 0
      outlier <- apply(data, 1, function(x) replace(x, !is.na(x), calls(x[!is.na(x)])))
      list(outlier = t(outlier), H = 0, modH = 0, Tbw = 0)
    }"""
    source = tmp_path / "it's mine.txt"
    source.write_text(KADOTA_STYLE.read_text() + roku, encoding="utf-8-sig", newline="\r\n")
    so.tl.aic(atlas, n_max=5, scale="log2")
    assert check(atlas, aic_source=source).loc[("aic", "calls"), "verdict"] == "agrees"


@pytest.mark.parametrize(
    ("text", "reason"), [("f <- function(x) x", "must define one"), ("f <- (", "R stopped")]
)
def test_a_file_without_the_function(atlas, tmp_path, text, reason):
    (tmp_path / "f.R").write_text(text)
    assert reason in check(atlas, aic_source=tmp_path / "f.R").loc[("aic", "calls"), "note"]


def test_a_missing_reference_says_where_to_get_it(cohort, monkeypatch):
    from standout.r import _session

    call = _session.call
    monkeypatch.setattr(
        _session, "call", lambda name, *given: [] if given == ("maanova",) else call(name, *given)
    )
    row = so.r.crosscheck(cohort).set_index("reference").loc["maanova::fitmaanova"]
    assert row["verdict"] == "not checked"
    assert "Bioconductor 3.17" in row["note"]


def test_rs_random_numbers_are_left_alone(cohort, r):
    expected = r("set.seed(1); first <- runif(1); set.seed(1); first")[0]
    check(cohort)
    assert r("runif(1)")[0] == expected


def test_against_the_real_maanova(needs, cohort):
    needs("maanova")
    row = so.r.crosscheck(cohort).set_index("reference").loc["maanova::fitmaanova"]
    assert (row["verdict"], row["compared"]) == ("agrees", 2 * 22)
    assert mixed_model.BOUNDARY in row["note"]


def test_against_the_real_tcc(needs, atlas):
    needs("TCC")
    so.tl.roku(atlas, scale="log2")
    assert check(atlas, aic_source=None)["verdict"].tolist() == ["agrees"] * 5


def run(adata, folder, *arguments):
    so.write(adata, folder / "results.h5ad")
    return CliRunner().invoke(main, ["crosscheck", *map(str, (folder / "results.h5ad", *arguments))])


def test_the_command_passes_and_saves_the_table(cohort, tmp_path):
    result = run(cohort, tmp_path, "--all", "-o", tmp_path / "checked.h5ad")
    assert (result.exit_code, "R agrees" in result.output) == (0, True)
    assert "agrees" in set(so.read(tmp_path / "checked.h5ad").uns["crosscheck"]["verdict"])
    assert "overwritten" in run(cohort, tmp_path, "-o", tmp_path / "results.h5ad").output


def test_the_command_fails_on_a_disagreement(cohort, tmp_path):
    cohort.var.loc["g5", "mixed_model_residual_var"] *= 2
    result = run(cohort, tmp_path, "-o", tmp_path / "table.tsv")
    assert (result.exit_code, "Disagreeing genes: 'g5'" in result.output) == (1, True)
    assert "disagrees" in set(pd.read_csv(tmp_path / "table.tsv", sep="\t")["verdict"])


def test_the_command_fails_when_nothing_was_checked(cohort, tmp_path):
    result = run(cohort[1:], tmp_path)
    assert (result.exit_code, "Nothing could be checked" in result.output) == (1, True)
    assert "holds no results" in run(AnnData(cohort.X), tmp_path).output
