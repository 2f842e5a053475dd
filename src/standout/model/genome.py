"""Where an object's genes lie: from a GTF, from `var`, or from the bundled human table."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from standout._settings import log
from standout.errors import listing, option, require
from standout.model import human_genes
from standout.model.gene_names import find_column, human_rows, ids_of, match_genes, symbols_of
from standout.model.gtf import Annotation, plain_chromosomes

PLACE = ["chromosome", "start", "end"]
_COLUMNS = {
    "chromosome": ("chromosome", "chr", "chrom", "seqnames", "seqname", "chromosome_name", "contig"),
    "start": ("start", "start_position", "gene_start", "gene_start_(bp)", "chromstart", "txstart"),
    "end": ("end", "end_position", "gene_end", "gene_end_(bp)", "chromend", "txend", "stop"),
}


class GeneMap(NamedTuple):
    """`table` has a row for each row of `var`: symbol, chromosome, start, end and band, NaN where unknown.

    `source` is "gtf", "var", "human", "assumed" for symbols that could be another mammal's as well as
    human or, where nothing places the genes, "".
    """

    table: pd.DataFrame
    source: str


def gene_map(var: pd.DataFrame, annotation: Annotation | None = None) -> GeneMap:
    """Positions come from one source alone, since two may be on different builds."""
    rows, is_shown_human = human_genes.rows_of_genes(ids_of(var), symbols_of(var))
    human = human_genes.take(rows, ["symbol", *PLACE, "band"])
    if annotation is not None:
        found, source = _from_annotation(var, annotation), "gtf"
    elif (own := _from_columns(var)) is not None:
        found, source = own.assign(symbol=human["symbol"]), "var"
    else:
        found, source = human, "human" if is_shown_human else "assumed" if (rows >= 0).any() else ""
    known = found["symbol"].where(found["symbol"].notna(), human["symbol"])
    given = symbols_of(var)
    is_own = (given != var.index) | known.isna().to_numpy()
    table = pd.DataFrame(
        {
            "symbol": given.where(is_own, known.array),
            "chromosome": plain_chromosomes(found["chromosome"]),
            "start": found["start"].to_numpy(float, na_value=np.nan),
            "end": found["end"].to_numpy(float, na_value=np.nan),
            "band": human["band"],
        }
    )
    return GeneMap(table, source)


def warn_of_assumed_species() -> None:
    log.warning(
        "Human positions are assumed: the genes have human symbols, but pig, cattle and primate genes share "
        f"those. For another species, pass its GTF or GFF3 file with {option('gtf')}."
    )


def gene_codes(var: pd.DataFrame) -> NDArray[np.intp]:
    """A number from 0 for each gene, which its probes share, under its former symbols too."""
    rows = human_rows(var)
    by_symbol = pd.factorize(symbols_of(var))[0]
    return pd.factorize(np.where(rows >= 0, rows, -1 - by_symbol))[0]


def _from_annotation(var: pd.DataFrame, annotation: Annotation) -> pd.DataFrame:
    genes = annotation.genes
    ids = ids_of(var)
    rows = match_genes(ids, genes).closest(len(var))
    if (rows < 0).any():
        transcripts = match_genes(ids, annotation.transcripts.to_frame()[[]]).closest(len(var))
        of_transcripts = np.append(genes.index.get_indexer(annotation.transcripts), -1)[transcripts]
        by_symbol = match_genes(symbols_of(var), genes).closest(len(var))
        rows = np.where(rows >= 0, rows, np.where(of_transcripts >= 0, of_transcripts, by_symbol))
    require(
        (rows >= 0).any(),
        f"The annotation has none of the genes, by ID or by symbol. It names {listing(genes.index, 3)}, "
        f"and the data {listing(var.index, 3)}. Check its species.",
    )
    found = genes.assign(symbol=genes["symbol"].where(genes["symbol"] != genes.index))
    return found.reset_index(drop=True).reindex(rows).reset_index(drop=True)


def _from_columns(var: pd.DataFrame) -> pd.DataFrame | None:
    chromosome, start, end = (find_column(var, _COLUMNS[name]) for name in PLACE)
    if chromosome is None or start is None:
        return None
    columns = {"chromosome": chromosome, "start": start, "end": start if end is None else end}
    places = pd.DataFrame({name: column.to_numpy() for name, column in columns.items()})
    if not is_numeric_dtype(start):
        places = _spans(pd.DataFrame({name: _listed(places[name]) for name in PLACE})).reindex(places.index)
    places["end"] = pd.to_numeric(places["end"], errors="coerce")
    places["chromosome"] = places["chromosome"].mask(places["chromosome"].isin(["", "nan", "NA"]))
    return places if places["start"].notna().any() else None


def _spans(exons: pd.DataFrame) -> pd.DataFrame:
    """featureCounts lists every exon, as in "chrX;chrX;chrY" and "100;300;100". The first sequence counts."""
    positions = exons[["start", "end"]].apply(pd.to_numeric, errors="coerce")
    first = exons["chromosome"].groupby(level=0).transform("first")
    genes = positions.assign(chromosome=first)[exons["chromosome"] == first].groupby(level=0)
    return genes.agg({"chromosome": "first", "start": "min", "end": "max"})


def _listed(column: pd.Series) -> pd.Series:
    """The entries of cells that may list several, indexed by the row and the entry's place in it."""
    cells = column.reset_index(drop=True).dropna().astype(str).str.split(";").explode()
    return cells.set_axis(pd.MultiIndex.from_arrays([cells.index, cells.groupby(level=0).cumcount()]))
