"""Excel workbooks as rows or as a Table."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from standout._settings import log
from standout.errors import StandoutError, listing, option, require, require_choice
from standout.io import _limits, _vocabulary
from standout.io._parsing.layout import LayOut
from standout.io._parsing.numbers import BLANK_NUMBERS
from standout.io._parsing.rows import HEAD_ROWS, Row, trimmed
from standout.io._parsing.table import Table

_XLS_MAGIC = b"\xd0\xcf\x11\xe0"


def is_workbook(path: Path) -> bool:
    """Whether a file is .xlsx or .xls by its content. Many tools give text tables those names."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PK\x03\x04":
        try:
            with zipfile.ZipFile(path) as archive:
                return "xl/workbook.xml" in archive.namelist()
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise StandoutError(f"it is damaged or cut short ({error}).") from error
    return magic == _XLS_MAGIC


def workbook_rows(path: Path) -> list[list[Row]]:
    """The trimmed rows of each worksheet that has any."""
    return [list(map(_text, rows)) for rows in _worksheets(path).values()]


def workbook_table(
    path: Path, lay_out: LayOut, *, sheet: str | None, header: int | None, decimal: str | None
) -> Table:
    """The matrix in a workbook: on the sheet named, or the one that dwarfs the others."""
    sheets = _worksheets(path, sheet)
    rows = sheets[_largest(sheets)] if len(sheets) > 1 else next(iter(sheets.values()))
    margin = next((i for i in range(len(rows[0])) if any(str(row[i]).strip() for row in rows)), 0)
    layout = lay_out([_text(row[margin:]) for row in rows[: HEAD_ROWS + (header or 0)]], header)
    body = [row for row in rows[layout.body :] if any(str(cell).strip() for cell in reversed(row))]
    columns = list(zip(*body, strict=True))[margin:] or [()] * len(layout.names)
    cells = [
        _column(cells, is_label=place == 0 or _vocabulary.names_labels(name))
        for place, (name, cells) in enumerate(zip(layout.names, columns, strict=True))
    ]
    # Numbers among text have just been spelled with a point, as in a comma-separated file.
    return Table.from_arrow(layout, pa.table(cells, list(map(str, range(len(cells))))), [], ",", decimal)


def _worksheets(path: Path, only: str | None = None) -> dict[str, list[list[Any]]]:
    """The cells of each worksheet that has any, or of the one named."""
    from python_calamine import CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            _require_loadable(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if only is not None:
            require_choice("sheet", only, book.sheet_names)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in ([only] if only else book.sheet_names)
        }
        cells = {
            name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items() if sheet.height
        }
    except (StandoutError, MemoryError):
        raise
    except Exception as error:  # The archive, its XML and the reader each have error classes of their own.
        raise StandoutError(f"the workbook is damaged or has a password ({error}).") from error
    require(cells, "it has no cells." if only is None else f"the worksheet {only!r} is empty.")
    return cells


def _largest(sheets: dict[str, list[list[Any]]]) -> str:
    sizes = {
        name: sum(isinstance(cell, float) or str(cell)[:1].isdigit() for row in rows for cell in row)
        for name, rows in sheets.items()
    }
    largest = max(sizes, key=lambda name: sizes[name])
    rivals = [name for name, size in sizes.items() if 20 * size >= sizes[largest]]
    require(
        len(rivals) == 1,
        f"it has tables on the worksheets {listing(rivals)}. Pass one, as in {option('sheet', largest)}.",
    )
    log.info(f"Reading the worksheet {largest!r} of {listing(sheets)}.")
    return largest


def _column(cells: tuple[Any, ...], *, is_label: bool) -> pa.Array:
    """Numbers if the workbook stores every value as one, otherwise text."""
    others = {cell for cell in cells if type(cell) not in (float, int)}
    if is_label or not others <= BLANK_NUMBERS or all(cell in others for cell in cells):
        return pa.array(_text(cells), pa.string())
    return pa.array([None if cell in others else cell for cell in cells] if others else cells, pa.float64())


def _text(cells: Iterable[Any]) -> Row:
    return trimmed(repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in cells)


def _require_loadable(path: Path) -> None:
    """The reader allocates the whole rectangle up to the farthest cell, however few cells there are."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        _limits.require_unpackable(unpacked, path.stat().st_size, _limits.WORKBOOK_BYTES)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                xml = archive.read(name)
                last_row = max(map(int, re.findall(rb'row r="(\d{1,9})"', xml)), default=0)
                room = max(3 * 10**7, 5 * len(xml))
                too_far = next((letters for letters in (1, 2, 3) if last_row * 26**letters > room), None)
                require(
                    not (too_far and re.search(rb'c r="[A-Z]{%d,}\d+"[^>/]*>' % too_far, xml)),
                    f"a worksheet is nearly empty but reaches to row {last_row:,} and far to the right. "
                    "Delete the stray cells, or save the table as CSV.",
                )
