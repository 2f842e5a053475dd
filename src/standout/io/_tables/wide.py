"""A table in no named format, with a column for each sample or a column for each gene."""

from collections import defaultdict

import numpy as np
import pandas as pd

from standout.errors import option, require
from standout.io import _names, _vocabulary
from standout.io._parsing.labels import number_labels
from standout.io._parsing.rows import is_remark
from standout.io._parsing.table import Table
from standout.io._tables.columns import Columns, find_id_column, require_unspoilt
from standout.io._tables.detection import detection_columns, detection_layers
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, column_facts, row_facts
from standout.io._tables.measure_words import scale_of
from standout.io._tables.measures import find_measures
from standout.io._tables.orientation import genes_are_rows
from standout.io._tables.rule import Lines, sort_out

_LONG_TABLE_COLUMNS = 3
_JUDGED_LINES = 100


def read_wide(table: Table, found: Columns, hints: Hints, *, rows_by_custom: bool) -> Matrix:
    """Give every column and row a role, or stop at those whose role is in doubt."""
    names, chosen = table.names, hints.id_position(table.names)
    id_column = find_id_column(table, found.used, found.worded) if chosen is None else chosen
    ids = table.index(id_column)
    named = hints.annotation_names([*names, *ids] if hints.annotations else [])
    numeric, textual = _other_columns(table, found, id_column, named)
    rows, notes = _data_rows(table, numeric, ids)
    in_rows = hints.genes == "rows"
    if hints.genes == "auto":
        across, worded = [names[c] for c in numeric], [names[c] for c in textual]
        some = _some_values(table, numeric, rows)
        in_rows = genes_are_rows(
            names[id_column], ids, across, worded, some, hints.sheet, by_custom=rows_by_custom
        )
    describes = _vocabulary.describes_genes if in_rows else _vocabulary.describes_samples
    for column in textual:
        if not (
            names[column] in named or describes(names[column]) or _vocabulary.names_an_axis(names[column])
        ):
            require_unspoilt(table, column, id_column)

    calls, pvalues = detection_columns(table, numeric, textual) if in_rows else ([], [])
    idle = _idle_columns(table, found.empty.intersection(numeric), hints) if in_rows else []
    numeric = _without(numeric, [*pvalues, *idle])
    measures = find_measures(table, numeric, hints, are_samples=in_rows)
    numeric = _without(numeric, measures.others if measures else [])
    require(numeric, "it holds no expression values: no column of numbers is a sample or a gene.")
    headers = labels = [names[column] for column in numeric]
    apart = []
    if measures:
        labels = [measures.samples.get(column, names[column]) for column in numeric]
        apart = [place for place, column in enumerate(numeric) if column not in measures.samples]
    elif calls or pvalues:
        labels = [_vocabulary.SIGNAL_COLUMN.sub("", header) for header in headers]
    row_names = ids.to_numpy(object)[rows].tolist()
    columns, lines = Lines(np.array(numeric), labels, headers), Lines(rows, row_names, row_names)
    if in_rows:
        not_columns, not_rows = sort_out(table.numbers, columns, lines, hints, named, apart)
    else:
        not_rows, not_columns = sort_out(table.numbers.T, lines, columns, hints, named, ())
        not_columns |= dict.fromkeys(apart, "not of the chosen measure")

    described = {*textual, *(numeric[place] for place in not_columns)} - set(calls)
    if not in_rows and _vocabulary.names_a_design_factor(names[id_column]):
        described.add(id_column)
    measured = _without(numeric, list(described))
    labels = [label for place, label in enumerate(labels) if place not in not_columns]
    kept = np.zeros(len(ids), bool)
    kept[np.delete(rows, list(not_rows))] = True
    require(measured and kept.any(), "it holds no expression values, only annotations and totals.")
    values = table.values(measured, id_column, kept)
    _require_identified(ids[kept], names[id_column], len(measured))
    of_rows = row_facts(table, sorted(described), ids[kept], None if kept.all() else np.flatnonzero(kept))
    of_columns = column_facts(table, id_column, measured, labels)
    covariates = [
        (row_names[place], number_labels(table.numbers[measured, rows[place]])) for place in not_rows
    ]
    if covariates:
        of_columns = _names.frame(
            [*((str(k), v.reset_index(drop=True)) for k, v in of_columns.items()), *covariates], labels
        )
    matrix = Matrix(values, of_columns, of_rows) if in_rows else Matrix(values.T, of_rows, of_columns)
    for key, layer in detection_layers(table, calls, pvalues, labels, id_column).items():
        matrix.layers[key] = layer.compress(kept, axis=1)
    if measures:
        matrix.measure, matrix.scale = measures.chosen, scale_of(measures.chosen)
        matrix.leave_out(
            "columns", (names[c] for c in measures.others), f"measures other than {measures.chosen}"
        )
    if table.has_undetermined(measured):
        matrix.scale = "ct"

    places = ("var", "obs") if in_rows else ("obs", "var")
    matrix.leave_out("columns", (names[c] for c in textual if c in described), f"text; kept in {places[0]}")
    _note(matrix, "columns", headers, not_columns, places[0])
    matrix.leave_out("columns", (names[column] for column in idle), "empty")
    _note(matrix, "rows", row_names, not_rows, places[1])
    matrix.leave_out("rows", (note for note in [*notes, *table.remarks] if not is_remark(note)), "notes")
    return matrix


