"""Small tables of text, such as sample sheets, as plain rows."""

from pathlib import Path
from typing import NamedTuple

from standout.errors import require
from standout.io import _limits
from standout.io._parsing import excel
from standout.io._parsing.lines import find_delimiter, first_lines, lines_of, numbered_rows
from standout.io._parsing.rows import Row, trimmed
from standout.io._parsing.text import read_utf8


class Rows(NamedTuple):
    """`decimal` is the mark to assume where the numbers leave it open."""

    rows: list[Row]
    decimal: str


def read_rows(path: Path) -> list[Rows]:
    """One table for a text file, and one for each worksheet of a workbook."""
    require(path.is_file(), "it is a folder.")
    if excel.is_workbook(path):
        return [Rows(rows, ".") for rows in excel.workbook_rows(path)]
    text = read_utf8(path, limit=_limits.SHEET_BYTES)
    delimiter = find_delimiter(first_lines(text))
    rows = [trimmed(row) for _, row in numbered_rows(lines_of(text), delimiter)]
    return [Rows(rows, "," if delimiter == ";" else ".")]
