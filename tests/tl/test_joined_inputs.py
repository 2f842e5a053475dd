"""Subjects from several inputs, which may be laboratories, families, or cases and their controls."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from click.testing import CliRunner
from subject_cohorts import KEY, cohort, cube, run

import standout as so
from standout.cli import main


@pytest.fixture
def joined(tmp_path):
    def join(adata, is_ours):
        for name, rows in (("ours", is_ours), ("public", ~is_ours)):
            so.write(adata[np.asarray(rows)].copy(), tmp_path / f"{name}.h5ad")
        return so.read([tmp_path / "ours.h5ad", tmp_path / "public.h5ad"])

    return join


def first(adata, n_subjects):
    return adata.obs["subject"].cat.codes < n_subjects


def test_a_laboratory_s_shifts_are_no_outliers_unless_the_command_is_told(joined, tmp_path):
    adata = cohort()
    cube(adata)[:4, :, :10] += 3
    cube(adata)[0, :, 10] -= 4
    calls = run(joined(adata, first(adata, 4)))
    assert calls[0, 10] == -1
    assert not calls[:, :10].any()
    inputs = [str(tmp_path / name) for name in ("ours.h5ad", "public.h5ad")]
    options = f"--scale log2 --method {KEY} --no-report --set {KEY}.covariates="
    done = CliRunner().invoke(main, ["subjects", *inputs, "-o", str(tmp_path / "out"), *options.split()])
    assert done.exit_code == 0, done.output
    assert "Adjusting" not in done.output
    assert not so.get.parameters(so.read(tmp_path / "out" / "results.h5ad"), KEY)["covariates"]


def test_a_family_of_its_own_input_is_tested(joined):
    adata = cohort()
    cube(adata)[0, :, 0] -= 4
    adata.obs["family"] = np.where(first(adata, 3), "F", "")
    assert run(joined(adata, first(adata, 3)), family="family")[0, 0] == -1


@pytest.mark.parametrize(
    "options", [None, {}, {"covariates": ["age"]}, {"group": "source", "reference": "public"}]
)
def test_what_the_cases_of_one_input_share_is_recurrent(joined, options):
    adata = cohort()
    cube(adata)[:5, :, 0] -= 4
    adata.obs["age"] = adata.obs["subject"].cat.codes % 7 * 10.0
    adata = joined(adata, first(adata, 5))
    if options is not None:
        run(adata, **options)
    best = so.tl.recurrence(adata, group="source", reference="public", scale="log2").iloc[0]
    assert (best.name, best["case_outliers"], best["control_outliers"]) == (adata.var_names[0], 5, 0)
    run(adata)
    assert so.get.parameters(adata, KEY)["covariates"] == ["source"]


def test_sums_of_cells_remember_their_inputs(joined):
    rng = np.random.default_rng(0)
    obs = pd.DataFrame({"subject": pd.Categorical(np.repeat(list("abcdefgh"), 20))}).rename(
        index="c{}".format
    )
    cells = AnnData(rng.poisson(3, (160, 200)).astype(np.float32), obs=obs)
    sums = so.pp.pseudobulk(joined(cells, first(cells, 4)), region=None)
    run(sums, scale="counts")
    assert so.get.parameters(sums, KEY)["covariates"] == ["source"]
