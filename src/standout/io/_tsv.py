"""Tables of results as text that is safe to open in a spreadsheet."""

import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from standout.io._atomic import replacing


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a UTF-8, tab-separated table, whole or not at all.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers keep every digit and
    missing values are empty.

    Parameters
    ----------
    frame
        The table. Its index is written unless it merely numbers the rows.
    path
        The file to make or replace.

    Examples
    --------
    >>> so.io.write_table(so.datasets.tissues().obs, "samples.tsv")
    """
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_column(column) for _, column in frame.items()]
    names = [_cell(str(name)) for name in frame.columns]
    # Arrow quotes all text or none, and tools such as awk and cut would keep the quotes.
    texts = (column.dictionary for column in columns if isinstance(column, pa.DictionaryArray))
    quoted = any(pc.match_substring_regex(text, '["\t\r\n]').true_count for text in texts)
    style = csv.WriteOptions(
        include_header=False, delimiter="\t", quoting_style="needed" if quoted else "none"
    )
    with replacing(path) as draft, draft.open("wb") as file:
        pd.DataFrame(columns=names).to_csv(file, sep="\t", index=False, lineterminator="\n")
        csv.write_csv(pa.table(columns, names), file, style)


def _column(column: pd.Series) -> pa.Array:
    """Numbers as they are, and anything else as codes for its distinct cells."""
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return pa.array(column)
    codes, labels = pd.factorize(column)
    cells = labels.astype(str).to_numpy(object)
    signed = np.flatnonzero(pd.Index(cells, dtype=str).str.match(r"\W"))  # Any other is no formula.
    cells[signed] = [_cell(label) for label in labels[signed]]
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(cells, pa.string()))


def _cell(label: object) -> str:
    text = str(label)
    is_formula = text.lstrip().startswith(("-", "+", "=", "@")) and not isinstance(label, int | float)
    return "'" + text if is_formula else text
