"""Which columns and rows of numbers are expression."""

import re

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import standout as so
from standout import StandoutError
from standout.io._tables.hints import Hints
from standout.io._tables.reading import read_frame

CODES = ["S1", "S2", "S3", "S4", "S5"]
WORDS = ["liver", "lung", "skin", "fat", "gut"]
RATS = [f"{strain}_{i}" for strain in ("WKY", "SD") for i in (1, 2, 3)]
SUMMARIES = {
    "mean": lambda table: table.mean(axis=1),
    "median": lambda table: table.median(axis=1),
    "largest": lambda table: table.max(axis=1),
    "variance": lambda table: table.var(axis=1),
    "logged sum": lambda table: np.log2(table.sum(axis=1) + 1),
    "mean of logs": lambda table: np.log2(table + 1).mean(axis=1),
    "mean of a group": lambda table: table.iloc[:, 1:3].mean(axis=1),
    "mean of normalised counts": lambda table: (table / np.linspace(0.5, 2, table.shape[1])).mean(axis=1),
}


def logged(table):
    return np.log2(table + 1).round(3)


def sheet_of(names):
    return pd.DataFrame({"sample": names, "subject": range(len(names))})


def answers(read, text):
    """The reader's question, as its two answers: the doubted are not expression, and they are."""
    with pytest.raises(StandoutError, match="may not be") as raised:
        read(text)
    return re.findall(r"annotations='(.*?)'", str(raised.value))


@pytest.mark.parametrize(
    "names",
    [
        RATS,
        ["Naive", "Memory", "GC", "Plasma"],
        ["HC", "FC", "CB", "SN"],
        [*CODES, "pool"],
        ["Pos", "Neg", "Mock"],
        ["0 min", "15 min", "30 min"],
        ["liver_mean", "lung_mean", "skin_mean"],
        ["CT_1", "CT_2", "SD_1", "SD_2"],
        ["P1_liver", "P1_lung", "P2_liver", "P2_lung"],
    ],
)
@pytest.mark.parametrize("scaled", [pd.DataFrame, logged])
def test_samples_stay_samples_whatever_their_names(read, counts, names, scaled):
    adata = read(scaled(counts(names)).to_csv())
    assert list(adata.obs_names) == names
    assert so.get.left_out(adata).empty


FACTS = {
    "Length": lambda rng, table: rng.integers(200, 9000, 200),
    "GC": lambda rng, table: rng.uniform(35, 65, 200).round(1),
    "n_tissues": lambda rng, table: (table > table.median()).sum(axis=1),
    "P value day1": lambda rng, table: rng.random(200).round(4),
    "log2(fold change)": lambda rng, table: rng.normal(0, 1, 200).round(3),
    "SD": lambda rng, table: table.std(axis=1).round(3),
    "baseMean": lambda rng, table: table.mean(axis=1).round(3),
}


@pytest.mark.parametrize("header", FACTS)
@pytest.mark.parametrize("names", [CODES, WORDS])
@pytest.mark.parametrize("scaled", [pd.DataFrame, logged])
def test_column_is_left_out_when_name_and_values_agree(read, counts, header, names, scaled):
    table = scaled(counts(names))
    table.insert(2, header, FACTS[header](np.random.default_rng(1), table))
    adata = read(table.to_csv())
    assert_array_equal(adata.X, table[names].T)
    assert_array_equal(adata.var[header], table[header])
    assert so.get.left_out(adata)[["what", "name"]].to_numpy().tolist() == [["columns", header]]


@pytest.mark.parametrize("header", ["mappability", "tx_span", "phastCons100"])
@pytest.mark.parametrize("names", [CODES, WORDS])
def test_odd_values_under_an_unknown_name_are_asked_about(read, counts, header, names):
    table = counts(names).assign(**{header: np.random.default_rng(1).integers(200, 3000, 200)})
    assert answers(read, table.to_csv()) == [header, "none"]
    assert list(read(table.to_csv(), annotations=header).obs_names) == names
    assert list(read(table.to_csv(), annotations="none").obs_names) == list(table)
    assert list(read(table.to_csv(), sheet_of(names)).obs_names) == names
    assert list(read(table.to_csv(), sheet_of(table.columns.str.upper())).obs_names) == list(table)


def test_sample_under_the_name_of_a_statistic_is_asked_about(read, counts):
    text = counts([*CODES, "Total"]).to_csv()
    assert answers(read, text) == ["Total", "none"]
    assert read(text, annotations="none").n_obs == 6


