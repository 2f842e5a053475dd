"""Small tables of text, such as sample sheets, as plain rows."""

from pathlib import Path
from typing import NamedTuple

from standout.errors import require
from standout.io import _limits
from standout.io._cells import delimited, excel
from standout.io._cells.rows import Row
from standout.io._cells.text import read_utf8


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
    rows, delimiter = delimited.text_rows(text)
    return [Rows(rows, "," if delimiter == ";" else ".")]
