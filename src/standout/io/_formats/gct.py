"""GCT 1.2 and 1.3, from GenePattern, GTEx and the Connectivity Map."""

import itertools
import re

import numpy as np
import pandas as pd

from standout.errors import require
from standout.io._parsing.labels import as_labels
from standout.io._parsing.layout import Layout, filled_after, layout_at
from standout.io._parsing.rows import Row, first_cell, n_filled
from standout.io._parsing.table import Table
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, from_columns

NAME = "GCT"
_MISSING = -666
_MISSING_LABELS = ["-666", "-666.0"]
_TOP_ROWS = 50


def lay_out(rows: list[Row]) -> Layout | None:
    if (found := _sizes(rows)) is None:
        return None
    line, (*_, n_labels) = found
    top = next((i for i in range(line + 1, len(rows)) if 2 * n_filled(rows[i]) > len(rows[i]) > 1), len(rows))
    top, *labels = filled_after(rows, top - 1, 1 + n_labels)
    return layout_at(rows, top, labels)


def read(table: Table, hints: Hints) -> Matrix | None:
    if (found := _sizes(table.layout.preamble)) is None:
        return None
    n_genes, n_samples, n_described, _ = found[1]
    first, *others = [column for column, name in enumerate(table.names) if name] or [0]
    samples = [(table.names[column], column) for column in others[n_described:]]
    matrix = from_columns(table, hints, first, samples, others[:n_described])
    require(
        len(samples) == n_samples and len(matrix.var) <= n_genes <= table.n_rows,
        f"its second line promises {n_genes:,} genes and {n_samples:,} samples, but it holds "
        f"{len(matrix.var):,} and {len(samples):,}. If it is not cut short, correct that line.",
    )
    marked = matrix.values == _MISSING
    # Early Affymetrix intensities go far below zero, and are then -666 by chance.
    if marked.any() and marked.sum() > np.count_nonzero(abs(matrix.values - _MISSING) < 100) / 2:
        matrix.values[marked] = np.nan
    matrix.obs, matrix.var = _without_marks(matrix.obs), _without_marks(matrix.var)
    return matrix


def _sizes(rows: list[Row]) -> tuple[int, list[int]] | None:
    """The row that counts genes, samples, gene annotations and sample annotations, and those counts."""
    filled = [i for i, row in enumerate(rows[:_TOP_ROWS]) if any(row)]
    for version, line in itertools.pairwise(filled):
        if re.fullmatch(r"#1[.,][23]", first_cell(rows[version])):
            counts = " ".join(rows[line]).split()
            require(
                len(counts) in (2, 4) and all(re.fullmatch(r"[0-9]{1,9}(\.0+)?", count) for count in counts),
                "the second line of a GCT file must give the numbers of genes and samples.",
            )
            return line, [*(int(float(count)) for count in counts), 1, 0][:4]
    return None


def _without_marks(facts: pd.DataFrame) -> pd.DataFrame:
    for name in facts:
        if (marked := facts[name].isin([_MISSING, *_MISSING_LABELS])).any():
            cells = facts[name].astype(str).mask(marked | facts[name].isna(), "")
            facts = facts.assign(**{name: as_labels(cells.tolist(), name).array})
    return facts
