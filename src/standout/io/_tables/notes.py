"""Rows in a table's body that hold no values because they are blank or notes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from standout.errors import require
from standout.io import _vocabulary
from standout.io._parsing.rows import is_remark
from standout.io._parsing.table import Table

_COLUMNS_AT_ONCE = 100


def data_rows(table: Table, numeric: Sequence[int], ids: pd.Index) -> tuple[np.ndarray, list[str]]:
    """The other rows, and the notes that are no mere comments. A gene without values is still a gene."""
    table.parse(numeric)
    everything = np.arange(table.n_rows)
    empty = np.flatnonzero(np.isnan(table.numbers[numeric[0]]))
    for start in range(0, len(numeric) if len(empty) else 0, _COLUMNS_AT_ONCE):
        some = table.numbers[np.ix_(numeric[start : start + _COLUMNS_AT_ONCE], empty)]
        empty = empty[np.isnan(some).all(axis=0)]
    require(len(empty) < table.n_rows, "it holds no expression values: every cell is empty.")
    first, last = np.delete(everything, empty)[[0, -1]]

    def is_note(row: int, name: str) -> bool:
        is_sentence = " " in name and " " not in ids[first] and not first < row < last
        return is_sentence or is_remark(name) or not name or (row < first and _vocabulary.names_genes(name))

    notes = [row for row, name in zip(empty.tolist(), ids[empty], strict=True) if is_note(row, name)]
    return np.delete(everything, notes), [
        note for note in (*ids[notes], *table.remarks) if not is_remark(note)
    ]
