"""The formats that are tables, each of which adds a little to the plain one."""

from pathlib import Path

import pyarrow as pa
from anndata import AnnData

from standout.errors import require
from standout.io._parsing import delimited, excel
from standout.io._parsing.layout import gct_shape
from standout.io._parsing.table import Table
from standout.io._parsing.text import read_utf8
from standout.io._sample_sheets.sample_sheet import SampleSheet
from standout.io._tables import geo
from standout.io._tables.assembly import to_anndata
from standout.io._tables.columns import Hints


def read_matrix(
    path: Path,
    hints: Hints,
    samples: SampleSheet | None,
    *,
    header: int | None,
    decimal: str | None,
    sheet: str | None,
    encoding: str | None,
) -> AnnData:
    """Read a workbook or delimited text."""
    require(not path.is_dir(), "it is a folder, and not a Zarr store.")
    require(path.suffix.lower() != ".h5ad", "it is not an HDF5 file, so it is damaged or misnamed.")
    if excel.is_workbook(path):
        table = excel.workbook_table(path, sheet=sheet, header=header, decimal=decimal)
    else:
        require(sheet is None, "it is not a workbook, so sheet= does not apply.")
        table = delimited.text_table(read_utf8(path, encoding), header=header, decimal=decimal)
    adata = _by_format(table, hints, samples)
    del table
    pa.default_memory_pool().release_unused()  # Arrow would keep as much again as the matrix takes.
    return adata


def _by_format(table: Table, hints: Hints, samples: SampleSheet | None) -> AnnData:
    """The rows above the header tell GEO and GCT from a plain table."""
    if geo.is_geo(table):
        geo.require_values(table)
        described = [name for name in table.names[1:] if name and not name.upper().startswith("GSM")]
        adata = to_anndata(table, _format_hints(table, hints, described), samples)
        geo.annotate(adata, table)
        return adata
    if shape := gct_shape(table.layout.preamble):
        n_genes, n_samples, n_described, _ = shape
        adata = to_anndata(table, _format_hints(table, hints, table.names[1 : 1 + n_described]), samples)
        require(
            sorted(adata.shape) == sorted((n_samples, n_genes)) or hints.annotations,
            f"its second line promises {n_genes:,} genes and {n_samples:,} samples, but it holds "
            f"{adata.n_vars:,} and {adata.n_obs:,}. If it is not cut short, correct that line.",
        )
        return adata
    return to_anndata(table, hints, samples)


def _format_hints(table: Table, hints: Hints, described: list[str]) -> Hints:
    """The hints in a format that has genes in rows and their names first, unless the user says otherwise."""
    genes = "rows" if hints.genes == "auto" else hints.genes
    return Hints(
        genes, hints.id_column or table.names[0], [*described, *hints.annotations], are_annotations_known=True
    )
