"""A result as a long table, best first."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import RESULTS, document
from standout.get._candidates import candidate_rows
from standout.get._matrices import cell_names
from standout.get._samples import groups_of, samples
from standout.get._segments import mark_segments, segment_table
from standout.get._sharing import shared_with
from standout.model.gene_names import symbols_of
from standout.model.matrix import nonzero_cells, read_points
from standout.model.registry import traits
from standout.model.stored import Stored
from standout.model.subjects.candidates import DETAILS
from standout.numerics.status import Status

SINGULAR = {"pvalues": "pvalue", "qvalues": "qvalue"}


@document(RESULTS)
def genes(adata: AnnData, key: str) -> pd.DataFrame:
    """One row for each gene: its symbol, its status and the result's per-gene values.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    pandas.DataFrame
        Indexed by gene. `status` is "tested", or says why the gene was not.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.roku(adata)
    >>> most_specific = so.get.genes(adata, "roku").nsmallest(10, "entropy")
    """
    stored = Stored(adata, key)
    columns = {"symbol": symbols_of(adata.var).array, **_gene_columns(stored)}
    return pd.DataFrame(columns, adata.var_names.rename("gene"))


@document(RESULTS)
def hits(adata: AnnData, key: str, *, positions: bool = False) -> pd.DataFrame:
    """One row for each call, best first.

    A method that makes no calls lists its tested genes instead. `so.tl.segments` has a row for each segment
    or, with `positions`, for each gene in one.

    Parameters
    ----------
    adata
    key
    positions
        Add each gene's column number as `position`, which tells genes of the same name apart.

    Returns
    -------
    pandas.DataFrame
        `gene`, `symbol`, the `subject` or `tissue`, `direction`, and then all that the method stores for the
        call and for its gene, such as `log2fc`, `pvalue` and `qvalue`.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> hits = so.get.hits(adata, "subject_outliers")
    >>> losses = hits[hits["direction"] == "down"]
    """
    stored = Stored(adata, key)
    if traits(stored.record["method"]).finds_segments and not positions:
        return with_groups(stored, segment_table(stored).drop(columns="columns"))
    per_gene = _gene_columns(stored)
    status = per_gene.pop("status")
    if "calls" in stored.names("layers"):
        columns, per_call = _calls(stored)
    else:
        columns, per_call = np.flatnonzero(status == Status.TESTED.label), {}
    table = {"gene": adata.var_names.array.take(columns), "symbol": symbols_of(adata.var, columns).array}
    table |= per_call
    for name, values in per_gene.items():
        column = SINGULAR.get(name, name)
        table[f"gene_{column}" if column in table else column] = values.take(columns)
    if "candidates" in stored.record:
        table |= _variants(stored, table["subject"], columns)
    if positions:
        table["position"] = columns
    order = best_first(table, stored.record["rank_by"].split())
    for name in stored.labels:
        table[name] = pd.Index(table[name].categories).array.take(table[name].codes, allow_fill=True)
    return with_groups(
        stored, pd.DataFrame({name: values.take(order) for name, values in table.items()}, copy=False)
    )


def with_groups(stored: Stored, table: pd.DataFrame) -> pd.DataFrame:
    """Put each subject's group beside it, if groups were compared."""
    if "subject" in table and "group" not in table and (groups := groups_of(stored)) is not None:
        table.insert(list(table).index("subject") + 1, "group", groups.reindex(table["subject"]).array)
    return table


def _gene_columns(stored: Stored) -> dict[str, Any]:
    return {
        name: stored.read("var", name).array
        for name in stored.names("var")
        if name not in ("column", "number")
    }


def _calls(stored: Stored) -> tuple[NDArray[np.intp], dict[str, Any]]:
    """The gene of each call, and the values that the call has."""
    units, labels = stored.units, stored.labels
    rows, columns, signs = nonzero_cells(stored.read("layers", "calls"), units.first_samples)
    table: dict[str, Any] = {units.role: units.labels.array.take(rows)}
    if units.role == "sample":
        pairs = samples(stored.adata, stored.key)[["subject", "region"]]
        first = ~pairs.duplicated().to_numpy()[rows]  # Replicates share their calls.
        rows, columns, signs = rows[first], columns[first], signs[first]
        table = {name: pd.Index(labels.astype(str)).array.take(rows) for name, labels in pairs.items()}
    table["direction"] = pd.Index(["down", "up"]).array.take((signs > 0).astype(np.intp))
    at = units.first_samples[rows]
    values = {name: _at_calls(stored, name, at, columns) for name in cell_names(stored) if name != "calls"}
    mark_segments(stored, values, at, columns, signs)
    for name, held in values.items():
        # Codes keep their order, so that hits can be ranked by them.
        coded = pd.Categorical.from_codes(held.astype(np.intp), labels[name]) if name in labels else held
        table[SINGULAR.get(name, name)] = coded
    if "group_size" in table:
        names = np.array(list(map(str, units.labels)), object)[rows].tolist()
        others = shared_with(columns, signs > 0, table["group_size"], table["log2fc"], names)
        table["shared_with"] = pd.Index(others, dtype=str).array
    return columns, table


def _variants(stored: Stored, subjects: Any, columns: NDArray[np.intp]) -> dict[str, Any]:
    """What was given for the hits that are candidates."""
    known = candidate_rows(stored).set_index(["subject", "position"])
    own = known.filter(DETAILS).reindex(pd.MultiIndex.from_arrays([subjects, columns]), fill_value="")
    return {name: pd.Index(texts, dtype=str).array for name, texts in own.items()}


def _at_calls(
    stored: Stored, name: str, samples: NDArray[np.intp], columns: NDArray[np.intp]
) -> NDArray[Any]:
    """One value for each call, without building the whole units x genes table."""
    if name in stored.names("layers"):
        held = stored.read("layers", name)
    else:
        held, columns = stored.read("obsm", name), np.asarray(stored.read("var", "column"))[columns]
    return read_points(held, samples, columns)


def best_first(table: dict[str, Any], rank_by: list[str]) -> NDArray[np.intp]:
    keys = []
    for entry in rank_by:
        name = entry.removeprefix("-")
        if (column := SINGULAR.get(name, name)) in table:
            values = np.asarray(getattr(table[column], "codes", table[column]), dtype=float)
            keys.append(values if name == entry else -np.abs(values))
    return np.lexsort(keys[::-1]) if keys else np.arange(len(table["gene"]))
