"""The atlas of Ge et al. (arrays) and the Human Protein Atlas (TPM)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from anndata import AnnData

import standout as so

from .unreplicated import KEY, Row

MARKERS = {"ALB": "Liver", "TG": "Thyroid", "PRM1": "Testis", "SFTPC": "Lung"}
BRAIN = [
    *("Amygdala", "Brain", "Caudate_Nucleus", "Cerebellum", "Corpus", "Fetal_Brain", "Hippocampus"),
    *("Spinal_Cord", "Thalamus"),
]
GE_NAMES = {"Cerebral.Cortex": "Brain", "Endometrium": "Uterus", "Heart.Muscle": "Heart"}
GE_NAMES |= {"Thyroid.Gland": "Thyroid", "Urinary.Bladder": "Bladder"}
TOP = 1000


def marker_rows(atlas: AnnData) -> Iterator[Row]:
    so.tl.tissue_outliers(atlas)
    hits = so.get.hits(atlas, KEY)
    for symbol, tissue in MARKERS.items():
        own = hits[(hits["symbol"] == symbol) & (hits["tissue"] == tissue) & (hits["direction"] == "up")]
        yield {
            "marker": symbol,
            "tissue": tissue,
            "log2fc": own["log2fc"].max(),
            "-log10 q": -np.log10(own["qvalue"].min()),
        }


def stability_rows(atlas: AnnData) -> Iterator[Row]:
    for method in (KEY, "aic", "sprent"):
        yield {"method": method, **so.tl.robustness(atlas, method=method)[["accuracy", "mcc"]].iloc[0]}


def protein_atlas_rows(atlas: AnnData) -> Iterator[Row]:
    so.tl.tissue_outliers(atlas)
    so.tl.aic(atlas)
    listed = (
        atlas.var["class_tissues"]
        .astype(str)
        .str.get_dummies(";")
        .reindex(columns=atlas.obs_names, fill_value=0)
        .T
        > 0
    )
    for name, genes in atlas.var.groupby("class", observed=True).indices.items():
        row = {"class": name, "genes": len(genes)}
        for label, key in {"ours": KEY, "AIC": "aic"}.items():
            calls, wanted = atlas.layers[f"{key}_calls"][:, genes], listed.to_numpy()[:, genes]
            row[f"{label}: genes called"] = calls.any(axis=0).mean()
            row[f"{label}: listed tissues up"] = (calls[wanted] > 0).mean() if wanted.any() else np.nan
        yield row


def pseudocount_rows(atlas: AnnData) -> Iterator[Row]:
    enriched, plain = (atlas.var["class"] == "Tissue-Enriched").to_numpy(), _calls(atlas.X, "linear")
    for added in (0.001, 0.01, 0.1, 1, 5):
        logs = np.log2(atlas.X + np.float32(added))
        calls = _calls(logs, "log2")
        yield {
            "pseudocount": added,
            "enriched genes called": (calls > 0).any(axis=0)[enriched].mean(),
            "calls that differ from TPM's": np.count_nonzero(calls != plain),
            **{
                f"by {method}": (_calls(logs, "log2", method) > 0).any(axis=0)[enriched].mean()
                for method in ("aic", "sprent")
            },
        }


def nudge_rows(atlas: AnnData) -> Iterator[Row]:
    """The genes without a zero, then with one; and all genes in another order."""
    whole = atlas.X[:, atlas.X.min(axis=0) > 0]
    one_zero, order = whole.copy(), np.random.default_rng(0).permutation(atlas.n_vars)
    one_zero[0, 0] = 0
    for method in (KEY, "aic", "sprent", "roku"):
        before, after = (_calls(values, "linear", method)[:, 1:] for values in (whole, one_zero))
        plain, shuffled = (_calls(values, "linear", method) for values in (atlas.X, atlas.X[:, order]))
        yield {
            "method": method,
            "calls": np.count_nonzero(before),
            "changed by one zero": np.count_nonzero(before != after),
            "changed by gene order": np.count_nonzero(plain[:, order] != shuffled),
        }


def brain_rows(atlas: AnnData) -> Iterator[Row]:
    """Markers are 2-fold higher in all nine brain tissues than in any other. The others are random."""
    others = atlas.obs_names.difference(BRAIN)
    markers = atlas[BRAIN].X.min(axis=0) > 2 * atlas[others].X.max(axis=0)
    for n_others in (27, 12, 9, 6):
        for seed in range(5):
            kept = [*BRAIN, *np.random.default_rng(seed).choice(others, n_others, replace=False)]
            calls = _calls(np.array(atlas[kept].X), "linear")[: len(BRAIN), markers]
            yield {"brain, %": round(100 * len(BRAIN) / len(kept)), "markers called": (calls == 1).mean()}


def _paired(proteins: AnnData, ge: AnnData) -> tuple[pd.DataFrame, pd.DataFrame, pd.Index, pd.Index]:
    """Both atlases under the same names, and the tissues and genes that they share."""
    one, other = _by_symbol(proteins), _by_symbol(ge)
    one.index = [GE_NAMES.get(name, name.replace(".", "_")) for name in one.index]
    return one, other, one.index.intersection(other.index), one.columns.intersection(other.columns)


def confirmation_rows(proteins: AnnData, ge: AnnData) -> Iterator[Row]:
    """Each atlas is the other's truth. Its markers lie 5-fold above every other tissue."""
    *tables, tissues, genes = _paired(proteins, ge)
    for name, (own, judge) in {"HPA": tables, "Ge": tables[::-1]}.items():
        up = pd.DataFrame(_calls(own.to_numpy(), "linear") > 0, own.index, own.columns)
        markers = (judge >= 5 * np.sort(judge, axis=0)[-2]) & (judge >= 1)
        up, markers, high = (
            part.loc[tissues, genes].to_numpy() for part in (up, markers, judge > judge.median())
        )
        yield {
            "atlas": name,
            "the other's markers called": up[markers].mean(),
            "up calls above the other's median": high[up].mean(),
        }


