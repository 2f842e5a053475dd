"""Which result and which probe a figure shows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from standout import get
from standout._settings import log
from standout.errors import listing, require
from standout.pl._style import plain


class Gene(NamedTuple):
    """`calls` has one value for each subject or tissue; all 0 if the method makes none."""

    position: int
    title: str
    calls: pd.Series


def result(
    adata: AnnData, key: str | None, suits: Callable[[get.Description], object], need: str
) -> get.Description:
    """The result that `key` names or, without it, the foremost that `suits`. `need` says what does."""
    suitable = [name for name in get.results(adata) if suits(get.describe(adata, name))]
    require(suitable or key is not None, f"This plot needs {need}, and the object holds none.")
    about = get.describe(adata, get.headline(adata, suitable) if key is None else key)
    instead = f" Try key= one of {listing(suitable)}." if suitable else ""
    require(about.key in suitable, f"This plot needs {need}, which {key!r} is not.{instead}")
    return about


def with_calls(adata: AnnData, key: str | None) -> get.Description:
    return result(adata, key, lambda about: about.makes_calls, "the result of a method that makes calls")


def gene(adata: AnnData, about: get.Description, name: str) -> Gene:
    """Of several probes, one with a call if any has one, and then the one with the widest range."""
    positions = get.gene_positions(adata, name)
    if about.makes_calls:
        calls = get.values_at(adata, about.key, "calls", positions)
    else:
        calls = pd.DataFrame(0, get.samples(adata, about.key)[about.unit].cat.categories, positions)
    best, ids = 0, adata.var_names[positions]
    if len(positions) > 1:
        values = get.expression(adata, about.key, positions)
        spans = (values.max() - values.min()).fillna(-1).to_numpy()
        best = int(np.lexsort([spans, calls.to_numpy().any(axis=0)])[-1])
        log.info(f"{name} has several probes ({listing(ids)}); showing {ids[best]!r}.")
    symbol = get.symbols(adata)[positions[best]]
    title = plain(symbol, 40) if symbol == ids[best] else f"{plain(symbol)} ({plain(ids[best])})"
    return Gene(int(positions[best]), title, calls.iloc[:, best])


def log2_values(adata: AnnData, about: get.Description, chosen: Gene) -> pd.DataFrame:
    """The rows of `get.samples` that have the gene's `value`, with whether the method `used` each."""
    values = get.expression(adata, about.key, [chosen.position]).to_numpy()[:, 0]
    require(not np.isnan(values).all(), f"{adata.var_names[chosen.position]!r} has no values to plot.")
    samples = get.samples(adata, about.key)
    return samples.assign(value=values, used=samples.get("left_out", "") == "").dropna(subset="value")
