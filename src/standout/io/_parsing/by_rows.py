"""Delimited text, row by row: for a body that is irregular, or too wide to give each column an array."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from standout.errors import StandoutError
from standout.io import _limits
from standout.io._parsing.layout import Layout
from standout.io._parsing.numbers import decimal_mark, is_undetermined, parse_numbers
from standout.io._parsing.rows import Row, first_cell, is_note
from standout.io._parsing.table import Table

_CELLS_AT_ONCE = 2**18


def table_by_rows(
    rows: Iterable[tuple[int, Row]], layout: Layout, numeric: list[int], delimiter: str, decimal: str | None
) -> Table:
    """`rows` have their line numbers. A column of `numeric` stays text if one of its cells is a word."""
    width, remarks = len(layout.names), list[str]()
    whole_rows = _whole_rows(rows, layout, remarks)
    blocks, edges = [], [0]
    while batch := list(itertools.islice(whole_rows, max(1, _CELLS_AT_ONCE // width))):
        blocks.append(pa.array(list(itertools.chain.from_iterable(batch)), pa.string()))
        edges.append(edges[-1] + len(batch))
        _limits.require_room(width, edges[-1])
    is_text = np.ones(width, bool)
    is_text[numeric] = False
    parsed = np.flatnonzero(~is_text)

    def cells_of(i: int, columns: np.ndarray) -> pa.Array:
        """One column after another."""
        return blocks[i].take(np.add.outer(columns, width * np.arange(edges[i + 1] - edges[i])).ravel())

    def trimmed_numbers(i: int) -> pa.Array:
        return pc.utf8_trim_whitespace(cells_of(i, parsed))

    numbers = np.empty((edges[-1], width)).T
    if numeric:
        decimal = decimal or decimal_mark(map(trimmed_numbers, range(len(blocks))), delimiter)
        for i, cells in enumerate(map(trimmed_numbers, range(len(blocks)))):
            values, has_word = parse_numbers(cells, decimal)
            numbers[parsed, edges[i] : edges[i + 1]] = values.reshape(len(parsed), -1)
            is_text[parsed] |= (has_word | is_undetermined(cells)).reshape(len(parsed), -1).any(axis=1)
    columns = np.flatnonzero(is_text)
    parts = [(cells_of(i, columns), edges[i + 1] - edges[i]) for i in range(len(blocks))]
    texts = {
        column: pa.chunked_array([cells.slice(place * size, size) for cells, size in parts], pa.string())
        for place, column in enumerate(columns.tolist())
    }
    return Table(layout, numbers, texts, remarks, delimiter, decimal)


def _whole_rows(rows: Iterable[tuple[int, Row]], layout: Layout, remarks: list[str]) -> Iterator[Row]:
    width = len(layout.names)
    for number, row in rows:
        if len(row) != width or not row[-1].strip():
            row = [cell.strip() for cell in row]
            if is_note(row, width):
                remarks.append(first_cell(row))
                continue
            if len(row) < (layout.fewest_cells or width) or any(row[width:]):
                raise StandoutError(
                    f"row {number}, which begins with {row[0][:40]!r}, has {len(row)} cells where the header "
                    f"has {width}. Is the file cut short, or is there a stray separator or quotation mark?"
                )
            row = (row + [""] * (width - len(row)))[:width]
        yield row
