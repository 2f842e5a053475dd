import gzip

import numpy as np
import pandas as pd
import pytest

from standout.errors import StandoutError
from standout.model import human_genes
from standout.model.gene_names import human_rows, match_genes
from standout.model.gtf import plain_chromosome, read_gtf


def matched(names, ids, **columns):
    found = match_genes(names, pd.DataFrame(columns, index=ids))
    return [(names[name], ids[gene]) for name, gene in zip(found.names, found.genes, strict=True)]


def test_ids_match_with_or_without_versions_but_clone_names_keep_theirs():
    ids = ["ENSG90000000001.2", "ENSG90000000002", "AC004556.1"]
    names = ["ENSG90000000001", "ENSG90000000002.7", "AC004556.3", "AC004556"]
    assert matched(names, ids) == list(zip(names[:2], ids[:2], strict=True))
    assert match_genes(names, pd.DataFrame(index=ids)).unmatched == names[2:]


def test_a_symbol_matches_each_of_its_probes_and_the_id_comes_first():
    var = pd.DataFrame({"symbol": ["abc", "abc", None]}, index=["p1", "abc", "p3"])
    found = match_genes([" abc", "none", "ABC", "p3"], var)
    assert found.genes.tolist() == [1, 0, 0, 1, 2]
    assert found.closest(4).tolist() == [1, -1, 0, 2]


def test_human_names_are_translated():
    ids = ["ENSG00000012817.16", "ENSG00000141510.17", "ENSG00000198804.2"]
    names = ["SMCY", "7157", "MT-CO1"]
    assert matched(names, ids) == list(zip(names, ids, strict=True))
    assert matched(["KDM5D", "ENSG00000141510"], ["SMCY", "TP53", "ACTB"]) == [
        ("KDM5D", "SMCY"),
        ("ENSG00000141510", "TP53"),
    ]


def test_the_table_has_grch38_positions():
    tp53 = human_genes.table().set_index("symbol").loc["TP53"]
    assert (tp53["chromosome"], tp53["band"], tp53["end"]) == ("17", "17p13.1", 7_687_550)
    assert human_genes.table().set_index("symbol").loc["U2AF1", "start"] > 43_000_000  # Not its copy on 21p.


@pytest.mark.parametrize(
    "var",
    [
        pd.DataFrame(index=["Actb", "Xist", "Gapdh", "C3", "H19"]),
        pd.DataFrame(index=["ACTB", "XIST", "GAPDH", "TRP53", "1110008F13RIK"]),
        pd.DataFrame({"symbol": ["ACTB", "TP53"]}, index=["ENSSSCG00000007585", "ENSSSCG00000017950"]),
        pd.DataFrame(index=np.arange(1, 40).astype(str)),
        pd.DataFrame(index=["11461", "14433", "22059"]),
        pd.DataFrame(index=[f"g{number}" for number in range(50)]),
    ],
    ids=["mouse", "mouse in capitals", "pig", "row numbers", "mouse Entrez", "made up"],
)
def test_other_genes_are_not_taken_for_human(var):
    assert (human_rows(var) == -1).all()


def lines(*rows):
    return "".join(
        f"{at}\t.\t{kind}\t{start}\t{end}\t.\t+\t.\t{text}\n" for at, kind, start, end, text in rows
    )


EXONS = [
    ("chr1", "exon", 10, 20, 'gene_id "G1"; transcript_id "T1"; gene_name "One";'),
    ("chr1", "exon", 80, 90, 'gene_id "G1"; transcript_id "T1"; gene_name "One";'),
    ("chr2", "exon", 5, 50, 'gene_id "G2"; transcript_id "T2";'),
]
GFF = [
    ("chr1", "chromosome", 1, 999, "ID=chromosome:1"),
    ("chr1", "gene", 10, 90, "ID=gene:G1;Name=One;gene_id=G1"),
    ("chr1", "mRNA", 10, 90, "ID=transcript:T1;Parent=gene:G1;Name=One-201"),
    ("chr1", "exon", 10, 20, "Parent=transcript:T1;rank=1"),
    ("chr1", "exon", 80, 90, "Parent=transcript:T1"),
    ("chr2", "ncRNA_gene", 5, 50, "ID=gene-G2"),
    ("chr2", "lnc_RNA", 5, 50, "ID=rna-T2;Parent=gene-G2"),
    ("chr2", "exon", 5, 50, "ID=exon-1;Parent=rna-T2"),
]
FILES = {
    "exons only": lines(*EXONS),
    "with genes": "#!genome-build x\n"
    + lines(
        ("chr1", "gene", 10, 90, 'gene_id "G1"; transcript_id ""; gene_name "One";'),
        ("chr1", "transcript", 10, 90, 'gene_id "G1"; transcript_id "T1";'),
        *EXONS,
    ),
    "gff3": "##gff-version 3\n" + lines(*GFF) + "##FASTA\n>chr1\nACGT\n",
    "children first": lines(*GFF[::-1]),
    "windows": "\ufeff" + lines(*EXONS).replace("\n", "\r\n"),
}


@pytest.mark.parametrize("layout", FILES)
def test_every_layout_gives_the_same_annotation(layout, tmp_path):
    (path := tmp_path / "genes.gz").write_bytes(gzip.compress(FILES[layout].encode()))
    found = read_gtf(path, parts=True)
    assert found.genes.sort_index().to_numpy().tolist() == [["One", "chr1", 10, 90], ["G2", "chr2", 5, 50]]
    assert found.transcripts.to_dict() == {"T1": "G1", "T2": "G2"}
    parts = sorted(found.parts[["transcript", "start", "end"]].to_numpy().tolist())
    assert parts == [["T1", 10, 20], ["T1", 80, 90], ["T2", 5, 50]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"chr1\t10\t20\n", "line 1 does not have the nine"),
        (b"# nothing\n", "names no genes"),
        (gzip.compress(lines(*EXONS).encode())[:-12], "ended before"),
    ],
)
def test_a_bad_annotation_names_the_cause(content, cause, tmp_path):
    (path := tmp_path / "genes.gtf").write_bytes(content)
    with pytest.raises(StandoutError, match=cause):
        read_gtf(path)


def test_chromosomes_have_one_spelling():
    names = ["chr1", "NC_000001.11", 1.0, "chrM", "NC_000023.10", "2L"]
    assert list(map(plain_chromosome, names)) == ["1", "1", "1", "MT", "X", "2L"]
