"""Whether a table has its genes in rows or in columns."""

from collections.abc import Sequence

from standout._settings import log
from standout.errors import StandoutError, listing
from standout.io import _vocabulary
from standout.io._sample_sheets.sample_sheet import SampleSheet

_CONVINCING = 2


def genes_are_rows(
    corner: str, rows: Sequence[str], columns: list[str], worded: list[str], sheet: SampleSheet | None
) -> bool:
    """Decide by the sample sheet, else by the names and the shape, and stop if these are silent or at odds.

    `corner` heads the column of row names, `columns` head the numbers, and `worded` the columns of text.
    """
    if not columns:
        return True
    if sheet is not None:
        across, down = sheet.share_listed(columns), sheet.share_listed(rows)
        if max(across, down) >= 0.5 > min(across, down):
            return across > down
    # Each sign is positive for genes in rows.
    signs = [
        _vocabulary.gene_likeness(rows),
        -_vocabulary.gene_likeness(columns),
        2 * (_vocabulary.names_genes(corner) - _vocabulary.names_samples(corner)),
        any(_vocabulary.describes_genes(name) for name in worded + columns[:10] if not name.isupper())
        - 2 * any(map(_vocabulary.describes_samples, worded)),
        _shape_sign(len(rows), len(columns)),
    ]
    total = sum(signs)
    if abs(total) < _CONVINCING:
        if total == 0 or min(signs) < 0 < max(signs):
            raise StandoutError(
                f"its genes could be the {len(rows):,} rows ({listing(rows[:2])}) or the {len(columns):,} "
                f"columns ({listing(columns[:2])}). Pass genes='rows' or genes='columns'."
            )
        taken, other = ("rows", "columns") if total > 0 else ("columns", "rows")
        log.info(f"Taking the {taken} to be genes. If they are samples, pass genes={other!r}.")
    return total > 0


def _shape_sign(n_rows: int, n_columns: int) -> int:
    """Genes usually far outnumber samples, and are usually the rows."""
    direction = 1 if n_rows > n_columns else -1
    longer, shorter = max(n_rows, n_columns), min(n_rows, n_columns)
    if longer >= max(5000, 5 * shorter):
        return 2 * direction
    return direction if longer >= max(1000, 2 * shorter) or n_rows >= max(100, 5 * n_columns) else 0