def test_one_answer_settles_columns_and_rows_and_keeps_what_was_sure(read, counts):
    rng = np.random.default_rng(1)
    table = logged(counts([*CODES, "Mean, treated"]))
    table = table.assign(GC=rng.uniform(35, 65, 200), breadth=rng.integers(1, 30, 200))
    table.loc["alcohol"] = [3, 1, 1, 0, 2, 1, None, None]
    no, yes = answers(read, table.to_csv())
    assert read(table.to_csv(), annotations=no).shape == (5, 200)
    assert read(table.to_csv(), annotations=yes).shape == (7, 201)
    assert read(table.to_csv(), annotations=["breadth"]).shape == (6, 201)


def test_shallow_cell_among_barcodes_stays_a_sample(read, counts):
    table = counts(["".join(np.random.default_rng(i).choice(list("ACGT"), 16)) for i in range(8)])
    table.iloc[:, 0] = (table.iloc[:, 0] > 300).astype(int)
    assert read(table.to_csv()).n_obs == 8


def test_failed_and_empty_samples_stay_samples(read, counts):
    table = counts([*CODES, "S6", "S7"]).assign(S7=0)
    table["S6"] = np.random.default_rng(1).permutation(table["S6"])
    assert list(read(table.to_csv()).obs_names) == list(table)


@pytest.mark.parametrize("summary", SUMMARIES)
@pytest.mark.parametrize("place", [0, 5])
def test_summary_under_an_unknown_name_is_told_by_its_values(read, counts, summary, place):
    table = counts(CODES)
    table.insert(place, "overall", SUMMARIES[summary](table).round(2))
    adata = read(table.to_csv())
    assert_array_equal(adata.X, table[CODES].T)
    assert list(so.get.left_out(adata)["reason"]) == ["computed from the samples; kept in var"]
    assert read(table.to_csv(), annotations="none").n_obs == 6
    assert read(table.to_csv(), sheet_of(table.columns)).n_obs == 6
    among_words = table.rename(columns=dict(zip(CODES, WORDS, strict=True)))
    assert answers(read, among_words.to_csv()) == ["overall", "none"]


def test_mean_in_the_middle_of_an_atlas_is_asked_about(read, counts):
    table = counts([f"{word} {side}" for word in WORDS for side in ("front", "back")]) * 0.37
    table.insert(5, "Overall", table.mean(axis=1))
    assert answers(read, table.round(2).to_csv()) == ["Overall", "none"]


@pytest.mark.parametrize("name", ["Genes detected", "n_detected", "Dosage (mg)"])
def test_phrase_below_the_counts_is_asked_about(read, counts, name):
    table = counts(CODES)
    table.loc[name] = [180, 190, 175, 185, 170]
    assert answers(read, table.to_csv()) == [name, "none"]


def test_means_and_spreads_of_groups(read, counts):
    table = (counts(names := ["A1", "A2", "A3", "B1", "B2", "B3"]) * 0.37).round(2)
    for group in "AB":
        replicates = table[[name for name in names if name[0] == group]]
        table[f"{group}_mean"], table[f"{group}_sd"] = replicates.mean(axis=1), replicates.std(axis=1)
    assert list(read(table.round(3).to_csv()).obs_names) == names


def test_pooled_repeated_and_centred_samples_are_no_summaries(read, counts):
    table, rng = counts(WORDS), np.random.default_rng(1)
    pooled = rng.poisson(table.mean(axis=1) * rng.normal(1, 0.1, 200))
    for clean in (
        table.assign(pool=pooled),
        table.assign(again=table["fat"]),
        table.sub(table.mean(axis=1), axis=0),
    ):
        assert list(read(clean.to_csv()).obs_names) == list(clean)


@pytest.mark.parametrize("n_tissues", [3, 4, 5])
def test_no_sample_of_z_scores_is_a_summary(read, counts, n_tissues):
    table = logged(counts(WORDS[:n_tissues]))
    z = table.sub(table.mean(axis=1), axis=0).div(table.std(axis=1), axis=0)
    assert list(read(z.to_csv()).obs_names) == list(z)


def test_known_names_suffice_where_there_are_few_values(read):
    adata = read("gene,s1,s2,s3,Avg controls,log2FC_AvsB\ng1,1,2,3,2,0.5\ng2,4,5,6,5,0.1\n")
    assert list(adata.var) == ["Avg controls", "log2FC_AvsB"]
    assert answers(read, "gene,conservation,s1,s2,s3,s4\ng1,0.5,1,2,3,4\n") == ["conservation", "none"]


