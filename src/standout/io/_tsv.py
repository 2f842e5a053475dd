"""Tables of results as text that is safe to open in a spreadsheet."""

import os

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from standout.io._atomic import replacing

_ROWS_AT_ONCE = 100_000


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a UTF-8, tab-separated table, whole or not at all.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers keep every digit and
    missing values are empty. The index is written unless it merely numbers the rows.
    """
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write("\t".join(_cells(pd.Series(frame.columns.map(str))).to_pylist()).encode() + b"\n")
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            columns = [_cells(column) for _, column in frame.iloc[start : start + _ROWS_AT_ONCE].items()]
            lines = pc.binary_join_element_wise(*columns, "\t", null_handling="replace")
            file.write("\n".join([*lines.to_pylist(), ""]).encode())


def _cells(column: pd.Series) -> pa.Array:
    if pd.api.types.is_bool_dtype(column):
        return pc.if_else(pa.array(column), "True", "False")
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column).cast(pa.string())
    codes, labels = pd.factorize(column)
    text = pa.array([str(label) for label in labels.tolist()], pa.string())
    is_text = pa.array([not isinstance(label, int | float) for label in labels.tolist()], pa.bool_())
    is_formula = pc.and_(is_text, pc.match_substring_regex(text, r"^\s*[-+=@]"))
    text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    text = pc.if_else(pc.match_substring_regex(text, '["\t\r\n]'), quoted, text)
    return text.take(pa.array(codes, mask=codes < 0))
