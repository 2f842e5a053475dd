"""The segments of `tl.segments` as a table."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from natsort import natsorted

from standout._docs import RESULTS, document
from standout.errors import require
from standout.get._matrices import cell_values
from standout.model.gene_names import symbols_of
from standout.model.genome import gene_codes
from standout.model.matrix import read_points
from standout.model.registry import traits
from standout.model.related import segments_of
from standout.model.stored import Stored

COLUMNS = {
    "subject": str,
    "chromosome": str,
    "start": int,
    "end": int,
    "band": str,
    "direction": str,
    "log2fc": float,
    "n_genes": int,
    "genes": str,
    "regions_supporting": int,
    "regions_observed": int,
    "score": float,
    "pvalue": float,
    "qvalue": float,
}


def segment_table(stored: Stored) -> pd.DataFrame:
    """The segments of the subjects and genes that the object still holds. `columns` are their genes'."""
    units, var = stored.units, stored.adata.var
    subjects = dict(
        zip(stored.read("obs", "number").to_numpy()[units.first_samples], units.labels, strict=True)
    )
    records = pd.DataFrame({name: np.atleast_1d(v) for name, v in stored.record.get("segments", {}).items()})
    rows = []
    if len(records):
        starts = stored.read("var", "start").to_numpy()
        by_start = np.argsort(starts, kind="stable")
        chromosomes = pd.Categorical(stored.read("var", "chromosome"))[by_start]
        symbols, codes = symbols_of(var).to_numpy(object), gene_codes(var)
        for record in records[records["number"].isin(subjects)].to_dict("records"):
            is_within = (starts[by_start] >= record["start"]) & (starts[by_start] <= record["last"])
            if (columns := by_start[is_within & (chromosomes == record["chromosome"])]).size:
                genes = symbols[columns[~pd.Index(codes[columns]).duplicated()]]
                direction = "up" if record["log2fc"] > 0 else "down"
                named = {"subject": subjects[record["number"]], "direction": direction, "columns": columns}
                rows.append(record | named | {"n_genes": len(genes), "genes": ",".join(genes)})
    return pd.DataFrame(rows, columns=[*COLUMNS, "columns"]).astype(COLUMNS)


def mark_segments(stored: Stored, values: dict[str, Any], samples: Any, columns: Any, calls: Any) -> None:
    """Set the codes of `kind` and `programme` in `values`, for those of these calls that lie in a segment.

    It is done on reading, so that the test and the scan may run in either order, or again.
    """
    if "segment" in stored.labels.get("kind", ()) and (scan := segments_of(stored)) and len(calls):
        within = read_points(scan.read("layers", "calls"), samples, columns) == calls
        values["kind"] = np.where(within, stored.labels["kind"].index("segment"), values["kind"])
        if "programme" in values:
            values["programme"] = np.where(within, 0, values["programme"])


@document(RESULTS)
def genome(adata: AnnData, subject: str, *, key: str = "segments") -> pd.DataFrame:
    """One subject's tested genes in genome order.

    Parameters
    ----------
    adata
    subject
        The subject's label.
    key
        The name of a result of `so.tl.segments`.

    Returns
    -------
    pandas.DataFrame
        Indexed by gene, with `symbol`, `chromosome`, `start`, `log2fc` and `call`, which is +1 or -1 within a
        segment. Probes of a gene, and neighbours of a family, share their `log2fc`.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.segments(adata)
    >>> genes = so.get.genome(adata, "flu005")
    """
    stored = Stored(adata, key)
    require(traits(stored.record["method"]).finds_segments, f"{key!r} is not a result of so.tl.segments.")
    sample = stored.units.first_samples[stored.units.positions(subject, "subject")]
    columns = {
        "symbol": symbols_of(adata.var).array,
        "chromosome": stored.read("var", "chromosome").to_numpy(object),
        "start": stored.read("var", "start").to_numpy(),
        "log2fc": cell_values(stored, "log2fc", sample)[0],
        "call": cell_values(stored, "calls", sample)[0],
    }
    table = pd.DataFrame(columns, adata.var_names.rename("gene")).dropna(subset=["start", "log2fc"])
    require(len(table), f"{key!r} tested no gene of {subject!r}.")
    order = pd.Categorical(table["chromosome"], natsorted(set(table["chromosome"]))).codes
    return table.iloc[np.lexsort((table["start"], order))]
