"""A Table as AnnData."""

import itertools

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import listing, require
from standout.io import _names, _vocabulary
from standout.io._parsing.labels import as_labels
from standout.io._parsing.rows import is_remark
from standout.io._parsing.table import Table
from standout.io._sample_sheets.sample_sheet import SampleSheet
from standout.io._tables.columns import Hints, Roles, assign_roles, not_a_number
from standout.io._tables.strays import find_strays, mention_odd_names

_LONG_TABLE_COLUMNS = 3


def to_anndata(table: Table, hints: Hints, sheet: SampleSheet | None) -> AnnData:
    """Samples x genes, with every other column as an annotation."""
    require(table.cells.num_rows, "it holds no expression values: its table has no rows.")
    roles = assign_roles(table, hints, sheet)
    ids = table.index(roles.id_column)
    values, unreadable = table.values(roles.measured)
    for column, rows in unreadable.items():
        raise not_a_number(table, column, rows[0], roles.id_column)
    if not hints.are_annotations_known:
        roles, values = _without_strays(table, roles, values, sheet)
    layers = roles.detection.layers(table) if roles.detection else {}
    row_facts = _names.frame([(table.names[c], table.labels(c)) for c in roles.described], ids)
    column_facts = _column_facts(table, roles)
    kept = _data_rows(ids, values, table.remarks)
    if roles.genes_in_rows and not hints.are_annotations_known:
        # Rows such as age may stand between the header and the genes.
        for row, name in enumerate(itertools.takewhile(_vocabulary.describes_samples, ids[:-1])):
            column_facts[name], kept[row] = values[:, row], False
    if not kept.all():
        values, row_facts = values.compress(kept, axis=1), row_facts[kept]
        layers = {key: layer.compress(kept, axis=1) for key, layer in layers.items()}
    _require_identified(row_facts.index, table.names[roles.id_column], len(values))
    obs, var = (column_facts, row_facts) if roles.genes_in_rows else (row_facts, column_facts)
    for facts, side in ((obs, "samples (in obs)"), (var, "genes (in var)")):
        if len(facts.columns):
            log.info(f"Taken to describe the {side}: {listing(facts.columns, 12)}.")
    return _names.named(values if roles.genes_in_rows else np.ascontiguousarray(values.T), obs, var, layers)


def _without_strays(
    table: Table, roles: Roles, values: np.ndarray, sheet: SampleSheet | None
) -> tuple[Roles, np.ndarray]:
    """Turn the columns whose values show them not to be samples into annotations."""
    names = [table.names[column] for column in roles.measured]
    if roles.genes_in_rows and not roles.detection and (strays := find_strays(names, values, sheet)):
        moved = {roles.measured[place] for place in strays}
        measured = [column for column in roles.measured if column not in moved]
        roles = roles._replace(measured=measured, described=sorted({*roles.described, *moved}))
        values = np.delete(values, strays, axis=0)
    if not (sheet and roles.genes_in_rows):
        mention_odd_names([table.names[c] for c in roles.measured], are_samples=roles.genes_in_rows)
    return roles, values


def _column_facts(table: Table, roles: Roles) -> pd.DataFrame:
    """The names of the columns of values, and what the other rows of the header say about them."""
    headers = roles.detection.names if roles.detection else [table.names[c] for c in roles.measured]
    rows = [(row[roles.id_column], [row[c] for c in roles.measured]) for row in table.layout.column_labels]
    if roles.genes_in_rows and rows and _vocabulary.names_a_design_factor(table.names[roles.id_column]):
        rows.insert(0, (table.names[roles.id_column], headers))
    return _names.frame([(name, as_labels(cells, name, table.decimal)) for name, cells in rows], headers)


def _require_identified(ids: pd.Index, header: str, n_columns: int) -> None:
    require(
        not header or not (ids == header).any(),
        f"its header, {header!r}, comes again among the rows. Keep one table in the file.",
    )
    advice = "pass the column that identifies them as id_column=."
    require(
        2 * np.count_nonzero(ids == "") <= len(ids),
        f"most rows have no name in column {header!r}. Name them, or {advice}",
    )
    require(
        n_columns > _LONG_TABLE_COLUMNS or 2 * ids.nunique() > len(ids),
        f"most rows repeat a name in column {header!r}, as in a long table with one value a row. Reshape it "
        f"to genes by samples, or {advice}",
    )


def _data_rows(ids: pd.Index, values: np.ndarray, remarks: list[str]) -> np.ndarray:
    """Which rows are not blank, notes or totals. Notes join `remarks`."""
    empty = np.flatnonzero(np.isnan(values[0]))
    kept = np.ones(len(ids), bool)
    kept[empty[np.isnan(values[:, empty]).all(axis=0)]] = False
    require(kept.any(), "it holds no expression values: every cell is empty.")
    first, last = np.flatnonzero(kept)[[0, -1]]
    for row in np.flatnonzero(~kept):
        is_sentence = " " in ids[row] and " " not in ids[first] and not first < row < last
        if (
            is_sentence
            or is_remark(ids[row])
            or not ids[row]
            or (row < first and _vocabulary.names_genes(ids[row]))
        ):
            remarks.append(ids[row])
        else:
            kept[row] = True
    ends = sorted({*range(min(6, len(ids))), *range(max(0, last - 6), len(ids))})
    totals = [row for row in ends if _vocabulary.TOTALS.fullmatch(ids[row])]
    kept[totals] = False
    notes = [remark for remark in remarks if remark and not is_remark(remark)]
    if left_out := [*(ids[row] for row in totals), *notes]:
        log.warning(f"Left out rows that are totals or notes: {listing(left_out)}.")
    require(kept.any(), "it holds no expression values, only totals.")
    return kept
