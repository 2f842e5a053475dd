"""The names of an object's genes, and which genes other names stand for."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.model import human_genes
from standout.model.human_genes import without_version

SYMBOL_COLUMNS = ("symbol", "gene_symbol", "gene_symbols", "gene_name", "feature_name")
ID_COLUMNS = ("gene_id", "gene_ids", "ensembl_id", "ensembl_gene_id", "ensembl", "feature_id")
NO_SYMBOL = ("", "-", "---", "NA", "nan")


def find_column(table: pd.DataFrame, names: Iterable[str]) -> pd.Series | None:
    """The column with the first of these lower-case names, however it is capitalised and spaced."""
    columns = {str(column).casefold().replace(" ", "_"): column for column in table}
    return next((table[columns[name]] for name in names if name in columns), None)


def _labels(var: pd.DataFrame, columns: Iterable[str], genes: NDArray[np.intp] | None = None) -> pd.Index:
    names, column = var.index if genes is None else var.index[genes], find_column(var, columns)
    if column is None:
        return names
    found = pd.Index(column.array if genes is None else column.array[genes])
    is_given = found.notna() & ~found.isin(NO_SYMBOL)
    return found.astype(str) if is_given.all() else found.astype(str).where(is_given, names)


def symbols_of(var: pd.DataFrame, genes: NDArray[np.intp] | None = None) -> pd.Index:
    """The symbols of the genes at these positions; the ID where there is none."""
    return _labels(var, SYMBOL_COLUMNS, genes)


def ids_of(var: pd.DataFrame) -> pd.Index:
    """The stable IDs, which 10x and others keep in a column beside an index of symbols."""
    return _labels(var, ID_COLUMNS)


def human_rows(var: pd.DataFrame) -> NDArray[np.intp]:
    """Each gene's row in `human_genes.table()`, or -1. All are -1 unless the genes pass for human."""
    return human_genes.rows_of_genes(ids_of(var), symbols_of(var))[0]


class Matches(NamedTuple):
    """Pairs: the name at `names[i]` stands for the gene at `genes[i]`. Sorted by name, closest match first.

    A symbol pairs with each of its probes. `unmatched` holds the distinct names that stand for no gene.
    """

    names: NDArray[np.intp]
    genes: NDArray[np.intp]
    unmatched: list[str]

    def closest(self, n_names: int) -> NDArray[np.intp]:
        """One gene for each name, or -1."""
        genes = np.full(n_names, -1, np.intp)
        matched, first = np.unique(self.names, return_index=True)
        genes[matched] = self.genes[first]
        return genes


def match_genes(names: Iterable[object], var: pd.DataFrame) -> Matches:
    """Find `names`, which may repeat, among the genes of `var`.

    A name matches by ID, or else by ID without its version; and by symbol, in any case. Among human genes, a
    name that is still unmatched is translated between Ensembl ID, Entrez ID, symbol and former symbol.
    """
    wanted = pd.Index([str(name).strip() for name in names], dtype=str)
    index, ids = var.index.astype(str), ids_of(var).astype(str)
    pairs = [_pairs(wanted, index), _pairs(wanted, ids)]

    def unmatched() -> NDArray[np.bool_]:
        return ~np.isin(np.arange(len(wanted)), np.concatenate([pair["name"] for pair in pairs]))

    if (left := unmatched()).any():
        pairs.append(_pairs(without_version(wanted), without_version(ids), left))
    symbols = symbols_of(var).astype(str)
    pairs.append(_pairs(wanted, symbols))
    if (left := unmatched()).any():
        pairs.append(_pairs(wanted.str.upper(), symbols.str.upper(), left))
    if (left := unmatched()).any() and ((rows := human_rows(var)) >= 0).any():
        wanted_rows = human_genes.rows_of(wanted)
        pairs.append(_pairs(pd.Index(wanted_rows), pd.Index(rows), left & (wanted_rows >= 0)))
    found = pd.concat(pairs).drop_duplicates().sort_values("name", kind="stable")
    absent = wanted[unmatched()].unique().tolist()
    return Matches(found["name"].to_numpy(np.intp), found["gene"].to_numpy(np.intp), absent)


def _pairs(wanted: pd.Index, known: pd.Index, among: NDArray[np.bool_] | slice = slice(None)) -> pd.DataFrame:
    names = pd.DataFrame({"key": wanted, "name": np.arange(len(wanted))})[among]
    return names.merge(pd.DataFrame({"key": known, "gene": np.arange(len(known))}))[["name", "gene"]]
