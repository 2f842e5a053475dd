"""Rebuild the bundled table of human genes from Bioconductor's org.Hs.eg.db.

On Debian: apt-get install r-bioc-org.hs.eg.db. Another copy of its SQLite file may be given as the argument.
"""

import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd

DEBIAN_COPY = "/usr/lib/R/site-library/org.Hs.eg.db/extdata/org.Hs.eg.sqlite"
TABLE = Path(__file__).parents[1] / "src" / "standout" / "model" / "human_genes.parquet"
CHROMOSOMES = [*map(str, range(1, 23)), "X", "Y", "MT"]
WIDEST_BAND = 10_000_000
GRCH38_CHROMOSOME_1 = 248_956_422


def spans(locations: pd.DataFrame, bands: pd.Series) -> pd.DataFrame:
    """Each gene's transcripts that overlap its longest one, from 1. A gene on both X and Y is put on X."""
    found = locations[locations["seqname"].isin(CHROMOSOMES)]
    found = found.assign(start=found["start_location"].abs() + 1, end=found["end_location"].abs())
    found = found.assign(on_y=found["seqname"] == "Y", shortness=found["start"] - found["end"])
    # GRCh38 has some genes twice, as on 21p. The copy near the other genes of its band is the real one.
    usual = found.groupby([found["seqname"], found["_id"].map(bands)])["start"].transform("median")
    found["astray"] = (found["start"] - usual).abs() > WIDEST_BAND
    longest = (
        found.sort_values(["on_y", "astray", "shortness", "start"]).groupby("_id").first().loc[found["_id"]]
    )
    longest.index = found.index
    overlaps = (found["start"] <= longest["end"]) & (found["end"] >= longest["start"])
    found = found[overlaps & (found["seqname"] == longest["seqname"])]
    return found.groupby("_id").agg(
        chromosome=("seqname", "first"), start=("start", "min"), end=("end", "max")
    )


def mitochondrial_symbol(symbol: str) -> str:
    """NCBI's COX1, CYTB and TRNA are HGNC's MT-CO1, MT-CYB and MT-TA."""
    return "MT-" + re.sub("^TRN", "T", symbol.replace("COX", "CO").replace("CYTB", "CYB"))


def owned(names: pd.DataFrame, genes: pd.DataFrame) -> pd.Series:
    """Each gene's names, space-separated: those that no other gene has, or no other coding gene."""
    names = names[names["_id"].isin(genes.index)].drop_duplicates()
    coding = names["_id"].map(genes["coding"])
    names = names[coding == coding.groupby(names["name"]).transform("max")]
    return names.drop_duplicates("name", keep=False).sort_values("name").groupby("_id")["name"].agg(" ".join)


def build(database: sqlite3.Connection) -> pd.DataFrame:
    def query(sql: str) -> pd.DataFrame:
        return pd.read_sql(sql, database)

    length = query("select length from chrlengths where chromosome = '1'")["length"].item()
    if length != GRCH38_CHROMOSOME_1:
        raise SystemExit("The positions are not on GRCh38, which the docs and model/human_genes.py state.")
    genes = query(
        "select _id, cast(gene_id as integer) as entrez, symbol, gene_type = 'protein-coding' as coding "
        "from genes join gene_info using(_id) join genetype using(_id) "
        "where gene_type != 'biological-region'"
    ).set_index("_id")
    bands = query("select _id, min(cytogenetic_location) as band from cytogenetic_locations group by _id")
    genes = genes.join(bands.set_index("_id"))
    genes = genes.join(spans(query("select * from chromosome_locations"), genes["band"]))
    listed = query("select _id, min(chromosome) as chromosome from chromosomes group by _id").set_index("_id")
    genes["chromosome"] = genes["chromosome"].fillna(listed["chromosome"])
    genes = genes[genes["chromosome"].isin(CHROMOSOMES)].copy()
    mitochondrial = genes["chromosome"] == "MT"
    genes.loc[mitochondrial, "symbol"] = genes.loc[mitochondrial, "symbol"].map(mitochondrial_symbol)

    # Where NCBI and Ensembl disagree on an ID's gene, NCBI's one-to-one list decides.
    direct = query("select _id, ensembl_id as name from ncbi2ensembl")
    others = query("select _id, ensembl_id as name from ensembl")
    genes["ensembl"] = owned(pd.concat([direct, others[~others["name"].isin(direct["name"])]]), genes)
    anonymous = genes["symbol"].str.fullmatch(r"LOC\d+") & genes["ensembl"].isna() & genes["start"].isna()
    genes = genes[~anonymous].sort_values(["coding", "start", "entrez"], ascending=[False, True, True])
    genes = genes.drop_duplicates("symbol")

    aliases = query("select _id, alias_symbol as name from alias")
    is_former = ~aliases["name"].str.upper().isin(genes["symbol"].str.upper())
    genes["former"] = owned(aliases[is_former & aliases["name"].str.fullmatch(r"[A-Za-z][\w.@-]+")], genes)
    genes["chromosome"] = pd.Categorical(genes["chromosome"], CHROMOSOMES)
    genes = genes.astype({"start": "Int32", "end": "Int32", "entrez": "int32"})
    columns = ["symbol", "entrez", "ensembl", "former", "chromosome", "band", "start", "end"]
    return genes.sort_values(["chromosome", "start", "entrez"])[columns]


if __name__ == "__main__":
    source = Path(sys.argv[1] if len(sys.argv) > 1 else DEBIAN_COPY)
    with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        table = build(connection)
    table.to_parquet(
        TABLE, index=False, compression="zstd", compression_level=19, use_dictionary=["chromosome", "band"]
    )
    print(f"{len(table):,} genes, {table['start'].count():,} with positions, {TABLE.stat().st_size:,} bytes")
