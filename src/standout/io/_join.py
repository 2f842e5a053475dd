"""Several inputs joined on the genes that they share."""

from collections.abc import Mapping

import anndata
import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import listing, require
from standout.io import _names, _tenx
from standout.model import reading
from standout.model.expression import evident_scale
from standout.model.gene_names import ids_of, match_genes
from standout.model.human_genes import without_version
from standout.model.scale import LOG2_UNITS

SOURCE = "source"


def join(parts: Mapping[str, AnnData]) -> AnnData:
    """The genes keep the names and the order of the first input. `obs["source"]` has each sample's input."""
    scale = _shared_scale(parts)
    first = next(iter(parts.values()))
    places = np.array([_counterparts(first.var, part.var) for part in parts.values()])
    shared = (places >= 0).all(axis=0)
    examples = "; ".join(f"{label!r} has {listing(part.var_names[:2])}" for label, part in parts.items())
    require(shared.any(), f"The inputs share no gene: {examples}. Give them the same kind of IDs.")

    layers = set.intersection(*(set(part.layers) for part in parts.values())) - {None}
    pieces, left_out, var = [], [], first.var[shared]
    for (label, part), genes in zip(parts.items(), places[:, shared], strict=True):
        pieces.append(
            AnnData(part.X[:, genes], layers={name: part.layers[name][:, genes] for name in layers})
        )
        var = var.join(part.var.iloc[genes].drop(columns=var.columns, errors="ignore").set_axis(var.index))
        left_out += [each._replace(what=f"{each.what} of {label}") for each in reading.left_out(part)]
        unshared = part.var_names.delete(genes).tolist()
        left_out.append(reading.LeftOut(f"genes of {label}", unshared, "another input lacks them"))
    adata = anndata.concat(pieces, index_unique="-")
    adata.obs, adata.var = _sample_table(parts), var
    facts = {name: {reading.fact(part, name) for part in parts.values()} for name in ("format", "measure")}
    reading.record_facts(
        adata,
        scale=scale,
        batch=SOURCE,
        **{name: all_.pop() for name, all_ in facts.items() if len(all_) == 1},
    )
    reading.record_left_out(adata, left_out)

    sizes = ", ".join(f"{label} has {part.n_vars:,}" for label, part in list(parts.items())[:6])
    are_few = 2 * adata.n_vars < min(part.n_vars for part in parts.values())
    (log.warning if are_few else log.info)(
        f"Joined {len(parts):,} inputs on the {adata.n_vars:,} genes that they share ({sizes})."
    )
    return adata


def _counterparts(ours: pd.DataFrame, theirs: pd.DataFrame) -> NDArray[np.intp]:
    """Each of our genes' position in `theirs`. It is -1 where there is none, or no single one."""
    places = np.full(len(ours), -1)
    if ours.index.equals(theirs.index):
        return np.arange(len(ours))
    for plain in (lambda ids: ids, without_version):
        mine, yours = (plain(ids_of(var).astype(str)) for var in (ours, theirs))
        free = pd.Series(np.arange(len(theirs)), yours).drop(index=yours[places[places >= 0]])
        free = free[~free.index.duplicated(keep=False)]
        wanted = (places < 0) & ~mine.duplicated(keep=False)
        places[wanted] = free.reindex(mine[wanted], fill_value=-1)
    if 2 * np.count_nonzero(places >= 0) < min(len(ours), len(theirs)):  # They use different kinds of name.
        mine, yours = np.flatnonzero(places < 0), np.setdiff1d(np.arange(len(theirs)), places)
        there, back = (
            match_genes(ours.index[mine], theirs.iloc[yours]),
            match_genes(theirs.index[yours], ours.iloc[mine]),
        )
        pairs = pd.DataFrame(
            {"mine": np.r_[there.names, back.genes], "yours": np.r_[there.genes, back.names]}
        ).drop_duplicates()
        pairs = pairs[~pairs["mine"].duplicated(keep=False) & ~pairs["yours"].duplicated(keep=False)]
        places[mine[pairs["mine"]]] = yours[pairs["yours"]]
    return places


def _shared_scale(parts: Mapping[str, AnnData]) -> str | None:
    """The scale that a format declared, once it is clear that no input is on another."""
    for label, part in parts.items():
        require(part.X is not None, f"The input {label!r} has no X to join.")
    scales = {scale: label for label, part in parts.items() if (scale := evident_scale(part))}
    if set(scales) & {*LOG2_UNITS, "ct"}:
        scales.pop("logarithmic", None)
    if set(scales) & {"counts", "linear", "intensity"}:
        scales.pop("unlogged", None)
    found = ", ".join(f"{label!r} is {scale}" for scale, label in scales.items())
    require(
        len(scales) <= 1,
        f"The inputs are on different scales: {found}. Every sample of one would stand out from the other's. "
        "Give the same measure for all, at best counts.",
    )
    return next(filter(None, (reading.fact(part, "scale") for part in parts.values())), None)


def _sample_table(parts: Mapping[str, AnnData]) -> pd.DataFrame:
    obs = pd.concat([part.obs for part in parts.values()])
    obs = obs.rename(columns={SOURCE: f"original_{SOURCE}"})
    sources = np.repeat(list(parts), [part.n_obs for part in parts.values()])
    obs[SOURCE] = pd.Categorical(sources, list(parts))
    if obs.index.is_unique:
        return obs
    # One table for each region often has the same subjects as its columns.
    if not all(reading.fact(part, "format") == _tenx.FORMAT for part in parts.values()):
        column = "sample" if "sample" not in obs else "name"
        obs[column] = obs.index
        repeated = listing(obs.index[obs.index.duplicated()].unique(), 3)
        log.warning(
            f"The inputs share the sample names {repeated}. Each name now ends in its source, and the column "
            f"{column!r} has it as given."
        )
    names = [f"{name}_{source}" for name, source in zip(obs.index, sources, strict=True)]
    return obs.set_axis(pd.Index(_names.distinct(names), dtype=str))
