"""DIA-NN's matrices of protein groups, genes or precursors, and its main report."""

import numpy as np

from standout.io import _vocabulary
from standout.io._parsing.layout import Layout
from standout.io._parsing.rows import Row
from standout.io._parsing.table import Table
from standout.io._tables.columns import survey, text_columns
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, from_columns
from standout.io._tables.measure_words import choose_measure
from standout.io._tables.pivot import pivot

NAME = "DIA-NN"
_DESCRIBING = {
    *("Protein.Group", "Protein.Ids", "Protein.Names", "Genes", "First.Protein.Description"),
    *("N.Sequences", "N.Proteotypic.Sequences", "Proteotypic"),
    *("Stripped.Sequence", "Modified.Sequence", "Precursor.Charge", "Precursor.Id"),
}
# The report's quantities, the recommended first, each with the column of what it quantifies.
_QUANTITIES = {
    **dict.fromkeys(("PG.MaxLFQ", "PG.Normalised", "PG.Quantity"), "Protein.Group"),
    **dict.fromkeys(("Genes.MaxLFQ", "Genes.MaxLFQ.Unique", "Genes.Normalised", "Genes.Quantity"), "Genes"),
    **dict.fromkeys(("Precursor.Normalised", "Precursor.Quantity"), "Precursor.Id"),
}
_FDR = 0.01  # As for DIA-NN's own matrices.


def lay_out(rows: list[Row]) -> Layout | None:
    """Version 1.8 ends a matrix's row at its last value."""
    return Layout([], rows[0], [], 1, fewest_cells=1) if rows and _is_matrix(rows[0]) else None


def read(table: Table, hints: Hints) -> Matrix | None:
    names = table.names
    if _is_matrix(names):
        ids = names.index("Precursor.Id") if "Precursor.Id" in names else 0
        described = {column for column, name in enumerate(names) if name in _DESCRIBING}
        described |= text_columns(table, survey(table), ids, known=described)
        samples = [(name, column) for column, name in enumerate(names) if name and column not in described]
        matrix = from_columns(table, hints, ids, samples, described)
    elif _is_report(names):
        matrix = _read_report(table, hints)
    else:
        return None
    if "Genes" in matrix.var:
        matrix.var = matrix.var.assign(symbol=matrix.var["Genes"].array)
    matrix.scale = "intensity"
    return matrix


def _is_report(names: Row) -> bool:
    has_quantity = any(quantity in names and of in names for quantity, of in _QUANTITIES.items())
    return has_quantity and ("Run" in names or "File.Name" in names)


def _is_matrix(names: Row) -> bool:
    """A matrix of genes is known only by its runs' file names."""
    if not names or names[0] not in ("Protein.Group", "Genes") or _is_report(names):
        return False
    runs = [name for name in names if name and name not in _DESCRIBING]
    are_files = all(_vocabulary.DATA_FILE.fullmatch(name) and not name.endswith("am") for name in runs)
    is_untouched = not any(
        _vocabulary.describes_genes(name) or _vocabulary.statistic_in(name) for name in runs
    )
    return bool(runs) and (are_files or ("First.Protein.Description" in names and is_untouched))


def _read_report(table: Table, hints: Hints) -> Matrix:
    """The report has a row for each precursor in each run, and repeats a protein's quantity on each."""
    names = table.names
    offered = [quantity for quantity, of in _QUANTITIES.items() if quantity in names and of in names]
    measure = choose_measure(offered, hints.measure, offered[0])
    ids, value = names.index(_QUANTITIES[measure]), names.index(measure)
    of_proteins = "Global.PG.Q.Value" if "Global.PG.Q.Value" in names else "PG.Q.Value"
    filters = [names.index(name) for name in ("Q.Value", of_proteins) if name in names]
    passing = ~(table.values(filters, ids) > _FDR).any(axis=0) if filters else np.ones(table.n_rows, bool)
    keys = [names.index("Run" if "Run" in names else "File.Name")]
    keys += (
        [names.index("Channel")] if "Channel" in names and any(table.index(names.index("Channel"))) else []
    )
    matrix = pivot(table, ids, keys, value, passing & ~np.isnan(table.values([value], ids)[0]))
    failing = table.index(ids)[~passing].difference(matrix.var.index)
    matrix.leave_out("rows", failing, "not identified at 1% FDR in any run")
    return matrix
