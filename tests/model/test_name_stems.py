import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import standout as so
from standout.model.design import tissues

TISSUES = ["gut", "lung", "skin", "CD4 T"]


def named(names):
    values = np.random.default_rng(0).normal(8, 0.2, (len(names), 60))
    values[:3, 0] += 6
    return AnnData(values, pd.DataFrame(index=names))


def panel(pattern):
    return named([pattern.format(t=tissue, i=i, a="abc"[i - 1]) for tissue in TISSUES for i in (1, 2, 3)])


@pytest.mark.parametrize(
    "pattern", ["{t}-{i}", "{t}.{i}", "{t}_rep{i}", "{t} replicate {i}", "{t}_R{i}", "{t}Rep{i}"]
)
def test_counted_samples_are_replicates(pattern):
    assert set(tissues(panel(pattern), "region").labels) == set(TISSUES)
    assert len(tissues(panel(pattern), None)) == 12


@pytest.mark.parametrize("pattern", ["{t}{i}", "{t}_{a}", "{t}_P{i}", "P{i}_{t}", "{t}-2{i}"])
def test_possible_replicates_are_asked_about(pattern):
    with pytest.raises(so.StandoutError, match=r"may be replicates\. Pass region='name_stem'"):
        tissues(panel(pattern), "region")
    assert set(tissues(panel(pattern), "name_stem").labels) == set(TISSUES)


@pytest.mark.parametrize(
    "names",
    [
        ["S1", "S2", "S3", "S4"],
        ["CA1", "CA3", "V1", "V2", "pons", "medulla", "vermis", "insula"],
        ["skin 1", "gut 1", "eye"],
    ],
)
def test_other_names_are_each_a_tissue(names):
    assert list(tissues(named(names), "region").labels) == names


@pytest.mark.parametrize("column", ["tissue", "Cell type", "brain_region", "SMTSD"])
def test_a_column_of_tissues_under_another_name_is_asked_about(column):
    adata = named(list("abcdef"))
    adata.obs[column] = ["gut", "lung", "skin"] * 2
    with pytest.raises(so.StandoutError, match=f"Pass region='{column}'"):
        tissues(adata, "region")
    assert len(tissues(adata, None)) == 6
    adata.obs[column] = "brain"
    assert len(tissues(adata, "region")) == 6


def test_results_name_the_tissues_after_subsetting_and_writing(tmp_path):
    so.tl.tissue_outliers(
        adata := named([f"{t}-{i}" for t in [*TISSUES, "eye", "fat"] for i in (1, 2, 3)]), scale="log2"
    )
    so.write(adata[::-2].copy(), tmp_path / "a.h5ad")
    calls = so.get.calls(so.read(tmp_path / "a.h5ad"), "tissue_outliers")
    assert calls.iloc[:, 0].to_dict() == {"gut": 1} | dict.fromkeys(
        ["lung", "skin", "CD4 T", "eye", "fat"], 0
    )
