import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import standout as so
from standout import StandoutError

CLEAN = "gene,a1,b2,c3\nTP53,1.5,2250.25,-3\nGSTT1,4,,6.125\nNA,0,8,9\nCafé,1,2,3\n"
VALUES = np.array([[1.5, 2250.25, -3], [4, np.nan, 6.125], [0, 8, 9], [1, 2, 3]]).T
TABS = CLEAN.replace(",", "\t")
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", content)
    return buffer.getvalue()


SAME = {
    "clean": CLEAN,
    "tabs": TABS,
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", " "),
    "aligned": CLEAN.replace(",,", ",NA,").replace(",", "    "),
    "decimal commas": SEMICOLONS,
    "tabs and decimal commas": TABS.replace(".", ","),
    "spaces and decimal commas": SEMICOLONS.replace(";;", ";NA;").replace(";", " "),
    "thousands points": SEMICOLONS.replace("2250", "2.250"),
    "thousands commas": CLEAN.replace("2250.25", '"2,250.25"'),
    "thousands spaces": SEMICOLONS.replace("2250", "2\xa0250"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "exponent": CLEAN.replace("2250.25", "2.25025E+03"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": TABS.encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + TABS).encode("utf-16-be"),
    "Windows-1252": SEMICOLONS.encode("cp1252"),
    "separate accents": CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "title": "Table S1. Expression, by region\n\n" + CLEAN,
    "padded title": "Table S1,,,\nExported,2024,,\n,,,\n" + CLEAN,
    "comments": "# made by a, b, c, d\n" + CLEAN + "# end\n",
    "commented header": "#" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("\nGSTT1", "\n\n  \n,,,\nGSTT1") + ",,,\n\n",
    "footnote": CLEAN + "\nValues are means\n",
    "padded footnote": CLEAN + "Values are means,,,\n",
    "total": CLEAN + "Total,6.5,2260.25,15.125\n",
    "HTSeq totals": CLEAN + "__no_feature,1,2,3\n__ambiguous,0,0,0\n",
    "R's short header": CLEAN.removeprefix("gene,"),
    "blank corner": CLEAN.removeprefix("gene"),
    "row numbers": ",gene,a1,b2,c3\n" + "".join(f"{i},{row}\n" for i, row in enumerate(CLEAN.split()[1:])),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the body": CLEAN.replace("\n", ",\n").replace("c3,", "c3"),
    "empty first column": "".join(f",{row}\n" for row in CLEAN.split()),
    "stray spaces": CLEAN.replace(",", " , "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "names last": "".join("{2},{0}\n".format(*row.partition(",")) for row in CLEAN.split()),
    "genes in columns": "sample,TP53,GSTT1,NA,Café\na1,1.5,4,0,1\nb2,2250.25,,8,2\nc3,-3,6.125,9,3\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
} | {
    na: CLEAN.replace(",,", f",{na},")
    for na in ("NA", "NaN", "n/a", "null", "#N/A", "#DIV/0!", "-", ".", " ")
}


@pytest.mark.parametrize("variant", SAME)
def test_variant_reads_as_the_clean_file(read, variant):
    is_anonymous = variant in ("R's short header", "blank corner")
    adata = read(SAME[variant], genes="rows" if is_anonymous else "auto")
    assert list(adata.obs_names) == ["a1", "b2", "c3"]
    assert list(adata.var_names) == ["TP53", "GSTT1", "NA", "Café"]
    assert_array_equal(adata.X, VALUES)


REFUSED = {
    "'about 4' in row 'GSTT1', column 'a1' is not a number": CLEAN.replace(",4,", ",about 4,"),
    "'<0.1' in row 'g1', column 'b'": "gene,a,b\ng1,1,<0.1\ng2,2,<0.1\ng3,3,5\n",
    "does not fit the decimal mark": "gene;a;b\ng1;1,5;2,5\ng2;3.5;4\n",
    "row 5, which begins with 'Café', has 3 cells": CLEAN[:-3],
    "row 3, which begins with 'GSTT1', has 5 cells": CLEAN.replace("6.125", "6,125"),
    "has no names above it": CLEAN.partition("\n")[2],
    "no column names its rows": "a,b,c\n1,2,3\n4,5,6\n",
    "most rows have no name": "gene,a,b\n,1,2\n,3,4\n",
    "has numbers but no name": CLEAN.replace("b2", ""),
    "If it is a long table": "p,q,value\n" + "".join(f"x{g},y{s},{g}\n" for g in range(3) for s in range(4)),
    "quotation mark": 'gene,a,b\ng1,1,2\n"g2,3,4\ng3,5,6\ng4",7,8\ng5,1,2\n',
    "genes='rows' or genes='columns'": ",a,b\nx1,1,2\nx2,3,4\n",
    "no expression values": "gene,a,b\n",
    "comes again among the rows": "gene,a,b\ng1,1,2\n\ngene,1,2\ng1,5,6\n",
    "'<LOD' in row 'g0'": "gene,a,b\ng0,<LOD,<LOD\ng1,1,2\ng2,3,4\n",
    "it is empty": "",
    "damaged or cut short": gzip.compress(CLEAN.encode())[:-9],
    "null bytes": CLEAN + "\0" * 50,
    "no known format": bytes(range(128, 256)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_doubtful_file_is_refused_with_its_cause(read, message):
    with pytest.raises(StandoutError, match=f"Cannot read .*table.csv: .*{re.escape(message)}"):
        read(REFUSED[message], genes="rows" if "long table" in message else "auto")


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_mark_before_three_digits_needs_the_option(read, mark, other):
    text = f"gene\ta\tb\ng1\t12\t1{mark}234\ng2\t999\t5\n"
    with pytest.raises(StandoutError, match="decimal="):
        read(text)
    assert read(text, decimal=mark).X[1, 0] == 1.234
    assert read(text, decimal=other).X[1, 0] == 1234


@pytest.mark.parametrize("text", ["gene\ta\ng1\t1.234\ng2\t5.000\n", "gene;a\ng1;1,234\ng2;5,000\n"])
def test_three_decimals_throughout_are_fractions(read, text):
    assert_array_equal(read(text).X, [[1.234, 5]])


@pytest.mark.parametrize(("cell", "value"), [("2,5", 2.5), ("2.5", 2.5), (" n/a ", np.nan), ("1 000", 1000)])
def test_surprise_far_down_the_file(read, cell, value):
    adata = read("gene\ta\tb\n" + "".join(f"g{i}\t{i}\t0\n" for i in range(2000)) + f"last\t{cell}\t1\n")
    assert_array_equal(adata.X[0], [*range(2000), value])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_table_of_many_blocks(tmp_path, monkeypatch, newline):
    monkeypatch.setattr("standout.io._parsing.delimited._BLOCK_BYTES", 2**14)
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=(3000, 7)), columns=list("abcdefg"))
    frame = frame.mask(frame > 9)
    frame.rename(index="g{}".format).to_csv(path := tmp_path / "big.csv", lineterminator=newline)
    assert_array_equal(so.read(path).X.T, frame)


def test_line_breaks_inside_quotes_at_the_ends_of_blocks(read, monkeypatch):
    monkeypatch.setattr("standout.io._parsing.delimited._BLOCK_BYTES", 2**10)
    adata = read("gene,a,b,note\n" + "".join(f'g{i},{i},1,"two\nlines"\n' for i in range(9000)))
    assert_array_equal(adata.X[0], range(9000))
    assert set(adata.var["note"]) == {"two\nlines"}


def test_annotation_columns_go_to_var(read):
    adata = read(
        "GeneID,a,Length,Gene name,b,score,biotype\n0071,1,900,TP53,2,.5,x\n12,3,80,ALB,4,.1,y\n",
        annotations="score",
    )
    assert_array_equal(adata.X, [[1, 3], [2, 4]])
    assert list(adata.var_names) == ["0071", "12"]
    assert list(adata.var["Length"]) == [900, 80]
    assert list(adata.var["symbol"]) == ["TP53", "ALB"]


def test_samples_in_rows_keep_their_annotations(read):
    adata = read("subject,region,age,GC,TP53,ALB,MAX\n007,a,30,1,2,3,4\n007,b,30,5,6,7,8\n08,a,41,0,0,0,0\n")
    assert list(adata.var_names) == ["GC", "TP53", "ALB", "MAX"]
    assert list(adata.obs["subject"]) == ["007", "007", "08"]
    assert list(adata.obs["age"]) == [30, 30, 41]


@pytest.mark.parametrize("header", ["gene,1,2,3\n", ",1,2,3\n", "group,x,x,y\ngene,1,2,3\n"])
def test_numbered_samples(read, header):
    adata = read(header + "g1,5,6,7\ng2,8,9,10\n")
    assert list(adata.obs_names) == ["1", "2", "3"]
    assert adata.n_vars == 2


def test_header_and_id_options(read):
    adata = read("marker,1,2\n10,5,6\n11,8,9\n", header=1, id_column="marker", genes="rows")
    assert adata.to_df().to_dict("index") == {"1": {"10": 5, "11": 8}, "2": {"10": 6, "11": 9}}


def test_second_header_row_describes_the_samples(read):
    adata = read("gene,a,b,c\nregion,x,x,y\ng1,1,2,3\ng2,4,5,6\n")
    assert adata.obs["region"].to_dict() == {"a": "x", "b": "x", "c": "y"}


def test_short_header_with_an_empty_last_sample(read):
    adata = read("s1,s2,s3\ng1,1,2,\ng2,3,4,\n")
    assert_array_equal(adata.X, [[1, 3], [2, 4], [np.nan, np.nan]])


def test_genes_without_values_are_kept(read):
    assert list(read("gene,a,b\ng1,,\ng2,1,2\ng3,NA,NA\n").var_names) == ["g1", "g2", "g3"]


def test_symbols_show_which_way_a_panel_lies(read):
    frame = pd.DataFrame(1.5, ["liver", "brain"], ["TP53", "ALB", "GSTT1", "PRM1"])
    assert read(frame.to_csv()).shape == read(frame.T.to_csv()).shape == (2, 4)


def test_repeated_and_date_like_names_are_kept_and_named(read, caplog):
    adata = read("gene,a,b\nX1,1,2\nX1,3,4\nX1-1,5,6\n2-Sep,7,8\n2001-03-01,9,0\n,1,1\n")
    assert list(adata.var_names) == ["X1", "X1-2", "X1-1", "2-Sep", "2001-03-01", "unnamed"]
    assert "repeated: 'X1'" in caplog.text
    assert "dates: '2-Sep', '2001-03-01'" in caplog.text


def test_other_encoding_by_option(read):
    assert read("gene,脳,肝\ng1,1,2\n".encode("shift_jis"), encoding="shift_jis").obs_names[0] == "脳"


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(StandoutError, match="no such file"):
        so.read(tmp_path / "absent.csv")
    with pytest.raises(StandoutError, match="a folder"):
        so.read(tmp_path)


@pytest.mark.parametrize(
    "text",
    ["TP53\nALB", "\ufeffgene\r\nTP53 \r\n\r\nALB\r\nTP53\r\n", "TP53, ALB\n", "# panel\nTP53\t1\nALB\t2\n"],
)
def test_gene_list(save, text):
    assert so.io.read_names(save(text)) == ["TP53", "ALB"]


def test_a_header_row_of_subjects_is_kept_beside_the_regions(read):
    adata = read("subject,a,a,b,b,c,c\nregion,x,y,x,y,x,y\ng1,1,2,3,4,5,6\ng2,4,5,6,7,8,9\n", genes="rows")
    assert list(adata.obs["subject"] + adata.obs["region"]) == ["ax", "ay", "bx", "by", "cx", "cy"]


def panel(n_samples, n_genes):
    rng = np.random.default_rng(0)
    values = rng.normal(8, 2, n_genes) + rng.normal(0, 0.3, (n_samples, n_genes))
    return pd.DataFrame(values.round(2), pd.Index([f"PT{i:03}" for i in range(n_samples)], name="ID"))


def test_values_show_which_way_a_panel_of_many_samples_lies(read):
    frame = panel(150, 12).set_axis([f"{letter}-protein" for letter in "abcdefghijkl"], axis=1)
    assert read(frame.to_csv()).shape == read(frame.T.to_csv()).shape == (150, 12)


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"quoting": csv.QUOTE_NONNUMERIC}])
def test_very_wide_table_reads_as_its_transpose(read, dialect):
    frame = panel(9, 2500).rename(columns="ENSG{:011}".format).mask(lambda values: values > 13)
    wide = frame.assign(subject=[f"00{i}" for i in range(9)], site=["a, b"] * 8 + ["c"], age=range(30, 39))
    adata = read(wide.to_csv(**dialect))
    assert_array_equal(adata.X, frame)
    assert list(adata.var_names) == list(frame)
    assert adata.obs.to_dict("list") == wide[["subject", "site", "age"]].to_dict("list")


