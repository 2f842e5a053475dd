"""Tables that give several measures for each sample, as in S1_count, S1_fpkm, S2_count, S2_fpkm."""

import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from standout.errors import listing, require
from standout.io import _vocabulary
from standout.io._parsing.table import Table
from standout.io._tables.families import BARE, Families, family_of, full_headers, grids
from standout.io._tables.hints import Hints
from standout.io._tables.measure_words import choose_measure, is_measure, preference, scale_of, split_measure
from standout.io._tables.value_signs import are_other_kinds

_MOST_COLUMNS = 20_000
_MOST_OUTSIDE = 200
_JUDGED_ROWS = 500
_JUDGED_SAMPLES = 20
_AGREEING = 0.7


class Measures(NamedTuple):
    """`samples` has the sample's name for each column of the chosen measure."""

    chosen: str
    samples: dict[int, str]
    others: list[int]


def find_measures(table: Table, columns: list[int], hints: Hints, *, are_samples: bool) -> Measures | None:
    """Choose one measure, if these columns of numbers come in families. The columns may also be genes."""
    if hints.measure == "none" or len(columns) > _MOST_COLUMNS:
        return None
    headers = full_headers(table.layout, columns)
    families = _of_one_sample(headers, hints.lone_sample) if are_samples else None
    if families is None:
        found = (grid for grid in grids(headers) if _are_measures(grid, table, headers, hints, are_samples))
        families = max(found, key=_merit, default=None) or _named_family(headers, hints.measure)
    if families is None:
        return _only_measure({column: table.names[column] for column in columns}) if are_samples else None
    listed = _listed_in_full(families, table, hints)
    if len(listed) > 1 and hints.measure is None:
        return None
    has_only_companions = BARE in families and all(
        preference(m) is None and is_measure(m) for m in families.keys() - {BARE}
    )
    is_plain = has_only_companions and not _may_be_groups(families, table)
    default = listed[0] if listed else BARE if is_plain else None
    chosen = choose_measure(list(families), hints.measure, default)
    samples = {
        column: table.names[column] if chosen in listed else name for name, column in families[chosen].items()
    }
    others = {column for family in families.values() for column in family.values()} - samples.keys()
    return Measures(chosen, samples, sorted(others))


def _of_one_sample(headers: dict[int, str], sample: str) -> Families | None:
    """A file whose columns are the measures themselves: count, TPM and FPKM."""
    rest = {name: column for column, name in headers.items() if not _vocabulary.describes_genes(name)}
    is_lone = all(map(is_measure, rest)) and any(preference(name) is not None for name in rest)
    repeats = sum(name in rest for name in headers.values()) > len(rest)
    return {name: {sample: column} for name, column in rest.items()} if is_lone and not repeats else None


def _merit(grid: Families) -> tuple[bool, float, int, int]:
    """S1_read_count beside S1_read_tpm splits where the words are known, and else leaves the fewest."""
    n_columns = sum(map(len, grid.values()))
    has_expression = any(preference(measure) is not None for measure in grid)
    return has_expression, n_columns, sum(map(is_measure, grid)), -len(grid)


def _are_measures(
    grid: Families, table: Table, headers: dict[int, str], hints: Hints, are_samples: bool
) -> bool:
    """P1_liver, P1_lung and WKY_1, SD_1 are grids too. Measures show in their words, or in their values."""
    if hints.measure is not None:
        return _vocabulary.squeezed(hints.measure) in map(_vocabulary.squeezed, grid)
    shared = _shared(grid)
    inside = {column for family in grid.values() for column in family.values()}
    if len(headers) > _MOST_OUTSIDE + 2 * len(inside):
        return False
    outside = [name for column, name in headers.items() if column not in inside and not _is_a_fact(name)]
    units = [word for word in grid if preference(word) is not None and not _is_a_fact(word)]
    # Means and errors beside the replicates that they come from are not the samples.
    if len(outside) >= (len(inside) if units else len(shared)):
        return False
    is_known = all(word == BARE or is_measure(word) for word in grid)
    are_numbered = all(name.isdigit() for name in shared)  # CT_1 and SD_1 may be a control and a rat.
    if is_known and are_samples and BARE not in grid and _may_be_groups(grid, table):
        return _are_recomputed(grid, table)
    if is_known and (not are_numbered or len(units) > 1 or any(map(_is_a_fact, grid))):
        return True
    if not are_samples or len(shared) < 2:
        return False
    if any(len(unit) > 2 for unit in units) and not are_numbered:
        return True
    may_differ = bool(units) or len(shared) >= len(grid)
    return (may_differ and _differ_in_kind(grid, table)) or _are_recomputed(grid, table)


