"""Transcripts summed to genes, by the rules of tximport (Soneson, Love and Robinson 2015)."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import listing, option, require
from standout.io._input import reading
from standout.io._parsing.small_tables import read_rows
from standout.model.gtf import read_gtf
from standout.model.human_genes import without_version
from standout.model.reading import LeftOut

Tx2Gene: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pd.Series | Mapping[str, str]

FEWEST_MATCHED = 0.5
_GTF = re.compile(r"(?i)\.g[tf]f3?(\.\w+)?$")
_GENCODE_HEADER = r"^(?P<transcript>ENS[^|]+)\|(?P<gene>ENS[^|]+)\|(?:[^|]*\|){3}(?P<symbol>[^|]*)"


class GeneSums:
    """Adds up each gene's transcripts. `var` has the genes, in the order of their first transcripts."""

    def __init__(self, genes: pd.DataFrame) -> None:
        """`genes` has a row for each transcript of the files, with its `gene` or NaN, and maybe `symbol`."""
        self._codes, names = pd.factorize(genes["gene"])
        self._known = self._codes >= 0
        self.var = genes[self._known].drop_duplicates("gene").drop(columns="gene").set_axis(names.astype(str))
        self.left_out = LeftOut(
            "transcripts", genes.index[~self._known].tolist(), "no gene is known for them"
        )

    def __call__(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(self._codes[self._known], values[self._known], len(self.var)).astype(float)


def gene_sums(table: pd.DataFrame, tx2gene: Tx2Gene | None) -> GeneSums | None:
    """From `tx2gene`, or else from what one sample's table says itself. None if neither names the genes."""
    if tx2gene is not None:
        sums = GeneSums(_matched(table.index, _gene_table(tx2gene)))
    elif "gene" in table:
        sums = GeneSums(table[["gene"]])
    elif table.index.str.match(_GENCODE_HEADER).mean() > FEWEST_MATCHED:
        sums = GeneSums(table.index.to_series().str.extract(_GENCODE_HEADER)[["gene", "symbol"]])
    else:
        log.warning(
            f"The rows are transcripts, such as {listing(table.index[:2])}. To sum them to genes, give a GTF "
            f"or a table of transcripts and genes with {option('tx2gene')}."
        )
        return None
    if lost := sums.left_out.names:
        log.warning(
            f"Left out {len(lost):,} of {len(table):,} transcripts without a gene: {listing(lost, 3)}."
        )
    return sums


def length_scaled(
    counts: NDArray[np.float64], tpm: NDArray[np.float64], weighted_length: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Counts that a switch between isoforms does not move: TPM x the gene's mean length, at the same depth.

    All are samples x genes, and `weighted_length` is the sum of TPM x effective length over transcripts. A
    sample without the gene takes the geometric mean of the others' lengths.
    """
    seen = tpm > 0
    length = np.divide(weighted_length, tpm, out=np.ones_like(tpm), where=seen)
    with np.errstate(divide="ignore"):  # RSEM gives the shortest genes an effective length of zero.
        typical = np.exp(np.log(length).sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
    scaled = tpm * np.where(seen, length, typical).mean(axis=0)
    totals = scaled.sum(axis=1)
    return (
        scaled * np.divide(counts.sum(axis=1), totals, out=np.zeros_like(totals), where=totals > 0)[:, None]
    )


def _gene_table(tx2gene: Tx2Gene) -> pd.DataFrame:
    """Columns of text. The first two are transcripts and genes, in either order; a third is symbols."""
    if isinstance(tx2gene, Mapping | pd.Series):
        return pd.Series(tx2gene).reset_index()
    if isinstance(tx2gene, pd.DataFrame):
        return tx2gene.reset_index() if tx2gene.shape[1] == 1 else tx2gene
    if _GTF.search(Path(tx2gene).name):
        annotation = read_gtf(tx2gene)
        genes = annotation.transcripts
        return genes.reset_index().assign(symbol=annotation.genes["symbol"].reindex(genes).to_numpy())
    with reading(tx2gene, "the table of transcripts and genes ") as file:
        table = pd.DataFrame([row for row in read_rows(file)[0].rows if row])
        require(table.shape[1] >= 2, "it needs a column of transcripts and a column of genes.")
    is_numbered = table.shape[1] > 2 and table.iloc[1:, 0].str.isdigit().all()  # By R's write.csv.
    return table.iloc[:, int(is_numbered) :]


def _matched(transcripts: pd.Index, table: pd.DataFrame) -> pd.DataFrame:
    """The gene of each transcript. Its ID is tried as it is, then without its version."""
    table = table.iloc[:, :3].replace({"": None, "NA": None}).dropna(subset=table.columns[:2])
    table = table.set_axis(range(table.shape[1]), axis=1).astype({0: str, 1: str})
    ours = transcripts.str.replace(r"[| ].*", "", regex=True)
    rows = [_rows_of(transcripts, ours, pd.Index(table[side])) for side in (0, 1)]
    side = int(np.count_nonzero(rows[1] >= 0) > np.count_nonzero(rows[0] >= 0))
    found = rows[side] >= 0
    require(
        found.mean() >= FEWEST_MATCHED,
        f"Only {found.sum():,} of the {len(found):,} transcripts, such as {listing(transcripts[:2])}, are in "
        f"{option('tx2gene')}, which lists {listing(table[side].iloc[-2:]) or 'none'}. Use the "
        "annotation that the index was built from.",
    )
    pairs = table[[side, 1 - side]].drop_duplicates()
    torn = pairs[side][pairs[side].duplicated()]
    require(torn.empty, f"{option('tx2gene')} gives the transcripts {listing(torn, 3)} more than one gene.")
    genes = table.drop(columns=side).set_axis(["gene", "symbol"][: table.shape[1] - 1], axis=1)
    return genes.reset_index(drop=True).reindex(rows[side]).set_axis(transcripts)


def _rows_of(full: pd.Index, ids: pd.Index, listed: pd.Index) -> NDArray[np.intp]:
    def unversioned(names: pd.Index) -> pd.Index:
        return names.str.replace(r"\.\d+$", "", regex=True)

    rows = np.full(len(ids), -1)
    # Only database IDs lose the version on both sides: in plants, AT1G01010.1 and .2 are two transcripts.
    for ours, theirs in (
        (full, listed),
        (ids, listed),
        (unversioned(ids), listed),
        (without_version(ids), without_version(listed)),
    ):
        if (rows < 0).any():
            first = pd.Series(np.arange(len(theirs)), theirs)[~theirs.duplicated()]
            rows = np.where(rows < 0, first.reindex(ours, fill_value=-1), rows)
    return rows
