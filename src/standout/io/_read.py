"""One reader for every format."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
from anndata import AnnData

from standout.errors import option, require, require_choice
from standout.io import _names
from standout.io._input import reading
from standout.io._sources import Inputs, find_sources
from standout.io._stores.reading import is_store, read_store
from standout.io._tables.hints import Hints
from standout.io._tenx import is_tenx, read_tenx

if TYPE_CHECKING:
    from standout.io._per_sample.transcripts import Tx2Gene
    from standout.io._sample_sheets.sample_sheet import SampleSheet

R_SUFFIXES = (".rds", ".rda", ".rdata")


class _Layout(NamedTuple):
    header: int | None
    decimal: str | None
    sheet: str | None
    encoding: str | None


def read(
    path: Inputs,
    *,
    samples: str | os.PathLike[str] | pd.DataFrame | None = None,
    backed: bool = False,
    sample_column: str | None = None,
    drop_unlisted: bool = False,
    genes: str = "auto",
    id_column: str | None = None,
    annotations: str | Sequence[str] | None = None,
    measure: str | None = None,
    tx2gene: "Tx2Gene | None" = None,
    blanks: str = "auto",
    header: int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> AnnData:
    """Read expression data as samples x genes.

    Takes h5ad, Zarr, R files, Excel and delimited text, plain or compressed; the per-sample files of salmon,
    kallisto, RSEM, STAR, HTSeq and GDC; and 10x matrices. What a file leaves ambiguous raises an error that
    names the option to pass.

    Parameters
    ----------
    path
        A file; a folder or a glob pattern of per-sample files or 10x matrices; or several inputs, AnnData
        objects among them, which are joined on the genes that they share. `obs["source"]` then names each
        sample's input, by its key if the inputs are a mapping.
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
        that only look so are each a sample. Per-sample files give counts unless it names another.
    tx2gene
        The gene of each transcript of salmon, kallisto or RSEM: a GTF or GFF3 file, a table of transcripts
        and genes, or a mapping.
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

    Returns
    -------
    anndata.AnnData
        Samples x genes. `uns["reading"]` records the format, the measure and all that was left out.

    Examples
    --------
    >>> so.write(so.datasets.flu(), "flu.h5ad")
    >>> adata = so.read("flu.h5ad")
    >>> adata = so.read("counts.tsv", samples="samples.csv")  # doctest: +SKIP
    >>> adata = so.read("salmon/", tx2gene="gencode.gtf.gz")  # doctest: +SKIP
    >>> adata = so.read({"ours": "star/", "public": "controls.tsv.gz"})  # doctest: +SKIP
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
    layout = _Layout(header, decimal, sheet, encoding)
    sources = find_sources(
        path,
        prefer_transcripts=tx2gene is not None,
        sheet=Path(samples) if isinstance(samples, str | os.PathLike) else None,
        as_tables=any([*layout, id_column, annotations, genes != "auto"]),
    )
    require(
        tx2gene is None
        or any(isinstance(each, list) and each[0].format.has_transcripts for each in sources.values()),
        f"{option('tx2gene')} is for the transcripts of salmon, kallisto or RSEM, and no input holds such.",
    )
    parts = {}
    for label, source in sources.items():
        if isinstance(source, Path):
            parts[label] = _read_file(source, hints, layout, backed=backed and len(sources) == 1)
        elif isinstance(source, list):
            from standout.io._per_sample.stack import read_samples

            parts[label] = read_samples(source, measure, tx2gene)
        else:
            parts[label] = source.to_memory(copy=len(sources) == 1)
    if len(parts) == 1:
        (adata,) = parts.values()
    else:
        from standout.io._join import join

        adata = join(parts)
    return adata if sample_sheet is None else sample_sheet.annotate(adata, drop_unlisted=drop_unlisted)


def _read_file(path: Path, hints: Hints, layout: _Layout, *, backed: bool) -> AnnData:
    with reading(path) as file:
        if (is_cells := is_tenx(file)) or is_store(file):
            hints.require_unused(header=layout.header, sheet=layout.sheet)
            require(
                hints.genes == "auto", f"its format says where the genes are. Leave out {option('genes')}."
            )
            return _tidied(read_tenx(file) if is_cells else read_store(file, backed=backed))
        if file.name.lower().removesuffix(".gz").endswith(R_SUFFIXES):
            from standout.io._r_files.reading import read_r_file

            found = read_r_file(file, layout.sheet)
            if isinstance(found, pd.DataFrame):
                from standout.io._tables.reading import read_frame

                return read_frame(found, hints)
            hints.require_unused(header=layout.header)
            return _tidied(found.T.copy() if hints.genes == "columns" else found)
        from standout.io._tables.reading import read_table

        return read_table(file, hints, **layout._asdict())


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
