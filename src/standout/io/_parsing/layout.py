"""Where a table's header and body lie among its first rows."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from standout.errors import option, require
from standout.io import _limits, _vocabulary
from standout.io._parsing.numbers import MISSING_NUMBERS, is_number, number_signs
from standout.io._parsing.rows import Row, first_cell, is_remark, n_filled

_WIDE = 5000


class Layout(NamedTuple):
    """`names` has one entry for each column of the body, which starts at row `body` of the file.

    Some tools end a row at its last value. `fewest_cells` is then how short it may be.
    """

    preamble: list[Row]
    names: Row
    column_labels: list[Row]
    body: int
    fewest_cells: int | None = None


LayOut = Callable[[list[Row], int | None], Layout]


def _usual_width(rows: list[Row]) -> int:
    """The commonest length among rows of several cells."""
    widths = Counter(len(row) for row in rows if n_filled(row) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def numeric_columns(rows: list[Row], width: int) -> list[int]:
    """The columns after the first in which numbers outnumber text."""
    whole = [row for row in rows if len(row) == width and n_filled(row) > 1]
    votes = number_signs([cell for row in whole[-(12 if width < _WIDE else 3) :] for cell in row])
    votes = votes.reshape(-1, width)[:, 1:]
    return (1 + np.flatnonzero((votes > 0).any(axis=0) & (votes.sum(axis=0) >= 0))).tolist()


def find_layout(rows: list[Row], header: int | None) -> Layout:
    """Lay out a plain table from its first rows, which are trimmed. `header` counts rows from 1."""
    if header is None:
        return layout_at(rows, *_header_rows(rows))
    require(
        0 < header <= len(rows) and any(rows[header - 1]),
        f"{option('header', header)} is not a row with names.",
    )
    return layout_at(rows, header - 1, [])


def layout_at(rows: list[Row], top: int, labels: list[int]) -> Layout:
    """The names are in row `top`, and the rows `labels` describe the columns."""
    body = max([top, *labels]) + 1
    names = _aligned(rows[top], rows[body:])
    require(len(names) <= _limits.COLUMNS, f"it is past the limit of {_limits.COLUMNS:,} columns.")
    column_labels = [(rows[i] + [""] * len(names))[: len(names)] for i in labels]
    return Layout(rows[:top], names, column_labels, body)


def filled_after(rows: list[Row], start: int, count: int) -> list[int]:
    """The next rows that hold anything."""
    found = [i for i in range(start + 1, len(rows)) if any(rows[i])][:count]
    require(len(found) == count, "it ends before its table begins, so it is probably cut short.")
    return found


def _header_rows(rows: list[Row]) -> tuple[int, list[int]]:
    """The row of names, and the other rows of text that label the columns."""
    width = _usual_width([row for row in rows if not is_remark(first_cell(row))])
    require(width > 1, "it holds no table with a column of names and columns of values.")
    numeric = numeric_columns(rows, width)
    require(numeric, "it holds no expression values: no column has numbers.")
    text_rows: list[int] = []
    commented: list[int] = []
    for i, row in enumerate(rows):
        cells = (["", *row] if len(row) == width - 1 else row) + [""] * width
        over_values = [cells[column] for column in numeric]
        is_full = 2 * n_filled(over_values) > len(numeric)
        if is_remark(first_cell(row)):
            commented = [i] if is_full and len(row) == width and _is_text(over_values) else commented
        elif is_full and _is_text(over_values):
            text_rows.append(i)
        elif is_full and _heads_numbered_columns(
            cells[: numeric[0]], over_values, has_header=bool(text_rows)
        ):
            return i, [above for above in text_rows if len(rows[above]) == width]
        elif is_full or (text_rows and cells[0] and (len(row) == width or n_filled(row) > 1)):
            break
    require(
        text_rows or commented,
        f"row {i + 1}, which begins with {first_cell(row)[:40]!r}, looks like values and has no names "
        f"above it. Add a row of names, or pass {option('header', i + 1)} if these numbers are the names.",
    )

    def fitness(i: int) -> tuple[int, int, int]:
        names = rows[i][1:] if len(rows[i]) >= width else rows[i]
        return len(set(names) - {""}), _vocabulary.names_an_axis(rows[i][0] or "id"), -i

    top = max(text_rows or commented, key=fitness)
    return top, [i for i in text_rows if i != top and (i > top or len(rows[i]) == width > 3)]


def _heads_numbered_columns(corner: Row, numbers: Row, *, has_header: bool) -> bool:
    """Whether a row of numbers is the header, by the cells that stand before them or by their run."""
    if has_header:  # A first row may also be the values of "miRNA" or "protein".
        are_codes = not any(re.search(r"[.,]\d{3}", cell) for cell in numbers[:_WIDE])
        return are_codes and (_vocabulary.names_genes(corner[0]) or _vocabulary.names_samples(corner[0]))
    if any(map(_vocabulary.names_an_axis, corner)) or not any(corner):
        return True
    numbers = numbers[:_WIDE]
    codes = [int(cell) for cell in numbers if re.fullmatch("[0-9]{1,18}", cell)]
    is_run = len(codes) > 3 and codes == list(range(codes[0], codes[0] + len(numbers)))
    return is_run or any(re.fullmatch("0[0-9]+", cell) for cell in numbers)


def _is_text(cells: Row) -> bool:
    filled = _vocabulary.spread([cell for cell in cells if cell not in MISSING_NUMBERS])
    return 2 * sum(is_number(cell) or cell[0] in "<>" for cell in filled) < len(filled)


def _aligned(names: Row, body: list[Row]) -> Row:
    """The header, stretched to the body's width. R leaves out the name of the first column."""
    width = _usual_width(body) or len(names)
    named = _last_filled(names) + 1
    if names[0] and len(names) < width:
        used = max(_last_filled(row) for row in body) + 1
        # With an empty last column, the rows may instead end in a stray separator.
        starts_with_sample = named > 1 and re.sub(r"\d", "", names[0]) == re.sub(r"\d", "", names[1])
        if named == used - 1 or (named == width - 1 and starts_with_sample):
            names = ["", *names]
    return (names + [""] * width)[:width] if named <= width else names


def _last_filled(row: Row) -> int:
    return next((i for i in reversed(range(len(row))) if row[i]), -1)
