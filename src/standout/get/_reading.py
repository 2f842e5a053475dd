"""How the input was read."""

import pandas as pd
from anndata import AnnData

from standout.model import reading


def left_out(adata: AnnData) -> pd.DataFrame:
    """The columns, rows and samples of the input that `so.read` did not take as expression.

    Parameters
    ----------
    adata
        An object from `so.read`, or a results file made from one.

    Returns
    -------
    A row for each: `what` it was ("columns", "rows" or "samples"), its `name` and the `reason`. The table is
    empty if nothing was left out.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("counts.csv").write_text("gene,Length,a,b\\nALB,2200,1,2\\nTG,8400,3,4")
    >>> so.get.left_out(so.read("counts.csv"))["name"].tolist()
    ['Length']
    """
    rows = [(part.what, name, part.reason) for part in reading.left_out(adata) for name in part.names]
    return pd.DataFrame(rows, columns=["what", "name", "reason"])


def input_format(adata: AnnData) -> dict[str, str]:
    """What `so.read` knew of its input.

    Parameters
    ----------
    adata
        An object from `so.read`, or a results file made from one.

    Returns
    -------
    Those that are known of the named `format`, the `measure` that became X, and the `scale` of X.

    Examples
    --------
    >>> so.get.input_format(so.read("proteinGroups.txt"))  # doctest: +SKIP
    {'format': 'MaxQuant', 'measure': 'LFQ intensity', 'scale': 'intensity'}
    """
    return {name: fact for name in ("format", "measure", "scale") if (fact := reading.fact(adata, name))}
