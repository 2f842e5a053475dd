"""Tables of results as text that is safe to open in a spreadsheet."""

import os
import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from standout.io._atomic import replacing
from standout.model.workers import on_threads

_ROWS_AT_ONCE = 2**14
_NEEDS_QUOTES = re.compile('["\t\r\n]')


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a UTF-8, tab-separated table, whole or not at all.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers keep every digit and
    missing values are empty. The index is written unless it merely numbers the rows.
    """
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_column(column) for _, column in frame.items()]

    def lines(start: int) -> pa.Buffer:
        cells = [column.slice(start, _ROWS_AT_ONCE).cast(pa.string()) for column in columns]
        rows = pc.binary_join_element_wise(*cells, "\t", null_handling="replace")
        return pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_buffer()

    with replacing(path) as draft, draft.open("wb") as file:
        file.write("\t".join(_cell(str(name)) for name in frame.columns).encode() + b"\n")
        for text in on_threads(lines, range(0, len(frame), _ROWS_AT_ONCE)):
            file.writelines([text, b"\n"])


def _column(column: pd.Series) -> pa.Array:
    """Numbers as they are, and anything else as codes for its distinct cells."""
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return pa.chunked_array(pa.array(column)).combine_chunks()
    codes, labels = pd.factorize(column)
    cells = pa.array([_cell(label) for label in labels.tolist()], pa.string())
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), cells)


def _cell(label: object) -> str:
    text = str(label)
    if text.lstrip().startswith(("-", "+", "=", "@")) and not isinstance(label, int | float):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
