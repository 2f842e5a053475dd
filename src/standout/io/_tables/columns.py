"""What each column of a table is: the rows' names, an annotation, or values."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from standout._settings import log
from standout.errors import StandoutError, listing, require
from standout.io import _vocabulary
from standout.io._parsing.numbers import MISSING_NUMBERS, is_number
from standout.io._parsing.rows import trimmed
from standout.io._parsing.table import Table
from standout.io._sample_sheets.sample_sheet import SampleSheet
from standout.io._tables.detection import Detection, find_detection
from standout.io._tables.orientation import genes_are_rows

_JUDGED_ROWS = 300
_DECORATED_NUMBER = re.compile(r"\W{0,2}\d[\d.,]*([eE][-+]?\d+)?\W{0,2}")


class Hints(NamedTuple):
    """What the user or the format says about a table. The rest is worked out."""

    genes: str = "auto"
    id_column: str | None = None
    annotations: Collection[str] = ()
    are_annotations_known: bool = False

    @classmethod
    def from_options(cls, genes: str, id_column: str | None, annotations: str | None) -> "Hints":
        if annotations == "none":
            return cls(genes, id_column, are_annotations_known=True)
        return cls(genes, id_column, [name.strip() for name in annotations.split(",")] if annotations else [])


class Roles(NamedTuple):
    """Columns by position."""

    genes_in_rows: bool
    id_column: int
    measured: list[int]
    described: list[int]
    detection: Detection | None


def assign_roles(table: Table, hints: Hints, sheet: SampleSheet | None) -> Roles:
    """Give every column that holds anything a role, or stop at one that has none."""
    names = table.names
    for name in (*hints.annotations, *([] if hints.id_column is None else [hints.id_column])):
        require(name in names, f"it has no column {name!r}. Its columns are {listing(names)}.")
    columns = [column for column in range(len(names)) if names[column] or any(table.text(column).to_pylist())]
    worded, empty = _columns_without_numbers(table, columns)
    id_column = (
        _id_column(table, columns, worded) if hints.id_column is None else names.index(hints.id_column)
    )
    free = [column for column in columns if column != id_column and names[column] not in hints.annotations]
    numeric, textual = [c for c in free if c not in worded], [c for c in free if c in worded]
    for column in numeric:
        require(
            names[column] or column == columns[0],
            f"column {column + 1} has numbers but no name. If the names are one cell too far left, as when "
            "a table from R is saved in a spreadsheet, move them right.",
        )
    in_rows = hints.genes == "rows"
    if hints.genes == "auto":
        across, worded_headers = [names[c] for c in numeric], [names[c] for c in textual]
        in_rows = genes_are_rows(names[id_column], table.index(id_column), across, worded_headers, sheet)
    describes = _vocabulary.describes_genes if in_rows else _vocabulary.describes_samples
    listed = sheet.labels if sheet and in_rows else set()
    measured = [c for c in numeric if names[c] and (names[c] in listed or not describes(names[c]))]
    summaries = {c for c in measured if names[c] not in listed and _vocabulary.names_a_summary(names[c])}
    if in_rows and 2 * len(summaries) < len(measured):  # In a table of tissue means, they are the samples.
        measured = [column for column in measured if column not in summaries]
    for column in textual:
        if not describes(names[column]) and not _vocabulary.names_an_axis(names[column]):
            _require_unspoilt(table, column, id_column)
    detection, idle = None, set()
    if in_rows:
        idle = {c for c in empty if names[c] not in listed and (sheet or names.index(names[c]) < c)}
        idle.intersection_update(measured)
        measured = [column for column in measured if column not in idle]
        detection = find_detection(table, measured, textual)
        measured = detection.signals if detection else measured
    if idle:
        log.warning(f"Left out columns that are empty: {listing(names[column] for column in sorted(idle))}.")
    require(measured, "it holds no expression values: no column of numbers is a sample or a gene.")
    described = set(columns) - {id_column, *measured, *idle, *(detection.columns if detection else ())}
    if not names[columns[0]] and columns[0] not in worded:  # Row numbers.
        described.discard(columns[0])
    if not in_rows and _vocabulary.names_a_design_factor(names[id_column]):
        described.add(id_column)
    return Roles(in_rows, id_column, measured, sorted(described), detection)


def not_a_number(table: Table, column: int, row: int, id_column: int) -> StandoutError:
    """The error for a cell among the values that cannot be read."""
    cell, name = table.text(column)[row].as_py(), table.names[column]
    place = f"{cell[:40]!r} in row {table.text(id_column)[row].as_py()[:40]!r}, column {name!r}"
    if is_number(cell):
        return StandoutError(
            f"{place} does not fit the decimal mark {table.decimal!r}. Use one mark throughout, or pass the "
            "right one as decimal=."
        )
    return StandoutError(
        f"{place} is not a number. Correct it or leave the cell empty. If the column is not expression, pass "
        f"annotations={name!r}."
    )


def _columns_without_numbers(table: Table, columns: list[int]) -> tuple[set[int], set[int]]:
    """The columns in which text outnumbers numbers, and the empty ones."""
    worded, empty = set(), set()
    for column in table.text_columns.intersection(columns):
        if not all(map(is_number, table.cells[column][:8].to_pylist())):
            cells = _some_cells(table, column)
            if not cells:
                empty.add(column)
            elif 2 * _count_passing(is_number, cells) < len(cells):
                worded.add(column)
    return worded, empty


def _some_cells(table: Table, column: int) -> list[str]:
    """Cells that are not missing, from all over a column."""
    cells = table.cells[column]
    for step in (max(1, len(cells) // _JUDGED_ROWS), 1):
        spread = trimmed(cells.take(np.arange(0, len(cells), step)).to_pylist())
        some = [cell for cell in spread if cell not in MISSING_NUMBERS]
        if 2 * len(some) > _JUDGED_ROWS:
            break
    return some


def _count_passing(test: Callable[[str], object], cells: list[str]) -> int:
    return sum(uses for cell, uses in Counter(cells).items() if test(cell))


def _id_column(table: Table, columns: list[int], worded: set[int]) -> int:
    """The column that identifies the rows best. A column of numbers needs a header that says it does."""
    first = columns[0]
    headed = {column for column in columns if _vocabulary.names_an_axis(table.names[column])}
    headed |= set() if table.names[first] else {first}
    leading = itertools.takewhile(worded.__contains__, columns)
    candidates = sorted(headed.union(leading) or worded)
    require(
        candidates,
        f"no column names its rows: the first, {table.names[first]!r}, holds numbers. Add a column of names, "
        f"or pass id_column={table.names[first]!r} if those are the names.",
    )

    def drawbacks(column: int) -> tuple[bool, ...]:
        cells, name = table.text(column), table.names[column]
        cells = cells.filter(pc.not_equal(cells, ""))
        says_what = _vocabulary.names_genes(name) or _vocabulary.names_samples(name)
        return (
            2 * len(cells) <= table.cells.num_rows,
            not says_what and pc.utf8_is_decimal(cells).false_count == 0,
            column not in headed and 4 * pc.match_substring(cells, " ").true_count > len(cells),
            column not in headed and column != first,
            len(cells.unique()) < 0.9 * table.cells.num_rows,
            _vocabulary.names_symbols(name) or _vocabulary.names_a_design_factor(name),
        )

    return candidates[0] if len(candidates) == 1 else min(candidates, key=drawbacks)


def _require_unspoilt(table: Table, column: int, id_column: int) -> None:
    """A column of text with many numbers, or near-numbers such as <0.5, is values with something wrong."""
    cells = _some_cells(table, column)
    if 10 * _count_passing(_DECORATED_NUMBER.fullmatch, cells) > len(cells):
        spoilt = next(cell for cell in cells if not is_number(cell))
        raise not_a_number(table, column, trimmed(table.cells[column].to_pylist()).index(spoilt), id_column)
