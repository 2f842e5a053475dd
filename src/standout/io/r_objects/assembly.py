"""R's expression containers as AnnData. Files and live R objects take this one path."""

import warnings
from collections import Counter
from typing import Any

import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import listing, require
from standout.io.r_objects import convert
from standout.io.r_objects.containers import Members, parts_of
from standout.io.r_objects.value import RValue

# The assay that becomes X, unless the metadata names one; failing these, the first.
_MAIN_ASSAYS = ("X", "exprs", "counts")


def to_frame(table: RValue) -> pd.DataFrame:
    """A data.frame with its columns as in R. Rows that R only numbers get a RangeIndex."""
    columns, left_out = [], []
    for name, member in convert.table_members(table):
        if (values := convert.column(member)) is not None:
            columns.append(pd.Series(values, name=name))
        else:
            left_out.append(name)
    require(columns, "it holds no expression values.")
    if left_out:
        log.info(f"Left out, being lists or matrices within the table: {listing(left_out)}.")
    frame, names = pd.concat(columns, axis=1), convert.row_names(table)
    return frame if names is None else frame.set_axis(names)


def to_anndata(value: RValue) -> AnnData:
    """A container, a matrix or a table of numbers. Messages complete "Cannot read FILE: "."""
    parts = parts_of(value)
    assays = _unique(parts.assays)
    left_out = list(parts.left_out)
    uns = {name: convert.metadata(value, name, left_out) for name, value in _unique(parts.metadata).items()}
    uns = {name: value for name, value in uns.items() if value is not None}
    require(assays, "it holds no expression values.")
    main = next(name for name in (str(uns.get("X_name")), *_MAIN_ASSAYS, *assays) if name in assays)
    matrices = {name: convert.matrix(assay) for name, assay in assays.items()}
    values = matrices.pop(main)
    require(
        values is not None,
        f"its assay {main!r} is not a numeric matrix in memory. If it is delayed or on disk, load the "
        "object through rpy2 and pass it to so.r.from_bioconductor.",
    )
    require(
        all(values.shape),
        f"it holds no expression values ({values.shape[1]:,} genes x {values.shape[0]:,} samples).",
    )
    layers = {name: m for name, m in matrices.items() if m is not None and m.shape == values.shape}
    left_out += [name for name in matrices if name not in layers]
    gene_names, sample_names = convert.dimnames(assays[main])
    obs, obsm = _annotations(parts.samples, parts.sample_names or sample_names, values.shape[0], left_out)
    var, varm = _annotations(parts.genes, parts.gene_names or gene_names, values.shape[1], left_out)
    if main not in ("X", "exprs"):
        uns["X_name"] = main
    if layers and main != "X":
        log.info(f"X is the assay {main!r}. Layers: {listing(layers)}.")
    if left_out:
        log.info(f"Left out, having no counterpart in AnnData: {listing(left_out)}.")
    with warnings.catch_warnings():  # R lets names repeat, and the reader names those that do.
        warnings.filterwarnings("ignore", "(Variable|Observation) names are not unique")
        return AnnData(values, obs=obs, var=var, layers=layers, obsm=obsm, varm=varm, uns=uns)


def _annotations(
    members: Members, names: list[str] | None, length: int, left_out: list[str]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Plain columns as a table, and matrix columns apart."""
    columns, matrices = {}, {}
    for name, member in _unique(members).items():
        if (values := convert.column(member)) is not None:
            columns[name] = values
        elif (values := convert.matrix(member)) is not None:
            matrices[name] = values.T
        else:
            left_out.append(name)
    return pd.DataFrame(columns, index=names or [str(i + 1) for i in range(length)]), matrices


def _unique(members: Members) -> dict[str, RValue]:
    """R lets names repeat. Later uses get a suffix, as from R's `make.unique`."""
    uses: Counter[str] = Counter()
    named: dict[str, RValue] = {}
    for name, value in members:
        key = name
        while key in named:
            uses[name] += 1
            key = f"{name}.{uses[name]}"
        named[key] = value
    return named
