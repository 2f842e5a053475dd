"""A table taken apart, on its way to AnnData."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from standout.errors import require
from standout.io import _names, _vocabulary
from standout.io._parsing.labels import as_labels
from standout.io._parsing.table import Table
from standout.io._tables.columns import data_rows
from standout.io._tables.hints import Hints
from standout.model.reading import LeftOut


@dataclass
class Matrix:
    """`values` and the layers are samples x genes. `scale` is given only where the file says what it is."""

    values: np.ndarray
    obs: pd.DataFrame
    var: pd.DataFrame
    layers: dict[str, np.ndarray] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)
    measure: str | None = None
    scale: str | None = None

    def leave_out(self, what: str, names: Iterable[str], reason: str) -> None:
        if names := [name for name in dict.fromkeys(names) if name]:
            self.left_out.append(LeftOut(what, names, reason))


def from_columns(
    table: Table,
    hints: Hints,
    id_column: int,
    samples: Sequence[tuple[str, int]],
    described: Iterable[int],
    flagged: Iterable[tuple[str, np.ndarray]] = (),
) -> Matrix:
    """A named format's table, with genes in rows, a named column for each sample, and facts about genes.

    `flagged` has reasons to leave rows out, each with its mask.
    """
    require(hints.genes != "columns", "this format always has its genes in rows.")
    require(table.n_rows, "it holds no expression values: its table has no rows.")
    chosen = hints.id_position(table.names)
    naming, named = id_column if chosen is None else chosen, hints.annotation_names(table.names)
    demoted = {column for _, column in samples if table.names[column] in named}
    samples = [(name, column) for name, column in samples if column != naming and column not in demoted]
    require(samples, "it holds no expression values: no column is a sample.")
    columns, ids = [column for _, column in samples], table.index(naming)
    rows, notes = data_rows(table, columns, ids)
    totals = itertools.takewhile(lambda row: _vocabulary.names_a_total(ids[row]), reversed(rows))
    kept, dropped = np.isin(np.arange(table.n_rows), rows), []
    for reason, mask in [*flagged, ("totals", np.isin(np.arange(table.n_rows), list(totals)))]:
        dropped.append((ids[kept & mask], reason))
        kept &= ~mask
    require(kept.any(), "it holds no expression values, only totals or flagged rows.")
    values = table.values(columns, naming, kept)
    facts = sorted({id_column, *described, *demoted} - {naming})
    obs = column_facts(table, naming, columns, [name for name, _ in samples])
    matrix = Matrix(values, obs, row_facts(table, facts, ids[kept], np.flatnonzero(kept)))
    matrix.leave_out("columns", (table.names[column] for column in facts), "annotations; kept in var")
    others = sorted(set(range(len(table.names))) - {naming, *columns, *facts})
    matrix.leave_out("columns", (table.names[column] for column in others), "other measures and details")
    for names, reason in [*dropped, (notes, "notes")]:
        matrix.leave_out("rows", names, reason)
    return matrix


def row_facts(table: Table, columns: Iterable[int], names: pd.Index, rows: np.ndarray) -> pd.DataFrame:
    """Columns as annotations of these rows, which go by `names`."""
    return _names.frame([(table.names[column], table.labels(column, rows)) for column in columns], names)


def column_facts(
    table: Table,
    id_column: int,
    columns: Sequence[int],
    names: list[str],
    more: Iterable[tuple[str, pd.Series]] = (),
) -> pd.DataFrame:
    """What the other rows of the header say about some columns, and `more`."""
    rows = [(row[id_column], [row[column] for column in columns]) for row in table.layout.column_labels]
    if rows and _vocabulary.names_a_design_factor(table.names[id_column]):
        rows.insert(0, (table.names[id_column], names))
    return _names.frame(
        [*((name, as_labels(cells, name, table.decimal)) for name, cells in rows), *more], names
    )
