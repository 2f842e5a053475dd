"""Lists of gene names."""

import os

from standout.errors import require
from standout.io._cells.layout import first_cell, is_remark
from standout.io._cells.rows import read_rows
from standout.io._read import reading
from standout.io._vocabulary import names_genes


def read_names(path: str | os.PathLike[str]) -> list[str]:
    """The distinct names in a text file or workbook: one a line, the first column, or all on one line.

    Blank lines, comments and a header such as "gene" are left out.
    """
    with reading(path, "the gene list ") as file:
        rows = [row for row in read_rows(file)[0].rows if any(row) and not is_remark(first_cell(row))]
        names = rows[0] if len(rows) == 1 else [first_cell(row) for row in rows]
        names = list(dict.fromkeys(name for name in names if name and not names_genes(name)))
        require(names, "it holds no names.")
    return names