@pytest.mark.parametrize("turned", [False, True])
def test_covariates_and_totals_are_not_genes(read, counts, turned):
    genes = counts(CODES)
    above = pd.DataFrame({"smoker": [0, 1, 1, 0, 1], "RIN": [7.5, 8, 6, 9, 7]}, CODES).T
    table = pd.concat([above, genes, genes.sum().to_frame("Total reads").T])
    adata = read((table.T if turned else table).to_csv())
    assert_array_equal(adata.X, genes.T)
    assert_array_equal(adata.obs, table.drop(genes.index).T)
    assert set(so.get.left_out(adata)["what"]) == {"columns" if turned else "rows"}


@pytest.mark.parametrize("name", ["pack years", "UPDRS"])
def test_unknown_covariate_is_asked_about(read, counts, name):
    table = pd.concat([pd.DataFrame([[28, 30, 12, 19, 25]], [name], CODES), logged(counts(CODES))])
    assert answers(read, table.to_csv()) == [name, "none"]
    assert list(read(table.to_csv(), annotations=name).obs[name]) == [28, 30, 12, 19, 25]


def test_all_unknown_covariates_are_asked_about_at_once(read, counts):
    above = pd.DataFrame(
        {"UPDRS": [28, 30, 12, 19, 25], "age": [50, 61, 47, 70, 66], "HY": [1, 2, 2, 3, 1]}, CODES
    )
    assert answers(read, above.join(logged(counts(CODES)).T).to_csv()) == ["UPDRS,HY", "none"]


def test_total_under_an_unknown_name_is_asked_about(read, counts):
    table = counts(CODES)
    table.loc["All together"] = table.sum()
    assert answers(read, table.to_csv()) == ["All together", "none"]


def test_genes_named_like_covariates_stay_genes(read, counts):
    table = counts(CODES).rename(index={"g0": "RIN1", "g9": "run", "g50": "rin", "g199": "Alb"})
    assert list(read(table.to_csv()).var_names) == list(table.index)


def test_workbook_and_parquet_follow_the_same_rule(counts, tmp_path):
    table = counts(RATS).assign(Length=np.random.default_rng(1).integers(200, 9000, 200))
    table.to_excel(tmp_path / "a.xlsx")
    table.to_parquet(tmp_path / "a.parquet")
    for path in tmp_path.iterdir():
        adata = so.read(path)
        assert adata.to_df().T.to_dict() == table[RATS].to_dict()
        assert list(adata.var) == ["Length"]


def test_data_frame_follows_the_same_rule(counts):
    table = counts(RATS).reset_index(drop=True)
    facts = pd.DataFrame(
        {
            "EntrezID": range(900, 1100),
            "kind": pd.Categorical(["a", None] * 100),
            "Length": range(200, 20200, 100),
        }
    )
    adata = read_frame(facts.join(table.astype("Int64")), Hints())
    assert_array_equal(adata.X.T, table)
    assert (adata.var_names[0], list(adata.var)) == ("900", ["kind", "Length"])
    assert list(read_frame(table, Hints()).var_names[:2]) == ["1", "2"]


def test_what_was_left_out_is_stored_as_plain_text(read, counts, tmp_path):
    adata = read(counts(CODES).assign(**{"chr/arm": "1p", "Length": range(900, 1100)}).to_csv())
    so.write(adata, tmp_path / "a.h5ad")
    stored = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert list(so.get.left_out(stored)["name"]) == ["chr/arm", "Length"]
    parts = stored.uns["reading"]["left_out"].values()
    assert {type(value) for part in parts for value in part.values()} == {str}


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("atlas_blank_cells/query-results.tpms.tsv", (6, 300)),
        ("columns_that_are_not_samples/cytokines_wide.csv", (252, 24)),
        ("columns_that_are_not_samples/n_detected.csv", (35, 1635)),
        ("columns_that_are_not_samples/novogene_count_fpkm.csv", (12, 2042)),
        ("columns_that_are_not_samples/rows_smoker_age.csv", (12, 1037)),
        ("columns_that_are_not_samples/total_reads.csv", (12, 2042)),
        ("cuffdiff_tracking/genes.fpkm_tracking", (4, 200)),
        ("long_table/rna_tissue.tsv", (6, 100)),
        ("maxquant_protein_groups/proteinGroups.txt", (6, 200)),
        ("one_sample_quantification/toy.genes.results", (1, 300)),
        ("one_sample_quantification/toy.star_gene_counts.tsv", (1, 300)),
        ("qpcr/qpcr_undetermined.csv", (24, 40)),
        ("r_data_frame/counts_df.rds", (12, 1000)),
        ("r_data_frame/counts_df.tsv", (12, 1000)),
        ("samples_named_like_statistics/bcell_GC.csv", (6, 1635)),
        ("samples_named_like_statistics/sd_rats.csv", (12, 1037)),
        ("supplement_statistics_columns/table.xlsx", (18, 200)),
    ],
)
def test_files_laid_out_as_real_ones(shared, name, shape):
    assert so.read(shared / "cases" / name).shape == shape


