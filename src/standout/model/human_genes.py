"""The bundled table of human genes, and whether an object's genes are clearly human.

`scripts/make_gene_table.py` builds the table from org.Hs.eg.db; `data/README.md` has its credit.
"""

import functools
from importlib import resources

import numpy as np
import pandas as pd
from numpy.typing import NDArray

BUILD = "GRCh38"
CLEAR_SHARE = 0.5  # Of mouse symbols, under 1% are spelled like a human one.
CLEAR_SHARE_OF_NUMBERS = 0.9  # Many small numbers are some gene's Entrez ID by chance.
SURELY_NOT_ROW_NUMBER = 10_000
FOREIGN_SHARE = 0.005

_FOREIGN_ID = r"ENS[A-Z]{3,4}[GT]\d{11}.*|FBgn\d+|WBGene\d+|(MGI|RGD):\d+"
# Rodent symbols that have been put in capitals.
_RODENT_SYMBOL = r"\w{7,9}\d\dRIK|GM\d{3,5}|OLFR?\d{2,4}|H2-[A-Z]\w*|ZFP\d{3}|RGD\d{6,}|RT1-\w+|TRP53\w*"


@functools.cache
def table() -> pd.DataFrame:
    """A row a gene: symbol, entrez, ensembl, former (both space-separated), chromosome, band, start, end."""
    with (resources.files("standout.model") / "human_genes.parquet").open("rb") as file:
        return pd.read_parquet(file)


def without_version(ids: pd.Index) -> pd.Index:
    """ENSG00000141510 for ENSG00000141510.17. Other names keep their dots: AC004556.1 is not AC004556.3."""
    return ids.str.replace(r"^(ENS[A-Z]*\d{11}|[NX][MR]_\d+)\.\d+(_\d+)?$", r"\1", regex=True)


@functools.cache
def _row_of(column: str) -> pd.Series:
    names = table()[column].dropna().astype(str)
    names = names.str.split().explode() if column in ("ensembl", "former") else names
    return pd.Series(names.index, pd.Index(names, dtype=object))


def _look_up(names: pd.Index, column: str, *, any_case: bool = False) -> NDArray[np.intp]:
    rows = _row_of(column)
    if any_case:
        rows, names = rows.set_axis(rows.index.str.upper()), names.str.upper()
        rows = rows[~rows.index.duplicated(keep=False)]
    return np.append(rows.to_numpy(np.intp), -1)[rows.index.get_indexer(names.astype(object))]


def rows_of(names: pd.Index) -> NDArray[np.intp]:
    """The table's row for each Ensembl ID, Entrez ID, symbol or former symbol, or -1."""
    names = without_version(names.astype(str))
    rows = np.full(len(names), -1, np.intp)
    steps = [("symbol", False), ("ensembl", False), ("entrez", False), ("former", False)]
    for column, any_case in [*steps, ("symbol", True), ("former", True)]:
        if len(unknown := np.flatnonzero(rows < 0)):
            rows[unknown] = _look_up(names[unknown], column, any_case=any_case)
    return rows


def rows_of_genes(ids: pd.Index, symbols: pd.Index) -> NDArray[np.intp]:
    """The table's row for each gene of an object, or -1. All are -1 unless the genes are clearly human."""
    rows = np.full(len(ids), -1, np.intp)
    ids, symbols = ids.astype(str), symbols.astype(str)
    if _share(ids.str.fullmatch(_FOREIGN_ID)) > CLEAR_SHARE or _is_rodent(symbols):
        return rows
    named = np.asarray(symbols != ids)
    if _are_human(symbols[named]):
        rows[named] = rows_of(symbols[named])
    if _are_human(ids):  # An ID outlives a symbol, so it decides where both are known.
        by_id = rows_of(ids)
        rows = np.where(by_id >= 0, by_id, rows)
    return rows


def _share(flags: NDArray[np.bool_]) -> float:
    return float(np.mean(flags)) if len(flags) else 0.0


def _is_rodent(symbols: pd.Index) -> bool:
    return _share(symbols.str.upper().str.fullmatch(_RODENT_SYMBOL)) > FOREIGN_SHARE


def _are_human(names: pd.Index) -> bool:
    if not len(names):
        return False
    if _share(numeric := names.str.fullmatch(r"\d+")) > CLEAR_SHARE:
        are_row_numbers = names[numeric].astype(float).max() < max(SURELY_NOT_ROW_NUMBER, 2 * len(names))
        return not are_row_numbers and _share(_look_up(names, "entrez") >= 0) >= CLEAR_SHARE_OF_NUMBERS
    known = (_look_up(names, "symbol") >= 0) | (_look_up(without_version(names), "ensembl") >= 0)
    return _share(known) >= CLEAR_SHARE
