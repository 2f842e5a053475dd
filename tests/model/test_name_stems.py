import re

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
    "pattern",
    [
        "{t}-{i}",
        "{t}.{i}",
        "{t}_rep{i}",
        "{t} replicate {i}",
        "{t}_R{i}",
        "{t}Rep{i}",
        "{t} ({i})",
        "{t}_{i}_FPKM",
        "{t}_rep{i}_S1{i}",
        "{t}_{i}_S{i}_L001_R1_001",
        "GSM104{i}_{t}_{i}",
        "{t}-{i}.sorted.bam",
        "S1{i}_{t}_rep{i}",
        "{t}_{i}_SRR100{i}",
        "{t}_{i}/Aligned.sortedByCoord.out.bam",
    ],
)
def test_counted_samples_are_replicates(pattern):
    assert set(tissues(panel(pattern), "region").labels) == set(TISSUES)
    assert len(tissues(panel(pattern), None)) == 12


@pytest.mark.parametrize(
    "pattern", ["{t}{i}", "{t}_{a}", "{t}_P{i}", "P{i}_{t}", "{t}-2{i}", "{t}_S{i}", "{t}_S{i}_L001"]
)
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
        ["SRX339763", "SRX339764", "ERX314778", "ERX314779"],
        ["colon_normal", "colon_tumour", "lung_normal", "lung_tumour"],
    ],
)
def test_other_names_are_each_a_tissue(names):
    assert list(tissues(named(names), "region").labels) == names


@pytest.mark.parametrize(
    "column",
    [
        "tissue",
        "Cell type",
        "brain_region",
        "SMTSD",
        "Characteristics[organism part]",
        "tissue:ch1",
        "source_name_ch1",
    ],
)
@pytest.mark.parametrize("labels", [["gut", "lung", "skin"] * 2, ["gut", "lung"] * 3])
def test_a_column_of_tissues_under_another_name_is_asked_about(column, labels):
    adata = named(list("abcdef"))
    adata.obs[column] = labels
    with pytest.raises(so.StandoutError, match=re.escape(f"Pass region='{column}'")):
        tissues(adata, "region")
    assert len(tissues(adata, None)) == 6
    adata.obs[column] = "brain"
    assert len(tissues(adata, "region")) == 6


def test_only_the_replicate_s_mark_leaves_a_name():
    assert set(tissues(named([f"CA{n}_S{i}" for n in (1, 2, 3) for i in (1, 2)]), "name_stem").labels) == {
        "CA1",
        "CA2",
        "CA3",
    }
    illumina = named([f"{name}{i}_S{i}_L001" for name in TISSUES[:3] for i in (1, 2)])
    assert set(tissues(illumina, "name_stem").labels) == set(TISSUES[:3])
    with pytest.raises(so.StandoutError, match="show no replicates"):
        tissues(named(TISSUES), "name_stem")
    with pytest.raises(so.StandoutError, match="may be replicates"):
        tissues(panel("{t}_{i}_male"), "region")
    assert set(tissues(panel("{t}_{i}_male"), "name_stem").labels) == {f"{name}_male" for name in TISSUES}


def test_results_name_the_tissues_after_subsetting_and_writing(tmp_path):
    so.tl.tissue_outliers(
        adata := named([f"{t}-{i}" for t in [*TISSUES, "eye", "fat"] for i in (1, 2, 3)]), scale="log2"
    )
    so.write(adata[::-2].copy(), tmp_path / "a.h5ad")
    calls = so.get.calls(so.read(tmp_path / "a.h5ad"), "tissue_outliers")
    assert calls.iloc[:, 0].to_dict() == {"gut": 1} | dict.fromkeys(
        ["lung", "skin", "CD4 T", "eye", "fat"], 0
    )
