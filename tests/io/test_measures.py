"""Several measures for each sample, side by side or in a long table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import standout as so
from standout import StandoutError

NAMES = ["ctl_1", "ctl_2", "ko_1"]


@pytest.fixture
def families(counts):
    """Make a table with a family of columns for each pattern, and return it with the first family."""

    def families(*patterns):
        reads, rng = counts(NAMES), np.random.default_rng(1)
        kinds = [reads, (reads * 0.37).round(2), reads * 0 + rng.random(reads.shape).round(4)]
        parts = (kind.rename(columns=pattern.format) for kind, pattern in zip(kinds, patterns, strict=False))
        return pd.concat(parts, axis=1).sort_index(axis=1), reads

    return families


@pytest.mark.parametrize(
    "patterns",
    [
        ("{}_count", "{}_fpkm"),
        ("{}_Read_Count", "{}_FPKM", "{}_TPM"),
        ("{}Count", "{}FPKM"),
        ("{}", "{}_lower95", "{}_upper95"),
        ("count.{}", "FPKM.{}"),
        ("{} (counts)", "{} (TPM)"),
        ("{} MaxLFQ Intensity", "{} Intensity", "{} Spectral Count"),
        ("{}", "{}_SE", "{} p-value"),
        ("{}_mean", "{}_sd"),
        ("{}.AVG_Signal", "{}.BEAD_STDERR"),
        ("{}_tpm", "{}_whatever"),
    ],
)
def test_known_measure_is_taken(read, families, patterns):
    table, wanted = families(*patterns)
    adata = read(table.assign(Length=range(900, 1100)).to_csv())
    assert adata.to_df().T.to_dict() == wanted.to_dict()
    assert len(so.get.left_out(adata)) == 1 + len(NAMES) * (len(patterns) - 1)


def test_columns_without_the_one_measure_stand_apart(read, counts):
    table = (counts(["a", "b", "c"]) * 1e4).add_suffix(" Razor Intensity")
    adata = read(table.assign(**{"Top Probability": np.linspace(0.9, 1, 200)}).to_csv())
    assert list(adata.obs_names) == list(table)
    assert so.get.input_format(adata)["scale"] == "intensity"


def test_measure_inside_the_name(read, counts):
    reads = counts(["a_count_1", "a_count_2", "b_count_1"])
    adata = read(
        reads.join((reads * 0.37).rename(columns=lambda name: name.replace("count", "tpm"))).to_csv()
    )
    assert list(adata.obs_names) == ["a_1", "a_2", "b_1"]
    assert_array_equal(adata.X.T, reads)


def test_limits_under_unknown_words_are_asked_about(read, counts):
    values = (counts(NAMES) * 0.37).round(2)
    text = pd.concat(
        [values, (values * 0.8).add_suffix("_low"), (values * 1.2).add_suffix("_high")], axis=1
    ).to_csv()
    with pytest.raises(StandoutError, match="measure='unlabelled'"):
        read(text)
    assert_array_equal(read(text, measure="unlabelled").X.T, values)


def test_two_blocks_under_the_same_names(read, counts):
    reads = counts(NAMES)
    text = pd.concat([reads * 0.37, reads], axis=1).to_csv()
    with pytest.raises(StandoutError, match="'first', 'second'"):
        read(text)
    for adata in (read(text, measure="second"), read(",TPM,,,counts,,\n" + text)):
        assert adata.to_df().T.to_dict() == reads.to_dict()


def test_measure_option(read, families):
    table, reads = families("{}_count", "{}_fpkm")
    adata = read(table.to_csv(), measure="FPKM")
    assert_array_equal(adata.X.T, (reads * 0.37).round(2))
    assert so.get.input_format(adata) == {"measure": "fpkm", "scale": "linear"}
    assert read(table.to_csv(), measure="none").n_obs == 6
    with pytest.raises(StandoutError, match=r"no measure 'TPM'.*ctl_1_count"):
        read(table.to_csv(), measure="TPM")


def test_unknown_measures_are_told_by_their_values_and_asked_about(read, families):
    table, reads = families("{}_hits", "{}_share")
    with pytest.raises(StandoutError, match=r"'hits', 'share'.*measure='hits'"):
        read(table.to_csv())
    assert_array_equal(read(table.to_csv(), measure="hits").X.T, reads)


@pytest.mark.parametrize("listed", ["{}", "{}_fpkm"])
def test_sheet_may_name_the_samples_or_the_columns_of_a_measure(read, families, listed):
    table, reads = families("{}_count", "{}_fpkm")
    sheet = pd.DataFrame({"sample": map(listed.format, NAMES), "subject": list("abc")})
    adata = read(table.to_csv(), sheet)
    assert list(adata.obs["subject"]) == list("abc")
    assert_array_equal(adata.X.T, reads if listed == "{}" else (reads * 0.37).round(2))


@pytest.mark.parametrize("above", ["gene,a,a,b,b", ",a,,b,"])
def test_header_of_samples_above_one_of_measures(read, above):
    adata = read(f"{above}\ngene,TPM,count,TPM,count\ng1,0.5,1,2.5,3\ng2,4.5,5,6.5,7\n")
    assert adata.to_df().to_dict("index") == {"a": {"g1": 1, "g2": 5}, "b": {"g1": 3, "g2": 7}}


def test_file_of_one_sample(save):
    path = save("gene,length,FPKM,reads,TPM\ng1,900,1.5,12,2.5\ng2,700,3.5,40,6.5\n", "P7.quant.csv")
    assert so.read(path).to_df().to_dict("index") == {"P7": {"g1": 12, "g2": 40}}
    assert_array_equal(so.read(path, measure="tpm").X, [[2.5, 6.5]])


def melted(table, sample="Tissue", value="nTPM"):
    long = table.reset_index().melt("gene", var_name=sample, value_name=value)
    return long.sample(frac=1, random_state=0)


def assert_holds(adata, table):
    assert adata.shape == table.shape[::-1]
    assert_array_equal(adata.to_df().loc[table.columns, table.index].T, table)


@pytest.mark.parametrize("sample", ["Tissue", "Cell type", "Cancer", "sample"])
@pytest.mark.parametrize("value", ["nTPM", "level"])
def test_long_table(read, counts, sample, value):
    table = counts(["gut", "lung", "skin"])
    long = melted(table, sample, value).assign(**{"Gene name": lambda long: "ABC" + long["gene"]})
    adata = read(long.to_csv())
    assert_holds(adata, table)
    assert list(adata.var["symbol"]) == ["ABC" + name for name in adata.var_names]


def test_long_table_with_several_measures_and_gaps(read, counts):
    table = counts(["gut", "lung", "skin"]).mask(lambda table: table % 10 == 3).dropna(how="all")
    long = melted(table).dropna().assign(TPM=lambda long: long["nTPM"] / 2, pTPM=1.5)
    assert_holds(read(long.to_csv(index=False)), table)
    assert_holds(read(long.to_csv(index=False), measure="TPM"), table / 2)
    with pytest.raises(StandoutError, match="several columns of values: 'u', 'v'"):
        read(long.drop(columns="pTPM").rename(columns={"nTPM": "u", "TPM": "v"}).to_csv(index=False))


def test_long_table_whose_samples_are_subjects_by_regions(read, counts):
    table = counts([f"{subject}_{region}" for subject in ("01", "02", "03") for region in ("gut", "lung")])
    long = melted(table, "both", "value")
    long[["subject", "region"]] = long.pop("both").str.split("_", expand=True)
    adata = read(long.assign(bmi=20.5 + long["subject"].astype(int)).to_csv(index=False))
    assert_holds(adata, table)
    assert adata.obs.loc["02_lung"].to_dict() == {"subject": "02", "region": "lung", "bmi": 22.5}


def test_long_table_with_two_values_for_one_pair(read):
    with pytest.raises(StandoutError, match="gives 'g1' in 'a' several values"):
        read("gene,sample,value\ng1,a,1\ng2,a,2\ng1,b,3\ng2,b,4\ng1,a,5\n")


@pytest.mark.parametrize(
    ("first_row", "message"),
    [("g1,a,about 1", "'about 1' in row 'g1'"), ("g1,A.,1", "spelled in several ways")],
)
def test_slip_in_a_long_table(read, first_row, message):
    rest = "".join(f"g{g},{s},{g}\n" for g in range(1, 9) for s in "abc" if (g, s) != (1, "a"))
    with pytest.raises(StandoutError, match=message):
        read(f"gene,sample,value\n{first_row}\n{rest}")


def test_means_and_spreads_of_numbered_groups(read, counts):
    means = counts(["1", "2", "3"]) * 0.37
    adata = read(pd.concat([means.add_prefix("Mean_"), (means * 0.3).add_prefix("SD_")], axis=1).to_csv())
    assert_array_equal(adata.X.T, means)


def test_sheet_may_omit_the_one_measure_that_all_columns_name(read):
    adata = read("gene,b_TPM,a_TPM\ng1,1,2\n", "sample,subject\na,x\nb,y\n")
    assert adata.obs["subject"].to_dict() == {"b_TPM": "y", "a_TPM": "x"}


def test_wells_of_a_qpcr_plate_are_averaged(read):
    wells = {
        "a,IL6": ["20", "21"],
        "a,TNF": ["Undetermined", "35"],
        "b,IL6": ["22", "22"],
        "b,TNF": ["Undetermined"] * 2,
    }
    rows = [f"{pair},{ct}" for pair, cts in wells.items() for ct in cts]
    adata = read("Well,Sample Name,Target Name,CT\n" + "".join(f"A{i},{row}\n" for i, row in enumerate(rows)))
    assert_array_equal(adata.X, [[20.5, 35], [22, np.nan]])
    assert so.get.input_format(adata)["scale"] == "ct"


def test_a_known_unit_is_taken_from_among_many_other_numbers(read):
    rows = (
        f"{s},{g},{20 + i + 2 * j},{20.5 + i + 2 * j},{(i + 2 * j) / 9},{1 / (1 + i + 2 * j)}\n"
        for i, s in enumerate("ab")
        for j, g in enumerate(["IL6", "TNF"])
    )
    adata = read("Sample,Target,Cq,Cq Mean,Cq Std. Dev,Starting Quantity (SQ)\n" + "".join(rows))
    assert_array_equal(adata.X, [[20, 22], [21, 23]])


def test_repeated_genes_or_subjects_do_not_make_a_table_long(read):
    probes = "gene,probe,a,b\n" + "".join(f"g{i // 2},p{i},{i},1\n" for i in range(8))
    assert read(probes).shape == (2, 8)
    cohort = "subject,region,TP53,ALB,TG,MYC\n" + "".join(
        f"P{i},{r},{i},2,3,4\n" for i in range(4) for r in "xy"
    )
    assert read(cohort).shape == (8, 4)


@pytest.mark.parametrize("words", [("CT", "SD"), ("upper", "lower"), ("P", "Q")])
def test_groups_named_like_measures_are_samples(read, counts, words):
    names = [f"{tissue}_{word}" for tissue in ("cortex", "liver", "lung") for word in words]
    assert list(read(counts(names).to_csv()).obs_names) == names


@pytest.mark.parametrize(
    "patterns",
    [
        ("{}_Intensity", "{}_Count"),
        ("{} Razor Intensity", "{} Unique Intensity", "{} Razor Spectral Count"),
    ],
)
def test_intensities_come_before_counts_of_spectra(read, families, patterns):
    table, first = families(*patterns)
    assert_holds(read(table.to_csv()), first)


@pytest.mark.parametrize("header", ["dCt", "Delta Ct", "\N{GREEK CAPITAL LETTER DELTA}Cq Mean"])
def test_differences_of_ct_are_not_taken_for_log2(read, counts, header):
    table = (np.log2(counts(NAMES) + 2) * 1.2).round(2)
    for each in (
        table.add_suffix(f"_{header}").to_csv(),
        melted(table, "Sample", header).to_csv(index=False),
    ):
        with pytest.raises(StandoutError, match="scale='ct'"):
            so.tl.sprent(read(each))


@pytest.mark.parametrize(
    ("pattern", "copied"),
    [
        ("norm.{}", lambda table: (table * [0.8, 1.1, 1.2]).round()),
        ("{}_b", lambda table: (table * [0.9, 1.0, 1.1]).round()),
        ("{}_imputed", lambda table: table.clip(lower=1)),
    ],
)
def test_recomputed_copy_is_not_another_sample(read, counts, pattern, copied):
    table = counts(NAMES)
    text = table.join(copied(table).rename(columns=pattern.format)).to_csv()
    with pytest.raises(StandoutError, match="several measures"):
        read(text)
    assert_holds(read(text, measure="unlabelled"), table)


def test_spread_as_large_as_the_values_is_asked_about(read, counts):
    table = counts(["liver", "lung", "gut", "liver_SD", "lung_SD", "gut_SD"])
    with pytest.raises(StandoutError, match="several measures"):
        read(table.to_csv())


def test_text_export_of_a_cycler(read):
    settings = "".join(f"* Setting {i} = as it was\n" for i in range(40))
    wells = [
        f"{3 * i + j + 1}\tP{i}\t{target}\tUNKNOWN\t{20 + i + j}.5\n"
        for i in range(4)
        for j, target in enumerate(["ACTB", "IL6", "TNF"])
    ]
    table = "Well\tSample Name\tTarget Name\tTask\tCT\n" + "".join(wells) + "13\t\tTNF\tNTC\tUndetermined\n"
    adata = read(f"{settings}\n[Results]\n{table}\nAnalysis Type = Singleplex\n")
    assert_array_equal(adata.X, 20.5 + np.add.outer(range(4), range(3)))