def _other_columns(
    table: Table, found: Columns, id_column: int, named: set[str]
) -> tuple[list[int], list[int]]:
    """Those of numbers, parsed, and those of text. Row numbers are neither."""
    names, first = table.names, found.used[0]
    numeric, textual = [], []
    for column in found.used:
        if column == id_column:
            continue
        if column in found.worded or (column in table.texts and names[column] in named):
            textual.append(column)
        elif names[column] or any(row[column] for row in table.layout.column_labels):
            numeric.append(column)
        else:
            require(
                column == first,
                f"column {column + 1} has numbers but no name. If the names are one cell too far left, as "
                "when a table from R is saved in a spreadsheet, move them right.",
            )
    require(numeric, "it holds no expression values: no column of numbers is a sample or a gene.")
    table.parse(numeric)
    return numeric, textual


def _data_rows(table: Table, numeric: list[int], ids: pd.Index) -> tuple[np.ndarray, list[str]]:
    """The rows that are not blank or notes, and the notes."""
    empty = np.arange(table.n_rows)
    for start in range(0, len(numeric), _JUDGED_LINES):
        for part in (numeric[start : start + 1], numeric[start : start + _JUDGED_LINES]):
            empty = empty[np.isnan(table.numbers[np.ix_(part, empty)]).all(axis=0)]
        if not len(empty):
            return np.arange(table.n_rows), []
    require(len(empty) < table.n_rows, "it holds no expression values: every cell is empty.")
    first, last = np.delete(np.arange(table.n_rows), empty)[[0, -1]]

    def is_note(row: int, name: str) -> bool:
        is_sentence = " " in name and " " not in ids[first] and not first < row < last
        return is_sentence or is_remark(name) or not name or (row < first and _vocabulary.names_genes(name))

    notes = [row for row, name in zip(empty.tolist(), ids[empty], strict=True) if is_note(row, name)]
    return np.delete(np.arange(table.n_rows), notes), ids[notes].tolist()


def _some_values(table: Table, numeric: list[int], rows: np.ndarray) -> np.ndarray:
    columns = numeric[:: 1 + len(numeric) // _JUDGED_LINES]
    columns = [column for column in columns if not _vocabulary.describes_genes(table.names[column])]
    return table.numbers[np.ix_(np.array(columns, int), rows[:: 1 + len(rows) // _JUDGED_LINES])]


def _idle_columns(table: Table, empty: set[int], hints: Hints) -> list[int]:
    """An empty column is a sample without values, unless a sheet omits it or it repeats a name."""
    names = table.names
    listed = hints.sheet.lists(names) if hints.sheet and empty else None
    return [c for c in sorted(empty) if (names.index(names[c]) < c if listed is None else not listed[c])]


def _without(columns: list[int], unwanted: list[int]) -> list[int]:
    return np.array(columns, int)[~np.isin(columns, unwanted)].tolist() if unwanted else columns


def _note(matrix: Matrix, what: str, names: list[str], reasons: dict[int, str], kept_in: str) -> None:
    by_reason = defaultdict(list)
    for place in sorted(reasons):
        by_reason[reasons[place]].append(names[place])
    for reason, group in by_reason.items():
        matrix.leave_out(what, group, f"{reason}; kept in {kept_in}")


def _require_identified(ids: pd.Index, header: str, n_columns: int) -> None:
    require(
        not header or not (ids == header).any(),
        f"its header, {header!r}, comes again among the rows. Keep one table in the file.",
    )
    advice = f"pass the column that identifies them as {option('id_column')}."
    require(
        2 * np.count_nonzero(ids == "") <= len(ids),
        f"most rows have no name in column {header!r}. Name them, or {advice}",
    )
    require(
        n_columns > _LONG_TABLE_COLUMNS or 2 * ids.nunique() > len(ids),
        f"most rows repeat a name in column {header!r}. If it is a long table, head its columns 'gene' and "
        f"'sample'; if not, {advice}",
    )
