"""The body of a matrix file, parsed once into numbers and text, whatever format it came in."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from standout._settings import settings
from standout.errors import StandoutError, require
from standout.io import _limits, _vocabulary
from standout.io._cells.layout import Layout, Row, first_cell, is_note, trimmed
from standout.io._cells.numbers import (
    MISSING_LABELS,
    MISSING_NUMBERS,
    batches,
    decimal_mark,
    is_number,
    parse_numbers,
    settled_mark,
)

_CELLS_AT_ONCE = 2**20


@dataclass
class Table:
    """Columns, addressed by position, that the parser left as text or has already read as numbers."""

    layout: Layout
    cells: pa.Table
    remarks: list[str]
    delimiter: str
    decimal: str | None
    _text: dict[int, list[str]] = field(default_factory=dict)

    @property
    def names(self) -> Row:
        return self.layout.names

    @property
    def text_columns(self) -> list[int]:
        return [column for column, kind in enumerate(self.cells.schema.types) if kind == pa.string()]

    def text(self, column: int) -> list[str]:
        """A column as trimmed text."""
        if column not in self._text:
            cells = pc.utf8_trim_whitespace(self.cells[column].cast(pa.string()).fill_null(""))
            _require_closed_quotes(cells, self.names[column])
            text = cells.to_numpy().tolist()
            self._text[column] = text if "".join(text).isascii() else list(map(trimmed, text))
        return self._text[column]

    def labels(self, column: int) -> pd.Series:
        """A column as an annotation."""
        return as_labels(self.text(column), self.names[column], self.decimal)

    def values(self, columns: Sequence[int]) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Columns x rows of numbers; and for each column that has any, the rows that are not numbers."""
        n_rows = self.cells.num_rows
        require(
            8 * len(columns) * n_rows <= _limits.MEMORY_BYTES,
            f"its values are past the limit of {_limits.size_text(_limits.MEMORY_BYTES)} in memory.",
        )
        values = np.empty((len(columns), n_rows))
        is_text = np.isin(columns, self.text_columns)
        self._copy_numbers(
            np.asarray(columns, int)[~is_text].tolist(), values, np.flatnonzero(~is_text).tolist()
        )
        places = np.flatnonzero(is_text).tolist()
        text = [self.cells[columns[place]] for place in places]
        self.decimal = self.decimal or decimal_mark(batches(text), self.delimiter)
        unreadable, remaining = {}, iter(places)
        for cells in batches(text):
            parsed = (part.reshape(-1, n_rows) for part in parse_numbers(cells, self.decimal))
            for numbers, failed, place in zip(*parsed, remaining, strict=False):
                values[place] = numbers
                if failed.any():
                    unreadable[columns[place]] = np.flatnonzero(failed)
        return values, unreadable

    def _copy_numbers(self, columns: list[int], values: np.ndarray, places: list[int]) -> None:
        def copy(share: int) -> None:
            for i in range(share, len(columns), settings.threads):
                values[places[i]] = self.cells[columns[i]].to_numpy()

        with ThreadPoolExecutor(settings.threads) as pool:
            list(pool.map(copy, range(settings.threads)))


def as_labels(cells: Sequence[str], name: str, decimal: str | None = None) -> pd.Series:
    """An annotation: numbers if every cell is one and nothing is lost by that, otherwise text."""
    array = pa.array(cells, pa.string())
    _require_closed_quotes(array, name)
    text = pd.Series(cells, dtype=object).mask(lambda labels: labels.isin(MISSING_LABELS))
    first = next((cell for cell in cells if cell not in MISSING_NUMBERS), "")
    if not is_number(first) or pc.any(pc.match_substring_regex(array, r"^0\d|^\d{16}|^\+")).as_py():
        return text
    values, unreadable = parse_numbers(array, settled_mark(array) or decimal or ".")
    known = ~np.isnan(values)
    is_whole = bool(np.all(np.abs(values) < 2**53) and np.all(values == np.round(values)))
    if unreadable.any() or (
        _vocabulary.names_identifiers(name) and len(np.unique(values[known])) < text[known].nunique()
    ):
        return text
    return pd.Series(values.astype(np.int64) if is_whole else values)


def _require_closed_quotes(cells: pa.Array, name: str) -> None:
    runaway = cells.filter(pc.match_substring_regex(cells, r"[\t,;|]\S+[\r\n]|[\r\n]\S*[\t,;|]\S"))
    if len(runaway):
        raise StandoutError(
            f"a quotation mark in column {name!r} is not closed, and swallows the rows after "
            f"{runaway[0].as_py()[:30]!r}. Remove it."
        )


def text_cells(rows: Iterable[tuple[int, Row]], width: int) -> tuple[pa.Table, list[str]]:
    """Numbered rows as columns of text, and the notes that stood among them."""
    remarks: list[str] = []
    whole_rows = _whole_rows(rows, width, remarks)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while batch := list(itertools.islice(whole_rows, max(1, _CELLS_AT_ONCE // width))):
        by_row = pa.array(list(itertools.chain.from_iterable(batch)), pa.string())
        by_column = by_row.take(np.arange(len(by_row)).reshape(-1, width).T.ravel())
        for column in range(width):
            chunks[column].append(by_column.slice(column * len(batch), len(batch)))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return pa.table(columns, names=list(map(str, range(width)))), remarks


def _whole_rows(rows: Iterable[tuple[int, Row]], width: int, remarks: list[str]) -> Iterator[Row]:
    for number, row in rows:
        if len(row) != width or not row[-1].strip():
            row = [cell.strip() for cell in row]
            if is_note(row, width):
                remarks.append(first_cell(row))
                continue
            if len(row) < width or any(row[width:]):
                raise StandoutError(
                    f"row {number}, which begins with {row[0][:40]!r}, has {len(row)} cells where the header "
                    f"has {width}. Is the file cut short, or is there a stray separator or quotation mark?"
                )
        yield row[:width]
