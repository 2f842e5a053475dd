"""A file of candidate genes: one list, or a table with each subject's own."""

import os

import pandas as pd

from standout.io._gene_list import read_names
from standout.io._input import reading
from standout.io._parsing.rows import first_cell, is_remark
from standout.io._parsing.small_tables import read_rows
from standout.io._variants.read import read_variants
from standout.io._variants.tables import names_subjects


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
