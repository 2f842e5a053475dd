"""Each subject's own candidate genes, called or not."""

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._docs import RESULTS, document
from standout.model.gene_names import symbols_of
from standout.model.stored import Stored
from standout.model.subjects.candidates import DETAILS


@document(RESULTS)
def candidates(adata: AnnData, key: str, *, positions: bool = False) -> pd.DataFrame:
    """One row for each subject and candidate gene of the subject test, best first.

    Parameters
    ----------
    adata
    key
    positions
        Add each gene's column number as `position`, which tells genes of the same name apart. It is -1
        for a candidate that is not in the data.

    Returns
    -------
    pandas.DataFrame
        `subject`, `gene`, `symbol`, the `expected_direction`, and the `variant`, `consequence`, `zygosity`
        and `hgvs` that were given. Then `observed` and `expected`, in the units of the input; `pvalue`,
        one-sided where a direction is expected; `qvalue`, among the subject's candidates; and whether it is
        `called`. A candidate that is not in the data keeps the names given, and has NaN for each value.
        The table is empty unless `candidates=` was a mapping or a table.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata, candidates={"flu005": {"GSTT1": "down"}})
    >>> table = so.get.candidates(adata, "subject_outliers")
    """
    stored = Stored(adata, key)
    table = _with_absent(stored)
    genes = table["position"].to_numpy()
    names = {"gene": adata.var_names[genes], "symbol": symbols_of(adata.var, genes)}
    for place, (name, own) in enumerate(names.items(), 1):
        given = table.pop(f"absent_{name}") if f"absent_{name}" in table else ""
        table.insert(place, name, own.astype(str).where(genes >= 0, given))
    table = table.assign(called=table["qvalue"] <= stored.parameters["fdr"]).sort_values(
        ["qvalue", "pvalue"], ignore_index=True
    )
    return table if positions else table.drop(columns="position")


def candidate_rows(stored: Stored) -> pd.DataFrame:
    """The stored table, for the subjects and genes that the object holds now."""
    return _with_absent(stored).loc[lambda table: table["position"] >= 0]


def _with_absent(stored: Stored) -> pd.DataFrame:
    if "candidates" not in stored.record:
        blank = {
            "subject": str,
            "expected_direction": str,
            "pvalue": float,
            "qvalue": float,
            "position": np.intp,
        }
        return pd.DataFrame(columns=list(blank)).astype(blank)
    units = stored.units
    table = pd.DataFrame(
        {name: np.atleast_1d(column) for name, column in stored.record["candidates"].items()}
    )
    subjects = pd.DataFrame(
        {"subject": np.asarray(stored.read("obs", "number"))[units.first_samples], "label": units.labels}
    )
    genes = pd.DataFrame(
        {"gene": np.asarray(stored.read("var", "number")), "position": np.arange(stored.adata.n_vars)}
    )
    table = table.merge(subjects).merge(pd.concat([genes, pd.DataFrame({"gene": [-1], "position": -1})]))
    table = table.assign(subject=table["label"]).rename(columns={"direction": "expected_direction"})
    details = [name for name in (*DETAILS, "absent_gene", "absent_symbol") if name in table]
    return table[
        ["subject", "expected_direction", *details, "observed", "expected", "pvalue", "qvalue", "position"]
    ]
