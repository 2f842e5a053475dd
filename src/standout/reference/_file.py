"""A reference as h5ad: X has a row for each parameter and a column for each gene, and `uns` the rest."""

import os
import typing
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd

from standout import io
from standout._version import __version__
from standout.errors import StandoutError, require
from standout.methods.subject_test.newcomers import Fitted
from standout.methods.subject_test.parameters import Genes, Loadings, Pools, Shared
from standout.model.subjects import saved
from standout.model.subjects.covariates import Covariate
from standout.model.subjects.saved import Extras

KEY = "standout_reference"
FORMAT_VERSION = 1


class Reference(saved.Reference):
    """Each gene's parameters in a cohort, against which new subjects are scored.

    Make one with `so.reference.fit` or `so.reference.read`, and pass it to `so.tl.subject_outliers` as
    `against=`. It holds no sample's values or name.

    Attributes
    ----------
    genes
        The genes' IDs, as the index, and their `symbol`.
    regions
        The regions that a new subject may have.
    n_subjects
        The subjects that it was fitted on.
    scale
        The scale of their values.
    covariates
        The columns of `obs` that a new subject needs.
    """

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write it as h5ad, for `so.reference.read`.

        Parameters
        ----------
        path
            A name that ends in .h5ad.
        """
        write(self, path)


def write(reference: Reference, path: str | os.PathLike[str]) -> None:
    """Write a reference as h5ad. `reference.write(path)` does the same.

    Parameters
    ----------
    reference
        From `so.reference.fit`.
    path
        A name that ends in .h5ad.

    Notes
    -----
    The file holds per-gene parameters, the names of genes, regions and covariates, and the covariates'
    categories. It holds no sample's values or name, and nothing pickled.

    Examples
    --------
    >>> so.reference.write(so.reference.fit(so.datasets.flu()), "reference.h5ad")
    """
    require(Path(path).suffix.lower() == ".h5ad", f"A reference's name must end in .h5ad, unlike {path}.")
    fitted = reference.fitted
    parts = {"genes": fitted.genes, "loadings": fitted.loadings, "extras": reference.extras}
    arrays = dict(leaf for name, part in parts.items() for leaf in _leaves(name, part))
    arrays["pools.gene_weight"] = fitted.pools.gene_weight
    rows = {name: values.reshape(-1, len(reference.genes)) for name, values in arrays.items()}
    matrix = np.concatenate(list(rows.values()), dtype=np.float32)
    record = {
        "format": FORMAT_VERSION,
        "standout_version": __version__,
        "regions": reference.regions.to_numpy(object),
        "n_subjects": reference.n_subjects,
        "scale": reference.scale,
        "offset": reference.offset,
        "pseudocount": reference.pseudocount,
        "detected": np.array(reference.detected or [], float),
        "likeness": reference.likeness,
        "variety": reference.variety,
        "projection": reference.projection,
        "tally": reference.tally,
        "covariates": {
            str(place): own._asdict() | {"levels": np.array(own.levels, object)}
            for place, own in enumerate(reference.covariates)
        },
        "shared": dict(_leaves("shared", fitted.shared))
        | dict(_leaves("pools", fitted.pools._replace(gene_weight=np.zeros(0, np.float32)))),
        "shapes": {name: np.array(values.shape[:-1], np.int32) for name, values in arrays.items()},
        "masks": np.array([name for name, values in arrays.items() if values.dtype == bool], object),
    }
    parameter = pd.Categorical(np.repeat(list(rows), [len(values) for values in rows.values()]))
    obs = pd.DataFrame({"parameter": parameter}, np.arange(len(matrix)).astype(str))
    adata = ad.AnnData(matrix, obs=obs, var=reference.genes, uns={KEY: record})
    adata.uns[KEY]["checksum"] = _checksum(adata)
    io.write(adata, path)


def read(path: str | os.PathLike[str]) -> Reference:
    """Read a reference that `so.reference.fit` or `standout reference` made.

    Parameters
    ----------
    path
        Its h5ad file.

    Returns
    -------
    Reference
        Pass it to `so.tl.subject_outliers` as `against=`.

    Examples
    --------
    >>> so.reference.fit(so.datasets.flu()).write("reference.h5ad")
    >>> reference = so.reference.read("reference.h5ad")
    """
    path = Path(path).expanduser()
    require(path.is_file(), f"There is no reference at {path}.")
    try:
        adata = ad.read_h5ad(path)
    except Exception as error:  # HDF5 and anndata raise many kinds for a broken file.
        raise StandoutError(f"The reference {path} is damaged, or is no h5ad file: {error}") from error
    require(
        KEY in adata.uns,
        f"{path} is no reference. Make one from a cohort with `standout reference` or so.reference.fit.",
    )
    record = adata.uns[KEY]
    try:
        require(
            record["format"] <= FORMAT_VERSION,
            f"The reference {path} is of a newer format, from standout {record['standout_version']}. "
            "Upgrade to read it.",
        )
        require(
            _checksum(adata) == record["checksum"],
            f"The reference {path} is damaged, or was changed after it was written.",
        )
        return _reference(adata, record)
    except (KeyError, TypeError, ValueError) as error:
        if isinstance(error, StandoutError):
            raise
        raise StandoutError(f"The reference {path} is damaged: it lacks a usable {error}.") from error


def _checksum(adata: ad.AnnData) -> int:
    """Of the content, whichever types of text and number a version of anndata gives back."""

    def parts(value: Any) -> Iterator[bytes]:
        if isinstance(value, Mapping):
            for name in sorted(value.keys() - {"checksum"}):
                yield from parts(value[name])
        elif (array := np.asarray(value)).dtype.kind in "OUT":
            yield "\n".join(map(str, array.ravel().tolist())).encode()
        else:
            yield array.astype("<f8").tobytes()

    rest = adata.obs["parameter"], adata.var_names, adata.var["symbol"], adata.uns[KEY]
    of_matrix = zlib.crc32(np.ascontiguousarray(adata.X, "<f4"))
    return zlib.crc32(b"".join(part for value in rest for part in parts(value)), of_matrix)


def _reference(adata: ad.AnnData, record: Mapping[str, Any]) -> Reference:
    parameter, leaves = adata.obs["parameter"].to_numpy(), dict(record["shared"])
    for name, shape in record["shapes"].items():
        values = adata.X[parameter == name].reshape(*shape, adata.n_vars)
        leaves[name] = values.astype(bool) if name in record["masks"] else values
    kinds = {"genes": Genes, "loadings": Loadings, "shared": Shared, "pools": Pools}
    covariates = [record["covariates"][str(place)] for place in range(len(record["covariates"]))]
    return Reference(
        genes=adata.var,
        regions=pd.Index(record["regions"], dtype=str),
        n_subjects=int(record["n_subjects"]),
        scale=record["scale"],
        covariates=[Covariate(**own | {"levels": list(own["levels"])}) for own in covariates],
        offset=float(record["offset"]),
        pseudocount=float(record["pseudocount"]),
        detected=tuple(record["detected"].tolist()) or None,
        likeness=record["likeness"],
        variety=record["variety"],
        projection=record["projection"],
        tally=record["tally"],
        fitted=Fitted(*(_built(kind, name, leaves) for name, kind in kinds.items())),
        extras=_built(Extras, "extras", leaves),
    )


def _leaves(name: str, part: Any) -> Iterator[tuple[str, Any]]:
    """Nested named tuples as values with dotted names."""
    if isinstance(part, tuple):
        for field, value in part._asdict().items():  # type: ignore[attr-defined]
            yield from _leaves(f"{name}.{field}", value)
    else:
        yield name, part


def _built(kind: Any, name: str, leaves: Mapping[str, Any]) -> Any:
    if not hasattr(kind, "_fields"):
        return kind(leaves[name]) if kind in (bool, float) else leaves[name]
    return kind(
        *(_built(inner, f"{name}.{field}", leaves) for field, inner in typing.get_type_hints(kind).items())
    )
