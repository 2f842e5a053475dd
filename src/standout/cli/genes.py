"""Symbols and positions for a command's genes."""

from pathlib import Path

from anndata import AnnData

import standout as so
from standout.model.genome import gene_map


def annotate(adata: AnnData, gtf: Path | None) -> None:
    """Annotate wherever something places the genes. An analysis needs no annotation."""
    if gtf or gene_map(adata.var).source:
        so.pp.annotate(adata, gtf=gtf)
