"""The reference's file, and the commands that write and use it."""

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from patient_cohorts import KEY, LOST, N_PATIENTS, SCALES, cohort, scored, scores, split

import standout as so
from standout.cli import main


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def path(tmp_path):
    split()[1].write(tmp_path / "reference.h5ad")
    return tmp_path / "reference.h5ad"


@pytest.mark.parametrize("kind", SCALES)
def test_a_file_scores_as_the_object_does(tmp_path, kind):
    patients, reference = split(kind, 3)
    reference.write(tmp_path / "reference.h5ad")
    from_file = scored(patients, str(tmp_path / "reference.h5ad"))
    np.testing.assert_allclose(scores(from_file), scores(scored(patients, reference)), atol=1e-4)


def test_it_holds_no_samples_name_or_values(tmp_path):
    adata = cohort("log2")
    adata.obs["family"] = "kin" + adata.obs["subject"]
    so.reference.fit(adata, family="family", covariates=["age"], scale="log2").write(tmp_path / "r.h5ad")
    arrays = []
    with h5py.File(tmp_path / "r.h5ad") as file:
        file.visititems(lambda _, item: arrays.append(item[()]) if isinstance(item, h5py.Dataset) else None)
        rows = file["X"][()]
    assert not [array for array in arrays if "member" in str(np.ravel(array).tolist())]
    assert not [array for array in arrays if adata.n_obs in np.shape(array)[1:]]
    rows = rows[np.isfinite(rows).all(axis=1) & (np.ptp(np.nan_to_num(rows, posinf=0), axis=1) > 0)]
    assert np.isclose(rows[:, None], adata.X, atol=1e-4).mean(axis=2).max() < 0.02


def change_numbers(adata):
    adata.X[3, 5] += 1


def change_genes(adata):
    adata.var_names = adata.var_names[::-1]


def change_record(adata):
    adata.uns["standout_reference"]["scale"] = "log2"


def lose_part(adata):
    del adata.uns["standout_reference"]["tally"]


@pytest.mark.parametrize("change", [change_numbers, change_genes, change_record, lose_part])
def test_a_changed_file_is_refused(path, change):
    adata = ad.read_h5ad(path)
    change(adata)
    so.write(adata, path)
    with pytest.raises(so.StandoutError, match="damaged"):
        so.reference.read(path)


def test_a_newer_cut_or_other_file_is_refused(path):
    with h5py.File(path, "r+") as file:
        file["uns/standout_reference/format"][()] = 99
    with pytest.raises(so.StandoutError, match="newer format"):
        so.reference.read(path)
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(so.StandoutError, match="damaged"):
        so.reference.read(path)
    so.write(split()[0], path)
    with pytest.raises(so.StandoutError, match="is no reference"):
        so.reference.read(path)


@pytest.mark.parametrize("kind", SCALES)
def test_the_commands_take_one_column_without_a_sample_sheet(tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    table = cohort(kind).to_df().T.rename_axis("gene_id")
    table.iloc[:, N_PATIENTS:].to_csv("cohort.tsv", sep="\t")
    table.iloc[::-1, :1].to_csv("patient.tsv", sep="\t")
    lost = table.index[LOST]
    pd.DataFrame({"subject": "P0_r0", "gene": [lost[:-2], "SILENT1"]}).to_csv("genes.csv", index=False)
    run(
        "reference",
        "cohort.tsv",
        "-o",
        "reference.h5ad",
        "--subject",
        "none",
        *["--scale", "log2"] * (kind == "log2"),
    )
    run("subjects", "patient.tsv", "--against", "reference.h5ad", "--candidates", "genes.csv", "-o", "out")
    hits = pd.read_csv("out/hits.tsv", sep="\t")
    assert hits.loc[0, ["gene", "basis"]].tolist() == [lost, "candidate"]
    run("report", "out/results.h5ad", "--subject", "P0_r0", "-o", "patient.html")
    assert "SILENT1" in (tmp_path / "patient.html").read_text("utf-8")
    assert so.get.candidates(so.read("out/results.h5ad"), KEY)["called"].tolist() == [True, False]


def test_the_command_takes_a_batch_and_joins_variants_with_candidates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients, reference = split("counts", 3)
    reference.write("reference.h5ad")
    patients.obs["run"] = "new"
    so.write(patients, "patients.h5ad")
    (tmp_path / "variants.csv").write_text(f"subject,gene,consequence\nP0,GEN{LOST}X,stop_gained\n")
    (tmp_path / "genes.csv").write_text("subject,gene,direction\nP1,GEN900X,up\n")
    given = ["--batch", "run", "--variants", "variants.csv", "--candidates", "genes.csv", "--no-report"]
    run("subjects", "patients.h5ad", "--against", "reference.h5ad", "-o", "out", *given)
    result = so.read("out/results.h5ad")
    table = so.get.candidates(result, KEY)[["subject", "expected_direction", "consequence", "called"]]
    assert table.to_numpy().tolist() == [["P0", "down", "stop_gained", True], ["P1", "up", "", False]]
    np.testing.assert_allclose(scores(result), scores(scored(patients, reference, batch="run")), atol=0.01)
