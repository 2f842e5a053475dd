"""One reader for every format."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd
from anndata import AnnData

from standout.errors import option, require, require_choice
from standout.io import _names
from standout.io._input import reading
from standout.io._stores.reading import is_store, read_store
from standout.io._tables.hints import Hints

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
    annotations: str | Sequence[str] | None = None,
    measure: str | None = None,
    blanks: str = "auto",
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
        The table's columns and rows of numbers that are not expression, as a list or separated by commas, or
        "none". This settles all that are in doubt: those not named are expression.
    measure
        The one to analyse, such as "TPM", where a table has several for each sample; or "none" if columns
        that only look so are each a sample.
    blanks
        What a table's empty cells are: "missing", "zero" or "auto".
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
    require_choice("blanks", blanks, ("auto", "missing", "zero"))
    if decimal is not None:
        require_choice("decimal", decimal, ".,")
    require(
        samples is not None or (sample_column is None and not drop_unlisted),
        f"{option('sample_column')} and {option('drop_unlisted')} need a sample sheet: pass it as "
        f"{option('samples')}.",
    )
    sample_sheet = None if samples is None else _sample_sheet(samples, sample_column)
    hints = Hints(genes, id_column, annotations, measure, blanks, sample_sheet)
    with reading(path) as file:
        if is_store(file):
            hints.require_unused(header=header, sheet=sheet)
            require(genes == "auto", f"AnnData always has genes in columns. Leave out {option('genes')}.")
            adata = _tidied(read_store(file, backed=backed))
        elif file.name.lower().removesuffix(".gz").endswith(R_SUFFIXES):
            from standout.io._r_files.reading import read_r_file

            found = read_r_file(file, sheet)
            if isinstance(found, pd.DataFrame):
                from standout.io._tables.reading import read_frame

                adata = read_frame(found, hints)
            else:
                hints.require_unused(header=header)
                adata = _tidied(found.T.copy() if genes == "columns" else found)
        else:
            from standout.io._tables.reading import read_table

            adata = read_table(file, hints, header=header, decimal=decimal, sheet=sheet, encoding=encoding)
    return adata if sample_sheet is None else sample_sheet.annotate(adata, drop_unlisted=drop_unlisted)


def _sample_sheet(samples: str | os.PathLike[str] | pd.DataFrame, key: str | None) -> "SampleSheet":
    from standout.io._sample_sheets.sample_sheet import SampleSheet

    if isinstance(samples, pd.DataFrame):
        return SampleSheet(samples, key)
    with reading(samples, "the sample sheet ") as file:
        return SampleSheet(file, key)


def _tidied(adata: AnnData) -> AnnData:
    has_values = adata.X is not None or len(adata.layers) > 0
    require(has_values and adata.n_obs and adata.n_vars, "it holds no expression values.")
    _names.mention_dates(adata.var_names)
    adata.obs = _names.with_distinct_names(adata.obs, "sample")
    adata.var = _names.with_symbols(_names.with_distinct_names(adata.var, "gene"))
    if adata.raw is not None and "symbol" in (var := _names.with_symbols(adata.raw.var)):
        adata.raw.var["symbol"] = var["symbol"]
    return adata
