import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from click.testing import CliRunner

import standout as so
from standout.cli import main
from standout.errors import StandoutError
from standout.model.genome import gene_codes

PLACE = ["chromosome", "start", "end"]


def genes(ids, **columns):
    return AnnData(np.zeros((2, len(ids))), var=pd.DataFrame(columns, index=ids))


@pytest.mark.parametrize(
    "ids",
    [["ENSG00000012817.16", "ENSG00000141510.17", "ENSG00000075624"], ["SMCY", "TP53", "ACTB"]],
    ids=["Ensembl", "symbols"],
)
def test_human_genes_get_symbols_and_positions(ids, tmp_path):
    adata = genes([*ids, "unknown"])
    so.pp.annotate(adata)
    so.write(adata, tmp_path / "a.h5ad")
    var = so.read(tmp_path / "a.h5ad").var
    assert list(var["symbol"]) == ["KDM5D", "TP53", "ACTB", "unknown"]
    assert list(var["chromosome"][:3]) == ["Y", "17", "7"]
    assert var["end"].iloc[1] == 7_687_550
    assert var[PLACE].iloc[3].isna().all()


def test_entrez_ids():
    adata = genes(["8284", "7157", "55294"])
    so.pp.annotate(adata)
    assert list(adata.var["symbol"]) == ["KDM5D", "TP53", "FBXW7"]


def test_probes_keep_their_symbols_and_count_as_one_gene():
    adata = genes(["p1", "p2", "p3", "p4", "p5"], symbol=["SMCY", "KDM5D", "TP53", "", ""])
    so.pp.annotate(adata)
    assert list(adata.var["symbol"]) == ["SMCY", "KDM5D", "TP53", "p4", "p5"]
    assert gene_codes(adata.var).tolist() == [0, 0, 1, 2, 3]


def test_mouse_genes_need_their_own_annotation(tmp_path):
    adata = genes(["ENSMUSG00000086503.4", "Actb", "C3", "T9"])
    with pytest.raises(StandoutError, match="gtf="):
        so.pp.annotate(adata)
    assert adata.var.columns.empty
    rows = [
        ("chrX", "ENSMUSG00000086503", "Xist", "T1"),
        ("chr5", "G2", "Actb", "T2"),
        ("5", "G3", "B", "T9"),
    ]
    (gtf := tmp_path / "mouse.gtf").write_text(
        "".join(
            f'{at}\t.\texon\t10\t90\t.\t+\t.\tgene_id "{gene}"; transcript_id "{rna}"; gene_name "{name}";\n'
            for at, gene, name, rna in rows
        )
    )
    so.pp.annotate(adata, gtf=gtf)
    assert list(adata.var["symbol"]) == ["Xist", "Actb", "C3", "B"]
    assert adata.var["chromosome"].astype(object).fillna("").tolist() == ["X", "5", "", "5"]
    with pytest.raises(StandoutError, match="none of the genes"):
        so.pp.annotate(genes(["a", "c"]), gtf=gtf)


SHARED_SYMBOLS = ["TP53", "ACTB", "GAPDH", "ALB", "XIST", "MAFA", "BOLA1", "SLA"]


@pytest.mark.parametrize(
    "telling",
    [
        ["SLA-DRA", "HLA-DOB"],
        ["BOLA-DQB"],
        ["Mamu-DRB1"],
        ["C6H1orf50"],
        ["ENSSSCG00000035520"],
        ["LOC100515857", "LOC110255185", "LOC781741"],
    ],
    ids=["pig", "cattle", "macaque", "NCBI's orf", "an ID for want of a symbol", "NCBI's numbers"],
)
def test_other_mammals_get_no_human_positions(telling):
    with pytest.raises(StandoutError, match="gtf="):
        so.pp.annotate(genes(SHARED_SYMBOLS + telling))


@pytest.mark.parametrize(
    ("others", "is_assumed"),
    [
        ([], True),
        (["C1orf50", "LOC644001", "LOC644002", "LOC644003"], True),
        (["HLA-A"], False),
        (["MAFA-AS1", "BOLA2-SMG1P6"], False),
        (["LINC00115", "LOC644001", "LOC644002", "LOC644003"], False),
    ],
)
def test_the_result_says_when_nothing_shows_the_species(others, is_assumed, caplog):
    so.pp.annotate(adata := genes(SHARED_SYMBOLS + others))
    assert adata.var.loc["TP53", "chromosome"] == "17"
    assert ("assuming" in adata.uns["annotation"]["source"]) == is_assumed
    assert ("Human positions are assumed" in caplog.text) == is_assumed


def test_positions_in_var_are_not_mixed_with_another_build():
    columns = {"Chr": ["chrX;chrX;chrY", "chr17", None], "Start": ["30;10;1", "5", None]}
    adata = genes(["CD99", "TP53", "ACTB"], **columns, End=["40;20;99", "9", None])
    for _ in range(2):
        so.pp.annotate(adata)
        assert adata.var[PLACE].iloc[:2].to_numpy().tolist() == [["X", 10, 40], ["17", 5, 9]]
        assert adata.var[PLACE].iloc[2].isna().all()


def test_a_view_leaves_its_parent_alone():
    parent = genes(["TP53", "ACTB"])
    so.pp.annotate(parent[:, :1])
    assert parent.var.columns.empty and not parent.uns


def test_the_command_gives_ensembl_ids_their_symbols(tmp_path):
    from standout.model.human_genes import table

    adata = so.datasets.flu()[:, :800]
    ids = table().set_index("symbol")["ensembl"].dropna().str[:15]
    adata = adata[:, adata.var_names.isin(ids.index)].copy()
    symbols, adata.var = list(adata.var_names), pd.DataFrame(index=ids[adata.var_names].to_numpy())
    so.write(adata, tmp_path / "in.h5ad")
    arguments = ["subjects", str(tmp_path / "in.h5ad"), "-o", str(tmp_path / "out"), "--no-report"]
    assert CliRunner().invoke(main, [*arguments, "--method", "median_z"]).exit_code == 0
    assert list(so.read(tmp_path / "out" / "results.h5ad").var["symbol"]) == symbols
