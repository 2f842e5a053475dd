"""Delimited text as a Table."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.csv

from standout._settings import settings
from standout.errors import StandoutError
from standout.io import _vocabulary
from standout.io._parsing.layout import Layout, find_layout, numeric_columns
from standout.io._parsing.lines import find_delimiter, first_lines, line_blocks, lines_of, numbered_rows
from standout.io._parsing.numbers import MISSING_NUMBERS, settled_mark
from standout.io._parsing.rows import Row, first_cell, is_note, trimmed
from standout.io._parsing.table import Table
from standout.model.workers import on_threads

_MARKED_CELLS = 1000
_BLOCK_BYTES = 2**19
_CELLS_AT_ONCE = 2**20
_FOOTER_BYTES = 4096


def text_table(text: memoryview, *, header: int | None, decimal: str | None) -> Table:
    """A matrix. Its first rows give the layout; Arrow then parses a regular body on every core."""
    lines = first_lines(text, extra=header or 0)
    delimiter = find_delimiter(lines)
    numbered = list(numbered_rows(lines, delimiter))
    head = [trimmed(row) for _, row in numbered]
    layout = find_layout(head, header)
    lines_above = numbered[layout.body - 1][0]
    body = text[sum(len(line.encode()) for line in lines[:lines_above]) :]
    types, decimal = _column_types(head[layout.body :], layout, decimal)
    regular, footer = _without_footer(body, delimiter, len(types))
    for attempt in (types, [pa.string()] * len(types)):
        try:
            cells = _parse(regular, delimiter, attempt, decimal or ".")
        except pa.ArrowInvalid as error:
            if "conversion error" not in str(error):
                break
        else:
            return Table(layout, cells, footer, delimiter, decimal)
    rows = ((lines_above + number, row) for number, row in numbered_rows(lines_of(body), delimiter))
    return Table(layout, *_text_cells(rows, len(types)), delimiter, decimal)


def _without_footer(body: memoryview, delimiter: str, width: int) -> tuple[memoryview, list[str]]:
    """Arrow takes only rows of one width, so notes at the end are set aside."""
    notes: list[str] = []
    for line in reversed(bytes(body[-_FOOTER_BYTES:]).splitlines(keepends=True)[1:]):
        row = trimmed(next(numbered_rows([line.decode()], delimiter))[1])
        if not is_note(row, width):
            break
        body, notes = body[: -len(line)], [first_cell(row), *notes]
    return body, notes


def _column_types(
    rows: list[Row], layout: Layout, decimal: str | None
) -> tuple[list[pa.DataType], str | None]:
    """Types to try, and the decimal mark if these rows settle it. Until then only integers are safe."""
    width = len(layout.names)
    rows = [row for row in rows if len(row) == width]
    numeric = numeric_columns(rows, width)
    cells = (row[column] for row in reversed(rows) for column in numeric)
    marked = (cell for cell in cells if "." in cell or "," in cell)
    decimal = decimal or settled_mark(pa.array(itertools.islice(marked, _MARKED_CELLS), pa.string()))
    types = [pa.string()] * width
    for column in numeric:
        # Codes such as 007 must stay text.
        if not _vocabulary.names_labels(layout.names[column]):
            types[column] = pa.float64() if decimal else pa.int32()
    return types, decimal


def _parse(body: memoryview, delimiter: str, types: list[pa.DataType], decimal: str) -> pa.Table:
    """One thread takes a block through all of Arrow's steps, which keeps it in that core's cache."""
    names = [str(column) for column in range(len(types))]
    splitting = pyarrow.csv.ParseOptions(delimiter=delimiter)
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict(zip(names, types, strict=True)), null_values=MISSING_NUMBERS, decimal_point=decimal
    )

    def parse(block: memoryview) -> pa.Table:
        reading = pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1)
        return pyarrow.csv.read_csv(pa.py_buffer(block), reading, splitting, converting)

    # Arrow has a fixed cost for each column of each block.
    size = max(_BLOCK_BYTES, min(2**14 * len(types), len(body) // settings.threads + 1, 2**30))
    return pa.concat_tables(on_threads(parse, list(line_blocks(body, size)) or [body]))


def _text_cells(rows: Iterable[tuple[int, Row]], width: int) -> tuple[pa.Table, list[str]]:
    """The numbered rows of an irregular body as columns of text, and the notes that stood among them."""
    remarks: list[str] = []
    whole_rows = _whole_rows(rows, width, remarks)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while batch := list(itertools.islice(whole_rows, max(1, _CELLS_AT_ONCE // width))):
        by_row = pa.array(list(itertools.chain.from_iterable(batch)), pa.string())
        by_column = by_row.take(np.arange(len(by_row)).reshape(-1, width).T.ravel())
        for column in range(width):
            chunks[column].append(by_column.slice(column * len(batch), len(batch)))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return pa.table(columns, names=list(map(str, range(width)))), remarks


def _whole_rows(rows: Iterable[tuple[int, Row]], width: int, remarks: list[str]) -> Iterator[Row]:
    for number, row in rows:
        if len(row) != width or not row[-1].strip():
            row = [cell.strip() for cell in row]
            if is_note(row, width):
                remarks.append(first_cell(row))
                continue
            if len(row) < width or any(row[width:]):
                raise StandoutError(
                    f"row {number}, which begins with {row[0][:40]!r}, has {len(row)} cells where the header "
                    f"has {width}. Is the file cut short, or is there a stray separator or quotation mark?"
                )
        yield row[:width]