def test_short_series_of_other_numbers_is_asked_about(read, counts):
    table = logged(counts([*CODES, "S6"]))
    contrasts = np.random.default_rng(0).normal(size=(2, 200))
    text = table.assign(T1vsC=contrasts[0], T2vsC=contrasts[1]).to_csv()
    assert answers(read, text) == ["T1vsC,T2vsC", "none"]


def test_failed_sample_in_a_short_series_stays(read, counts):
    table = counts(["WT1", "WT2", "WT3", "WT4", "KO1", "KO2"])
    table["KO2"] = np.random.default_rng(0).poisson(0.3, 200)
    assert read(table.to_csv()).n_obs == 6


def test_row_numbers_that_pandas_left(read, counts):
    assert list(read(counts(CODES).reset_index().reset_index().to_csv()).obs_names) == CODES


@pytest.mark.parametrize(
    ("before", "after", "doubted"),
    [
        (["Age", "APOE4", "DV200"], [], "APOE4"),
        (["Hypertension"], [], "Hypertension"),
        ([], ["alcohol", "OS_days"], "alcohol,OS_days"),
        (["Stage", "Grade"], ["PC1", "PC2"], None),
    ],
)
def test_covariates_stand_together(read, counts, before, after, doubted):
    table, rng = counts(CODES).rename(index=str.upper).T, np.random.default_rng(0)
    facts = pd.DataFrame({name: rng.integers(1, 5, 5) for name in before + after}, table.index)
    text = pd.concat([facts[before], table, facts[after]], axis=1).to_csv()
    if doubted:
        assert answers(read, text)[0] == doubted
    adata = read(text, annotations=doubted)
    assert list(adata.var_names) == list(table.columns)
    assert list(adata.obs) == before + after


def test_symbols_of_mice_are_no_covariates(read, counts):
    names = ["Aaas", "Actb", *(f"Gm{i}" for i in range(197)), "Zzef"]
    assert list(read(counts(CODES).set_axis(names).to_csv()).var_names) == names


def test_spread_after_each_sample_is_never_taken_in_silence(read, counts):
    table = counts(CODES) * 1.01
    pairs = [part for name in table for part in (table[name], (table[name] * 0.4).rename("SD"))]
    text = pd.concat(pairs, axis=1).to_csv()
    assert answers(read, text)[0] == "SD"
    assert list(read(text, annotations="SD").obs_names) == CODES


def test_animals_that_outnumber_the_genes_are_not_taken_for_them(read):
    mice = [f"Mouse{i}_{tissue}" for i in range(60) for tissue in ("islet", "muscle")]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 20)), mice).add_prefix("X49")
    for text in (table.to_csv(), table.T.to_csv()):
        with pytest.raises(StandoutError, match="genes='rows'"):
            read(text)


def test_limmas_one_letter_statistics_are_left_out(read, counts):
    rng, logs = np.random.default_rng(0), np.log2(counts([f"S{i}" for i in range(6)]) + 1).round(3)
    statistics = {"t": rng.normal(0, 2, 200), "adj.P.Val": rng.random(200), "B": rng.normal(-4, 2, 200)}
    assert list(read(logs.assign(**statistics).to_csv()).obs_names) == list(logs)


def test_a_run_of_numbers_is_a_header_under_any_corner(read):
    adata = read("marker,1,2,3,4\ng1,5,9,7,2\ng2,8,9,10,3\n", genes="rows")
    assert (list(adata.obs_names), adata.n_vars) == (["1", "2", "3", "4"], 2)


def test_the_index_of_a_parquet_file_from_pandas_names_the_genes(counts, tmp_path):
    (frame := counts(["a1", "a2", "a3"]).rename_axis(None)).to_parquet(tmp_path / "a.parquet")
    assert so.read(tmp_path / "a.parquet").to_df().T.equals(frame.astype(float))
