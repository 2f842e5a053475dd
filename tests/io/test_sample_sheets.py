import gzip
import io

import numpy as np
import pandas as pd
import pytest

import standout as so
from standout import StandoutError

MATRIX = "gene,1-a,2-b,3-c\ng1,1,2,3\ng2,4,5,6\n"
SHEET = "sample,subject,region,age\n1-a,007,Café,30.5\n2-b,08,BA8/9,\n3-c,08,Café,41\n"

SAME = {
    "clean": SHEET,
    "other order": "\n".join(SHEET.split()[i] for i in (0, 3, 1, 2)),
    "case and spaces": SHEET.replace("1-a", " 1-A ").replace(",Café,41", ", Café ,41"),
    "R's names": SHEET.replace("1-a", "X1.a").replace("2-b", "X2.b"),
    "file names": SHEET.replace("1-a", "bam/1-a.sorted.bam"),
    "semicolons": SHEET.replace(",", ";").replace(".", ",").encode("cp1252"),
    "UTF-16": SHEET.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "titles": "My study\nExported by,me,,\n\n" + SHEET + ",,,\n",
    "R's short header": SHEET.removeprefix("sample,"),
    "short row": SHEET.replace("BA8/9,", "BA8/9"),
    "NA": SHEET.replace("BA8/9,", "BA8/9,NA"),
    "repeated row": SHEET + "3-c,08,Café,41\n",
    "names last": "".join("{2},{0}\n".format(*row.partition(",")) for row in SHEET.split()),
    "separate accent": SHEET.replace("Café,41", "Cafe\N{COMBINING ACUTE ACCENT},41"),
}


@pytest.mark.parametrize("variant", SAME)
def test_variant_annotates_as_the_clean_sheet(read, variant):
    obs = read(MATRIX, SAME[variant]).obs
    assert list(obs.index) == ["1-a", "2-b", "3-c"]
    assert list(obs["subject"]) == ["007", "08", "08"]
    assert list(obs["region"]) == ["Café", "BA8/9", "Café"]
    np.testing.assert_array_equal(obs["age"], [30.5, np.nan, 41])


def test_numbers_match_without_their_zeros_and_never_by_position(read):
    obs = read("gene,001,002,010\ng1,1,2,3\n", "row,sample,region\n1,10,c\n2,1,a\n3,2,b\n").obs
    assert list(obs["region"]) == ["a", "b", "c"]


def test_exact_names_win_over_loose_ones(read):
    obs = read("gene,a,A,1.1,1.10\ng1,1,2,3,4\n", "id,n\n1.10,4\nA,2\n1.1,3\na,1\n").obs
    assert list(obs["n"]) == [1, 2, 3, 4]


def test_sheet_tells_which_way_the_table_lies(read):
    assert read(",x,y\n1-a,1,2\n2-b,3,4\n3-c,5,6\n", SHEET).shape == (3, 2)


def test_listed_sample_is_never_taken_for_an_annotation(read):
    assert read("gene,Start,End\ng1,1,2\n", "sample,day\nStart,0\nEnd,9\n").n_obs == 2


def test_unlisted_sample_stops_or_is_left_out_by_name(read, caplog):
    sheet = SHEET.replace("2-b", "2-d")
    with pytest.raises(StandoutError, match=r"not list '2-b'.*lists '2-d'.*drop_unlisted=True"):
        read(MATRIX, sheet)
    adata = read(MATRIX, sheet, drop_unlisted=True)
    assert adata.to_df()["g1"].to_dict() == {"1-a": 1, "3-c": 3}
    assert "'2-b'" in caplog.text


def test_spare_rows_and_spoilt_numbers_are_named(read, caplog):
    read(MATRIX, SHEET + "4-d,09,x,50\n5-e,09,y,about 60\n")
    assert "lists '4-d', '5-e', which the data lacks" in caplog.text
    assert "'age' is read as text, because of 'about 60'" in caplog.text


@pytest.mark.parametrize(
    ("matrix", "sheet", "message"),
    [
        (MATRIX, SHEET + "3-c,09,x,1\n", "conflicting rows for '3-c'"),
        (MATRIX, "id,region\nx,a\ny,b\nz,c\n", "No column of the sample sheet names the samples"),
        (MATRIX, "left,right\n1-a,2-b\n2-b,3-c\n3-c,1-a\n", "sample_column='left'"),
        ("gene,1,2\ng1,1,2\n", "subject,array\n2,1\n1,2\n", "in different orders"),
        ("gene,1,2,3\ng1,1,2,3\n", "n,sample\n1,3\n2,1\n3,22\n", "does not list '2'"),
        (MATRIX, SHEET.replace("30.5", "30,5"), "row 2 has 5 cells"),
        (MATRIX.replace("2-b", "1-a"), SHEET, "share the name"),
        ("gene,a-1,a_1,b\ng1,1,2,3\n", "sample,n\nA 1,1\nb,2\n", "does not list 'a_1'|does not list 'a-1'"),
    ],
)
def test_doubtful_sheet_is_refused(read, matrix, sheet, message):
    with pytest.raises(StandoutError, match=message):
        read(matrix, sheet)


def test_sample_column_option(read):
    obs = read(MATRIX, "left,right\n1-a,2-b\n2-b,3-c\n3-c,1-a\n", sample_column="right").obs
    assert list(obs["left"]) == ["3-c", "1-a", "2-b"]


def test_data_frame_as_sheet(read):
    sheet = pd.DataFrame({"region": list("cba")}, index=["3-c", "2-b", "1-a"])
    assert list(read(MATRIX, sheet).obs["region"]) == list("abc")


