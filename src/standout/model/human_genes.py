"""The bundled table of human genes, and whether an object's genes are clearly human.

`scripts/make_gene_table.py` builds the table from org.Hs.eg.db; `data/README.md` has its credit.
"""

import functools
from importlib import resources

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

BUILD = "GRCh38"
CLEAR_SHARE = 0.5  # Of mouse symbols, under 1% are spelled like a human one.
CLEAR_SHARE_OF_NUMBERS = 0.9  # Many small numbers are some gene's Entrez ID by chance.
SURELY_NOT_ROW_NUMBER = 10_000
FOREIGN_SHARE = 0.005

_SHAPES = {"ensembl": lambda names: pc.starts_with(names, "ENSG"), "entrez": pc.ascii_is_decimal}
# Other mammals share most human symbols, so the few names that belong to one species must tell them apart.
_FOREIGN_NAME = (
    r"ENS[A-Z]{3,4}[GT]\d{11}.*|FBGN\d+|WBGENE\d+|(MGI|RGD):\d+"  # Database IDs.
    r"|(SSC|BT|MMU|CFA|GGA)\w*\.\d.*_AT|(SSC|BTA|MML|PTR|OAR|CFA|ECA|GGA)-(MIR|LET)-.+"  # Probes, microRNAs.
    r"|C(\d+[AB]?|[XYZ])H(\d+|[XY])ORF\d+"  # NCBI's C6H1orf50 is C1orf50, on that species' chromosome 6.
    r"|(SLA|BOLA|MAMU|MAFA|PATR|GOGO|CAJA|DLA|OVAR|EQCA|H2|RT1)-\w+"  # The counterparts of HLA.
    r"|\w{7,9}\d\dRIK|GM\d{3,5}|OLFR?\d{2,4}|ZFP\d{3}|RGD\d{6,}|TRP53\w*"  # Rodents, put in capitals.
)
_HUMAN_NAME = r"ENS[GT]\d{11}.*|HLA-[ABC]|LINC\d{5}|.+-AS\d|RP\d+-\d+[A-Z]\d+\.\d+|A[CLP]\d{6}\.\d+|HSA-.+"


def _read(columns: list[str] | None) -> pa.Table:
    with (resources.files("standout.model") / "human_genes.parquet").open("rb") as file:
        return pq.ParquetFile(file).read(columns, use_threads=False)


@functools.cache
def _column(name: str) -> pa.Array:
    return _read([name])[name].combine_chunks()


@functools.cache
def table() -> pd.DataFrame:
    """A row a gene: symbol, entrez, ensembl, former (both space-separated), chromosome, band, start, end."""
    return _read(None).to_pandas(use_threads=False)


def take(rows: NDArray[np.intp], columns: list[str]) -> pd.DataFrame:
    """These rows of the table; -1 gives a row of missing values."""
    places = pa.array(rows, mask=rows < 0)
    return pa.table({name: _column(name).take(places) for name in columns}).to_pandas(use_threads=False)


def without_version(ids: pd.Index) -> pd.Index:
    """ENSG00000141510 for ENSG00000141510.17. Other names keep their dots: AC004556.1 is not AC004556.3."""
    if not ids.str.contains(".", regex=False).any():
        return ids
    return ids.str.replace(r"^(ENS[A-Z]*\d{11}|[NX][MR]_\d+)\.\d+(_\d+)?$", r"\1", regex=True)


@functools.cache
def _names_in(column: str, any_case: bool) -> tuple[pa.Array, NDArray[np.intp]]:
    """Every name in a column, and the row of each, followed by -1."""
    cells = pc.ascii_split_whitespace(_column(column).cast(pa.string()))
    names, rows = cells.flatten(), pc.list_parent_indices(cells).to_numpy()
    if any_case:
        names = pc.ascii_upper(names)
        codes = names.dictionary_encode().indices.to_numpy()
        rows = np.where(np.bincount(codes)[codes] == 1, rows, -1)
    return names, np.append(rows, -1).astype(np.intp)


