"""The genes that a user suspects: one list for everyone, or each subject's own."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import listing, require
from standout.model import human_genes
from standout.model.gene_names import find_column, human_rows, match_genes
from standout.model.labels import Grouping

Candidates: TypeAlias = Iterable[str] | Mapping[str, Any] | pd.DataFrame
DETAILS = ("variant", "consequence", "zygosity", "hgvs")
DIRECTIONS = {
    "down": -1,
    "-1": -1,
    "-": -1,
    "up": 1,
    "1": 1,
    "+1": 1,
    "+": 1,
    "": 0,
    "0": 0,
    "either": 0,
    "both": 0,
}


def is_per_subject(candidates: Candidates | None) -> bool:
    return isinstance(candidates, Mapping | pd.DataFrame)


def listed_genes(adata: AnnData, names: Iterable[str]) -> NDArray[np.intp]:
    found = match_genes(names, adata.var)
    _report(bool(len(found.genes)), found.unmatched)
    return np.unique(found.genes)


def candidate_table(adata: AnnData, subjects: Grouping, candidates: Any) -> pd.DataFrame:
    """A row for each `subject` and `gene`, both as positions, with the expected `direction` and the variants.

    Several variants of one gene are joined, and expect a direction if those that have one agree. A gene
    that is not in the data is -1, and keeps the names given as `absent_gene` and `absent_symbol`.
    """
    table = _as_table(candidates, subjects)
    table = table.assign(
        gene=table["gene"].mask(table["gene"] == "", table["symbol"]),
        symbol=table["symbol"].mask(table["symbol"] == "", table["gene"]),
    )
    table = table[table["gene"] != ""]
    subject = subjects.labels.get_indexer(table["subject"])
    require(
        table.empty or (subject >= 0).any(),
        f"None of the candidates' subjects, {listing(table['subject'].unique())}, is in the data, "
        f"which has {listing(subjects.labels)}.",
    )
    if (subject < 0).any():
        log.warning(
            "These subjects of the candidates are not in the data: "
            f"{listing(table['subject'][subject < 0].unique())}."
        )
    table = table.assign(subject=subject)[subject >= 0].reset_index(drop=True)
    first = match_genes(table["gene"], adata.var)
    left = np.setdiff1d(np.arange(len(table)), first.names)
    second = match_genes(table["symbol"].iloc[left], adata.var)
    absent = table.iloc[np.delete(left, second.names)]
    table = table.iloc[np.concatenate([first.names, left[second.names]])].assign(
        gene=np.concatenate([first.genes, second.genes])
    )
    if len(subject):
        # A patient's few candidates may all be silent in the tissue. Other names that all miss are a mistake.
        _report(bool(len(table)) or _are_known(absent, adata), absent["symbol"].unique().tolist())
    keys = ["subject", "gene"]
    if len(absent):
        absent = absent.assign(gene=-1, absent_gene=absent["gene"], absent_symbol=absent["symbol"])
        table = pd.concat([table.assign(absent_gene="", absent_symbol=""), absent], ignore_index=True)
        keys += ["absent_gene", "absent_symbol"]
    pairs = table.groupby(keys)
    joined = pairs[[name for name in DETAILS if name in table]].first()
    if (several := table[table.duplicated(keys, keep=False)]).size and joined.size:
        joined.update(several.groupby(keys)[list(joined)].agg(lambda texts: "; ".join(filter(None, texts))))
    direction = pairs["direction"].min().clip(upper=0) + pairs["direction"].max().clip(lower=0)
    return joined.assign(direction=direction.astype(np.int8)).reset_index()


def _are_known(absent: pd.DataFrame, adata: AnnData) -> bool:
    """Whether some are human genes, as those of the data are."""
    names = pd.Index([*absent["gene"], *absent["symbol"]])
    return bool((human_genes.rows_of(names) >= 0).any() and (human_rows(adata.var) >= 0).any())


def _as_table(candidates: Any, subjects: Grouping) -> pd.DataFrame:
    if isinstance(candidates, Mapping):
        rows = [
            (subject, gene, genes[gene] if isinstance(genes, Mapping) else "")
            for subject, genes in candidates.items()
            for gene in ([genes] if isinstance(genes, str) else genes)
        ]
        candidates = pd.DataFrame(rows, columns=["subject", "gene", "direction"])

    def texts(*names: str) -> pd.Series | None:
        column = find_column(candidates, names)
        return None if column is None else column.astype(object).map(_text).astype(str).reset_index(drop=True)

    gene, symbol, direction = (
        texts("gene", "gene_id", "symbol"),
        texts("symbol", "gene", "gene_id"),
        texts("direction", "sign"),
    )
    require(
        gene is not None,
        f"A table of candidates needs a column 'gene', but has {listing(candidates.columns)}.",
    )
    table = pd.DataFrame(
        {"gene": gene, "symbol": symbol, "direction": "" if direction is None else direction.str.casefold()}
    )
    unknown = table["direction"][~table["direction"].isin(DIRECTIONS)].unique()
    require(not len(unknown), f"A candidate's direction is 'down', 'up' or empty, not {listing(unknown)}.")
    table = table.assign(direction=table["direction"].map(DIRECTIONS))
    table = table.assign(**{name: column for name in DETAILS if (column := texts(name)) is not None})
    if (subject := texts("subject", "sample", "patient", "donor")) is not None:
        return table.assign(subject=subject)
    return table.merge(pd.DataFrame({"subject": subjects.labels}), how="cross")


def _text(value: Any) -> str:
    return (
        ""
        if pd.isna(value)
        else str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    )


def _report(is_usable: bool, unmatched: list[str]) -> None:
    require(
        is_usable, f"None of the candidates is a gene's ID or symbol: {listing(unmatched) or 'none given'}."
    )
    if unmatched:
        log.warning(f"These candidates are not among the genes: {listing(unmatched)}.")