def test_word_far_down_a_very_wide_table(read):
    frame = panel(40, 2500).rename(columns="ENSG{:011}".format).astype(object)
    frame.iloc[33, 1200] = "failed"
    with pytest.raises(StandoutError, match="'failed' in row 'PT033', column 'ENSG00000001200'"):
        read(frame.to_csv())


@pytest.mark.parametrize("word", ["Undetermined", "UNDETERMINED", "No Ct", "Undet."])
@pytest.mark.parametrize("footer", ["", "\n# a remark\ng4,1,2\n"])
def test_undetermined_wells_have_no_value_and_show_the_scale(read, word, footer):
    adata = read(f"Target,a,b\ng1,{word},{word}\ng2,24.5,{word}\ng3,20,21\n{footer}")
    assert_array_equal(adata.X[:, :3], [[np.nan, 24.5, 20], [np.nan, np.nan, 21]])
    assert so.get.input_format(adata) == {"scale": "ct"}


def test_blanks_below_a_cut_off_are_asked_about(read):
    rng = np.random.default_rng(0)
    tpm = pd.DataFrame(
        rng.lognormal(1, 2, (400, 1)) * rng.lognormal(0, 0.7, (400, 6)), columns=list("uvwxyz")
    )
    tpm = tpm.rename(index="g{}".format).round(2)
    with pytest.raises(StandoutError, match="blanks='zero'"):
        read(tpm.mask(tpm < 0.5).to_csv())
    assert_array_equal(read(tpm.mask(tpm < 0.5).to_csv(), blanks="zero").X.T, tpm.mask(tpm < 0.5, 0))
    assert_array_equal(read(tpm.mask(tpm < 0.5).to_csv(), blanks="missing").X.T, tpm.mask(tpm < 0.5))
    for gappy in (
        (tpm + 1).mask(rng.random(tpm.shape) < 0.3),
        np.log2(tpm + 1).mask(tpm < 0.5),
        (tpm * 1e6).mask(tpm < 0.5),
    ):
        assert_array_equal(read(gappy.to_csv()).X.T, gappy)


