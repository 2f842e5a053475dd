"""One subject's genes, called or not."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import RESULTS, document
from standout.errors import require
from standout.get._candidates import candidates
from standout.get._hits import SINGULAR, genes, hits
from standout.get._matrices import cell_values
from standout.get._samples import samples
from standout.model.expression import Expression
from standout.model.registry import traits
from standout.model.scale import Block
from standout.model.stored import Stored

FEWEST_OTHERS = 4  # A spread of fewer subjects would nearly give their values away.
TELLING_SCORES = (0.3, 1.5)  # Nearer zero a score is mostly rounding; further out, the tail's shape counts.
FEWEST_TELLING = 20
LEADING = (
    "gene",
    "symbol",
    "called",
    "direction",
    "observed",
    "expected",
    "log2fc",
    "spread",
    "pvalue",
    "qvalue",
)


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
    pandas.DataFrame
        A row for each gene. The calls come first, in the order of `get.hits`; then the other tested genes by
        p-value; then those not tested in this subject, whose `rank` is NaN and whose `status` says why.
        `observed` and `expected` are in the units of the input. `spread` is the standard deviation of
        `log2fc` where there is no outlier, and `detectable_fold` the change that would be called about four
        times in five; unlike those of `get.hits`, both allow for this subject's own regions and noise.
        `candidate` marks the subject's own candidates, whose `detectable_fold` is that among them. The other
        columns are those of `get.hits` and `get.candidates`. No row holds a value of another subject.

    Notes
    -----
    The test stores each gene's spread for a typical subject, but this one may have other regions or noisier
    samples. A change divided by its score is a standard error, so the spread is multiplied by the median
    ratio of that error to it, over the subject's ordinary genes. Results of standout 0.1.0 store no spread,
    which is then taken from the other, uncalled subjects if there are four or more. A candidate's
    `detectable_fold` assumes that no other candidate is changed.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> table = so.get.ranking(adata, "subject_outliers", "flu005")
    >>> best = table[["symbol", "called", "observed", "expected", "qvalue"]].head()
    """
    stored = Stored(adata, key)
    require(
        traits(stored.record["method"]).is_subject_test,
        f"Only the subject test ranks all of a subject's genes, and {key!r} is from "
        f"{stored.record['method']}. Run so.tl.subject_outliers.",
    )
    unit = stored.units.positions(subject, "subject")[0]
    subject = stored.units.labels[unit]
    table = _every_gene(stored, unit)
    called = hits(adata, key, positions=True).set_index("position")
    called = called[called["subject"] == subject]
    table = _with(table, called.drop(columns="subject"))
    if "candidates" in stored.record:
        table = _with_candidates(table, stored, subject)

    place = pd.Series(np.arange(len(called)), called.index).reindex(table.index, fill_value=len(called))
    order = np.lexsort((-table["score"].abs(), table["pvalue"], place))
    table = table[[*LEADING, *table.columns.drop([*LEADING, "status"]), "status"]]
    table = table.assign(position=table.index) if positions else table
    table = table.take(order).reset_index(drop=True)
    table.insert(0, "rank", np.where(table["pvalue"].isna(), np.nan, table.index + 1.0))
    return table


def _every_gene(stored: Stored, unit: int) -> pd.DataFrame:
    """What the layers hold for the subject, by the genes' positions."""
    sample = stored.units.first_samples[[unit]]
    own = {SINGULAR.get(name, name): cell_values(stored, name, sample)[0] for name in stored.names("layers")}
    tested, log2fc = ~np.isnan(own["pvalue"]), own["log2fc"]
    per_gene = genes(stored.adata, stored.key).reset_index()
    spread = per_gene["spread"].to_numpy() if "spread" in per_gene else _spread_of_others(stored, unit)
    noise = np.where(tested, _relative_noise(log2fc, own["score"], spread), np.float32(np.nan))
    sign = np.where(own["score"] == 0, log2fc, own["score"])  # In a file, tiny changes are rounded to 0.
    status = per_gene["status"].astype(str)
    return per_gene[["gene", "symbol"]].assign(
        called=own.pop("calls") != 0,
        direction=pd.Series(np.select([sign > 0, sign < 0], ["up", "down"], "")).where(tested),
        **_levels(stored, unit, np.where(tested, log2fc, np.nan), own["regions_observed"].max(initial=0)),
        **own,
        spread=spread * noise,
        detectable_fold=np.exp(np.minimum(np.log(per_gene["detectable_fold"].to_numpy()) * noise, 80)),
        status=status.mask(~tested & (status == "tested"), "not in this subject"),
    )


