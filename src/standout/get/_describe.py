"""What kind of result a key holds, and which result to show first."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from anndata import AnnData

from standout._docs import RESULTS, document
from standout.errors import require
from standout.get._matrices import cell_names
from standout.model.registry import Method, traits
from standout.model.scale import Scale
from standout.model.stored import RUN_FIRST, Stored, result_keys


class Description(NamedTuple):
    """What kind of result a key holds.

    `unit` is "subject", "tissue" or, for `tl.region_outliers`, "sample".
    `values` names what is stored for each unit and gene, and `genome_wide` those of them that every gene has,
    not only the called ones. `gene_values` names what is stored once for each gene. `labels` has the texts
    of the values that are stored as codes. `record` is `uns[key]`.
    """

    key: str
    method: str
    unit: str
    scale: Scale
    parameters: dict[str, Any]
    values: list[str]
    genome_wide: list[str]
    gene_values: list[str]
    record: Mapping[str, Any]
    labels: dict[str, list[str]]

    @property
    def traits(self) -> Method:
        """The method's entry in the registry."""
        return traits(self.method)

    @property
    def title(self) -> str:
        """The method's name in figures and prose."""
        return self.traits.title

    @property
    def makes_calls(self) -> bool:
        return "calls" in self.values


@document(RESULTS)
def describe(adata: AnnData, key: str) -> Description:
    """A result's method, unit, scale and parameters, and the names of its values.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    Description
        A named tuple.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata)
    >>> unit = so.get.describe(adata, "aic").unit
    """
    stored = Stored(adata, key)
    record = stored.record
    return Description(
        key,
        record["method"],
        record["unit"],
        stored.scale,
        stored.parameters,
        cell_names(stored),
        stored.names("layers"),
        stored.names("var"),
        record,
        stored.labels,
    )


@document(RESULTS)
def headline(adata: AnnData, among: Collection[str] | None = None) -> str:
    """The key to show first: a recommended test, else the first result with calls, else the first.

    Parameters
    ----------
    adata
    among
        The keys to choose from. By default, all.

    Returns
    -------
    str
        A key of `results`.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata)
    >>> hits = so.get.hits(adata, so.get.headline(adata))
    """
    keys = [key for key in result_keys(adata) if among is None or key in among]
    require(keys, f"The object holds no results. {RUN_FIRST}")

    def merit(key: str) -> tuple[bool, ...]:
        stored = Stored(adata, key)
        makes_calls = "burden" in stored.names("obs")
        has_calls = makes_calls and bool(stored.read("obs", "burden").any())
        return traits(key).recommended, traits(stored.record["method"]).recommended, has_calls, makes_calls

    return max(keys, key=merit)
