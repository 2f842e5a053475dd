"""Array tables that give each sample a detection call or p-value beside its signal."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from standout._settings import log
from standout.errors import listing, require
from standout.io import _vocabulary
from standout.io._parsing.numbers import MISSING_NUMBERS
from standout.io._parsing.table import Table
from standout.model.workers import on_threads

_CALLS = {"A": 0, "M": 1, "P": 2, "ABSENT": 0, "MARGINAL": 1, "PRESENT": 2}
_CALLS |= dict.fromkeys(("NC", "NO CALL", *map(str.upper, MISSING_NUMBERS)), 0)


@dataclass
class Detection:
    """Positions of the signal columns and, in the same order, of their calls and p-values."""

    signals: list[int]
    names: list[str]
    calls: list[int]
    pvalues: list[int]

    @property
    def columns(self) -> list[int]:
        return self.calls + self.pvalues

    def layers(self, table: Table) -> dict[str, np.ndarray]:
        """`call` is 0 for absent, 1 for marginal and 2 for present."""
        layers = {}
        if self.calls:
            layers["call"] = np.stack(list(on_threads(lambda c: _codes(table.cells[c]), self.calls)))
            log.info("Detection calls are in layers['call']: 0 absent or not called, 1 marginal, 2 present.")
        if self.pvalues:
            layers["detection_pvalue"], unreadable = table.values(self.pvalues)
            spoilt = [table.names[column] for column in unreadable]
            require(not spoilt, f"the detection p-values in {listing(spoilt)} are not all numbers.")
        return layers


def find_detection(table: Table, numeric: list[int], worded: list[int]) -> Detection | None:
    """Pair the columns up, if the table has calls or p-values."""
    names = table.names
    calls = [c for c in worded if _vocabulary.CALL_COLUMN.search(names[c]) or _holds_calls(table.cells[c])]
    pvalues = [column for column in numeric if _vocabulary.PVALUE_COLUMN.search(names[column])]
    signals = sorted(set(numeric) - set(pvalues))
    if len(calls) == 1 < len(signals):
        calls = []
    if not calls and not pvalues:
        return None
    samples = [_vocabulary.SIGNAL_COLUMN.sub("", names[column]) for column in signals]
    calls = _paired(table, calls, samples, _vocabulary.CALL_COLUMN)
    return Detection(signals, samples, calls, _paired(table, pvalues, samples, _vocabulary.PVALUE_COLUMN))


def _spellings(cells: pa.Array) -> list[str]:
    return [cell.strip().upper() for cell in cells.to_pylist()]


def _holds_calls(cells: pa.ChunkedArray) -> bool:
    """The first rows settle it for most columns of text."""
    return all(set(_spellings(pc.unique(part))) <= _CALLS.keys() for part in (cells[:20], cells))


def _codes(cells: pa.ChunkedArray) -> np.ndarray:
    encoded = cells.combine_chunks().dictionary_encode()
    spellings = _spellings(encoded.dictionary)
    unknown = [spelling for spelling in spellings if spelling not in _CALLS]
    require(not unknown, f"its detection calls must be P, M or A, not {listing(unknown)}.")
    return np.array([_CALLS[spelling] for spelling in spellings], np.int8).take(encoded.indices.to_numpy())


def _paired(table: Table, columns: list[int], samples: list[str], suffix: re.Pattern[str]) -> list[int]:
    """By name where the columns carry their samples' names, else in order."""
    require(
        len(columns) in (0, len(samples)),
        f"it has {len(columns)} columns of detection calls or p-values for {len(samples)} of values "
        f"({listing(samples)}). Name the columns that are not samples, as in annotations='Length,Score'.",
    )
    by_sample = {suffix.sub("", table.names[column]): column for column in columns}
    is_named = len(by_sample) == len(samples) and set(by_sample) == set(samples)
    return [by_sample[sample] for sample in samples] if is_named else columns
