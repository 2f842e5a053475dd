"""Tables from EMBL-EBI's Expression Atlas, which leave a cell empty if it is below the query's cut-off."""

import numpy as np

from standout._settings import log
from standout.io._parsing.rows import first_cell
from standout.io._parsing.table import Table
from standout.io._tables.columns import find_id_column, survey, text_columns
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, from_columns

NAME = "Expression Atlas"


def read(table: Table, hints: Hints) -> Matrix | None:
    is_atlas = any(first_cell(row).startswith("# Expression Atlas") for row in table.layout.preamble)
    is_baseline = not any(name.endswith(("foldChange", "pValue")) for name in table.names)
    if not (is_atlas and is_baseline):
        return None
    columns = survey(table)
    ids = find_id_column(table, columns.used, columns.worded)
    described = text_columns(table, columns, ids)
    samples = [(table.names[column], column) for column in columns.used if column not in described]
    matrix = from_columns(table, hints, ids, samples, described)
    if hints.blanks == "auto" and (blank := np.isnan(matrix.values)).any():
        matrix.values[blank] = 0
        log.info(f"Its {blank.sum():,} empty cells are below the Atlas's cut-off, and are read as zero.")
    matrix.scale = "linear"
    return matrix
