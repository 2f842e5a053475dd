"""Excel workbooks as rows or as a Table."""

import re
import zipfile
from pathlib import Path
from typing import Any

from standout._settings import log
from standout.errors import StandoutError, listing, require, require_choice
from standout.io import _limits
from standout.io._cells.layout import Row, find_layout, trimmed
from standout.io._cells.table import Table, text_cells

_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_HEAD_ROWS = 500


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


def worksheets(path: Path, only: str | None = None) -> dict[str, list[Row]]:
    """The trimmed rows of each worksheet that has any, or of the one named."""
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
    return {name: [[_text(cell) for cell in row] for row in rows] for name, rows in cells.items()}


def workbook_table(path: Path, *, sheet: str | None, header: int | None, decimal: str | None) -> Table:
    """The matrix in a workbook: on the sheet named, or the one that dwarfs the others."""
    sheets = worksheets(path, sheet)
    sizes = {name: sum(cell[:1].isdigit() for row in rows for cell in row) for name, rows in sheets.items()}
    largest = max(sizes, key=lambda name: sizes[name])
    rivals = [name for name, size in sizes.items() if 20 * size >= sizes[largest]]
    require(
        len(rivals) == 1,
        f"it has tables on the worksheets {listing(rivals)}. Pass one, as in sheet={largest!r}.",
    )
    if len(sheets) > 1:
        log.info(f"Reading the worksheet {largest!r} of {listing(sheets)}.")
    rows = sheets[largest]
    margin = next((i for i in range(len(rows[0])) if any(row[i] for row in rows)), 0)
    rows = [row[margin:] for row in rows]
    layout = find_layout(rows[: _HEAD_ROWS + (header or 0)], header)
    cells, remarks = text_cells(enumerate(rows[layout.body :], layout.body + 1), len(layout.names))
    # Cells that are numbers have just been spelled with a point, as in a comma-separated file.
    return Table(layout, cells, remarks, ",", decimal)


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else trimmed(str(cell))


def _require_loadable(path: Path) -> None:
    """The reader allocates the whole rectangle up to the farthest cell, however few cells there are."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        _limits.require_unpackable(unpacked, path.stat().st_size, _limits.WORKBOOK_BYTES)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                xml = archive.read(name)
                last_row = max(map(int, re.findall(rb'row r="(\d{1,9})"', xml)), default=0)
                letters = next((n for n in (3, 2) if re.search(rb'c r="[A-Z]{%d}\d+"[^>/]*>' % n, xml)), 1)
                require(
                    last_row * 26**letters <= max(3 * 10**7, 5 * len(xml)),
                    f"a worksheet is nearly empty but reaches to row {last_row:,} and far to the right. "
                    "Delete the stray cells, or save the table as CSV.",
                )
