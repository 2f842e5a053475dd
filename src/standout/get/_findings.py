"""A subject test's hits as findings: a segment, a programme or a gene's probes each count once."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._docs import RESULTS, document
from standout.errors import require
from standout.get._hits import hits, with_groups
from standout.get._samples import samples
from standout.get._segments import segment_table
from standout.model.genome import gene_codes
from standout.model.registry import traits
from standout.model.related import segments_of
from standout.model.stored import COMPARISON, Stored, result_keys

KINDS = ("segment", "private", "recurrent", "programme")
COLUMNS = {
    "subject": str,
    "kind": str,
    "name": str,
    "direction": str,
    "log2fc": float,
    "qvalue": float,
    "n_genes": int,
    "genes": str,
}


@document(RESULTS)
def findings(adata: AnnData, key: str = "subject_outliers", *, positions: bool = False) -> pd.DataFrame:
    """One row for each thing that happened to a subject: a segment, a gene or a programme.

    Parameters
    ----------
    adata
    key
        The name of a result of `so.tl.subject_outliers`. Segments are included if `so.tl.segments` has run.
    positions
        Add the column numbers of each finding's genes, as arrays in `positions`.

    Returns
    -------
    pandas.DataFrame
        Segments first, then private genes, recurrent genes and programmes, each best first. `name` is the
        band, the symbol, or the programme's most central genes; `genes` lists all `n_genes`. A programme has
        the `direction` of most of its genes, their median `log2fc` and its least `qvalue`. `group` is there
        if the test compared groups.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> so.tl.segments(adata)
    >>> findings = so.get.findings(adata)
    """
    stored = _subject_test(adata, key)
    table = hits(adata, key, positions=True)
    table = table.assign(kind=table.get("kind", "private"), code=gene_codes(adata.var)[table["position"]])
    table = table[table["kind"] != "segment"]
    programme = table["programme"] if "programme" in table else pd.Series("", table.index)
    # A probe that fell short of its gene's programme belongs to it all the same.
    programme = programme.groupby([table["subject"], table["code"]]).transform("max")
    table = table.assign(programme=programme, gene=table["code"].where(programme == "", -1))
    columns = {name: table[name].to_numpy() for name in table}
    rows = _segments(stored)
    for places in sorted(table.groupby(["subject", "programme", "gene"]).indices.values(), key=min):
        rows.append(_finding({name: values[places] for name, values in columns.items()}))
    found = pd.DataFrame(rows, columns=[*COLUMNS, "positions"]).astype(COLUMNS)
    found = found.iloc[np.argsort(pd.Categorical(found["kind"], KINDS).codes, kind="stable")]
    return with_groups(stored, found.drop(columns=[] if positions else "positions").reset_index(drop=True))


def _subject_test(adata: AnnData, key: str) -> Stored:
    stored = Stored(adata, key)
    require(
        traits(stored.record["method"]).is_subject_test, f"{key!r} is no result of so.tl.subject_outliers."
    )
    return stored


def _segments(stored: Stored) -> list[dict[str, Any]]:
    if (scan := segments_of(stored)) is None:
        return []
    rows = segment_table(scan).to_dict("records")
    return [
        row
        | {
            "kind": "segment",
            "name": row["band"] or "{chromosome}:{start}-{end}".format(**row),
            "positions": row["columns"],
        }
        for row in rows
    ]


def _finding(own: dict[str, Any]) -> dict[str, Any]:
    """From its hits, best first."""
    symbols = own["symbol"][np.sort(np.unique(own["code"], return_index=True)[1])]
    programme = own["programme"][0]
    directions = own["direction"].tolist()
    direction = max(directions, key=directions.count)
    log2fc = np.median(own["log2fc"][own["direction"] == direction]) if programme else own["log2fc"][0]
    return {
        "subject": own["subject"][0],
        "kind": "programme" if programme else own["kind"][0],
        "name": programme or symbols[0],
        "direction": direction if programme else directions[0],
        "log2fc": log2fc,
        "qvalue": own["qvalue"].min(),
        "n_genes": len(symbols),
        "genes": ",".join(symbols),
        "positions": own["position"],
    }


@document(RESULTS)
def sex(adata: AnnData, key: str = "subject_outliers") -> pd.DataFrame:
    """Each subject's sex as the subject test took it, and what is odd about it.

    Parameters
    ----------
    adata
    key
        The name of a result of `so.tl.subject_outliers`.

    Returns
    -------
    pandas.DataFrame
        Indexed by subject. `sex` is "male", "female" or "". `finding` is empty, or says that the subject has
        XIST together with Y genes or neither, lacks a Y gene or has twice the usual Y expression, or
        differs from the recorded sex or between its samples; `samples` names those that show it.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> odd = so.get.sex(adata).query("finding != ''")
    """
    _subject_test(adata, key)
    table = samples(adata, key).reindex(columns=["subject", "sex", "sex_finding"], fill_value="").astype(str)
    found = table.groupby("subject")[["sex"]].first().assign(finding="", samples="")
    for subject, own in table[table["sex_finding"] != ""].groupby("subject"):
        phrases = dict.fromkeys("; ".join(own["sex_finding"]).split("; "))
        found.loc[subject, ["finding", "samples"]] = "; ".join(phrases), ", ".join(own.index)
    return found


def comparison(adata: AnnData) -> dict[str, Any]:
    """The comparison of cases with controls that `so.tl.compare_groups`, or the command, stored.

    Parameters
    ----------
    adata
        An object that holds results of `so.tl`.

    Returns
    -------
    dict
        `group`, `reference`, the table of `so.tl.burden`, and as `recurrence` the rows of `so.tl.recurrence`
        for genes with an outlier among the cases. Empty if no groups were compared, or the object has been
        subset or its test run again since.

    Examples
    --------
    >>> so.get.comparison(so.datasets.flu())
    {}
    """
    keys, record = result_keys(adata), adata.uns.get(COMPARISON, {})
    if record.get("result") not in keys or tuple(record["shape"]) != adata.shape:
        return {}
    genes = record.get("recurrence", pd.DataFrame(columns=["gene"]))
    tables = {"burden": record["burden"].set_index("calls"), "recurrence": genes.set_index("gene")}
    return {"group": record["group"], "reference": record["reference"], **tables}
