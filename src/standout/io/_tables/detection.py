"""Array tables that give each sample a detection call or p-value beside its signal."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from standout._settings import log
from standout.errors import listing, option, require
from standout.io import _vocabulary
from standout.io._parsing.numbers import MISSING_NUMBERS
from standout.io._parsing.table import Table

_CALLS = {"A": 0, "M": 1, "P": 2, "ABSENT": 0, "MARGINAL": 1, "PRESENT": 2}
_CALLS |= dict.fromkeys(("NC", "NO CALL", *map(str.upper, MISSING_NUMBERS)), 0)


def detection_columns(table: Table, numeric: list[int], worded: list[int]) -> tuple[list[int], list[int]]:
    """The columns of calls, and those of p-values."""
    names = table.names
    calls = [c for c in worded if _vocabulary.CALL_COLUMN.search(names[c]) or _holds_calls(table.texts[c])]
    pvalues = [column for column in numeric if _vocabulary.PVALUE_COLUMN.search(names[column])]
    return [] if len(calls) == 1 < len(numeric) - len(pvalues) else calls, pvalues


def detection_layers(
    table: Table, calls: list[int], pvalues: list[int], samples: list[str], id_column: int
) -> dict[str, np.ndarray]:
    """Samples x rows. `call` is 0 for absent, 1 for marginal and 2 for present."""
    layers = {}
    if calls:
        calls = _paired(table, calls, samples, _vocabulary.CALL_COLUMN)
        layers["call"] = np.stack([_codes(table.texts[column]) for column in calls])
        log.info("Detection calls are in layers['call']: 0 absent or not called, 1 marginal, 2 present.")
    if pvalues:
        pvalues = _paired(table, pvalues, samples, _vocabulary.PVALUE_COLUMN)
        layers["detection_pvalue"] = table.values(pvalues, id_column)
    return layers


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
        len(columns) == len(samples),
        f"it has {len(columns)} columns of detection calls or p-values for {len(samples)} of values "
        f"({listing(samples)}). Name the columns that are not samples with {option('annotations')}.",
    )
    by_sample = {suffix.sub("", table.names[column]): column for column in columns}
    is_named = len(by_sample) == len(samples) and set(by_sample) == set(samples)
    return [by_sample[sample] for sample in samples] if is_named else columns
