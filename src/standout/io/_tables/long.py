"""Long tables, which have a row for each gene in each sample."""

import numpy as np

from standout.errors import listing, option, require
from standout.io import _vocabulary
from standout.io._parsing.table import Table
from standout.io._tables.columns import Columns
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix
from standout.io._tables.measure_words import choose_measure, is_measure, preference, scale_of
from standout.io._tables.pivot import crossed, is_fixed, n_groups, pivot, row_groups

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
    genes, samples = row_groups(table, [gene]), row_groups(table, keys)
    named = hints.annotation_names(names)
    numeric = [
        c
        for c in found.used
        if c not in labels and c not in found.empty and names[c] and names[c] not in named
    ]
    table.parse(numeric)
    varying = [c for c in numeric if not any(is_fixed(row_groups(table, [c]), by) for by in (genes, samples))]
    offered = (
        numeric if hints.measure else [c for c in numeric if preference(names[c]) is not None] or varying
    )
    if not offered:
        return None
    others = [names[column] for column in varying if not is_measure(names[column])]
    has_unit = any(scale_of(names[column]) for column in offered)  # A mere "mean" may be of the others.
    require(
        hints.measure or has_unit or len(offered) == 1 or len(others) < len(offered),
        f"it is a long table with several columns of values: {listing(others)}. Pass the one to analyse, as "
        f"in {option('measure', names[offered[0]])}. If each is a sample, give each row a name of its own.",
    )
    measure = choose_measure([names[column] for column in offered], hints.measure)
    return pivot(table, gene, keys, names.index(measure))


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
        column: n_groups(row_groups(table, [column]))
        for column in (candidates if chosen is None else [chosen])
    }
    is_id = {column: not _vocabulary.names_symbols(table.names[column]) for column in counts}
    gene = max(counts, key=lambda column: (is_id[column], counts[column]), default=None)
    return gene if gene is not None and 1.5 * max(counts.values()) <= table.n_rows else None


def _sample_columns(table: Table, gene: int, labels: list[int]) -> list[int] | None:
    """The fewest columns that tell each gene's rows apart, taking first those whose headers name samples."""
    genes = row_groups(table, [gene])
    groups = {column: row_groups(table, [column]) for column in labels if table.names[column]}
    groups = {column: cells for column, cells in groups.items() if not is_fixed(cells, genes)}
    is_ct = any(scale_of(name) == "ct" for name in table.names)
    keys: list[int] = []
    samples, n_pairs = np.zeros(table.n_rows, np.int64), n_groups(genes)
    while n_pairs < table.n_rows:
        merits = {}
        for column in groups.keys() - set(keys):
            finer = crossed(samples, groups[column])
            n_finer = n_groups(crossed(finer, genes))
            header = table.names[column]
            is_named = _vocabulary.names_samples(header)
            # The wells of a qPCR plate repeat a sample, and a column such as a flag varies without design.
            is_factor = (
                is_named or (_vocabulary.names_labels(header) and not is_ct) or n_finer >= 1.3 * n_pairs
            )
            is_factor &= not (is_ct and keys and _vocabulary.squeezed(header).startswith("well"))
            is_dense = n_groups(finer) * n_groups(genes) <= (_SPARSEST if is_named else 1.5) * n_finer
            if n_finer > n_pairs and is_factor and is_dense:
                merits[column] = (is_named, n_finer, -n_groups(finer), -column)
        if not merits:
            break
        keys.append(max(merits, key=lambda column: merits[column]))
        samples, n_pairs = crossed(samples, groups[keys[-1]]), merits[keys[-1]][1]
    is_named = any(_vocabulary.names_samples(table.names[key]) for key in keys)
    return sorted(keys) if is_named or n_pairs == table.n_rows else None
