"""Scoring any method against outliers that are known."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout import get, tl
from standout.errors import StandoutError, listing, require
from standout.methods.comparators import recovery
from standout.model.matrix import dense
from standout.model.registry import METHODS
from standout.model.stored import Stored, decode

COLUMNS = ("calls", "recall", "false_share", "missed", "average_precision", "genes_missed")


def compare_methods(
    adata: AnnData, methods: Sequence[str] | None = None, *, precision: float = 0.9, truth: str = "truth"
) -> pd.DataFrame:
    """Score methods against `layers[truth]`, as `so.datasets.plant` and the simulators write it.

    Parameters
    ----------
    adata
        Samples x genes, with known outliers.
    methods
        Keys of stored results, or names of `so.tl` functions, which are run with their defaults on a copy. By
        default, every stored result. To compare settings, run each under its own `key_added` first.
    precision
        The share of true outliers that the top of a ranking must hold.
    truth
        The layer that has +1 or -1 at the true outliers.

    Returns
    -------
    pandas.DataFrame
        One row for each method, with NaN where it gives no such output.

        - `calls` is the number of its calls, `recall` the share of true outliers that it calls in the right
          direction, and `false_share` the share of its calls that are not true outliers.
        - `missed` is the share of true outliers that remain when its ranking falls below `precision`. What
          it did not test counts as missed, and a ranking is never cut between equal values.
        - `average_precision` is the ranking's mean precision at each true outlier; 1 is perfect.
        - `genes_missed` is as `missed`, for whole genes, whoever carries the outlier.

    Examples
    --------
    >>> adata = so.datasets.simulate()
    >>> scores = so.tl.compare_methods(adata, ["subject_outliers", "eva"])
    """
    require(0 < precision <= 1, f"precision must be above 0 and at most 1, not {precision}.")
    require(truth in adata.layers, f"There is no layer {truth!r}. Make one with so.datasets.plant.")
    names = (
        list(get.results(adata)) if methods is None else [methods] if isinstance(methods, str) else methods
    )
    require(names, "There is nothing to compare. Name some methods, or run them first.")
    rows = [_score(Stored(_with_result(adata, name), name), truth, precision) for name in names]
    return pd.DataFrame(rows, pd.Index(names, name="method"), list(COLUMNS))


def _with_result(adata: AnnData, name: str) -> AnnData:
    if name in get.results(adata):
        return adata
    if name not in METHODS:
        raise StandoutError(
            f"{name!r} is neither a stored result nor a detector. so.tl has {listing(METHODS, 50)}."
        )
    options = inspect.signature(getattr(tl, name)).parameters
    design = {option: decode(value) for option, value in adata.uns.get("planted", {}).items()}
    copy = AnnData(adata.X, obs=adata.obs.copy(), var=adata.var.copy(), uns=dict(adata.uns))
    for layer in filter(None, adata.layers):
        copy.layers[layer] = adata.layers[layer]
    getattr(tl, name)(copy, **{option: design[option] for option in design if option in options})
    return copy


def _score(stored: Stored, layer: str, precision: float) -> dict[str, float]:
    truth = _truth_by_unit(stored, layer)
    scores: dict[str, float] = {}
    if "calls" in stored.names("layers"):
        scores |= recovery.of_calls(get.calls(stored.adata, stored.key).to_numpy(), truth)._asdict()
    is_outlier = truth != 0
    for evidence in _rankings(stored):
        if "genes_missed" not in scores:
            by_gene = np.fmax.reduce(np.atleast_2d(evidence), axis=0)
            scores["genes_missed"] = recovery.of_ranking(by_gene, is_outlier.any(0), precision).missed
        if evidence.ndim == 2:
            return scores | recovery.of_ranking(evidence, is_outlier, precision)._asdict()
    return scores


def _truth_by_unit(stored: Stored, layer: str) -> NDArray[Any]:
    planted, units = dense(stored.adata.layers[layer][:, :]), stored.units
    truth = planted[units.first_samples]
    require(
        np.array_equal(truth[units.codes], planted),
        f"{stored.key!r} judges each {units.role}, but the outliers were not planted by {units.role}.",
    )
    require(truth.any(), f"layers[{layer!r}] holds no outliers.")
    return truth


def _rankings(stored: Stored) -> Iterator[NDArray[Any]]:
    """What the method orders its hits by, for cells or for genes, with the strongest evidence largest."""
    described = get.describe(stored.adata, stored.key)
    for entry in stored.record["rank_by"].split():
        name = entry.removeprefix("-")
        if name in stored.names("called") and "pvalues" in described.genome_wide:
            continue  # It orders the calls alone.
        if name in described.values:
            values = get.values(stored.adata, stored.key, name).to_numpy()
        elif name in described.gene_values:
            values = stored.read("var", name).to_numpy(dtype=float)
        else:
            continue
        orient = np.negative if name == entry else np.abs
        yield orient(values, dtype=np.promote_types(values.dtype, np.float32))
