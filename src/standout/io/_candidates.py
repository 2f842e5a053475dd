"""Files of genes: one list, or a table with each subject's own candidates."""

import os

import pandas as pd

from standout.errors import require
from standout.io._input import reading
from standout.io._parsing.rows import first_cell, is_remark
from standout.io._parsing.small_tables import read_rows
from standout.io._variants.read import read_variants
from standout.io._variants.tables import names_subjects
from standout.io._vocabulary import names_genes

_HEADER_LINES = 10


def read_candidates(path: str | os.PathLike[str]) -> list[str] | pd.DataFrame:
    """Read a text file or workbook of candidate genes, as `candidates=` of `tl.subject_outliers` takes them.

    Parameters
    ----------
    path
        A list of genes, or a table with the columns `subject`, `gene` and optionally `direction`.

    Returns
    -------
    list of str or pandas.DataFrame
        The list as `read_names` gives it; or the table as `read_variants` does, but with no row left out.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("candidates.csv").write_text("subject,gene,direction\\nflu005,GSTT1,down\\n")
    >>> candidates = so.io.read_candidates("candidates.csv")
    """
    with reading(path, "the candidates ") as file:
        rows = [row for row in read_rows(file)[0].rows if first_cell(row) and not is_remark(first_cell(row))]
    if any(map(names_subjects, rows[:3])):
        return read_variants(path, consequences="all", max_frequency=1, passing=False)
    return read_names(path)


def read_names(path: str | os.PathLike[str]) -> list[str]:
    """The distinct names in a text file or workbook: one a line, the first column, or all on one line.

    Blank lines, comments and a header such as "gene" are left out.

    Parameters
    ----------
    path
        The file, which may be compressed.

    Returns
    -------
    list of str
        In the order of the file.

    Examples
    --------
    >>> with open("genes.txt", "w") as file:
    ...     print("gene", "CLPP", "MECP2", sep="\\n", file=file)
    >>> so.io.read_names("genes.txt")
    ['CLPP', 'MECP2']
    """
    with reading(path, "the gene list ") as file:
        rows = read_rows(file)[0].rows
        names = [name for name in map(first_cell, rows) if name and not is_remark(name)]
        if len(names) == 1:
            names = [name for row in rows if first_cell(row) == names[0] for name in row if name]
        names = list(dict.fromkeys(names))
        names[:_HEADER_LINES] = [name for name in names[:_HEADER_LINES] if not names_genes(name)]
        require(names, "it holds no names.")
    return names
