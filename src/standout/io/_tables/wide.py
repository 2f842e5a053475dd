"""A table in no named format, with a column for each sample or a column for each gene."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from standout.errors import option, require
from standout.io import _vocabulary
from standout.io._parsing.labels import number_labels
from standout.io._parsing.table import Table
from standout.io._tables.columns import Columns, data_rows, find_id_column, require_unspoilt
from standout.io._tables.detection import detection_columns, detection_layers
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, column_facts, row_facts
from standout.io._tables.measure_words import scale_of
from standout.io._tables.measures import Measures, find_measures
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
    rows, notes = data_rows(table, numeric, ids)
    in_rows = hints.genes == "rows"
    if hints.genes == "auto":
        across, worded = [names[c] for c in numeric], [names[c] for c in textual]
        some = _some_values(table, numeric, rows)
        in_rows = genes_are_rows(
            names[id_column], ids, across, worded, some, hints.sheet, by_custom=rows_by_custom
        )
    describes = _vocabulary.describes_genes if in_rows else _vocabulary.describes_samples
    for column in (column for column in textual if names[column] not in named):
        if not (describes(names[column]) or _vocabulary.names_an_axis(names[column])):
            require_unspoilt(table, column, id_column)

    calls, pvalues = detection_columns(table, numeric, textual) if in_rows else ([], [])
    idle = _idle_columns(table, found.empty.intersection(numeric), hints) if in_rows else []
    numeric = _without(numeric, [*pvalues, *idle])
    measures = find_measures(table, numeric, hints, are_samples=in_rows)
    columns = _column_lines(table, numeric, measures, are_signals=bool(calls or pvalues))
    row_names = ids.to_numpy(object)[rows].tolist()
    lines = Lines(rows, row_names, row_names)
    if in_rows:
        not_columns, not_rows = sort_out(table.numbers, columns, lines, hints, named)
    else:
        not_rows, not_columns = sort_out(table.numbers.T, lines, columns, hints, named)
    labelled = zip(columns.positions.tolist(), columns.names, strict=True)
    measured = {column: name for column, name in labelled if column not in not_columns}
    kept = np.isin(np.arange(len(ids)), rows)
    kept[list(not_rows)] = False
    not_columns = dict.fromkeys(_without(textual, calls), "text") | not_columns

    matrix = _assemble(table, id_column, measured, kept, not_columns, not_rows, in_rows=in_rows)
    for key, layer in detection_layers(table, calls, pvalues, list(measured.values()), id_column).items():
        matrix.layers[key] = layer.compress(kept, axis=1)
    if measures:
        matrix.measure, matrix.scale = measures.chosen, matrix.scale or scale_of(measures.chosen)
        matrix.leave_out(
            "columns", (names[c] for c in measures.others), f"measures other than {measures.chosen}"
        )
    matrix.leave_out("columns", (names[column] for column in idle), "empty")
    matrix.leave_out("rows", notes, "notes")
    return matrix


def _column_lines(table: Table, numeric: list[int], measures: Measures | None, *, are_signals: bool) -> Lines:
    """The columns that may be expression, under the names of their samples or genes."""
    numeric = _without(numeric, measures.others if measures else [])
    require(numeric, "it holds no expression values: no column of numbers is a sample or a gene.")
    headers = [table.names[column] for column in numeric]
    if measures is None:
        names = [_vocabulary.SIGNAL_COLUMN.sub("", header) for header in headers] if are_signals else headers
        return Lines(np.array(numeric), names, headers)
    names = [measures.samples.get(column, table.names[column]) for column in numeric]
    apart = [place for place, column in enumerate(numeric) if column not in measures.samples]
    return Lines(np.array(numeric), names, headers, apart)


def _assemble(
    table: Table,
    id_column: int,
    measured: dict[int, str],
    kept: np.ndarray,
    not_columns: dict[int, str],
    not_rows: dict[int, str],
    *,
    in_rows: bool,
) -> Matrix:
    """The `measured` columns, under their names, x the `kept` rows. The rest become annotations."""
    names, ids, columns = table.names, table.index(id_column), list(measured)
    require(measured and kept.any(), "it holds no expression values, only annotations and totals.")
    values = table.values(columns, id_column, kept)
    lists_genes = not in_rows and any(_vocabulary.names_genes(names[column]) for column in not_columns)
    may_be_long = lists_genes or len(columns) <= _LONG_TABLE_COLUMNS
    _require_identified(ids[kept], names[id_column], may_be_long=may_be_long)
    is_factor = not in_rows and _vocabulary.names_a_design_factor(names[id_column])
    of_rows = row_facts(
        table, sorted([*not_columns, *[id_column] * is_factor]), ids[kept], np.flatnonzero(kept)
    )
    covariates = [(ids[row], number_labels(table.numbers[columns, row])) for row in sorted(not_rows)]
    of_columns = column_facts(table, id_column, columns, list(measured.values()), covariates)
    matrix = Matrix(values, of_columns, of_rows) if in_rows else Matrix(values.T, of_rows, of_columns)
    matrix.scale = "ct" if table.has_undetermined(columns) else None
    _note(matrix, "columns", names, not_columns, "var" if in_rows else "obs")
    _note(matrix, "rows", ids, not_rows, "obs" if in_rows else "var")
    return matrix


def _other_columns(
    table: Table, found: Columns, id_column: int, named: set[str]
) -> tuple[list[int], list[int]]:
    """Those of numbers and those of text. Row numbers are neither."""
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
    return numeric, textual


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
    return sorted(set(columns).difference(unwanted))


def _note(matrix: Matrix, what: str, names: Sequence[str], reasons: dict[int, str], kept_in: str) -> None:
    for reason in dict.fromkeys(map(reasons.get, sorted(reasons))):
        group = [names[place] for place in sorted(reasons) if reasons[place] == reason]
        matrix.leave_out(what, group, f"{reason}; kept in {kept_in}")


def _require_identified(ids: pd.Index, header: str, *, may_be_long: bool) -> None:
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
        not may_be_long or 2 * ids.nunique() > len(ids),
        f"most rows repeat a name in column {header!r}. If it is a long table, head its columns 'gene' and "
        f"'sample'; if not, {advice}",
    )