def test_blanks_for_the_logarithm_of_zero_are_asked_about_and_give_the_calls_of_zeros(read):
    rng = np.random.default_rng(0)
    rates = rng.lognormal(2, 2.5, (3000, 1)) * rng.lognormal(0, 0.3, (3000, 10))
    rates[:50] = 0
    rates[:50, 0] = 300
    tpm = pd.DataFrame(rng.poisson(rates) * rng.lognormal(-2, 0.5, (3000, 1)), columns=list("qrstuvwxyz"))
    logs = np.log2(tpm.mask(tpm == 0)).rename(index="g{}".format)
    with pytest.raises(StandoutError, match="blanks='zero'"):
        read(logs.to_csv())
    so.tl.tissue_outliers(adata := read(logs.to_csv(), blanks="zero"), scale="log2")
    calls = so.get.calls(adata, "tissue_outliers").to_numpy()
    assert calls[0, :50].all()
    assert np.count_nonzero(calls) < 55
    ratios = logs - logs.mean(axis=1).to_numpy()[:, None]
    assert_array_equal(np.isnan(read(ratios.dropna(how="all").to_csv()).X.T), ratios.dropna(how="all").isna())


@pytest.mark.parametrize("rows", [np.arange(200), np.arange(1, 600, 3)])
def test_row_numbers_give_way_to_names_under_any_header(read, counts, rows):
    table = counts("abcd").rename_axis("Annotation").reset_index()
    assert list(read(table.set_axis(rows).to_csv()).var_names) == list(table["Annotation"])
    entrez = rows * 997 + 1
    assert list(read(table.set_axis(entrez).to_csv()).var_names) == list(map(str, entrez))


def test_a_first_row_that_is_named_like_an_axis_stays_a_row(read):
    adata = read(",a,b,c\nmiRNA,1671.4366,1668.3864,1011.8496\ntRNA,311.0655,613.344,921.07\n", genes="rows")
    assert (list(adata.obs_names), list(adata.var_names)) == (list("abc"), ["miRNA", "tRNA"])
