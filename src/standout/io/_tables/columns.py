"""Which columns and rows of a table hold numbers, and which column names the rows."""

import itertools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from standout.errors import option, require
from standout.io import _vocabulary
from standout.io._parsing.numbers import MISSING_NUMBERS, is_number
from standout.io._parsing.rows import is_remark, trimmed
from standout.io._parsing.table import Table

_JUDGED_ROWS = 300
_DECORATED_NUMBER = re.compile(r"\W{0,2}\d[\d.,]*([eE][-+]?\d+)?\W{0,2}")


class Columns(NamedTuple):
    """`used` have a name or a cell. Text outnumbers numbers in the `worded`, and the `empty` have neither."""

    used: list[int]
    worded: set[int]
    empty: set[int]


def survey(table: Table) -> Columns:
    used = [column for column, name in enumerate(table.names) if name or any(table.text(column).to_pylist())]
    worded, empty = set(), set()
    for column in table.texts.keys() & used:
        if all(map(is_number, table.texts[column][:8].to_pylist())):
            continue
        if not (cells := _some_cells(table, column)):
            empty.add(column)
        elif 2 * sum(map(is_number, cells)) < len(cells):
            worded.add(column)
    return Columns(used, worded, empty)


def _some_cells(table: Table, column: int) -> list[str]:
    """Cells that are not missing, from all over a column."""
    cells = table.texts[column]
    for step in (max(1, len(cells) // _JUDGED_ROWS), 1):
        spread = trimmed(cells.take(np.arange(0, len(cells), step)).to_pylist())
        some = [cell for cell in spread if cell not in MISSING_NUMBERS]
        if 2 * len(some) > _JUDGED_ROWS:
            break
    return some


def find_id_column(table: Table, columns: list[int], worded: set[int]) -> int:
    """The column that identifies the rows best. A column of numbers needs a header that says it does."""
    first = columns[0]
    near_ends = (columns[place] for place in _vocabulary.ends(len(columns)))
    headed = {column for column in near_ends if _vocabulary.names_an_axis(table.names[column])}
    headed |= set() if table.names[first] else {first}
    leading = list(itertools.takewhile(worded.__contains__, columns))
    if not table.names[first] and _holds_row_numbers(table, first):
        after = itertools.takewhile(worded.__contains__, columns[1:])
        leading = [column for column in after if len(table.text(column).unique()) >= 0.9 * table.n_rows]
    candidates = sorted(headed.union(leading) or worded)
    require(
        candidates,
        f"no column names its rows: the first, {table.names[first]!r}, holds numbers. Add a column of names, "
        f"or pass {option('id_column', table.names[first])} if those are the names.",
    )

    def drawbacks(column: int) -> tuple[bool, ...]:
        cells, name = table.text(column), table.names[column]
        cells = cells.filter(pc.not_equal(cells, ""))
        says_what = _vocabulary.names_genes(name) or _vocabulary.names_samples(name)
        return (
            2 * len(cells) <= table.n_rows,
            not says_what and pc.utf8_is_decimal(cells).false_count == 0,
            column not in headed and 4 * pc.match_substring(cells, " ").true_count > len(cells),
            column not in headed and column != first,
            len(cells.unique()) < 0.9 * table.n_rows,
            _vocabulary.names_symbols(name) or _vocabulary.names_a_design_factor(name),
        )

    return candidates[0] if len(candidates) == 1 else min(candidates, key=drawbacks)


def _holds_row_numbers(table: Table, column: int) -> bool:
    """As R and pandas write them, perhaps after a filter. Entrez IDs run far higher."""
    cells = table.text(column)
    return not pc.ascii_is_decimal(cells).false_count and pc.max(cells.cast("float64")).as_py() <= 10 * len(
        cells
    )


def text_columns(table: Table, columns: Columns, id_column: int, known: Collection[int] = ()) -> set[int]:
    """Those that describe the genes, in a named format whose other columns are all samples."""
    facts = {column for column in columns.used if _vocabulary.describes_genes(table.names[column])}
    for column in columns.worded - facts - {id_column, *known}:
        require_unspoilt(table, column, id_column)
    return columns.worded | (facts & columns.empty) | {id_column}


def require_unspoilt(table: Table, column: int, id_column: int) -> None:
    """A column of text with many numbers, or near-numbers such as <0.5, is values with something wrong."""
    cells = _some_cells(table, column)
    if 10 * sum(bool(_DECORATED_NUMBER.fullmatch(cell)) for cell in cells) > len(cells):
        spoilt = next(cell for cell in cells if not is_number(cell))
        raise table.not_a_number(column, trimmed(table.texts[column].to_pylist()).index(spoilt), id_column)


def data_rows(table: Table, numeric: Sequence[int], ids: pd.Index) -> tuple[np.ndarray, list[str]]:
    """The rows that are not blank or notes, and the notes to report. A gene may have no values."""
    table.parse(numeric)
    everything = np.arange(table.n_rows)
    empty = np.flatnonzero(np.isnan(table.numbers[numeric[0]]))
    empty = empty[np.isnan(table.numbers[np.ix_(numeric, empty)]).all(axis=0)]
    require(len(empty) < table.n_rows, "it holds no expression values: every cell is empty.")
    first, last = np.delete(everything, empty)[[0, -1]]

    def is_note(row: int, name: str) -> bool:
        is_sentence = " " in name and " " not in ids[first] and not first < row < last
        return is_sentence or is_remark(name) or not name or (row < first and _vocabulary.names_genes(name))

    notes = [row for row, name in zip(empty.tolist(), ids[empty], strict=True) if is_note(row, name)]
    return np.delete(everything, notes), [
        note for note in (*ids[notes], *table.remarks) if not is_remark(note)
    ]
