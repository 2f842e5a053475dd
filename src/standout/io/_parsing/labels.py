"""Columns of text as names and annotations."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from standout.errors import StandoutError
from standout.io import _vocabulary
from standout.io._parsing.numbers import (
    MISSING_LABELS,
    MISSING_NUMBERS,
    is_number,
    parse_numbers,
    settled_mark,
)
from standout.io._parsing.rows import trimmed

_SWALLOWED_ROWS = r"[\t,;|]\S+[\r\n]|[\r\n]\S*[\t,;|]\S"
_CODE = r"^0\d|^\d{16}|^\+"


def cleaned(cells: pa.Array, name: str) -> pa.Array:
    """A column of text, trimmed. Stops at a cell into which an unclosed quotation mark drew other rows."""
    cells = pc.utf8_trim_whitespace(cells)
    characters = bytes(cells.buffers()[2] or b"")  # One look at them all spares most columns the rest.
    if b"\n" in characters or b"\r" in characters:
        runaway = cells.filter(pc.match_substring_regex(cells, _SWALLOWED_ROWS))
        if len(runaway):
            raise StandoutError(
                f"a quotation mark in column {name!r} is not closed, and swallows the rows after "
                f"{runaway[0].as_py()[:30]!r}. Remove it."
            )
    return cells if characters.isascii() else pa.array(trimmed(cells.to_pylist()), pa.string())


def as_labels(cells: Sequence[str] | pa.Array, name: str, decimal: str | None = None) -> pd.Series:
    """An annotation: numbers if every cell is one and nothing is lost by that, otherwise text."""
    array = cleaned(pa.array(cells, pa.string()), name)
    missing = [word for word in MISSING_LABELS if word != "NA" or not _names_something_na(array, name)]
    text = array.to_pandas().mask(pc.is_in(array, pa.array(missing)).to_numpy(zero_copy_only=False))
    first = next((cell for cell in map(str, array) if cell not in MISSING_NUMBERS), "")
    if not is_number(first) or pc.match_substring_regex(array, _CODE).true_count:
        return text
    values, unreadable = parse_numbers(array, settled_mark(array) or decimal or ".")
    known = ~np.isnan(values)
    if unreadable.any() or (
        _vocabulary.names_identifiers(name) and len(np.unique(values[known])) < text[known].nunique()
    ):
        return text
    return number_labels(values)


def _names_something_na(cells: pa.Array, header: str) -> bool:
    """NA is also a person's initials and the nucleus accumbens. A name comes no more often than others do."""
    is_region = _vocabulary.names_regions(header)
    if not (is_region or _vocabulary.names_people(header)):
        return False
    uses = Counter(cells.to_pylist())
    others = [label for label in uses if label not in MISSING_LABELS]
    is_like_others = not is_region or 2 * sum(map(str.isupper, others)) > len(others)
    return is_like_others and uses["NA"] <= max((uses[label] for label in others), default=0)


def number_labels(values: np.ndarray) -> pd.Series:
    """Integers if all are whole."""
    is_whole = np.all(np.abs(values) < 2**53) and np.all(values == np.round(values))
    return pd.Series(values.astype(np.int64 if is_whole else float))
