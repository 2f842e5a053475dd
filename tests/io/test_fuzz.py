"""Damaged input gives data or a StandoutError, never another error; any valid table comes back exactly."""

import contextlib
import csv
import io
import os
import random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import standout as so

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
MATRIX = "gene,a,b\ng1,1.5,2\ng2,3,4\n"
SHEET = "sample,subject,age\na,01,30\nb,02,41.5\n"
SEEDS = [
    MATRIX,
    "Title\n\ngene;Length;a;b\nregion;;x;y\ng1;900;1,5;2\ng2;80;3;\nTotal;980;4,5;2\n",
    "sample\tsubject\tg1\tg2\na\t01\t1\t2\nb\t02\t3\t4\n",
    "#1.3\n2\t2\t1\t1\nid\tsymbol\ta\tb\nage\tna\t30\t41\ng1\tALB\t1\t2\ng2\tTG\t3\t4\n",
    '!Sample_geo_accession\tGSM1\tGSM2\n!Sample_characteristics_ch1\t"a: 1"\t"b: 2"\n'
    "!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\ng1\t1\t2\n!series_matrix_table_end\n",
    "^SUBSET = 1\n!subset_description = x\n!subset_sample_id = GSM1\n!subset_type = t\n#GSM1 = Value: v\n"
    "!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\ng1\tALB\t1\n!dataset_table_end\n",
    "probe\ta\tcall\tb\tcall\ng1\t1\tP\t2\tA\ng2\t3\tM\t4\tP\n",
    "gene,a_count,a_tpm,b_count,b_tpm,Length\nage,30,30,41,41,\ng1,1,0.5,2,1.5,900\ng2,3,2.5,4,3.5,80\n",
    "Well,Sample,Target,Ct\nA1,a,g1,20.5\nA2,a,g1,21\nA3,a,g2,Undetermined\nA4,b,g1,22\nA5,b,g2,30\n",
    "Protein IDs\tIntensity\tIntensity a\tIntensity b\tReverse\tid\nP1\t3\t1\t2\t\t0\nP2\t7\t3\t4\t+\t1\n",
    "Protein.Group\tGenes\ta.raw\tb.raw\nP1\tALB\t1\t2\nP2\tTG\t3\n",
    "Run\tProtein.Group\tPG.MaxLFQ\tQ.Value\na\tP1\t1\t0.001\na\tP1\t1\t0.002\nb\tP1\t2\t0.5\n",
    "tracking_id\ta_FPKM\ta_status\tb_FPKM\tb_status\nX1\t1\tOK\t0\tFAIL\nX2\t3\tOK\t4\tOK\n",
    "SampleID;OlinkID;Assay;NPX\na;OID1;IL6;1.5\na;OID2;TNF;2\nb;OID1;IL6;3\nb;OID2;TNF;4\n",
    "NPX data\nAssay;IL6;TNF;Plate ID\nOlinkID;OID1;OID2\n\na;1.5;2;p\nb;3;4;p\nLOD;0.5;0.5\n",
    "# Expression Atlas\nGene ID\tGene Name\tgut\tlung\ng1\tALB\t\t9\ng2\tTG\t3\t\n",
]
PIECES = [*',;\t "\n\r#!.-0\0', "", "NA", "1e999", "9" * 30, "é", "²", "\ufeff", "gene", "sample", "\n\n"]


def damaged(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        stop = start + rng.choice([0, 0, 1, 1, 2, 8, 30, len(text)])
        text = text[:start] + rng.choice([*PIECES, text[start:stop] * 2]) + text[stop:]
    return text


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_damaged_table(read, seed):
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        options = rng.choice([{}, {}, {"genes": "rows"}, {"genes": "columns"}, {"header": rng.randint(1, 4)}])
        with contextlib.suppress(so.StandoutError):
            adata = read(damaged(SEEDS[seed], rng), **options)
            assert all(adata.shape)
            assert adata.obs_names.is_unique
            assert adata.var_names.is_unique


def test_damaged_sample_sheet_never_mislabels(read):
    rng = random.Random(0)
    for _ in range(ROUNDS):
        with contextlib.suppress(so.StandoutError):
            subjects = list(read(MATRIX, damaged(SHEET, rng)).obs.get("subject", ["", ""]))
            assert subjects[0] != "02"
            assert subjects[1] != "01"


@settings(max_examples=ROUNDS, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    values=arrays(float, st.tuples(st.integers(1, 5), st.integers(2, 5)), elements=st.floats()),
    name=st.text("ab1,;\"'é/=", min_size=1, max_size=5),
    dialect=st.sampled_from([",.", "\t.", "\t,", ";,", ";."]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_table_comes_back(read, values, name, dialect, newline, encoding):
    values[0] = 0.5
    genes = [f"g{name}{i}" for i in range(len(values))]
    writer = csv.writer(text := io.StringIO(), delimiter=dialect[0], lineterminator=newline)
    writer.writerow(["gene", *(f"s{i}" for i in range(values.shape[1]))])
    for gene, row in zip(genes, values.tolist(), strict=True):
        writer.writerow([gene, *(repr(value).replace(".", dialect[1]) for value in row)])
    adata = read(text.getvalue().encode(encoding))
    assert list(adata.var_names) == genes
    np.testing.assert_array_equal(adata.X.T, values)
