import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import standout as so


def with_var(var):
    adata = AnnData(np.arange(3.0 * len(var)).reshape(3, -1) ** 2)
    adata.var = var
    return adata


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_a_gene_without_a_symbol_goes_by_its_id(dtype):
    symbols = pd.array(["Alb", None, "---", "ALB"], dtype)
    adata = with_var(pd.DataFrame({"Gene Symbol": symbols}, index=["p0", "p1", "p2", "p3"]))
    assert so.get.symbols(adata).tolist() == ["Alb", "p1", "p2", "ALB"]
    assert so.get.gene_positions(adata, "alb").tolist() == [0, 3]
    so.tl.tau(adata, scale="linear")
    hits = so.get.hits(adata, "tau").set_index("gene")
    assert hits["symbol"].to_dict() == {"p0": "Alb", "p1": "p1", "p2": "p2", "p3": "ALB"}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("ids", "positions"), [(["1", "2", "1"], [0, 2]), ([0, 1, 2], [1])])
def test_repeated_and_numeric_ids(ids, positions):
    assert so.get.gene_positions(with_var(pd.DataFrame(index=ids)), "1").tolist() == positions


def test_an_id_comes_before_a_symbol():
    adata = with_var(pd.DataFrame({"symbol": ["B", "C"]}, index=["A", "B"]))
    assert so.get.gene_positions(adata, "B").tolist() == [1]
    with pytest.raises(so.StandoutError, match="No gene has the ID or symbol 'D'"):
        so.get.gene_positions(adata, "D")
