"""The getters, beside the pandas that a user would write on the stored layers and columns."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from benchmarks import tissue_baselines
from benchmarks.case import Case
from benchmarks.plot_baselines import SUBJECT_TEST as KEY
from benchmarks.plot_baselines import by_subject, criterion

import standout as so

Pairs = dict[str, tuple[tuple[Any, ...], Callable[[], Any]]]


def stacked_hits(adata: AnnData) -> pd.DataFrame:
    names = [name.removeprefix(f"{KEY}_") for name in adata.layers if name and name.startswith(KEY)]
    table = pd.DataFrame({name: by_subject(adata, name).stack() for name in names})
    return table[table["calls"] != 0].sort_values("pvalues")


def own_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.filter(like=KEY).rename(columns=lambda name: name.removeprefix(f"{KEY}_"))


def quantiles(adata: AnnData) -> pd.DataFrame:
    pvalues = by_subject(adata, "pvalues").to_numpy()
    rising = np.sort(pvalues[~np.isnan(pvalues)])
    ranks = np.unique(np.geomspace(1, len(rising), 400).round().astype(int))
    return pd.DataFrame({"expected": ranks / (len(rising) + 1), "observed": rising[ranks - 1]})


def of_a_cohort(adata: AnnData) -> Pairs:
    """Each getter's arguments after the object, and its baseline."""
    positions, subject = np.arange(0, adata.n_vars, adata.n_vars // 50), adata.obs["subject"].iloc[-1]
    genes, symbol = adata.var_names[positions].tolist(), adata.var["symbol"].iloc[-1]
    return {
        "hits": ((KEY,), partial(stacked_hits, adata)),
        **{name: ((KEY,), partial(by_subject, adata, name)) for name in ("calls", "pvalues", "qvalues")},
        "values": ((KEY, "log2fc"), partial(by_subject, adata, "log2fc")),
        "values_at": ((KEY, "log2fc", positions), lambda: by_subject(adata[:, positions], "log2fc")),
        "values_of": (
            (KEY, "pvalues", subject),
            lambda: adata[adata.obs["subject"] == subject].to_df(f"{KEY}_pvalues").iloc[0],
        ),
        "expression": ((KEY, genes), lambda: adata[:, genes].to_df()),
        "raw_expression": ((KEY, positions), lambda: adata[:, positions].to_df()),
        "quantiles": ((KEY,), partial(quantiles, adata)),
        "genes": ((KEY,), lambda: own_columns(adata.var).assign(symbol=symbols(adata))),
        "samples": ((KEY,), lambda: adata.obs[["subject", "region"]].join(own_columns(adata.obs))),
        "symbols": ((), lambda: symbols(adata).to_numpy()),
        "gene_positions": ((symbol,), lambda: np.flatnonzero(symbols(adata).str.lower() == symbol.lower())),
        "sketches": (
            (KEY,),
            lambda: [pd.DataFrame(adata.obsm[f"{KEY}_{at}"], adata.obs_names) for at in ("before", "after")],
        ),
    }


def symbols(adata: AnnData) -> pd.Series:
    return adata.var["symbol"].fillna(adata.var_names.to_series())


def of_an_atlas(adata: AnnData) -> Pairs:
    gene = adata.var_names[7]

    def values() -> np.ndarray:
        return adata[:, gene].X[:, 0]

    def by_setting() -> list[np.ndarray]:
        deviation = np.log2(values() + 1) - np.median(np.log2(values() + 1))
        return [np.sign(deviation) * (abs(deviation) > k * np.median(abs(deviation))) for k in range(2, 9)]

    def by_leave_out() -> np.ndarray:
        return tissue_baselines.aic(np.where(np.eye(adata.n_obs), np.nan, values()[:, None]))

    return {
        "landscape": (
            ("aic", gene),
            lambda: pd.DataFrame(criterion(np.sort(np.log2(values() + 1)), adata.n_obs // 2)),
        ),
        "calls_by_setting": (("sprent", gene), lambda: pd.DataFrame(by_setting(), columns=adata.obs_names)),
        "calls_by_leave_out": (
            ("aic", gene),
            lambda: pd.DataFrame(by_leave_out().T, columns=adata.obs_names),
        ),
    }


def look_ups(adata: AnnData) -> None:
    """The getters that only read `uns`, for which there is nothing to compare."""
    so.get.results(adata), so.get.headline(adata), so.get.filters(adata)
    so.get.describe(adata, KEY), so.get.parameters(adata, KEY), so.get.scale(adata, KEY)


def as_cases(adata: AnnData, data: str, pairs: Pairs) -> Iterator[Case]:
    for name, (arguments, peer) in pairs.items():
        ours = partial(getattr(so.get, name), adata, *arguments)
        yield Case(f"get.{name}", data, ours, "pandas", peer, matrix=adata.X)


def cases() -> Iterator[Case]:
    for subjects, regions, genes in ((14, 2, 55_000), (9, 20, 55_000), (500, 10, 10_000)):
        adata = so.datasets.simulate(
            n_subjects=subjects, n_regions=regions, n_genes=genes, n_outliers=20, seed=5
        )
        adata.var["symbol"] = [f"Sym{gene}" if gene % 9 != 1 else None for gene in range(genes)][::-1]
        so.tl.subject_outliers(adata, scale="log2")
        so.tl.eva(adata, scale="log2")
        data = f"{subjects} x {regions} x {genes:,}"
        yield from as_cases(adata, data, of_a_cohort(adata))
        yield Case("the six getters of `uns`", data, partial(look_ups, adata), "", None, matrix=adata.X)
    for tissues in (10, 54, 1000):
        adata = AnnData(np.exp2(np.random.default_rng(5).normal(6, 1, (tissues, 4000))))
        so.tl.aic(adata, scale="linear")
        so.tl.sprent(adata, scale="linear")
        yield from as_cases(adata, f"{tissues:,} x 4,000", of_an_atlas(adata))
