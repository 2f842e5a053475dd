"""Columns of obs, read as labels that group the samples."""

import functools
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout.errors import StandoutError, listing, option, require
from standout.model.matrix import is_dask
from standout.model.name_stems import NAME_STEM, name_stem

WITHOUT_COLUMN = {"subject": "each sample is a different subject", "region": "there is only one region"}


@dataclass(frozen=True)
class Grouping:
    """Sample i has the label `labels[codes[i]]`. `column` is None when no column of obs gave the labels."""

    role: str
    column: str | None
    labels: pd.Index
    codes: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_identity(self) -> bool:
        """Whether the groups are the samples themselves, in their order."""
        return np.array_equal(self.codes, np.arange(len(self.codes)))

    @functools.cached_property
    def first_samples(self) -> NDArray[np.intp]:
        first = np.full(len(self), len(self.codes))
        np.minimum.at(first, self.codes, np.arange(len(self.codes)))
        return first

    def mean(self, values: NDArray[Any]) -> NDArray[Any]:
        """Samples x genes to groups x genes: replicates averaged, NaN left out."""
        if self.is_identity:  # Loading numba would take half a second.
            return values
        from standout.numerics.group_mean import group_mean

        return group_mean(values, self.codes, len(self))

    def positions(self, labels: Any, option: str) -> NDArray[np.intp]:
        """Where the label or labels that the user gave for `option` stand in `self.labels`."""
        places = {label: place for place, label in enumerate(self.labels.tolist())}
        wanted = [_text(label) for label in np.atleast_1d(np.asarray(labels, dtype=object))]
        if absent := [label for label in wanted if label not in places]:
            where = f"obs[{self.column!r}]" if self.column not in (None, NAME_STEM) else "the object"
            raise StandoutError(
                f"{option}: there is no {listing(absent)} in {where}, which holds {listing(self.labels, 12)}."
            )
        return np.array([places[label] for label in wanted], np.intp)


def load_annotations(adata: AnnData) -> None:
    """anndata's `read_lazy` leaves even obs, var and uns on disk. They are small, and results join them."""
    require(
        isinstance(adata, AnnData),
        f"Expected an AnnData of samples x genes, not {type(adata).__name__}. See so.read.",
    )
    if not (isinstance(adata.obs, pd.DataFrame) and isinstance(adata.var, pd.DataFrame)):
        adata.obs, adata.var, adata.uns = _loaded(adata.obs), _loaded(adata.var), _loaded(dict(adata.uns))


def _loaded(value: Any) -> Any:
    if hasattr(value, "to_memory"):
        return value.to_memory()
    if isinstance(value, dict):
        return {name: _loaded(entry) for name, entry in value.items()}
    return value.compute() if is_dask(value) else value


def column_of(adata: AnnData, column: str, name: str) -> pd.Series:
    """`obs[column]`, or an error that names the option `name` and lists the columns."""
    if column == NAME_STEM and column not in adata.obs:
        return adata.obs_names.map(name_stem).to_series()
    if column not in adata.obs:
        advice = (
            f"Its columns are {listing(adata.obs, 12)}; name one with {option(name)}."
            if adata.obs.shape[1]
            else f"It is empty: give a sample sheet with {option('samples')} when reading the data."
        )
        if column == name and name in WITHOUT_COLUMN:
            advice += f" If {WITHOUT_COLUMN[name]}, pass {option(name, None)}."
        raise StandoutError(f"The sample table (obs) has no column {column!r}. {advice}")
    return adata.obs[column]


def grouping(adata: AnnData, column: str | None, role: str, option: str | None = None) -> Grouping:
    """Group the samples by a column, or each on its own. `option`, by default `role`, is named in errors."""
    load_annotations(adata)
    if column is None:
        if not adata.obs_names.is_unique:
            twice = adata.obs_names[adata.obs_names.duplicated()].unique()
            raise StandoutError(
                f"Each sample is taken as a {role}, but these names repeat: {listing(twice)}."
            )
        return Grouping(role, None, adata.obs_names.rename(None), np.arange(adata.n_obs))
    values = column_of(adata, column, option or role)
    if values.dtype == object:
        values = values.map(_text, na_action="ignore")
    codes, distinct = pd.factorize(values.array if values.dtype == "category" else values, sort=True)
    names = [_text(label) for label in distinct.tolist()]
    missing = np.array([not name.strip() for name in names] + [True])[codes]
    if missing.any():
        raise StandoutError(
            f"obs[{column!r}] has no label for samples {listing(adata.obs_names[missing])}. "
            "Label them or leave them out."
        )
    _refuse_lookalikes(names, column)
    return Grouping(role, column, pd.Index(names), codes)


def placeholders(labels: pd.Index, role: str) -> list[str]:
    """The labels that name no one donor or cell type, as CELLxGENE and demultiplexing tools write them."""
    folded = {label: label.strip().casefold() for label in labels}
    words = {"unknown", "unassigned", "doublet", "doublets", "multiplet"}
    if role == "subject":
        words |= {"pooled"} | ({"negative"} if "doublet" in folded.values() else set())  # Seurat's hashtags.
    return [label for label, word in folded.items() if word in words]


def _text(label: object) -> str:
    """Numbers as people write them: an ID column with a gap is read as 1.0, 2.0."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def _refuse_lookalikes(names: list[str], column: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        if plain in seen:
            raise StandoutError(
                f"Labels of obs[{column!r}] differ only in case, spaces or a final dot: {seen[plain]!r} and "
                f"{name!r}. Spell them alike if they are the same, or more differently if not."
            )
        seen[plain] = name