@pytest.mark.parametrize("backed", [False, True])
def test_sheet_of_donors_annotates_their_samples(read, save, tmp_path, backed):
    so.write(read(MATRIX, SHEET), path := tmp_path / "data.h5ad")
    adata = so.read(path, samples=save("subject,group\n8,case\n7,control\n"), backed=backed)
    assert list(adata.obs["group"]) == ["control", "case", "case"]
    assert list(adata.obs["subject"]) == ["007", "08", "08"]


def test_pedigree_numbers_stay_apart(read):
    adata = read("gene,a,b,c\ng1,1,2,3\n", "sample,proband\na,1.1\nb,1.10\nc,2.1\n")
    assert list(adata.obs["proband"]) == ["1.1", "1.10", "2.1"]


LANES = (
    "sample,fastq_1,fastq_2,strandedness\n1-a,a_L1_1.fq.gz,a_L1_2.fq.gz,auto\n2-b,b_1.fq.gz,,auto\n"
    "3-c,c_1.fq.gz,c_2.fq.gz,reverse\n1-a,a_L2_1.fq.gz,a_L2_2.fq.gz,auto\n"
)


@pytest.mark.parametrize("given_as", [str, lambda text: pd.read_csv(io.StringIO(text))])
def test_lanes_of_one_sample_are_one_row(read, given_as):
    obs = read(MATRIX, given_as(LANES)).obs
    assert list(obs["fastq_1"]) == ["a_L1_1.fq.gz; a_L2_1.fq.gz", "b_1.fq.gz", "c_1.fq.gz"]
    assert list(obs["strandedness"]) == ["auto", "auto", "reverse"]


def test_lanes_that_disagree_otherwise_still_conflict(read):
    with pytest.raises(StandoutError, match="conflicting rows for '1-a'"):
        read(MATRIX, LANES.replace("L2_2.fq.gz,auto", "L2_2.fq.gz,forward"))


def test_files_may_name_the_samples_of_one_subject(read):
    obs = read(MATRIX, "subject,bam\np,1-a.bam\np,2-b.bam\nq,3-c.bam\n").obs
    assert list(obs["subject"]) == ["p", "p", "q"]


def test_cbioportal_header_is_below_its_comments(read):
    sheet = (
        "#Patient Identifier\tSample Identifier\tPurity\n#Who\tWhich\tShare of tumour\n"
        "#STRING\tSTRING\tNUMBER\n"
        "#1\t1\t1\nPATIENT_ID\tSAMPLE_ID\tPURITY\np\t1-a\t0.5\nq\t2-b\t[Not Available]\nq\t3-c\t0.25\n"
    )
    obs = read(MATRIX, sheet).obs
    assert list(obs["PATIENT_ID"]) == ["p", "q", "q"]
    np.testing.assert_array_equal(obs["PURITY"], [0.5, np.nan, 0.25])


def test_commented_header_is_still_a_header(read):
    assert list(read(MATRIX, "#SampleID\tsite\n1-a\tx\n2-b\ty\n3-c\tz\n").obs["site"]) == ["x", "y", "z"]


@pytest.mark.parametrize("names", ["one,two", "GSM1,GSM2", "lib7,lib9"])
def test_series_matrix_without_values_is_a_sheet(read, names):
    series = (
        '!Series_title\t"A study, of things"\n\n!Sample_title\t"two"\t"one"\n'
        '!Sample_geo_accession\t"GSM2"\t"GSM1"\n!Sample_description\t"lib9"\t"lib7"\n'
        '!Sample_characteristics_ch1\t"donor: 08"\t"age: 30"\n'
        '!Sample_characteristics_ch1\t"age: 41"\t"donor: 07"\n'
        '!series_matrix_table_begin\n"ID_REF"\t"GSM2"\t"GSM1"\n!series_matrix_table_end\n'
    )
    obs = read(f"gene,{names}\ng1,1,2\n", gzip.compress(series.encode())).obs
    assert obs[["donor", "age"]].to_dict("list") == {"donor": ["07", "08"], "age": [30, 41]}


@pytest.mark.parametrize(
    ("header", "cells", "is_name"),
    [
        ("subject", "JB,NA,KL", True),
        ("donor_id", "P1,NA,P2", True),
        ("subject", "P1,NA,NA", False),
        ("region", "PFC,NA,CB", True),
        ("region", "liver,NA,lung", False),
        ("diagnosis", "AD,NA,PD", False),
    ],
)
def test_na_is_a_name_only_where_it_can_be_one(read, header, cells, is_name):
    rows = "".join(
        f"{name},{cell}\n" for name, cell in zip(["1-a", "2-b", "3-c"], cells.split(","), strict=True)
    )
    label = read(MATRIX, f"sample,{header}\n{rows}").obs[header].iloc[1]
    assert label == "NA" if is_name else pd.isna(label)


def test_dropped_samples_are_recorded(read):
    adata = read(MATRIX, SHEET.replace("2-b", "2-d"), drop_unlisted=True)
    assert so.get.left_out(adata).to_numpy().tolist() == [["samples", "2-b", "not in the sample sheet"]]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("GSM1{0}_P{0}", "GSM1{0}"), ("GSM1{0}_P{0}", "P{0}"), ("P{0}", "Skin [P{0}]")]
)
def test_names_as_geo_gives_them(read, counts, ours, theirs):
    sheet = "sample,donor\n" + "".join(f"{theirs.format(i)},d{i}\n" for i in (3, 1, 2))
    adata = read(counts([ours.format(i) for i in (1, 2, 3)]).to_csv(), sheet)
    assert list(adata.obs["donor"]) == ["d1", "d2", "d3"]
