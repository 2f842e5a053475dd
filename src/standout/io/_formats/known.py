"""The named formats that are tables.

Each module has a `NAME`, and a `read` that returns None for a table in another format. Those whose header is
not where a plain table has it also have a `lay_out`, likewise.
"""

from standout.io._formats import cuffdiff, diann, expression_atlas, gct, geo, maxquant, olink
from standout.io._parsing.layout import Layout, find_layout
from standout.io._parsing.rows import Row
from standout.io._parsing.table import Table
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix

_WIDEST = 50_000  # A wider table has its genes in columns, and is in none of the formats of a tool.


def lay_out(rows: list[Row], header: int | None) -> Layout:
    """Lay out a table from its first rows. `header` is the user's row of names, counted from 1."""
    named = (module.lay_out(rows) for module in (geo, gct, maxquant, diann, olink) if header is None)
    return next(filter(None, named), None) or find_layout(rows, header)


def read_known(table: Table, hints: Hints) -> tuple[str | None, Matrix | None]:
    """The format's name and the table's content, if it is in a named format."""
    by_header = (expression_atlas, maxquant, diann, cuffdiff, olink) if len(table.names) <= _WIDEST else ()
    for module in (geo, gct, *by_header):
        if (matrix := module.read(table, hints)) is not None:
            return module.NAME, matrix
    return None, None
