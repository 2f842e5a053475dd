"""Delimited text as a Table."""

import itertools

import pyarrow as pa
from pyarrow import csv

from standout._settings import settings
from standout.io import _vocabulary
from standout.io._parsing.by_rows import table_by_rows
from standout.io._parsing.layout import LayOut, Layout, numeric_columns
from standout.io._parsing.lines import find_delimiter, first_lines, lines_of, numbered_rows
from standout.io._parsing.numbers import BLANK_NUMBERS, settled_mark
from standout.io._parsing.rows import Row, first_cell, is_note, trimmed
from standout.io._parsing.table import Table

_MARKED_CELLS = 1000
_BLOCK_BYTES = 2**19
_FOOTER_BYTES = 4096
_COLUMN_BYTES = 2**14  # What Arrow spends on each column of each block, however short.
_FEW_COLUMNS = 2000


def text_table(text: memoryview, lay_out: LayOut, *, header: int | None, decimal: str | None) -> Table:
    """Its first rows give the layout. Arrow parses the body, unless that is irregular or very wide."""
    lines = first_lines(text, extra=header or 0)
    delimiter = find_delimiter(lines)
    numbered = list(numbered_rows(lines, delimiter))
    head = [trimmed(row) for _, row in numbered]
    layout = lay_out(head, header)
    width, lines_above = len(layout.names), numbered[layout.body - 1][0]
    body = text[sum(len(line.encode()) for line in lines[:lines_above]) :]
    numeric, decimal = _expected_numbers(head[layout.body :], layout, decimal)
    del lines, numbered, head
    if width <= _FEW_COLUMNS or 4 * len(body) > _COLUMN_BYTES * width:
        regular, footer = _without_footer(body, delimiter, width)
        types = [pa.string()] * width
        for column in numeric:
            types[column] = pa.float64() if decimal else pa.int32()
        for attempt in (types, [pa.string()] * width):  # A word far down a column spoils the first.
            try:
                cells = _parse(regular, delimiter, attempt, decimal or ".")
            except pa.ArrowInvalid as error:
                if "conversion error" not in str(error):
                    break
            else:
                return Table.from_arrow(layout, cells, footer, delimiter, decimal)
    rows = ((lines_above + number, row) for number, row in numbered_rows(lines_of(body), delimiter))
    return table_by_rows(rows, layout, numeric, delimiter, decimal)


def _without_footer(body: memoryview, delimiter: str, width: int) -> tuple[memoryview, list[str]]:
    """Arrow takes only rows of one width, so notes at the end are set aside."""
    notes: list[str] = []
    for line in reversed(bytes(body[-_FOOTER_BYTES:]).splitlines(keepends=True)[1:]):
        row = trimmed(next(numbered_rows([line.decode()], delimiter))[1])
        if not is_note(row, width):
            break
        body, notes = body[: -len(line)], [first_cell(row), *notes]
    return body, notes


def _expected_numbers(rows: list[Row], layout: Layout, decimal: str | None) -> tuple[list[int], str | None]:
    """The columns to try as numbers, and the decimal mark if these rows settle it."""
    width = len(layout.names)
    rows = [row for row in rows if len(row) == width]
    numeric = numeric_columns(rows, width)
    cells = (row[column] for row in reversed(rows) for column in numeric)
    marked = (cell for cell in cells if "." in cell or "," in cell)
    decimal = decimal or settled_mark(pa.array(itertools.islice(marked, _MARKED_CELLS), pa.string()))
    # Codes such as 007 must stay text.
    codes = {column for column in _vocabulary.ends(width) if _vocabulary.names_labels(layout.names[column])}
    return [column for column in numeric if column not in codes], decimal


def _parse(body: memoryview, delimiter: str, types: list[pa.DataType], decimal: str) -> pa.Table:
    columns = {str(column): kind for column, kind in enumerate(types)}
    return csv.read_csv(
        pa.py_buffer(body),
        csv.ReadOptions(
            column_names=list(columns),
            use_threads=settings.threads > 1,
            block_size=max(_BLOCK_BYTES, min(_COLUMN_BYTES * len(types), 2**30)),
        ),
        csv.ParseOptions(delimiter=delimiter),
        csv.ConvertOptions(column_types=columns, null_values=BLANK_NUMBERS, decimal_point=decimal),
    )
