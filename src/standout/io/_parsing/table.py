"""The body of a matrix file, parsed once into numbers and text, whatever format it came in."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from standout.errors import require
from standout.io import _limits
from standout.io._parsing.labels import as_labels, cleaned, number_labels
from standout.io._parsing.layout import Layout
from standout.io._parsing.numbers import batches, decimal_mark, parse_numbers
from standout.io._parsing.rows import Row
from standout.model.workers import on_threads


@dataclass
class Table:
    """Columns, addressed by position, that the parser left as text or has already read as numbers."""

    layout: Layout
    cells: pa.Table
    remarks: list[str]
    delimiter: str
    decimal: str | None
    _text: dict[int, pa.Array] = field(default_factory=dict)

    @property
    def names(self) -> Row:
        return self.layout.names

    @cached_property
    def text_columns(self) -> set[int]:
        text = pa.string()
        return {column for column, kind in enumerate(self.cells.schema.types) if kind == text}

    def text(self, column: int) -> pa.Array:
        """A column as trimmed text."""
        if column not in self._text:
            cells = self.cells[column].combine_chunks()
            if column not in self.text_columns:
                with suppress(pa.ArrowInvalid):  # Long whole numbers would be spelled with an exponent.
                    cells = cells.cast(pa.int64())
            cells = cells.cast(pa.string())
            self._text[column] = cleaned(pc.fill_null(cells, ""), self.names[column])
        return self._text[column]

    def index(self, column: int) -> pd.Index:
        """A column as the names of the rows."""
        return pd.Index(self.text(column).to_pandas(), dtype=str)

    def labels(self, column: int) -> pd.Series:
        """A column as an annotation."""
        if column not in self.text_columns:
            return number_labels(self.cells[column].to_numpy())
        return as_labels(self.text(column), self.names[column], self.decimal)

    def values(self, columns: Sequence[int]) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Columns x rows of numbers; and for each column that has any, the rows that are not numbers."""
        n_rows = self.cells.num_rows
        require(
            8 * len(columns) * n_rows <= _limits.MEMORY_BYTES,
            f"its values are past the limit of {_limits.size_text(_limits.MEMORY_BYTES)} in memory.",
        )
        values = np.empty((len(columns), n_rows))
        if parsed := {place: c for place, c in enumerate(columns) if c not in self.text_columns}:
            _copy_numbers(self.cells.select(list(parsed.values())), values, list(parsed))
        places = [place for place in range(len(columns)) if place not in parsed]
        text = [self.cells[columns[place]] for place in places]
        self.decimal = self.decimal or decimal_mark(batches(text), self.delimiter)
        unreadable, remaining = {}, iter(places)
        for cells in batches(text):
            parts = (part.reshape(-1, n_rows) for part in parse_numbers(cells, self.decimal))
            for numbers, failed, place in zip(*parts, remaining, strict=False):
                values[place] = numbers
                if failed.any():
                    unreadable[columns[place]] = np.flatnonzero(failed)
        return values, unreadable


def _copy_numbers(numbers: pa.Table, values: np.ndarray, places: list[int]) -> None:
    """Each column of `numbers` goes to the row of `values` at its place."""
    blocks = numbers.to_batches()
    edges = np.cumsum([0, *map(len, blocks)])

    def copy(i: int) -> None:
        block = blocks[i].to_tensor(null_to_nan=True, row_major=False).to_numpy()
        values[places, edges[i] : edges[i + 1]] = block.T

    list(on_threads(copy, range(len(blocks))))
