"""The lines of delimited text, their separator, and their cells."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

import pyarrow as pa

from standout.errors import StandoutError, option, require
from standout.io import _limits
from standout.io._parsing.rows import HEAD_ROWS, Row, is_remark

_FEWEST_HEAD_ROWS = 20
_FEWEST_HUGE_ROWS = 4
_JUDGED_LINES = 60
_HEAD_CHARACTERS = 2**17
_MOST_HEAD_CHARACTERS = 2**22
_TOO_LONG = f"a line is past the limit of {_limits.size_text(_limits.LINE_BYTES)}."


def lines_of(text: memoryview) -> Iterator[str]:
    """Each with its line end."""
    null_bytes = f"it holds null bytes, so it is damaged or needs {option('encoding')}."
    stream = io.TextIOWrapper(pa.BufferReader(pa.py_buffer(text)), encoding="utf-8", newline="")
    while line := stream.readline(_limits.LINE_BYTES + 1):
        require(len(line) <= _limits.LINE_BYTES, _TOO_LONG)
        require("\0" not in line, null_bytes)
        yield line


def first_lines(text: memoryview, extra: int = 0) -> list[str]:
    """The lines up to the table, and enough of the table to judge it by."""
    lines, n_rows, size = [], -extra, 0
    for line in itertools.islice(lines_of(text), _limits.PREAMBLE_LINES):
        lines.append(line)
        if line.strip() and not is_remark(line):
            n_rows, size = n_rows + 1, size + len(line)
        fewest = _FEWEST_HUGE_ROWS if size > _MOST_HEAD_CHARACTERS else _FEWEST_HEAD_ROWS
        is_long = size > _HEAD_CHARACTERS and n_rows >= fewest
        if n_rows >= HEAD_ROWS or (is_long and not lines[0].startswith("#1.3")):  # Its header has many rows.
            break
    return lines


def numbered_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, Row]]:
    """Rows, each with the number of the line on which it ends."""
    csv.field_size_limit(max(csv.field_size_limit(), _limits.LINE_BYTES))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise StandoutError(f"it is not a well-formed table ({error}).") from error


def find_delimiter(lines: list[str]) -> str:
    """The separator that splits the most lines, and splits them alike.

    Commas are also decimal marks and spaces are also part of labels, so these yield on a tie.
    """
    lines = [line for line in lines if line.strip()]
    lines = ([line for line in lines if not is_remark(line)] or lines)[:_JUDGED_LINES]

    def merit(delimiter: str) -> int:
        if not any(delimiter in line for line in lines):
            return 0
        widths = Counter(len(row) for _, row in numbered_rows(lines, delimiter) if len(row) > 1)
        return widths.total() + max(widths.values(), default=0)

    merits = {delimiter: merit(delimiter) for delimiter in "\t;,| "}
    best = max("\t;,|", key=lambda delimiter: merits[delimiter])
    rivals_space = merits[best] > len(lines) and (best != "," or merits[" "] < 2 * len(lines))
    return best if rivals_space or merits[best] >= merits[" "] else " "