def _with(table: pd.DataFrame, some: pd.DataFrame) -> pd.DataFrame:
    """Add the columns of a table of some genes. Its levels, which the test itself weighted, are preferred."""
    added = some[some.columns.difference(table.columns, sort=False)]
    table = table.join(added).fillna(dict.fromkeys(added.select_dtypes(exclude=["number", "bool"]), ""))
    for name in some.columns.intersection(["observed", "expected"]):
        table.loc[some.index, name] = some[name].astype(np.float32)
    return table


def _with_candidates(table: pd.DataFrame, stored: Stored, subject: str) -> pd.DataFrame:
    from standout.methods.subject_test.decide import detectable_fold

    own = candidates(stored.adata, stored.key, positions=True).set_index("position")
    own = own[(own["subject"] == subject) & (own.index >= 0)]
    table = _with(
        table.drop(columns=own.columns.difference([*LEADING]), errors="ignore"), own.drop(columns="subject")
    )
    table["candidate"] = table.index.isin(own.index)
    spread = table.loc[own.index, "spread"]
    # The p-value that passes alone: tight genes have more of the rate, and one side needs half the evidence.
    share = (1 / spread / (1 / spread).sum() * np.where(own["expected_direction"] == "", 1, 2)).to_numpy()
    df, threshold = np.array([stored.record["df"]]), stored.parameters["fdr"] * share
    table.loc[own.index, "detectable_fold"] = detectable_fold(spread.to_numpy(), df, threshold)
    return table


def _levels(stored: Stored, unit: int, log2fc: NDArray[Any], n_regions: int) -> dict[str, NDArray[Any]]:
    """The subject's mean over the regions that the test used, and the level that its change implies.

    Both are NaN if some of its `n_regions` have since been removed from the object.
    """
    from standout.methods.subject_test.constants import PSEUDOCOUNT
    from standout.model.subjects.reader import as_given

    scale, table = stored.scale, samples(stored.adata, stored.key)
    used = np.flatnonzero((stored.units.codes == unit) & (table["left_out"] == "").to_numpy())
    regions = table["region"].array[used]

    def level(block: Block) -> NDArray[Any]:
        is_counts = scale.name == "counts"
        values = np.log2(block.raw[used] + PSEUDOCOUNT) if is_counts else block.log2_at_limits(samples=used)
        return pd.DataFrame(values).groupby(regions, observed=True).mean().mean().to_numpy(np.float32)

    observed = Expression(stored.adata, layer=stored.parameters["layer"], scale=scale).map(level)
    if len(set(regions)) < n_regions:
        observed[:] = np.nan
    levels = {"observed": observed, "expected": observed - log2fc}
    return {name: as_given(log2, scale, scale.offset).astype(np.float32) for name, log2 in levels.items()}


def _relative_noise(log2fc: NDArray[Any], score: NDArray[Any], spread: NDArray[Any]) -> np.float32:
    """The subject's standard errors over a typical subject's: a change divided by its score is one."""
    size = np.abs(score)
    telling = (size > TELLING_SCORES[0]) & (size < TELLING_SCORES[1]) & (spread > 0)
    if np.count_nonzero(telling) < FEWEST_TELLING:
        return np.float32(1)
    return np.float32(np.median(np.abs(log2fc[telling]) / (size * spread)[telling]))


def _spread_of_others(stored: Stored, unit: int) -> NDArray[np.float32]:
    """For results that store no spread: the root mean square of the other, uncalled subjects' changes."""
    first, table = stored.units.first_samples, samples(stored.adata, stored.key)
    is_other = np.arange(len(first)) != unit
    if "reference" in table:
        is_other &= table["reference"].to_numpy()[first]
    changes = cell_values(stored, "log2fc", first[is_other])
    ordinary = (cell_values(stored, "calls", first[is_other]) == 0) & ~np.isnan(changes)
    count = np.count_nonzero(ordinary, axis=0)
    variance = np.square(changes).sum(axis=0, where=ordinary) / np.where(count < FEWEST_OTHERS, np.nan, count)
    return np.sqrt(variance).astype(np.float32)
