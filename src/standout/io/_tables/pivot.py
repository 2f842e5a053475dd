"""From rows that each hold one value to a matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from standout._settings import log
from standout.errors import StandoutError, counted, listing, require
from standout.io import _limits, _vocabulary
from standout.io._parsing.table import Table
from standout.io._tables.matrix import Matrix, row_facts
from standout.io._tables.measure_words import scale_of

_MOST_CHECKED = 100


def pivot(
    table: Table,
    gene: int,
    keys: Sequence[int],
    value: int,
    rows: np.ndarray | None = None,
    *,
    apart: bool = False,
) -> Matrix:
    """Samples x genes from the rows of a mask. `apart` takes a repeated pair as a second sample.

    A column that is the same throughout each sample, or each gene, becomes an annotation.
    """
    names = table.names
    rows = np.ones(table.n_rows, bool) if rows is None else rows
    for row in table.layout.column_labels:
        require(
            not any(map(str.isdigit, row[value])),
            f"{row[value][:40]!r} in row {row[gene][:40]!r}, column {names[value]!r} is not a number.",
        )
    is_named = np.asarray((table.index(gene) != "") & (table.index(keys[0]) != ""))
    n_unnamed, rows = int((rows & ~is_named).sum()), rows & is_named
    require(rows.any(), "it holds no expression values.")
    numbers, chosen = table.values([value], gene, rows)[0], np.flatnonzero(rows)
    genes, samples = row_groups(table, [gene], chosen), row_groups(table, keys, chosen)
    if apart:
        turn = pd.Series(genes).groupby([samples, genes]).cumcount().to_numpy()
        samples = pd.factorize(samples * (turn.max() + 1) + turn)[0]
    gene_rows, sample_rows = (chosen[np.unique(side, return_index=True)[1]] for side in (genes, samples))
    _limits.require_room(len(sample_rows), len(gene_rows))
    gene_names = table.index(gene)[gene_rows]
    parts = zip(*(table.index(key)[sample_rows] for key in keys), strict=True)
    sample_names = pd.Index(["_".join(part) for part in parts], dtype=str)
    _refuse_respellings(sample_names, samples, genes)
    scale = "ct" if table.has_undetermined([value]) else scale_of(names[value])
    values = np.full((len(sample_rows), len(gene_rows)), np.nan)
    values[samples, genes] = numbers
    stored = values[samples, genes]
    if (clashes := np.flatnonzero((stored != numbers) & ~(np.isnan(stored) & np.isnan(numbers)))).size:
        if scale != "ct":
            raise StandoutError(
                f"it gives {gene_names[genes[clashes[0]]]!r} in {sample_names[samples[clashes[0]]]!r} "
                "several values. Keep one of each, or add a column that tells the replicates apart."
            )
        values[samples, genes] = pd.Series(numbers).groupby([samples, genes]).transform("mean")
        log.info("Wells of one target and sample are averaged, leaving out the undetermined.")
    of_genes, of_samples, unused = list[int](), list[int](), list[int]()
    for column in (column for column in range(len(names)) if names[column] and column not in (gene, value)):
        cells = row_groups(table, [column], chosen)
        is_of_genes = column not in keys and is_fixed(cells, genes)
        (of_genes if is_of_genes else of_samples if is_fixed(cells, samples) else unused).append(column)
    obs, var = (
        row_facts(table, of_samples, sample_names, sample_rows),
        row_facts(table, of_genes, gene_names, gene_rows),
    )
    matrix = Matrix(values, obs, var, measure=names[value], scale=scale)
    matrix.leave_out("columns", (names[column] for column in unused), "other measures and details")
    matrix.leave_out("rows", [counted(n_unnamed, "row")] * bool(n_unnamed), "without a gene or a sample")
    return matrix


def _refuse_respellings(names: pd.Index, samples: np.ndarray, genes: np.ndarray) -> None:
    """Two names that differ only in case or punctuation, and have no gene in common, are one mistyped."""
    plain = pd.factorize(names.str.normalize("NFKC").map(_vocabulary.squeezed))[0]
    for group in np.flatnonzero(np.bincount(plain) > 1)[:_MOST_CHECKED]:
        theirs = genes[plain[samples] == group]
        require(
            len(np.unique(theirs)) < len(theirs),
            f"one sample is spelled in several ways: {listing(names[plain == group])}. Spell it one way.",
        )


def row_groups(table: Table, columns: Sequence[int], rows: np.ndarray | None = None) -> np.ndarray:
    """Each row's group, counted from 0 in order of appearance."""
    groups = np.zeros(table.n_rows if rows is None else len(rows), np.int64)
    for column in columns:
        cells = (
            table.text(column).dictionary_encode().indices.to_numpy()
            if column in table.texts
            else table.numbers[column]
        )
        groups = crossed(
            groups, pd.factorize(cells if rows is None else cells[rows], use_na_sentinel=False)[0]
        )
    return groups


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The groups of rows that share both groups."""
    return pd.factorize(first * n_groups(second) + second)[0] if first.any() else second


def n_groups(groups: np.ndarray) -> int:
    return int(groups.max()) + 1


def is_fixed(cells: np.ndarray, groups: np.ndarray) -> bool:
    """Whether each group has one value."""
    last = np.empty(n_groups(groups), cells.dtype)
    last[groups] = cells
    return bool((last[groups] == cells).all())
