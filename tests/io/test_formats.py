import gzip
from datetime import datetime

import anndata
import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import standout as so
from standout import StandoutError

GCT_12 = "#1.2\n2\t2\nName\tDescription\t1\t2\ng1\t7\t1\t2\ng2\tna\t3\t4\n"
GCT_13 = (
    "#1.3\n2\t2\t1\t2\nid\tpr_gene_symbol\ta\tb\nsubject\tna\t01\t02\nage\tna\t30\t41\n"
    "g1\tALB\t1\t2\ng2\tTG\t3\t4\n"
)
SERIES = (
    '!Series_title\t"A, b; c"\n\n!Sample_title\t"one"\t"two"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
    '!Sample_characteristics_ch1\t"tissue: BA8/9"\t"age: 41"\n!Sample_characteristics_ch1\t"age: 30"\t""\n'
    '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"g1"\t1\t2\n"g2"\t3\t4\n!series_matrix_table_end\n'
)
GDS = (
    "^DATASET = GDS1\n^SUBSET = GDS1_1\n!subset_description = 035\n!subset_sample_id = GSM2,GSM1\n"
    "!subset_type = individual\n^DATASET = GDS1\n#GSM1 = Value for GSM1: one\n!dataset_table_begin\n"
    "ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGI\ng1\tALB\t1\t2\t55\ng2\tTG\t3\t4\t66\n!dataset_table_end\n"
)
FEATURE_COUNTS = (
    "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tx/a.bam\tx/b.bam\n"
    "g1\t1\t10\t20\t-\t11\t1\t2\ng2\t2;2\t5;9\t7;12\t+;+\t7\t3\t4\n"
)
MAS5 = (
    "Probe Set ID\ta_Signal\tb_Signal\tb_Detection\ta_Detection\ta_Detection p-value\tb_Detection p-value\n"
    "g1\t1\t2\tP\tA\t0.5\t0.01\ng2\t3\t4\tM\tP\t0.02\t0.05\n"
)


