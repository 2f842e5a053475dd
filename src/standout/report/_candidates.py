"""Each subject's own candidate genes."""

import pandas as pd
from anndata import AnnData

from standout import get
from standout.report._findings import Finding


def candidates(adata: AnnData, finding: Finding) -> pd.DataFrame:
    """The table of `get.candidates`, with each one's `log2fc`."""
    if "candidates" not in finding.about.record:
        return pd.DataFrame()
    table = get.candidates(adata, finding.key, positions=True)
    genes = pd.Index(table["position"].unique())
    changes = get.values_at(adata, finding.key, "log2fc", genes.to_numpy())
    cells = changes.index.get_indexer(table["subject"]), genes.get_indexer(table["position"])
    return table.assign(log2fc=changes.to_numpy()[cells])
