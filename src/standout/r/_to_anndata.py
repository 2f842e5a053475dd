"""R's expression containers as AnnData. Files and live R objects take this one path."""

from collections import Counter
from typing import Any

import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import StandoutError, listing, require
from standout.r import _from_r
from standout.r._containers import Members, Parts, parts_of
from standout.r._live import LiveValue
from standout.r._serialised import SerialisedValue
from standout.r._session import call
from standout.r._value import RValue

# The assay that becomes X, unless the metadata names one; failing these, the first.
_MAIN_ASSAYS = ("X", "exprs", "counts")


def from_bioconductor(experiment: Any) -> AnnData:
    """Convert an rpy2 ExpressionSet, SummarizedExperiment or SingleCellExperiment to AnnData.

    The assay called X, exprs or counts (else the first) becomes `X`, and its name `uns["X_name"]`. Other
    assays become layers, reduced dimensions and matrix columns `obsm`, and metadata `uns`. Factor levels,
    NA and names are kept, and whatever has no counterpart is named in a note.
    """
    require(
        hasattr(experiment, "__sexp__"),
        f"Expected an R object from rpy2, not {type(experiment).__name__}. For a file, use so.read.",
    )
    realised = LiveValue(call("realised", experiment))
    try:
        return _assemble(parts_of(realised))
    except StandoutError as error:
        raise StandoutError(f"Cannot convert this R object: {error}") from error


def from_serialised(serialised: memoryview) -> AnnData:
    """Decode R's uncompressed serialisation, without R. Messages complete "Cannot read FILE: "."""
    try:
        return _assemble(parts_of(SerialisedValue.parse(serialised)))
    except (StandoutError, MemoryError):
        raise
    except Exception as error:  # rdata has no error class: damaged input stops it wherever the damage shows.
        raise StandoutError(
            "it is truncated or damaged. If R does open it, it holds something that cannot be decoded here: "
            "save a copy without its metadata."
        ) from error


def _assemble(parts: Parts) -> AnnData:
    assays = _unique(parts.assays)
    left_out = list(parts.left_out)
    uns = {name: _from_r.metadata(value, name, left_out) for name, value in _unique(parts.metadata).items()}
    uns = {name: value for name, value in uns.items() if value is not None}
    require(assays, "it holds no expression values.")
    main = next(name for name in (str(uns.get("X_name")), *_MAIN_ASSAYS, *assays) if name in assays)
    matrices = {name: _from_r.matrix(assay) for name, assay in assays.items()}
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
    gene_names, sample_names = _from_r.dimnames(assays[main])
    obs, obsm = _annotations(parts.samples, parts.sample_names or sample_names, values.shape[0], left_out)
    var, varm = _annotations(parts.genes, parts.gene_names or gene_names, values.shape[1], left_out)
    if main not in ("X", "exprs"):
        uns["X_name"] = main
    if layers and main != "X":
        log.info(f"X is the assay {main!r}. Layers: {listing(layers)}.")
    if left_out:
        log.info(f"Left out, having no counterpart in AnnData: {listing(left_out)}.")
    return AnnData(values, obs=obs, var=var, layers=layers, obsm=obsm, varm=varm, uns=uns)


def _annotations(
    members: Members, names: list[str] | None, length: int, left_out: list[str]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Plain columns as a table, and matrix columns apart."""
    columns, matrices = {}, {}
    for name, member in _unique(members).items():
        if (values := _from_r.column(member)) is not None:
            columns[name] = values
        elif (values := _from_r.matrix(member)) is not None:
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
