"""Cells of text as numbers, under either decimal mark."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from standout.errors import StandoutError, option

MISSING_LABELS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "#N/A", "[Not Available]")
BLANK_NUMBERS = {
    *MISSING_LABELS,
    *("na", "Na", "N.A.", "n.a.", "NAN", "-nan", "Null", "None", "none", "nil", "missing", "Missing", "\\N"),
    *("ND", "nd", "n.d.", "N.D.", "N/D", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "?"),
    *("#NA", "#NV", "#NUM!", "#DIV/0!", "#VALUE!", "#NULL!", "#REF!"),
    *("No Data", "Filtered", "[Not Applicable]", "[Unknown]"),
}
# How qPCR instruments say that a well never crossed the threshold.
_UNDETERMINED = [
    spelt(word)
    for word in ("Undetermined", "Undet.", "Undet", "No Ct", "No Cq", "No Amp")
    for spelt in (str, str.lower, str.upper)
]
MISSING_NUMBERS = {*BLANK_NUMBERS, *_UNDETERMINED}

_MINUS = "\N{MINUS SIGN}"
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_OTHER_MARK = {".": ",", ",": "."}
_CELLS_AT_ONCE = 2**20


def _number_pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER_MARK[mark]}{_SPACERS}]\d{{3}})+"
    return rf"^[-+{_MINUS}]?(((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"


_NUMBER = re.compile("|".join(map(_number_pattern, ".,")), re.ASCII)


def is_number(cell: str) -> bool:
    """Whether a trimmed cell is a number under either decimal mark."""
    return _NUMBER.match(cell) is not None


def number_signs(cells: list[str]) -> np.ndarray:
    """For trimmed cells: 1 for a number under either decimal mark, 0 for a missing one, and -1 for text."""
    array = pa.array(cells, pa.string())
    numbers = pc.match_substring_regex(array, _NUMBER.pattern).to_numpy(zero_copy_only=False)
    return np.where(numbers, 1, _is_among(array, MISSING_NUMBERS) - 1)


def is_undetermined(cells: pa.Array) -> np.ndarray:
    """Which trimmed cells say that a PCR never crossed its threshold."""
    return _is_among(cells, _UNDETERMINED)


def _is_among(cells: pa.Array, words: Iterable[str]) -> np.ndarray:
    return pc.is_in(cells, pa.array(words, pa.string())).to_numpy(zero_copy_only=False)


def batches(columns: Sequence[pa.ChunkedArray]) -> Iterator[pa.ChunkedArray]:
    """Text columns laid end to end and trimmed, so that a wide table costs no more calls than a long one."""
    step = max(1, _CELLS_AT_ONCE // max(1, len(columns[0]))) if columns else 1
    for start in range(0, len(columns), step):
        chunks = [chunk for column in columns[start : start + step] for chunk in column.chunks]
        yield pc.utf8_trim_whitespace(pa.chunked_array(chunks, pa.string()).combine_chunks())


def settled_mark(cells: pa.Array) -> str | None:
    """The decimal mark, if some cells can be read under one mark only."""
    point, comma = (pc.match_substring_regex(cells, _number_pattern(mark)) for mark in ".,")
    lead = pc.sum(point, min_count=0).as_py() - pc.sum(comma, min_count=0).as_py()
    return None if lead == 0 else "." if lead > 0 else ","


def decimal_mark(cell_batches: Iterable[pa.Array], delimiter: str) -> str:
    """A table's decimal mark. Stops where every number with a mark looks like 1.234 or 1,234."""
    doubtful, has_whole_numbers = "", False
    for cells in cell_batches:
        marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
        if mark := settled_mark(marked):
            return mark
        either = marked.filter(pc.match_substring_regex(marked, r"^-?\d{1,3}[.,]\d{3}$"))
        doubtful = doubtful or (either[0].as_py() if len(either) else "")
        has_whole_numbers = has_whole_numbers or pc.any(pc.utf8_is_digit(cells)).as_py()
    if not doubtful:
        return "."
    mark = doubtful[-4]
    usual = "," if delimiter == ";" else "."
    if mark == usual and (delimiter == "," or not has_whole_numbers):
        return mark
    raise StandoutError(
        f"{doubtful!r} could be a fraction or a number in the thousands. Pass {option('decimal', mark)} for "
        f"a fraction, or {option('decimal', _OTHER_MARK[mark])} for thousands."
    )


def parse_numbers(cells: pa.Array, mark: str) -> tuple[np.ndarray, np.ndarray]:
    """The values of trimmed cells, NaN where there is none, and which are neither number nor missing."""
    missing = pc.is_in(cells, pa.array(MISSING_NUMBERS, pa.string()))
    if mark == ".":
        with suppress(pa.ArrowInvalid):  # Plain numbers need none of the slow patterns below.
            return _floats(pc.if_else(missing, None, cells)), np.zeros(len(cells), bool)
    readable = pc.match_substring_regex(cells, _number_pattern(mark))
    digits = pc.replace_substring_regex(
        pc.if_else(readable, cells, None), f"[{_OTHER_MARK[mark]}{_SPACERS}]", ""
    )
    digits = pc.replace_substring(pc.replace_substring(digits, mark, "."), _MINUS, "-")
    return _floats(digits), pc.invert(pc.or_(readable, missing)).to_numpy(zero_copy_only=False)


def _floats(cells: pa.Array) -> np.ndarray:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
