"""Whether a table has its genes in rows or in columns."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from standout._settings import log
from standout.errors import StandoutError, listing, option
from standout.io import _vocabulary
from standout.io._sample_sheets.sample_sheet import SampleSheet

_CONVINCING = 2
_FEWEST_JUDGED = 6
_LOPSIDED = 4


def genes_are_rows(
    corner: str,
    rows: Sequence[str],
    columns: list[str],
    worded: list[str],
    values: np.ndarray,
    sheet: SampleSheet | None,
    *,
    by_custom: bool,
) -> bool:
    """Decide by the sample sheet, else by names, shape and values, and stop if these are silent or at odds.

    `corner` heads the column of row names, `columns` head the numbers, and `worded` the columns of text.
    `values` has some of the numbers, as columns x rows. `by_custom`, the genes are the rows unless shown not
    to be.
    """
    if not columns:
        return True
    if sheet is not None and (across := sheet.lists_most(columns)) != sheet.lists_most(rows):
        return across
    # Each sign is positive for genes in rows.
    signs = [
        _vocabulary.gene_likeness(rows),
        -_vocabulary.gene_likeness(columns),
        2 * (_vocabulary.names_genes(corner) - _vocabulary.names_samples(corner)),
        any(_vocabulary.describes_genes(name) for name in worded + columns[:10] if not name.isupper())
        - 2 * any(map(_vocabulary.describes_samples, worded)),
        _shape_sign(len(rows), len(columns)),
        _is_series(columns) - _is_series(rows),
        _level_sign(values),
    ]
    total = sum(signs)
    if abs(total) < _CONVINCING:
        if by_custom:
            return True
        if total == 0 or min(signs) < 0 < max(signs):
            raise StandoutError(
                f"its genes could be the {len(rows):,} rows ({listing(rows[:2])}) or the {len(columns):,} "
                f"columns ({listing(columns[:2])}). Pass {option('genes', 'rows')} or "
                f"{option('genes', 'columns')}."
            )
        taken, other = ("rows", "columns") if total > 0 else ("columns", "rows")
        log.info(f"Taking the {taken} to be genes. If they are samples, pass {option('genes', other)}.")
    return total > 0


def _is_series(names: Sequence[str]) -> bool:
    """Samples are often numbered, as in PT001 and PT002. So are some genes, whose names say so."""
    some = _vocabulary.spread(names)
    stems = {re.sub(r"\d+", "0", name) for name in some}
    is_numbered = len(stems) == 1 and re.fullmatch(r"\D+0", stems.pop()) is not None
    return len(some) >= _FEWEST_JUDGED and is_numbered and not _vocabulary.gene_likeness(some)


def _level_sign(values: np.ndarray) -> int:
    """Genes differ in level far more than samples do, unless they were centred."""
    if min(values.shape) < _FEWEST_JUDGED:
        return 0
    ranks = pd.DataFrame(pd.Series(values.ravel()).rank(pct=True).to_numpy().reshape(values.shape))
    of_rows, of_columns = ranks.mean(axis=0).std(), ranks.mean(axis=1).std()
    if not max(of_rows, of_columns) > 0.2:  # The SD of all ranks is 0.29.
        return 0
    return 2 * (int(of_rows > _LOPSIDED * of_columns) - int(of_columns > _LOPSIDED * of_rows))


def _shape_sign(n_rows: int, n_columns: int) -> int:
    """Genes usually far outnumber samples, and are usually the rows."""
    direction = 1 if n_rows > n_columns else -1
    longer, shorter = max(n_rows, n_columns), min(n_rows, n_columns)
    if longer >= max(5000, 5 * shorter):
        return 2 * direction
    return direction if longer >= max(1000, 2 * shorter) or n_rows >= max(100, 5 * n_columns) else 0
