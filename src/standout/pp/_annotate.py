"""Symbols and positions for the genes."""

import os
from pathlib import Path

import pandas as pd
from anndata import AnnData
from natsort import natsorted

from standout._settings import log
from standout.errors import listing, option, require
from standout.model import human_genes
from standout.model.genome import gene_map, warn_of_assumed_species
from standout.model.gtf import read_gtf
from standout.model.labels import load_annotations

SOURCES = {
    "var": "the gene table's own columns",
    "human": f"the bundled human table ({human_genes.BUILD})",
    "assumed": f"the bundled human table ({human_genes.BUILD}), assuming that the genes are human",
}


def annotate(adata: AnnData, *, gtf: str | os.PathLike[str] | None = None) -> None:
    """Give each gene a symbol, a chromosome and a position.

    Positions come from `gtf`; or else from columns of `var` such as featureCounts' Chr, Start and End; or,
    for human genes, from a bundled table on GRCh38. That table knows Ensembl IDs, Entrez IDs, symbols and
    former symbols. Symbols that `var` already has beside the IDs are kept.

    Other mammals share most human symbols, and are known by names such as SLA-DRA, C6H1orf50 or ENSSSCG IDs.
    Where no name tells the species, human is assumed, and a warning and `uns["annotation"]` say so.

    Parameters
    ----------
    adata
        Samples x genes. Only `var` and `uns["annotation"]` change.
    gtf
        A GTF or GFF3 file of any genome, plain or compressed. Genes match by gene or transcript ID, with
        or without its version, or by symbol.

    Raises
    ------
    StandoutError
        If nothing places the genes.

    Notes
    -----
    Sets `var["symbol"]` (the ID, where none is known), `var["chromosome"]` ("1", "X", "MT", without "chr"),
    `var["start"]` and `var["end"]` (from 1; NaN where unknown). `uns["annotation"]` names the source.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.pp.annotate(adata)
    >>> chromosome = adata.var.loc["RPS4Y1", "chromosome"]
    """
    load_annotations(adata)
    table, source = gene_map(adata.var, None if gtf is None else read_gtf(gtf))
    require(
        source,
        f"The genes, such as {listing(adata.var_names[:3])}, are not clearly human, and var has no columns "
        f"'chromosome' and 'start'. Pass their genome's GTF or GFF3 file with {option('gtf')}.",
    )
    chromosomes = pd.Categorical(table["chromosome"], natsorted(table["chromosome"].dropna().unique()))
    if adata.is_view:
        adata.uns = dict(adata.uns)  # Assigning detaches a view from its parent.
    adata.var["symbol"] = table["symbol"].to_numpy(dtype=object)
    adata.var["chromosome"] = chromosomes
    adata.var["start"], adata.var["end"] = table["start"].to_numpy(), table["end"].to_numpy()
    if source != "var" or "annotation" not in adata.uns:  # Else the columns are those of an earlier run.
        adata.uns["annotation"] = {"source": SOURCES[source] if gtf is None else Path(gtf).name}
    if source == "assumed":
        warn_of_assumed_species()
    placed = table["start"].count()
    log.info(f"Placed {placed:,} of {adata.n_vars:,} genes by {adata.uns['annotation']['source']}.")
