"""From text, a workbook or a data frame to AnnData."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData
from pandas.api.types import is_numeric_dtype

from standout._settings import log
from standout.errors import listing, option, require
from standout.io import _names
from standout.io._formats.known import lay_out, read_known
from standout.io._parsing import delimited, excel, typed
from standout.io._parsing.table import Table
from standout.io._parsing.text import read_utf8
from standout.io._tables.blanks import fill_with_zeros, require_missing_at_random
from standout.io._tables.columns import survey
from standout.io._tables.hints import Hints
from standout.io._tables.long import read_long
from standout.io._tables.wide import read_wide
from standout.model.reading import record_facts, record_left_out


def read_table(
    path: Path,
    hints: Hints,
    *,
    header: int | None,
    decimal: str | None,
    sheet: str | None,
    encoding: str | None,
) -> AnnData:
    """Read a workbook, Parquet or delimited text."""
    require(not path.is_dir(), "it is a folder, and not a Zarr store.")
    require(path.suffix.lower() != ".h5ad", "it is not an HDF5 file, so it is damaged or misnamed.")
    if excel.is_workbook(path):
        table = excel.workbook_table(path, lay_out, sheet=sheet, header=header, decimal=decimal)
    else:
        require(sheet is None, f"it is not a workbook, so {option('sheet')} does not apply.")
        if typed.is_parquet(path):
            table = typed.parquet_table(path)
        else:
            table = delimited.text_table(read_utf8(path, encoding), lay_out, header=header, decimal=decimal)
    pa.default_memory_pool().release_unused()  # Arrow would keep as much again as the matrix takes.
    return _to_anndata(table, hints._replace(lone_sample=path.name.partition(".")[0] or path.name))


def read_frame(frame: pd.DataFrame, hints: Hints) -> AnnData:
    """Read an R data.frame by the same rule as text. In R, named rows are genes by custom."""
    are_named = not isinstance(frame.index, pd.RangeIndex) or not all(map(is_numeric_dtype, frame.dtypes))
    return _to_anndata(typed.frame_table(frame), hints, rows_by_custom=are_named)


def _to_anndata(table: Table, hints: Hints, *, rows_by_custom: bool = False) -> AnnData:
    format_name, matrix = read_known(table, hints)
    if matrix is None:
        require(table.n_rows, "it holds no expression values: its table has no rows.")
        columns = survey(table)
        matrix = read_long(table, columns, hints) or read_wide(
            table, columns, hints, rows_by_custom=rows_by_custom
        )
    values = np.ascontiguousarray(matrix.values)
    if hints.blanks == "zero":
        fill_with_zeros(values)
    elif hints.blanks == "auto" and format_name is None and matrix.scale in (None, "linear", "counts"):
        require_missing_at_random(values)
    adata = _names.named(values, matrix.obs, matrix.var, matrix.layers)
    if format_name or matrix.measure:
        log.info(f"Reading {' from '.join(filter(None, [matrix.measure, format_name]))}.")
    for part in matrix.left_out:
        log.info(f"Left out {part.what} ({part.reason}): {listing(part.names, 8)}.")
    record_facts(adata, format=format_name, measure=matrix.measure, scale=matrix.scale)
    record_left_out(adata, matrix.left_out)
    return adata
