"""One reader for every format."""

import os
from typing import TYPE_CHECKING

import pandas as pd
from anndata import AnnData

from standout.errors import listing, require, require_choice
from standout.io import _names
from standout.io._input import reading
from standout.io._stores.reading import is_store, read_store

if TYPE_CHECKING:
    from standout.io._sample_sheets.sample_sheet import SampleSheet

R_SUFFIXES = (".rds", ".rda", ".rdata")


def read(
    path: str | os.PathLike[str],
    *,
    samples: str | os.PathLike[str] | pd.DataFrame | None = None,
    backed: bool = False,
    sample_column: str | None = None,
    drop_unlisted: bool = False,
    genes: str = "auto",
    id_column: str | None = None,
    annotations: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> AnnData:
    """Read expression data as samples x genes.

    Takes h5ad, Zarr, R files, Excel and delimited text, plain or compressed, including GCT, GEO series matrix
    and GDS files, featureCounts output and MAS5 tables. What a file leaves ambiguous raises an error that
    names the option to pass.

    Parameters
    ----------
    path
        The file, or the folder of a Zarr store.
    samples
        A sample sheet, as a file or a DataFrame. It is matched by name, and its columns go to `obs`.
    backed
        Leave the matrices of an h5ad or Zarr on disk.
    sample_column
        The sample sheet's column of sample names.
    drop_unlisted
        Leave out the samples that the sample sheet does not list.
    genes
        Where a table, or a matrix from R, has its genes: "rows", "columns" or "auto".
    id_column
        The table's column of row names.
    annotations
        The table's columns, separated by commas, that describe its rows and are not expression, or
        "none" to take every column of numbers with an unknown name as expression.
    header
        The number of the table's row of column names, counted from 1.
    decimal
        The table's decimal mark, "." or ",".
    sheet
        The worksheet that holds the table, or the object to take from an R workspace or list.
    encoding
        The table's text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    require_choice("genes", genes, ("auto", "rows", "columns"))
    if decimal is not None:
        require_choice("decimal", decimal, ".,")
    require(
        samples is not None or (sample_column is None and not drop_unlisted),
        "sample_column and drop_unlisted need a sample sheet: pass it as samples=.",
    )
    sample_sheet = None if samples is None else _sample_sheet(samples, sample_column)
    with reading(path) as file:
        is_anndata, is_rds = is_store(file), file.name.lower().removesuffix(".gz").endswith(R_SUFFIXES)
        require(
            not (is_anndata or is_rds) or not any([id_column, annotations, header]),
            "it is not a table, so id_column=, annotations= and header= do not apply.",
        )
        require(not (is_anndata and sheet), "it is not a table, so sheet= does not apply.")
        require(not is_anndata or genes == "auto", "AnnData always has genes in columns. Leave out genes=.")
        if is_anndata:
            adata = _tidied(read_store(file, backed=backed))
        elif is_rds:
            from standout.io._r_files.reading import read_r_file

            found = read_r_file(file, sheet)
            adata = _from_frame(found) if isinstance(found, pd.DataFrame) else found
            adata = _tidied(adata.T.copy() if genes == "columns" else adata)
        else:
            from standout.io._tables.columns import Hints
            from standout.io._tables.formats import read_matrix

            hints = Hints.from_options(genes, id_column, annotations)
            adata = read_matrix(
                file, hints, sample_sheet, header=header, decimal=decimal, sheet=sheet, encoding=encoding
            )
    return adata if sample_sheet is None else sample_sheet.annotate(adata, drop_unlisted=drop_unlisted)


def _sample_sheet(samples: str | os.PathLike[str] | pd.DataFrame, key: str | None) -> "SampleSheet":
    from standout.io._sample_sheets.sample_sheet import SampleSheet

    if isinstance(samples, pd.DataFrame):
        return SampleSheet(samples, key)
    with reading(samples, "the sample sheet ") as file:
        return SampleSheet(file, key)


def _from_frame(frame: pd.DataFrame) -> AnnData:
    text = [name for name, column in frame.items() if column.dtype.kind not in "bif"]
    require(not text, f"it holds a data.frame whose columns {listing(text)} are not numbers.")
    values = frame.to_numpy(float, na_value=float("nan")).T
    return AnnData(
        values, obs=pd.DataFrame(index=frame.columns), var=pd.DataFrame(index=frame.index.astype(str))
    )


def _tidied(adata: AnnData) -> AnnData:
    has_values = adata.X is not None or len(adata.layers) > 0
    require(has_values and adata.n_obs and adata.n_vars, "it holds no expression values.")
    _names.mention_dates(adata.var_names)
    adata.obs = _names.with_distinct_names(adata.obs, "sample")
    adata.var = _names.with_symbols(_names.with_distinct_names(adata.var, "gene"))
    if adata.raw is not None and "symbol" in (var := _names.with_symbols(adata.raw.var)):
        adata.raw.var["symbol"] = var["symbol"]
    return adata
