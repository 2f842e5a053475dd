"""The body of a table, parsed once into numbers and text, whatever format it came in."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from standout.errors import StandoutError, option
from standout.io import _limits
from standout.io._parsing.labels import as_labels, cleaned, number_labels
from standout.io._parsing.layout import Layout
from standout.io._parsing.numbers import batches, decimal_mark, is_number, is_undetermined, parse_numbers
from standout.io._parsing.rows import Row


@dataclass
class Table:
    """Columns, addressed by position.

    `texts` has those that the parser left as text. `numbers` is columns x rows, and holds a text column's
    values only once `parse` has been asked for them.
    """

    layout: Layout
    numbers: np.ndarray
    texts: dict[int, pa.ChunkedArray]
    remarks: list[str]
    delimiter: str = ","
    decimal: str | None = None
    _unreadable: dict[int, np.ndarray] = field(default_factory=dict)
    _trimmed: dict[int, pa.Array] = field(default_factory=dict)

    @classmethod
    def from_arrow(
        cls, layout: Layout, cells: pa.Table, remarks: list[str], delimiter: str, decimal: str | None
    ) -> "Table":
        """From columns that are each strings or plain numbers."""
        _limits.require_room(cells.num_columns, cells.num_rows)
        numbers, texts = np.empty((cells.num_columns, cells.num_rows)), {}
        for column, values in enumerate(cells.columns):
            if values.type == pa.string():
                texts[column] = values
            else:
                numbers[column] = values.to_numpy()
        return cls(layout, numbers, texts, remarks, delimiter, decimal)

    @property
    def names(self) -> Row:
        return self.layout.names

    @property
    def n_rows(self) -> int:
        return int(self.numbers.shape[1])

    def text(self, column: int) -> pa.Array:
        """A column as trimmed text."""
        if column not in self._trimmed:
            if column in self.texts:
                cells = self.texts[column].combine_chunks()
            else:
                cells = pa.array(self.numbers[column], from_pandas=True)
                with suppress(pa.ArrowInvalid):  # Long whole numbers would be spelled with an exponent.
                    cells = cells.cast(pa.int64())
            self._trimmed[column] = cleaned(pc.fill_null(cells.cast(pa.string()), ""), self.names[column])
        return self._trimmed[column]

    def index(self, column: int) -> pd.Index:
        """A column as the names of the rows."""
        return pd.Index(self.text(column).to_pandas(), dtype=str)

    def labels(self, column: int, rows: np.ndarray) -> pd.Series:
        """Some rows of a column, as an annotation."""
        if column not in self.texts:
            return number_labels(self.numbers[column, rows])
        return as_labels(self.text(column).take(rows), self.names[column], self.decimal)

    def parse(self, columns: Sequence[int]) -> None:
        """Put the values of these columns in `numbers`, with NaN for a cell that has none."""
        waiting = [column for column in columns if column in self.texts and column not in self._unreadable]
        if not waiting or not self.n_rows:
            return
        text = [self.texts[column] for column in waiting]
        self.decimal = self.decimal or decimal_mark(batches(text), self.delimiter)
        remaining = iter(waiting)
        for cells in batches(text):
            parts = (part.reshape(-1, self.n_rows) for part in parse_numbers(cells, self.decimal))
            for numbers, failed, column in zip(*parts, remaining, strict=False):
                self.numbers[column], self._unreadable[column] = numbers, np.flatnonzero(failed)

    def values(self, columns: Sequence[int], id_column: int, rows: np.ndarray | None = None) -> np.ndarray:
        """Columns x rows, or only the rows of a mask. Stops at a cell that is neither number nor missing."""
        self.parse(columns)
        for column in sorted(self._unreadable.keys() & set(columns)):
            for row in self._unreadable[column]:
                if rows is None or rows[row]:
                    raise self.not_a_number(column, row, id_column)
        is_run = 2 * len(columns) > len(self.numbers) and (np.diff(columns) == 1).all()
        values = self.numbers[columns[0] : columns[-1] + 1] if is_run else self.numbers[list(columns)]
        return values if rows is None or rows.all() else values.compress(rows, axis=1)

    def has_undetermined(self, columns: Sequence[int]) -> bool:
        """Whether a cell says that a PCR never crossed its threshold."""
        text = [self.texts[column] for column in columns if column in self.texts]
        return any(is_undetermined(cells).any() for cells in batches(text))

    def not_a_number(self, column: int, row: int, id_column: int) -> StandoutError:
        """The error for a cell among the values that cannot be read."""
        cell, name = self.text(column)[row].as_py(), self.names[column]
        place = f"{cell[:40]!r} in row {self.text(id_column)[row].as_py()[:40]!r}, column {name!r}"
        if is_number(cell):
            return StandoutError(
                f"{place} does not fit the decimal mark {self.decimal!r}. Use one mark throughout, or pass "
                f"the right one as {option('decimal')}."
            )
        return StandoutError(
            f"{place} is not a number. Correct it or leave the cell empty. If the column is not expression, "
            f"pass {option('annotations', name)}."
        )
