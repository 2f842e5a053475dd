"""Delimited text as rows or as a Table."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.csv

from standout._settings import settings
from standout.errors import StandoutError, require
from standout.io import _limits, _vocabulary
from standout.io._cells.layout import (
    Layout,
    Row,
    find_layout,
    first_cell,
    is_note,
    is_remark,
    numeric_columns,
    trimmed,
)
from standout.io._cells.numbers import MISSING_NUMBERS, settled_mark
from standout.io._cells.table import Table, text_cells

_HEAD_ROWS = 300
_FEWEST_HEAD_ROWS = 20
_JUDGED_LINES = 60
_HEAD_CHARACTERS = 2**17
_BLOCK_BYTES = 2**19
_FOOTER_BYTES = 4096


def text_rows(text: memoryview) -> tuple[list[Row], str]:
    """Every row of a small table, trimmed, and its separator."""
    delimiter = _delimiter(_head(text))
    return _trimmed(_rows(_lines(text), delimiter)), delimiter


def text_table(text: memoryview, *, header: int | None, decimal: str | None) -> Table:
    """A matrix. Its first rows give the layout; Arrow then parses a regular body on every core."""
    lines = _head(text, extra=header or 0)
    delimiter = _delimiter(lines)
    numbered = list(_rows(lines, delimiter))
    head = _trimmed(numbered)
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
    rows = ((lines_above + number, row) for number, row in _rows(_lines(body), delimiter))
    return Table(layout, *text_cells(rows, len(types)), delimiter, decimal)


def _lines(text: memoryview) -> Iterator[str]:
    stream = io.TextIOWrapper(pa.BufferReader(pa.py_buffer(text)), encoding="utf-8", newline="")
    too_long = f"a line is past the limit of {_limits.size_text(_limits.LINE_BYTES)}."
    while line := stream.readline(_limits.LINE_BYTES + 1):
        require(len(line) <= _limits.LINE_BYTES, too_long)
        require("\0" not in line, "it holds null bytes, so it is damaged or needs encoding=.")
        yield line


def _head(text: memoryview, extra: int = 0) -> list[str]:
    """The lines up to the table, and enough of the table to judge it by."""
    lines, n_rows, size = [], -extra, 0
    for line in itertools.islice(_lines(text), _limits.PREAMBLE_LINES):
        lines.append(line)
        if line.strip() and not is_remark(line):
            n_rows, size = n_rows + 1, size + len(line)
        is_long = size > _HEAD_CHARACTERS and n_rows >= _FEWEST_HEAD_ROWS
        if n_rows >= _HEAD_ROWS or (is_long and not lines[0].startswith("#1.3")):  # Its header has many rows.
            break
    return lines


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, Row]]:
    """Rows, each with the number of the line on which it ends."""
    csv.field_size_limit(max(csv.field_size_limit(), _limits.LINE_BYTES))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise StandoutError(f"it is not a well-formed table ({error}).") from error


def _trimmed(rows: Iterable[tuple[int, Row]]) -> list[Row]:
    return [list(map(trimmed, row)) for _, row in rows]


def _delimiter(lines: list[str]) -> str:
    """The separator that splits the most lines, and splits them alike.

    Commas are also decimal marks and spaces are also part of labels, so these yield on a tie.
    """
    lines = [line for line in lines if line.strip()]
    lines = ([line for line in lines if not is_remark(line)] or lines)[:_JUDGED_LINES]

    def merit(delimiter: str) -> int:
        widths = Counter(len(row) for _, row in _rows(lines, delimiter) if len(row) > 1)
        return widths.total() + max(widths.values(), default=0)

    merits = {delimiter: merit(delimiter) for delimiter in "\t;,| "}
    best = max("\t;,|", key=lambda delimiter: merits[delimiter])
    rivals_space = merits[best] > len(lines) and (best != "," or merits[" "] < 2 * len(lines))
    return best if rivals_space or merits[best] >= merits[" "] else " "


def _without_footer(body: memoryview, delimiter: str, width: int) -> tuple[memoryview, list[str]]:
    """Arrow takes only rows of one width, so notes at the end are set aside."""
    notes: list[str] = []
    for line in reversed(bytes(body[-_FOOTER_BYTES:]).splitlines(keepends=True)[1:]):
        row = _trimmed(_rows([line.decode()], delimiter))[0]
        if not is_note(row, width):
            break
        body, notes = body[: -len(line)], [first_cell(row), *notes]
    return body, notes


def _column_types(
    rows: list[Row], layout: Layout, decimal: str | None
) -> tuple[list[pa.DataType], str | None]:
    """Types to try, and the decimal mark if these rows settle it. Until then only integers are safe."""
    width = len(layout.names)
    rows = [row for row in rows if len(row) == width][-max(3, 20_000 // width) :]
    numeric = numeric_columns(rows, width)
    decimal = decimal or settled_mark(pa.array([row[i] for row in rows for i in numeric], pa.string()))
    types = [pa.string()] * width
    for column in numeric:
        # Codes such as 007 must stay text.
        if not _vocabulary.names_labels(layout.names[column]):
            types[column] = pa.float64() if decimal else pa.int32()
    return types, decimal


def _parse(body: memoryview, delimiter: str, types: list[pa.DataType], decimal: str) -> pa.Table:
    names = [str(column) for column in range(len(types))]
    return pyarrow.csv.read_csv(
        pa.py_buffer(body),
        pyarrow.csv.ReadOptions(
            column_names=names,
            use_threads=settings.threads > 1,
            block_size=min(2**30, max(_BLOCK_BYTES, 8000 * len(types))),
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter),
        pyarrow.csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)),
            null_values=MISSING_NUMBERS,
            decimal_point=decimal,
        ),
    )