def _look_up(names: pd.Index, column: str, *, any_case: bool = False) -> NDArray[np.intp]:
    wanted = pa.array(names.array, from_pandas=True).cast(pa.string())
    if column in _SHAPES and not pc.any(_SHAPES[column](wanted)).as_py():  # Spares indexing the column.
        return np.full(len(names), -1, np.intp)
    known, rows = _names_in(column, any_case)
    return rows[pc.index_in(pc.ascii_upper(wanted) if any_case else wanted, known).fill_null(-1).to_numpy()]


def are_symbols(names: pd.Index) -> NDArray[np.bool_]:
    """Which names are current symbols, in any case."""
    return _look_up(names, "symbol", any_case=True) >= 0


def rows_of(names: pd.Index) -> NDArray[np.intp]:
    """The table's row for each Ensembl ID, Entrez ID, symbol or former symbol, or -1."""
    names = without_version(names.astype(str))
    rows = np.full(len(names), -1, np.intp)
    steps = [("ensembl", False), ("entrez", False), ("symbol", False), ("former", False)]
    for column, any_case in [*steps, ("symbol", True), ("former", True)]:
        if len(unknown := np.flatnonzero(rows < 0)):
            rows[unknown] = _look_up(names[unknown], column, any_case=any_case)
    return rows


def rows_of_genes(ids: pd.Index, symbols: pd.Index) -> tuple[NDArray[np.intp], bool]:
    """The table's row for each gene of an object, or -1; and whether any name is one that only humans have.

    All rows are -1 unless most names are in the table and they do not point to another species.
    """
    rows, is_shown = _rows_of_genes(tuple(ids.tolist()), tuple(symbols.tolist()))
    return rows.copy(), is_shown


@functools.lru_cache(2)  # One analysis asks about the same genes many times.
def _rows_of_genes(*names: tuple[object, ...]) -> tuple[NDArray[np.intp], bool]:
    ids, symbols = (pd.Index(part, dtype=str) for part in names)
    rows, named = np.full(len(ids), -1, np.intp), np.asarray(symbols != ids)
    has_human_ids, has_human_symbols = _are_human(ids), _are_human(symbols[named])
    if not (has_human_ids or has_human_symbols):
        return rows, False
    has_database_ids = has_human_ids and _share(ids.str.fullmatch(r"\d+|ENSG\d.*")) > CLEAR_SHARE
    species = "human" if has_database_ids else _species(ids.append(symbols[named]))
    if species == "other":
        return rows, False
    if has_human_symbols:
        rows[named] = rows_of(symbols[named])
    if has_human_ids:  # An ID outlives a symbol, so it decides where both are known.
        by_id = rows_of(ids)
        rows = np.where(by_id >= 0, by_id, rows)
    return rows, species == "human"


def _species(names: pd.Index) -> str | None:
    """For names that are mostly human symbols: "human", "other", or None if nothing tells."""
    capitals = names.str.upper()
    n_human = int(np.sum(capitals.str.fullmatch(_HUMAN_NAME)))
    n_foreign = np.count_nonzero(rows_of(names[capitals.str.fullmatch(_FOREIGN_NAME)]) < 0)
    if n_foreign > min(n_human, FOREIGN_SHARE * len(names)):
        return "other"
    # NCBI numbers the unnamed genes of all species in one series. Old human arrays have many withdrawn
    # numbers, but beside them names such as C1orf50, which NCBI gives to no other species.
    numbered = rows_of(names[capitals.str.fullmatch(r"LOC\d+")]) >= 0
    if n_human or numbered.any():
        return "human"
    is_numbered = len(numbered) > max(2, FOREIGN_SHARE * len(names))
    return "other" if is_numbered and not capitals.str.fullmatch(r"C\d+ORF\d+").any() else None


def _share(flags: NDArray[np.bool_]) -> float:
    return float(np.mean(flags)) if len(flags) else 0.0


def _are_human(names: pd.Index) -> bool:
    if not len(names):
        return False
    if _share(numeric := names.str.fullmatch(r"\d+")) > CLEAR_SHARE:
        are_row_numbers = names[numeric].astype(float).max() < max(SURELY_NOT_ROW_NUMBER, 2 * len(names))
        return not are_row_numbers and _share(_look_up(names, "entrez") >= 0) >= CLEAR_SHARE_OF_NUMBERS
    known = (_look_up(names, "symbol") >= 0) | (_look_up(without_version(names), "ensembl") >= 0)
    return _share(known) >= CLEAR_SHARE
