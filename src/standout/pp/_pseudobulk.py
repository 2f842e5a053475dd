"""Cells summed into one sample for each subject and cell type."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import listing, option, require
from standout.model import reading
from standout.model.labels import column_of, grouping, load_annotations, placeholders
from standout.pp._cells import find_counts
from standout.pp._sums import sum_cells


def pseudobulk(
    adata: AnnData,
    *,
    subject: str = "subject",
    region: str | None = "region",
    layer: str | None = None,
    min_cells: int = 10,
) -> AnnData:
    """Sum the raw counts of each subject's cells of each type, and return these samples as a new object.

    A subject with fewer than `min_cells` cells of a type has no sample for it: it is missing, not zero.
    Cells without a label are left out, as are those labelled "unknown", "pooled", "unassigned" or "doublet".

    Parameters
    ----------
    adata
        Cells x genes: dense, sparse, on disk or in Dask.
    subject
        The column of `obs` that names each cell's donor.
    region
        The column that names each cell's type, or None to sum all cells of a donor.
    layer
        The layer with the raw counts. By default X or, if X was normalised, a layer of counts or `raw`.
    min_cells
        The fewest cells that make a sample.

    Returns
    -------
    anndata.AnnData
        Samples x genes, with counts in `X`. `obs` has `n_cells` and each column that is constant within every
        sample. `uns["pseudobulk"]` records all that was left out.

    Examples
    --------
    >>> import anndata, numpy as np
    >>> obs = {"donor": list("AB") * 20, "cell_type": ["T"] * 20 + ["B"] * 20}
    >>> cells = anndata.AnnData(np.ones((40, 5)), obs=obs)
    >>> so.pp.pseudobulk(cells, subject="donor", region="cell_type").obs_names.tolist()
    ['A_B', 'A_T', 'B_B', 'B_T']
    """
    require(min_cells >= 1, f"min_cells must be 1 or more, not {min_cells}.")
    require(subject != region, f"subject and region both name the column {subject!r}.")
    load_annotations(adata)
    columns = {"subject": subject} if region is None else {"subject": subject, "region": region}
    labels, groups = _groups(adata, columns)
    counts = find_counts(adata, layer)
    n_cells = np.bincount(groups + 1, minlength=len(labels) + 1)[1:]
    require(len(labels), f"No cell has a label in {listing(columns.values())}.")
    kept = n_cells >= min_cells
    require(
        kept.any(),
        f"No sample has {min_cells} cells; the largest has {n_cells.max()}. Lower {option('min_cells')}, or "
        f"check that {listing(columns.values())} name the donors and cell types.",
    )
    samples = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[groups].astype(np.int32)
    sums = sum_cells(counts.matrix, pd.Series(samples, adata.obs_names), counts.var.index)
    require(np.isfinite(sums.sum()), f"{counts.source} has NaN or infinite values, which cannot be counts.")

    facts, varying = _constant_columns(adata.obs.drop(columns=[*labels, "n_cells"], errors="ignore"), samples)
    obs = labels[kept].reset_index(drop=True).astype("category").join(facts)
    obs = obs.assign(n_cells=n_cells[kept].astype(np.int32)).set_axis(_names(labels[kept]))
    too_few = {role: labels.loc[~kept, column].to_numpy(object) for role, column in columns.items()}
    record = {
        "counts": counts.source,
        "min_cells": min_cells,
        "cells_given": adata.n_obs,
        "cells_summed": int(n_cells[kept].sum()),
        "cells_unlabelled": int(np.count_nonzero(groups < 0)),
        "samples_left_out": too_few | {"n_cells": n_cells[~kept].astype(np.int32)},
        "columns_left_out": np.array(varying, object),
    }
    _report(record, labels, kept)
    summed = AnnData(sums, obs=obs, var=counts.var.copy(), uns={"pseudobulk": record})
    reading.record_facts(summed, batch=reading.fact(adata, "batch"))
    return summed


def _groups(adata: AnnData, columns: dict[str, str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The combinations of labels that occur, and each cell's row among them, or -1 if it lacks a label."""
    combined, unlabelled, names = np.zeros(adata.n_obs, np.int64), np.zeros(adata.n_obs, bool), []
    for role, column in columns.items():
        codes, distinct = pd.factorize(column_of(adata, column, role))
        named = np.array([bool(str(label).strip()) for label in distinct], bool)
        found = grouping(AnnData(obs={column: pd.Series(distinct[named]).array}), column, role)
        positions = np.full(len(distinct) + 1, -1)
        if vague := placeholders(found.labels, role):
            log.warning(f"Cells labelled {listing(vague)} in {column!r} count as unlabelled.")
        positions[:-1][named] = np.where(found.labels.isin(vague)[found.codes], -1, found.codes)
        unlabelled |= positions[codes] < 0
        combined = combined * len(found) + positions[codes]
        names.append(found.labels)
    groups = np.full(adata.n_obs, -1)
    groups[~unlabelled], present = pd.factorize(combined[~unlabelled], sort=True)
    where = np.unravel_index(present, [max(1, len(labels)) for labels in names])
    return pd.DataFrame({c: n[w] for c, n, w in zip(columns.values(), names, where, strict=True)}), groups


def _constant_columns(obs: pd.DataFrame, samples: np.ndarray) -> tuple[pd.DataFrame, list[str]]:
    """One row a sample of the columns that never vary within a sample, and the names of the others."""
    cells = np.flatnonzero(samples >= 0)
    examples = np.empty(samples.max() + 1, np.intp)
    examples[samples[cells]] = cells
    peers = examples[samples[cells]]
    varying = []
    for name, column in obs.items():
        values = column.cat.codes.to_numpy() if column.dtype == "category" else column.to_numpy()
        values = values if values.dtype.kind in "biuf" else pd.factorize(column)[0]
        if not np.array_equal(values[cells], values[peers], equal_nan=True):
            varying.append(str(name))
    facts = obs.loc[:, [str(name) not in varying for name in obs]].iloc[examples].reset_index(drop=True)
    for name in facts.select_dtypes("category"):
        facts[name] = facts[name].cat.remove_unused_categories()
    return facts, varying


def _names(labels: pd.DataFrame) -> pd.Index:
    names = pd.Index(["_".join(row) for row in labels.to_numpy(object)])
    return names if names.is_unique else pd.Index([f"{name}_{i}" for i, name in enumerate(names)])


def _report(record: dict[str, Any], labels: pd.DataFrame, kept: np.ndarray) -> None:
    log.info(
        f"Summed {record['cells_summed']:,} of {record['cells_given']:,} cells into {kept.sum():,} samples."
    )
    if record["cells_unlabelled"]:
        log.warning(f"Left out {record['cells_unlabelled']:,} cells that lack a label in {listing(labels)}.")
    if not kept.all():
        log.warning(
            f"Left out {np.count_nonzero(~kept):,} samples below {option('min_cells', record['min_cells'])}: "
            f"{listing(_names(labels[~kept]))}."
        )
    for column, values in labels.items():
        if lost := sorted(set(values) - set(values[kept])):
            log.warning(f"No sample remains of {column} {listing(lost)}.")
    if len(record["columns_left_out"]):
        log.info(f"Left out columns that vary within a sample: {listing(record['columns_left_out'])}.")