def _is_a_fact(name: str) -> bool:
    return _vocabulary.describes_genes(name) or _vocabulary.statistic_in(name) is not None


def _shared(grid: Families) -> list[str]:
    return [name for name in next(iter(grid.values())) if all(name in family for family in grid.values())]


def _some_values(grid: Families, table: Table) -> list[np.ndarray]:
    """For each family, the same samples x the same genes."""
    samples = _shared(grid)[:_JUDGED_SAMPLES]
    rows = np.arange(0, table.n_rows, 1 + table.n_rows // _JUDGED_ROWS)
    return [table.numbers[np.ix_([family[name] for name in samples], rows)] for family in grid.values()]


def _are_recomputed(grid: Families, table: Table) -> bool:
    """A normalised, logged or imputed copy keeps a sample's order of genes, which no other sample has."""
    first, *others = _some_values(grid, table)

    def keeps_order(one: np.ndarray, other: np.ndarray) -> bool:
        both = np.stack([other, one])[:, np.isfinite(one + other) & (one != 0)]
        steps = np.diff(both[0, np.lexsort(both)])
        return bool((steps > 0).sum() >= _JUDGED_SAMPLES and not (steps < 0).any())

    return not any(map(keeps_order, first, first[1:])) and any(
        all(map(keeps_order, first, other)) for other in others
    )


def _differ_in_kind(grid: Families, table: Table) -> bool:
    """Whether some family holds another kind of number than the first, or is a limit to one side of it."""
    first, *others = _some_values(grid, table)
    return table.n_rows >= _JUDGED_SAMPLES and any(
        are_other_kinds(other, first).mean() > 0.8 or _is_one_sided(other, first, 500) for other in others
    )


def _may_be_groups(grid: Families, table: Table) -> bool:
    """CT and SD are also controls and the sleep-deprived, and upper and lower are lobes of a lung.

    Groups hold one kind of number, at one level, and order the genes alike.
    """
    if not all(len(word) <= 2 or word.lower() in (BARE, "upper", "lower") for word in grid):
        return False
    first, *others = _some_values(grid, table)
    ranks = pd.DataFrame({i: each.ravel() for i, each in enumerate([first, *others])}).corr("spearman")
    return bool((ranks[0] > _AGREEING).all()) and not any(
        are_other_kinds(other, first).any() or _is_one_sided(other, first, 5) for other in others
    )


def _is_one_sided(one: np.ndarray, other: np.ndarray, odds: int) -> bool:
    fewer, more = sorted([np.count_nonzero(one < other), np.count_nonzero(one > other)])
    return bool(odds * fewer < more and 4 * more > one.size)


def _named_family(headers: dict[int, str], measure: str | None) -> Families | None:
    """The columns that have the user's measure in their names, where no other family stands beside them."""
    if measure is None:
        return None
    family = family_of(measure, headers)
    require(
        family, f"it has no measure {measure!r}. Its columns of numbers are {listing(headers.values(), 12)}."
    )
    return {measure: family}


def _only_measure(headers: dict[int, str]) -> Measures | None:
    """Most columns may name one unit, as S1_TPM does. They keep their names, and the rest stand apart."""
    some = [headers[column] for column in list(headers)[:: 1 + len(headers) // _JUDGED_ROWS]]
    words = Counter(word for sample, word in map(split_measure, some) if not _is_a_fact(sample))
    word = max(words, key=lambda word: words[word], default="")
    if not scale_of(word) or 2 * words[word] <= max(4, words.total()):
        return None
    return Measures(word, {column: name for column, name in headers.items() if word in name}, [])


def _listed_in_full(families: Families, table: Table, hints: Hints) -> list[str]:
    """The measures whose headers the sample sheet has as names of samples."""
    columns = [(word, c) for word, family in families.items() for c in family.values() if word != BARE]
    if hints.sheet is None or not columns:
        return []
    listed = hints.sheet.lists([table.names[column] for _, column in columns])
    uses = Counter(word for word, _ in itertools.compress(columns, listed))
    return [word for word in uses if 2 * uses[word] > len(families[word])]