@pytest.mark.parametrize("text", [GCT_12, GCT_13, SERIES, GDS, FEATURE_COUNTS, MAS5])
@pytest.mark.parametrize("resave", [str, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_values_of_each_format(read, text, resave):
    adata = read(resave(text))
    assert list(adata.var_names) == ["g1", "g2"]
    assert_array_equal(adata.X, [[1, 3], [2, 4]])


def test_annotations_of_each_format(read):
    assert read(GCT_13).obs.to_dict("list") == {"subject": ["01", "02"], "age": [30, 41]}
    assert list(read(GCT_13).var["symbol"]) == ["ALB", "TG"]
    assert list(read(SERIES).obs["age"]) == [30, 41]
    assert list(read(SERIES).obs["tissue"].fillna("none")) == ["BA8/9", "none"]
    assert list(read(GDS).obs["individual"]) == ["035", "035"]
    assert list(read(FEATURE_COUNTS).obs_names) == list(read(MAS5).obs_names) == ["a", "b"]
    assert_array_equal(read(MAS5).layers["call"], [[0, 2], [2, 1]])
    assert_array_equal(read(MAS5).layers["detection_pvalue"], [[0.5, 0.02], [0.01, 0.05]])


def test_sheet_may_use_geo_titles(read):
    assert list(read(SERIES, "name,subject\ntwo,y\none,x\n").obs["subject"]) == ["x", "y"]


@pytest.mark.parametrize("text", [GCT_12, GCT_13, SERIES, GDS])
def test_format_that_marks_its_end_is_never_read_in_part(read, text):
    for end in (i + 1 for i, character in enumerate(text[:-1]) if character == "\n"):
        with pytest.raises(StandoutError):
            read(text[:end])


def test_series_without_values(read):
    with pytest.raises(StandoutError, match=r"no expression values.*supplementary"):
        read(SERIES.replace('"g1"\t1\t2\n"g2"\t3\t4\n', ""))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbook_with_a_title_and_a_date(tmp_path, caplog):
    rows = [
        ["Table S1"],
        [],
        [None, "gene", 1, 2],
        [None, "ALB", 1.234, "2"],
        [None, datetime(2001, 9, 2), None, 4],
    ]
    adata = so.read(workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=rows))
    assert_array_equal(adata.X, [[1.234, np.nan], [2, 4]])
    assert list(adata.obs_names) == ["1", "2"]
    assert "dates: '2001-09-02" in caplog.text


def test_numbers_in_a_workbook_need_no_decimal_mark(tmp_path):
    rows = [["gene", "a", "b", "c"], ["g1", 1.234, "NA", "2,5"], [], ["g2", 5, 0.125, "3"]]
    adata = so.read(workbook(tmp_path / "a.xlsx", data=rows), decimal=",")
    assert_array_equal(adata.X, [[1.234, 5], [np.nan, 0.125], [2.5, 3]])


def test_long_numbers_in_a_workbook_stay_names(tmp_path):
    rows = [["gene", "code", "a", "b"], ["g1", 100000000398, 1.5, 2], ["g2", 7, 3, 4]]
    adata = so.read(workbook(tmp_path / "a.xlsx", data=rows), id_column="code")
    assert list(adata.var_names) == ["100000000398", "7"]


def test_workbook_with_several_tables(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx",
        counts=[["gene", "a", "b"], ["g1", 1, 2]],
        tpm=[["gene", "a", "b"], ["g1", 3, 4]],
        samples=[["sample", "region"], ["b", "y"], ["a", "x"]],
    )
    with pytest.raises(StandoutError, match=r"'counts', 'tpm'.*sheet="):
        so.read(path)
    adata = so.read(path, sheet="tpm", samples=path)
    assert_array_equal(adata.X, [[3], [4]])
    assert list(adata.obs["region"]) == ["x", "y"]


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("GSE28521_series_matrix.txt.gz", (79, 10793)),
        ("GDS507.soft.gz", (17, 22645)),
        ("featureCounts.txt", (6, 1378)),
        ("bioqc_v1.2.gct", (26, 500)),
        ("golub_values_and_calls.txt", (38, 300)),
        ("anndata_v0.7.0.h5ad", (30, 20)),
        ("biobase_ExpressionSet.rds", (26, 500)),
    ],
)
def test_real_file_is_read_and_written(shared, tmp_path, name, shape):
    so.write(so.read(shared / "formats" / name), tmp_path / "out.h5ad")
    assert anndata.read_h5ad(tmp_path / "out.h5ad").shape == shape


def test_real_files_in_detail(shared):
    series = so.read(shared / "formats/GSE28521_series_matrix.txt.gz")
    deposited = anndata.read_h5ad(shared / "data/gse28521_autism.h5ad")
    assert_allclose(series.X, deposited.X, rtol=1e-6)
    assert series.obs["tissue (brain region)"].nunique() == 3
    gds = so.read(shared / "formats/GDS507.soft.gz")
    assert gds.obs["disease state"].value_counts().to_dict() == {"RCC": 9, "normal": 8}
    assert gds.var["symbol"].iloc[0] == "PRPF8"
    golub = so.read(shared / "formats/golub_values_and_calls.txt")
    assert (golub.var_names[0], golub.X[0, 0], golub.layers["call"][0, 0]) == ("AFFX-BioB-5_at", -214, 0)
    counts = so.read(shared / "formats/featureCounts.txt")
    assert list(counts.var) == ["Chr", "Start", "End", "Strand", "Length"]
    with pytest.raises(StandoutError, match="no expression values"):
        so.read(shared / "formats/GSE60424_eset_no_expression.rds")


def test_table_options_are_never_ignored(shared):
    assert so.read(shared / "formats/biobase_ExpressionSet.rds", genes="columns").shape == (500, 26)
    with pytest.raises(StandoutError, match="do not apply"):
        so.read(shared / "formats/anndata_v0.7.0.h5ad", header=2)


def test_compression_is_told_by_content(save):
    assert so.read(save(gzip.compress(GCT_12.encode()), "plain.txt")).shape == (2, 2)
