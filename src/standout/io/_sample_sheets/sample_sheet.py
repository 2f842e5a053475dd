"""Sample sheets, joined to the samples by name and never by position."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import listing, option, require
from standout.io import _names, _vocabulary
from standout.io._parsing.small_tables import read_rows
from standout.io._sample_sheets.matching import match_names
from standout.io._sample_sheets.sheet_table import SheetTable
from standout.model.reading import LeftOut, record_left_out

_OTHER_NAMES = ("title", "file", "description")


class _Join(NamedTuple):
    """Sample i goes by `names[i]`, and stands in row `rows[i]` of the sheet's column `key`, or -1."""

    table: SheetTable
    key: str
    names: np.ndarray
    rows: np.ndarray
    merit: tuple[int, ...]


class SampleSheet:
    """Annotations with one row a sample, or one row for each value of a column that obs has too."""

    def __init__(self, source: Path | pd.DataFrame, key: str | None) -> None:
        if isinstance(source, pd.DataFrame):
            tables = [SheetTable.from_frame(source)]
        else:
            tables = [table for found in read_rows(source) if (table := SheetTable.from_rows(*found))]
        require(tables, "it needs a header, a column of sample names and a column that describes them.")
        self._headers = [name for table in tables for name in table.text]
        self._columns = [
            (table.with_runs_joined(name), name)
            for table in tables
            for name in table.text
            if key in (None, name)
        ]
        self._keys = [
            (table, name) for table, name in self._columns if key or _could_name_samples(table, name)
        ]
        require(
            self._keys,
            f"{option('sample_column', key)} is not among the sample sheet's columns, "
            f"{listing(self._headers, 12)}.",
        )

    def lists(self, names: Sequence[str]) -> np.ndarray:
        """Which of `names` the sheet's column of samples lists. None, if it knows them by other names."""
        found = [
            (match_names(names, table.text[key].tolist()) >= 0, len(table.text)) for table, key in self._keys
        ]
        listed, n_rows = max(found, key=lambda pair: pair[0].sum())
        return listed & (2 * listed.sum() >= min(n_rows, len(names)))

    def lists_most(self, names: Sequence[str]) -> bool:
        """Whether one column lists at least half of `names`."""
        some = _vocabulary.spread(names)
        columns = (table.text[key] for table, key in self._keys if 2 * len(table.text) >= len(names))
        return any(np.mean(match_names(some, column.tolist()) >= 0) >= 0.5 for column in columns)

    def annotate(self, adata: AnnData, *, drop_unlisted: bool) -> AnnData:
        """Add the sheet's columns to obs."""
        join = self._best_join(adata.obs)
        _account_for_unmatched(join, drop_unlisted=drop_unlisted)
        listed = join.rows >= 0
        if not listed.all():
            require(
                adata.X is None or hasattr(adata.X, "copy"),
                "Samples cannot be left out of data that stays on disk. List them all, or pass "
                f"{option('backed', False)}.",
            )
            unlisted = LeftOut("samples", adata.obs_names[~listed].tolist(), "not in the sample sheet")
            adata = adata[listed].copy()
            record_left_out(adata, [unlisted])
        spellings = zip(join.names[listed], join.table.text[join.key].iloc[join.rows[listed]], strict=True)
        if respelt := {ours: theirs for ours, theirs in spellings if ours != theirs}:
            log.info(f"Matched {listing(respelt, 3)} to the sample sheet's {listing(respelt.values(), 3)}.")
        facts = join.table.typed.iloc[join.rows[listed]].set_axis(adata.obs_names)
        if join.key in adata.obs or join.key in ("unnamed", "index"):
            facts = facts.drop(columns=join.key)
        if replaced := facts.columns.intersection(adata.obs.columns).tolist():
            log.info(f"The sample sheet replaces the columns {listing(replaced)}.")
        adata.obs = pd.concat([adata.obs.drop(columns=replaced), facts], axis=1)
        return adata

    def _best_join(self, obs: pd.DataFrame) -> _Join:
        joins = list(self._joins(obs))
        best = max(joins, key=lambda join: join.merit)
        require(
            best.merit[1],
            f"No column of the sample sheet names the samples ({listing(obs.index, 3)}). Its columns are "
            f"{listing(self._headers)}, and {best.key!r} holds {listing(best.table.text[best.key], 3)}. "
            f"Correct the names, or pass the column that has them as {option('sample_column')}.",
        )
        repeated = pd.unique(best.names[pd.Index(best.names).duplicated()])
        require(
            best.key in obs or not len(repeated),
            f"Several samples share the names {listing(repeated)}. Give each its own.",
        )
        rivals = [j.key for j in joins if j.merit == best.merit and not np.array_equal(j.rows, best.rows)]
        require(
            not rivals,
            f"The sample sheet's columns {listing([best.key, *rivals])} all name the samples, in different "
            f"orders. Pass one, as in {option('sample_column', best.key)}.",
        )
        return best

    def _joins(self, obs: pd.DataFrame) -> Iterator[_Join]:
        """Each column of the sheet against each kind of name that the samples have."""
        others = [obs[name] for name in _OTHER_NAMES if name in obs and obs[name].is_unique]
        for table, key in self._columns:
            listed = table.text[key]
            shared = [obs[key]] if key in obs else []
            for rank, source in enumerate([obs.get(_names.ORIGINAL, obs.index), *others, *shared]):
                codes, labels = pd.factorize(source, use_na_sentinel=False)
                names = np.array([str(label).strip() for label in labels], object)
                rows = match_names(names.tolist(), listed.tolist())
                found = (rows >= 0) | (pd.Index(names).isin(listed) & (rank == 0))
                if found.all() or len(self._columns) == 1 or _could_name_samples(table, key):
                    n_found = int(np.count_nonzero(found[codes]))
                    # A column headed "sample" beats row numbers that fit better only because it has a typo.
                    merit = (key.lower().startswith("sample") and 2 * n_found > len(obs), n_found, -rank)
                    yield _Join(table, key, names[codes], rows[codes], merit)


def _could_name_samples(table: SheetTable, header: str) -> bool:
    """Numbers such as ages may equal the names of numbered samples by chance."""
    is_text = not pd.api.types.is_numeric_dtype(table.typed[header])
    return is_text or header == table.text.columns[0] or _vocabulary.names_an_axis(header)


def _account_for_unmatched(join: _Join, *, drop_unlisted: bool) -> None:
    listed = join.table.text[join.key]
    unlisted = pd.unique(join.names[join.rows < 0])
    twice = np.intersect1d(unlisted, listed[listed.duplicated()].to_numpy(object))
    require(not len(twice), f"The sample sheet has conflicting rows for {listing(twice)}. Keep one of each.")
    spare = listed[~np.isin(np.arange(len(listed)), join.rows) & (listed != "")].tolist()
    lacking = f"The sample sheet lists {listing(spare)}, which the data lacks." if spare else ""
    if len(unlisted):
        problem = f"The sample sheet's column {join.key!r} does not list {listing(unlisted)}."
        advice = f"Correct the names, or pass {option('drop_unlisted', True)} to leave out the unlisted."
        require(drop_unlisted, " ".join(filter(None, [problem, lacking, advice])))
        log.warning(f"{problem} Left out {np.count_nonzero(join.rows < 0):,} of {len(join.rows):,} samples.")
    if lacking:
        log.warning(lacking)
