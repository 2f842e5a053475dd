"""Long tables, which have a row for each gene in each sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from standout._settings import log
from standout.errors import StandoutError, counted, listing, option, require
from standout.io import _limits, _vocabulary
from standout.io._parsing.table import Table
from standout.io._tables.columns import Columns
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, row_facts
from standout.io._tables.measure_words import choose_measure, is_measure, preference, scale_of

_MOST_COLUMNS = 100
_SPARSEST = 5  # A long table has a row for at least one in so many pairs of gene and sample.


def read_long(table: Table, found: Columns, hints: Hints) -> Matrix | None:
    """Pivot the table, if a column of genes and one or more of samples together identify its rows."""
    if len(found.used) > _MOST_COLUMNS or hints.measure == "none":
        return None
    names = table.names
    labels = [c for c in found.used if c in found.worded or _vocabulary.names_labels(names[c])]
    gene = _gene_column(table, labels, hints) if len(labels) > 1 else None
    keys = None if gene is None else _sample_columns(table, gene, labels)
    if gene is None or not keys:
        return None
    genes, samples = _codes(table, [gene]), _codes(table, keys)
    named = hints.annotation_names(names)
    numeric = [
        c
        for c in found.used
        if c not in labels and c not in found.empty and names[c] and names[c] not in named
    ]
    table.parse(numeric)
    varying = [c for c in numeric if not any(_is_fixed(_codes(table, [c]), by) for by in (genes, samples))]
    offered = (
        numeric if hints.measure else [c for c in numeric if preference(names[c]) is not None] or varying
    )
    if not offered:
        return None
    others = [names[column] for column in varying if not is_measure(names[column])]
    require(
        hints.measure or len(offered) == 1 or len(others) < len(offered),
        f"it is a long table with several columns of values: {listing(others)}. Pass the one to analyse, as "
        f"in {option('measure', names[offered[0]])}. If each is a sample, give each row a name of its own.",
    )
    measure = choose_measure([names[column] for column in offered], hints.measure)
    return pivot(table, gene, keys, names.index(measure))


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
    n_unnamed, rows = np.count_nonzero(rows & ~is_named), rows & is_named
    require(rows.any(), "it holds no expression values.")
    numbers, chosen = table.values([value], gene, rows)[0], np.flatnonzero(rows)
    genes, samples = _codes(table, [gene], chosen), _codes(table, keys, chosen)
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
        cells = _codes(table, [column], chosen)
        is_of_genes = column not in keys and _is_fixed(cells, genes)
        (of_genes if is_of_genes else of_samples if _is_fixed(cells, samples) else unused).append(column)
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
    for group in np.flatnonzero(np.bincount(plain) > 1)[:_MOST_COLUMNS]:
        theirs = genes[plain[samples] == group]
        require(
            len(np.unique(theirs)) < len(theirs),
            f"one sample is spelled in several ways: {listing(names[plain == group])}. Spell it one way.",
        )


def _codes(table: Table, columns: Sequence[int], rows: np.ndarray | None = None) -> np.ndarray:
    """Each row's group, counted from 0 in order of appearance."""
    groups = np.zeros(table.n_rows if rows is None else len(rows), np.int64)
    for column in columns:
        cells = (
            table.text(column).dictionary_encode().indices.to_numpy()
            if column in table.texts
            else table.numbers[column]
        )
        groups = _crossed(
            groups, pd.factorize(cells if rows is None else cells[rows], use_na_sentinel=False)[0]
        )
    return groups


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first * _count(second) + second)[0] if first.any() else second


def _count(groups: np.ndarray) -> int:
    return int(groups.max()) + 1


def _is_fixed(cells: np.ndarray, groups: np.ndarray) -> bool:
    """Whether each group has one value."""
    last = np.empty(_count(groups), cells.dtype)
    last[groups] = cells
    return bool((last[groups] == cells).all())


def _gene_column(table: Table, labels: list[int], hints: Hints) -> int | None:
    """The finest column of genes, if its names repeat as they would with two samples or more."""
    chosen = hints.id_position(table.names)
    candidates = [column for column in labels if _vocabulary.names_genes(table.names[column])] or [
        column
        for column in labels
        if not _vocabulary.names_labels(table.names[column]) or _vocabulary.names_an_axis(table.names[column])
        if not _vocabulary.names_samples(table.names[column])
        and _vocabulary.gene_likeness(table.text(column)[:5000].unique().to_pylist()) > 0
    ]
    counts = {
        column: _count(_codes(table, [column])) for column in (candidates if chosen is None else [chosen])
    }
    is_id = {column: not _vocabulary.names_symbols(table.names[column]) for column in counts}
    gene = max(counts, key=lambda column: (is_id[column], counts[column]), default=None)
    return gene if gene is not None and 1.5 * max(counts.values()) <= table.n_rows else None


def _sample_columns(table: Table, gene: int, labels: list[int]) -> list[int] | None:
    """The fewest columns that tell each gene's rows apart, taking first those whose headers name samples."""
    genes = _codes(table, [gene])
    groups = {column: _codes(table, [column]) for column in labels if table.names[column]}
    groups = {column: cells for column, cells in groups.items() if not _is_fixed(cells, genes)}
    is_ct = any(scale_of(name) == "ct" for name in table.names)
    keys: list[int] = []
    samples, n_pairs = np.zeros(table.n_rows, np.int64), _count(genes)
    while n_pairs < table.n_rows:
        merits = {}
        for column in groups.keys() - set(keys):
            finer = _crossed(samples, groups[column])
            n_finer = _count(_crossed(finer, genes))
            header = table.names[column]
            is_named = _vocabulary.names_samples(header)
            # The wells of a qPCR plate repeat a sample, and a column such as a flag varies without design.
            is_factor = (
                is_named or (_vocabulary.names_labels(header) and not is_ct) or n_finer >= 1.3 * n_pairs
            )
            is_dense = _count(finer) * _count(genes) <= (_SPARSEST if is_named else 1.5) * n_finer
            if n_finer > n_pairs and is_factor and is_dense:
                merits[column] = (is_named, n_finer, -_count(finer), -column)
        if not merits:
            break
        keys.append(max(merits, key=lambda column: merits[column]))
        samples, n_pairs = _crossed(samples, groups[keys[-1]]), merits[keys[-1]][1]
    is_named = any(_vocabulary.names_samples(table.names[key]) for key in keys)
    return sorted(keys) if is_named or n_pairs == table.n_rows else None