def order_rows(proteins: AnnData, ge: AnnData) -> Iterator[Row]:
    """The share of the top up calls that the atlases have in common, on the tissues and genes of both."""
    one, other, tissues, genes = _paired(proteins, ge)
    shared = [_top_calls(table.loc[tissues, genes], tissues, genes) for table in (one, other)]
    whole = [_top_calls(table, tissues, genes) for table in (one, other)]
    for name in shared[0]:
        yield {
            "order": name,
            "in common": len(shared[0][name] & shared[1][name]) / TOP,
            "tested as whole atlases": len(whole[0][name] & whole[1][name]) / TOP,
        }


def _top_calls(table: pd.DataFrame, tissues: pd.Index, genes: pd.Index) -> dict[str, set[tuple[str, str]]]:
    """In each order, the first up calls of the table that lie in these tissues and genes."""
    adata, logs = AnnData(table), np.log2(table + 1)
    so.tl.tissue_outliers(adata, scale="linear")
    hits = so.get.hits(adata, KEY)
    hits = hits[(hits["direction"] == "up") & hits["tissue"].isin(tissues) & hits["gene"].isin(genes)]
    hits, folds = hits.set_index(["tissue", "gene"]), (logs - logs.median()).loc[tissues, genes]
    orders = {
        "selectivity": hits,
        "p-value": hits.sort_values("pvalue"),
        "fold over the median": folds.stack().sort_values(ascending=False),
    }
    return {name: set(ordered.index[:TOP]) for name, ordered in orders.items()}


def _by_symbol(atlas: AnnData) -> pd.DataFrame:
    """Tissues x symbols, each by its brightest probe."""
    table = pd.DataFrame(atlas.X, atlas.obs_names, atlas.var["symbol"].astype(str).to_numpy())
    table = table.iloc[:, np.argsort(-atlas.X.mean(axis=0), kind="stable")]
    return table.loc[:, ~table.columns.duplicated()]


def _calls(values: np.ndarray, scale: str, method: str = KEY) -> np.ndarray:
    adata = AnnData(values)
    getattr(so.tl, method)(adata, scale=scale)
    return adata.layers[f"{method}_calls"]
