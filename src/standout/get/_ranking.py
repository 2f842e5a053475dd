"""One subject's genes, called or not."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import RESULTS, document
from standout.errors import require
from standout.get._hits import SINGULAR, best_first, genes
from standout.get._matrices import cell_names, cell_values
from standout.get._samples import samples
from standout.model.expression import Expression
from standout.model.scale import Block
from standout.model.stored import Stored

FEWEST_OTHERS = 4  # A spread of fewer subjects would nearly give their values away.
LEADING = ("called", "direction", "observed", "expected", "spread", "log2fc", "score", "pvalue", "qvalue")


@document(RESULTS)
def ranking(adata: AnnData, key: str, subject: str, *, positions: bool = False) -> pd.DataFrame:
    """One subject's genes, called or not, best first: the table of `report.write(subject=)`.

    Parameters
    ----------
    adata
    key
        The name of a stored result of the subject test.
    subject
        The subject's label.
    positions
        Add each gene's column number as `position`, which tells genes of the same name apart.

    Returns
    -------
    A row for each gene. The calls come first, in the order of `get.hits`; then the other tested genes by
    p-value; then those that were not tested in this subject, whose `rank` is NaN and whose `status` says why.
    `observed` and `expected` are log2 values, and `spread` is the standard deviation of an ordinary subject
    around `expected`. The other columns are those of `get.hits`. No row holds a value of another subject.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> table = so.get.ranking(adata, "subject_outliers", "flu005")
    >>> best = table[["symbol", "called", "observed", "expected", "qvalue"]].head()
    """
    stored = Stored(adata, key)
    require(
        stored.record["method"] == "subject_outliers",
        f"Only the subject test ranks all of a subject's genes, and {key!r} is from "
        f"{stored.record['method']}. Run so.tl.subject_outliers.",
    )
    units = stored.units
    unit = units.positions(subject, "subject")[0]
    own = {
        SINGULAR.get(name, name): cell_values(stored, name, units.first_samples[[unit]])[0]
        for name in cell_names(stored)
    }
    own["called"] = called = own.pop("calls") != 0
    tested = ~np.isnan(own["pvalue"])
    own["direction"] = pd.Categorical.from_codes(np.where(tested, own["score"] > 0, -1), ["down", "up"])
    own |= _comparison(stored, unit, own["log2fc"])

    hit_order = np.argsort(best_first(own, stored.record["rank_by"].split()))
    order = np.lexsort((-np.abs(own["score"]), own["pvalue"], np.where(called, hit_order, len(called))))
    table = genes(adata, key).reset_index()
    if "spread" in table:
        own["spread"] = table.pop("spread").where(tested).to_numpy()
    for name, texts in stored.labels.items():
        own[name] = pd.Categorical.from_codes(np.nan_to_num(own[name], nan=-1).astype(np.intp), texts)
    status = table.pop("status").astype(str)
    table = table[["gene", "symbol"]].assign(
        **{name: own.pop(name) for name in LEADING},
        **own,
        **table.drop(columns=["gene", "symbol"]).where(pd.Series(tested), axis=0),
        status=status.mask(~tested & (status == "tested"), "not in this subject"),
    )
    if positions:
        table["position"] = np.arange(len(table))
    table = table.take(order).reset_index(drop=True)
    table.insert(0, "rank", np.where(tested[order], np.arange(1.0, len(table) + 1), np.nan))
    return table


def _comparison(stored: Stored, unit: int, log2fc: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The subject's mean over regions, what its fold change implies, and the others' spread around that."""
    adata, units = stored.adata, stored.units
    table = samples(adata, stored.key)
    used = np.flatnonzero((units.codes == unit) & (table["left_out"] == "").to_numpy())
    regions = table["region"].array[used]

    def level(block: Block) -> NDArray[Any]:
        values = pd.DataFrame(block.log2(samples=used)).groupby(regions, observed=True).mean()
        return values.mean().to_numpy(np.float32)

    observed = Expression(adata, layer=stored.parameters["layer"], scale=stored.scale).map(level)
    is_other = np.arange(len(units)) != unit
    if "reference" in table:
        is_other &= table["reference"].to_numpy()[units.first_samples]
    others = units.first_samples[is_other]
    changes = cell_values(stored, "log2fc", others)
    ordinary = (cell_values(stored, "calls", others) == 0) & ~np.isnan(changes)
    count = np.count_nonzero(ordinary, axis=0)
    variance = np.square(changes).sum(axis=0, where=ordinary) / np.where(count < FEWEST_OTHERS, np.nan, count)
    spread = np.where(np.isnan(log2fc), np.nan, np.sqrt(variance)).astype(np.float32)
    return {"observed": observed, "expected": observed - log2fc, "spread": spread}
