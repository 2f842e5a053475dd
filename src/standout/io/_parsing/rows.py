"""A row of cells, and what kind of row it is."""

import re
import unicodedata
from collections.abc import Iterable

Row = list[str]

HEAD_ROWS = 300  # The rows by which a table's layout is judged.
_REMARK = re.compile(r'\s*"?(#(?!N/A)|!|\^|//|\* [^\t,=]+ =)')


def trimmed(cells: Iterable[str]) -> Row:
    """Cells without stray spaces, and with accents in one form, since macOS stores them in another."""
    row = list(map(str.strip, cells))
    return row if "".join(row).isascii() else [unicodedata.normalize("NFC", cell) for cell in row]


def is_remark(text: str) -> bool:
    """Whether a line or its first cell opens as a comment, or as GEO's or a qPCR cycler's metadata."""
    return _REMARK.match(text) is not None


def is_note(row: Row, width: int) -> bool:
    """Whether a row that does not fit the table is a blank, a remark or a sentence, and so lost no values."""
    return not any(row) or (len(row) != width and is_remark(first_cell(row))) or _is_sentence(row, width)


def _is_sentence(row: Row, width: int) -> bool:
    return len(row) < width and n_filled(row) == 1 and " " in first_cell(row)


def n_filled(row: Row) -> int:
    """How many cells hold something."""
    return len(row) - row.count("")


def first_cell(row: Row) -> str:
    """The first cell that holds something."""
    return next(filter(None, row), "")
