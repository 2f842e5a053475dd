"""Formats of proteomics and quantification tools. The headers follow their makers' example files."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import standout as so
from standout import StandoutError


def tabbed(*rows):
    return "".join(row.replace(",", "\t") + "\n" for row in rows)


def left_out(adata, what):
    return list(so.get.left_out(adata).query("what == @what")["name"])


MAXQUANT = tabbed(
    "Protein IDs,Gene names,Peptides a,Peptides L,Intensity,Intensity a,Intensity L,iBAQ peptides,iBAQ a,"
    "iBAQ L,LFQ intensity a,LFQ intensity L,Only identified by site,Reverse,Potential contaminant,id",
    "P1;P9,ALB;AFP,2,3,300,100,200,9,10,20,110,0,,,,0",
    "REV__P2,,1,1,2,1,1,9,1,1,1,1,,+,,1",
    "CON__P3,,1,1,2,1,1,9,1,1,1,1,+,,+,2",
    "P4,TG,4,5,700,300,400,9,30,40,330,440,,,,3",
)


@pytest.mark.parametrize("respelt", [str, lambda header: re.sub(r"[^\w\t]", ".", header)])
def test_maxquant(read, respelt):
    header, _, body = MAXQUANT.partition("\n")
    adata = read(text := f"{respelt(header)}\n{body}")
    assert adata.to_df().to_dict("index") == {"a": {"P1;P9": 110, "P4": 330}, "L": {"P1;P9": 0, "P4": 440}}
    assert left_out(adata, "rows") == ["CON__P3", "REV__P2"]
    assert so.get.input_format(adata) == {
        "format": "MaxQuant",
        "measure": "LFQ intensity",
        "scale": "intensity",
    }
    assert_array_equal(read(text, measure="ibaq").X, [[10, 30], [20, 40]])
    assert_array_equal(read(text, measure="Intensity").X, [[100, 300], [200, 400]])


def test_maxquant_s_measures_without_their_spaces(read):
    adata = read(MAXQUANT.replace("LFQ intensity ", "LFQIntensity_"))
    assert_array_equal(adata.X, [[110, 330], [0, 440]])


def test_the_wells_of_a_plate_with_one_target_are_averaged(read):
    wells = [
        f"{i + 1},A{i + 1},{name},GAPDH,{20 + i}" for i, name in enumerate(["a", "a", "b", "b", "c", "c"])
    ]
    adata = read("\n".join(["Well,Well Position,Sample Name,Target Name,CT", *wells]))
    assert adata.to_df()["GAPDH"].to_dict() == {"a": 20.5, "b": 22.5, "c": 24.5}


def test_maxquant_rows_may_end_early_but_not_within_their_values(read):
    header = "Protein IDs,Intensity a,Intensity b,id,Peptide IDs,Oxidation (M) site IDs"
    assert_array_equal(read(tabbed(header, "P1,1,2,0,5;6", "P2,3,4,1")).X, [[1, 3], [2, 4]])
    with pytest.raises(StandoutError, match="cut short"):
        read(tabbed(header, "P1,1,2,0,5;6", "P2,3"))


def test_maxquant_with_labels(read):
    channels = [
        f"Reporter intensity {kind}{i}" for kind in ("corrected ", "", "count ") for i in ("1", "1 x", "2 x")
    ]
    tmt = read(tabbed(",".join(["Protein IDs", *channels, "Intensity x"]), "P1,1,2,3,4,5,6,7,8,9,10"))
    assert tmt.to_df()["P1"].to_dict() == {"1 x": 2, "2 x": 3}
    silac = tabbed(
        "Protein IDs,Ratio H/L normalized a,Intensity a,Intensity L a,Intensity H a", "P1,0.5,30,20,10"
    )
    with pytest.raises(StandoutError, match="several measures"):
        read(silac)
    assert read(silac, measure="Intensity H").to_df()["P1"].to_dict() == {"a": 10}


@pytest.mark.parametrize(
    "facts",
    [
        (
            "Protein.Group,Protein.Ids,Protein.Names,Genes,First.Protein.Description",
            "{0},{0},x_HUMAN,{0},A b",
        ),
        (
            "Protein.Group,Genes,First.Protein.Description,N.Sequences,N.Proteotypic.Sequences",
            "{0},{0},A b,4,3",
        ),
        ("Genes,N.Sequences", "{0},4"),
    ],
)
def test_diann_matrix_whose_rows_end_early(read, facts):
    header, row = facts
    runs = r"D:\raw\a.raw,D:\raw\b.d,/data/c.mzML.dia"
    adata = read(
        tabbed(f"{header},{runs}", row.format("ALB") + ",,2e5", row.format("TG"), row.format("C3") + ",1,2,3")
    )
    assert (list(adata.obs_names), list(adata.var_names)) == (["a", "b", "c"], ["ALB", "TG", "C3"])
    assert_array_equal(adata.X.T, [[np.nan, 2e5, np.nan], [np.nan] * 3, [1, 2, 3]])


def test_diann_report_as_text_and_parquet(save, tmp_path):
    text = tabbed(
        "Run,Protein.Group,Genes,PG.MaxLFQ,Precursor.Id,Precursor.Normalised,Q.Value,Global.PG.Q.Value",
        *(
            "a,P1,ALB,100,AK2,60,0.001,0.001",
            "a,P1,ALB,100,CK2,40,0.001,0.001",
            "b,P1,ALB,200,AK2,90,0.001,0.001",
        ),
        *("a,P2,TG,300,DK2,70,0.001,0.001", "b,P2,TG,400,DK2,80,0.04,0.001", "b,P3,C3,500,EK2,30,0.001,0.2"),
    )
    pd.read_table(io.StringIO(text)).to_parquet(tmp_path / "report.parquet")
    for path in (save(text), tmp_path / "report.parquet"):
        adata = so.read(path)
        assert_array_equal(adata.X, [[100, 300], [200, np.nan]])
        assert (list(adata.var["symbol"]), left_out(adata, "rows")) == (["ALB", "TG"], ["P3"])
        assert list(so.read(path, measure="Precursor.Normalised").var_names) == ["AK2", "CK2", "DK2"]


def test_cuffdiff_conditions(read):
    adata = read(
        tabbed(
            "tracking_id,gene_short_name,length,q1_FPKM,q1_conf_lo,q1_conf_hi,q1_status,"
            "q2_FPKM,q2_conf_lo,q2_conf_hi,q2_status",
            "X1,ALB,-,0,0,0,HIDATA,5.5,4,7,OK",
            "X2,-,-,0,0,0,OK,2.5,1,3,LOWDATA",
        )
    )
    assert list(adata.obs_names) == ["q1", "q2"]
    assert_array_equal(adata.X, [[np.nan, 0], [5.5, 2.5]])
    assert list(adata.var["symbol"].fillna("")) == ["ALB", ""]


def test_cuffdiff_replicates(read):
    rows = (f"X{g},q1,{r},{10 * g + r},{g}.{r}5,{'FAIL' if g == r else 'OK'}" for g in (1, 2) for r in (0, 1))
    text = tabbed("tracking_id,condition,replicate,raw_frags,FPKM,status", *rows)
    assert_array_equal(read(text).X, [[1.05, 2.05], [np.nan, 2.15]])
    assert_array_equal(read(text, measure="raw_frags").X, [[10, 20], [np.nan, 21]])
    assert read(text).obs["condition"].to_dict() == {"q1_0": "q1", "q1_1": "q1"}


def test_cufflinks_writes_one_sample(read):
    adata = read(tabbed("tracking_id,FPKM,FPKM_conf_lo,FPKM_conf_hi,FPKM_status", "X1,2.5,1,3,OK"))
    assert adata.to_df().to_dict("index") == {"table": {"X1": 2.5}}


OLINK = "SampleID;SampleType;OlinkID;Assay;AssayType;PlateID;Count;NPX;SampleQC\n" + "".join(
    f"{sample};{olink};{assay};p1;{100 + i + j};{i - 1}.{j}5;{'FAIL' if (i, j) == (2, 1) else 'PASS'}\n"
    for i, sample in enumerate(["PC1;PLATE_CONTROL", "Control 1;SAMPLE", "007;SAMPLE"])
    for j, (olink, assay) in enumerate(
        [("OID1", "IL6;assay"), ("OID2", "TNF;assay"), ("OID3", "Ext;ext_ctrl")]
    )
)


def test_olink_long(read):
    adata = read(OLINK)
    assert (list(adata.obs_names), list(adata.var_names)) == (["Control 1", "007"], ["IL6", "TNF"])
    assert_array_equal(adata.X, [[0.05, 0.15], [1.05, np.nan]])
    assert (left_out(adata, "samples"), left_out(adata, "rows")) == (["PC1"], ["Ext"])
    assert so.get.input_format(adata)["scale"] == "log2"
    assert read(OLINK, "sample,group\nPC1,x\nControl 1,y\n007,z\n").n_obs == 3


def test_olink_assay_in_two_panels_and_sample_on_two_plates(read):
    adata = read(OLINK.replace("TNF", "IL6") + "007;SAMPLE;OID1;IL6;assay;p2;5;9.5;PASS\n")
    assert adata.var["symbol"].to_dict() == {"OID1": "IL6", "OID2": "IL6"}
    assert adata.to_df()["OID1"].to_dict() == {"Control 1": 0.05, "007": 1.05, "007-1": 9.5}


def test_olink_wide_as_text_and_workbook(save, tmp_path):
    rows = [
        *(["Study", "NPX Signature"], ["NPX data"], ["Panel", "Inf", "Inf", "Inf", "Inf"]),
        *(["Assay", "IL6", "TNF", "Plate ID", "QC Warning"], ["Uniprot ID", "P05231", "P01375"]),
        *(
            ["OlinkID", "OID1", "OID2"],
            [],
            ["A1", 1.5, -0.25, "p1", "Pass"],
            ["A2", "No Data", 4, "p1", "Warning"],
        ),
        *(
            ["CONTROL_SAMPLE_AS 1", 2, 2, "p1", "Pass"],
            [],
            ["LOD", 0.5, 0.75],
            ["Missing Data freq.", "5%", "0%"],
        ),
        ["Normalization", "IPC Normalized", "IPC Normalized"],
    ]
    pd.DataFrame(map(pd.Series, rows)).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    for path in (tmp_path / "a.xlsx", save("".join(";".join(map(str, row)) + "\n" for row in rows))):
        adata = so.read(path)
        assert_array_equal(adata.X, [[1.5, -0.25], [np.nan, 4]])
        assert adata.obs["QC Warning"].to_dict() == {"A1": "Pass", "A2": "Warning"}
        assert adata.var["Uniprot ID"].to_dict() == {"IL6": "P05231", "TNF": "P01375"}


def test_expression_atlas_blanks_are_zero(read):
    text = "# Expression Atlas\n# Query: above 0.5\n" + tabbed(
        "Gene ID,Gene Name,gut,lung", "g1,ALB,,9", "g2,TG,3,"
    )
    assert_array_equal(read(text).X, [[0, 3], [9, 0]])
    assert_array_equal(read(text, blanks="missing").X, [[np.nan, 3], [9, np.nan]])


def test_gct_marks_missing_values_and_labels(read):
    head = ("#1.3", "2,2,1,1", "id,pr_gene_symbol,a,b", "dose,-666,-666,2.5")
    adata = read(tabbed(*head, "g1,-666,1.5,-666", "g2,TG,-666.0000,4"))
    assert_array_equal(adata.X, [[1.5, np.nan], [np.nan, 4]])
    assert_array_equal(adata.obs["dose"], [np.nan, 2.5])
    assert list(adata.var["symbol"].isna()) == [True, False]
    assert_array_equal(read(tabbed(*head, "g1,ALB,-666,-650", "g2,TG,-701,4")).X, [[-666, -701], [-650, 4]])


def test_totals_and_blank_rows_added_to_a_named_format(read):
    adata = read(MAXQUANT + tabbed("," * 15, "Total,,1,1,1,1,1,1,1,1,440,440,,,,"))
    assert list(adata.var_names) == ["P1;P9", "P4"]
    assert "Total" in left_out(adata, "rows")
