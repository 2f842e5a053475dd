"""Each subject's own candidate genes."""

import numpy as np
import pandas as pd
from anndata import AnnData

from standout import get
from standout.report._findings import Finding


def candidates(adata: AnnData, finding: Finding) -> pd.DataFrame:
    """The table of `get.candidates`, with each one's `log2fc` and its `result` in words."""
    if "candidates" not in finding.about.record:
        return pd.DataFrame()
    table = get.candidates(adata, finding.key, positions=True)
    absent = table["position"] < 0
    genes = pd.Index(table["position"].clip(lower=0).unique())
    cells = finding.labels.get_indexer(table["subject"]), genes.get_indexer(table["position"])
    log2fc, calls = (
        get.values_at(adata, finding.key, name, genes.to_numpy()).to_numpy()[cells]
        for name in ("log2fc", "calls")
    )
    results = {
        "not in the data": absent,
        "called": table["called"],
        "called, but only genome-wide": calls != 0,
        "not called": table["pvalue"].notna(),
    }
    return table.assign(
        log2fc=np.where(absent, np.nan, log2fc),
        result=np.select(list(results.values()), list(results), "not tested"),
    )
