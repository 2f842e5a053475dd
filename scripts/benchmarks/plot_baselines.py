"""Each figure of `so.pl` as an analyst would draw it from the stored layers, with pandas and matplotlib.

A function draws on the axes that it is given. None checks its input or keeps labels apart. The AIC figures
compute the criterion with NumPy's running sums.
"""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from scipy.special import betaincinv, gammaln

LOOKS = {0: ("grey", "o", "no call"), -1: ("tab:blue", "v", "down"), 1: ("tab:orange", "^", "up")}
MOST_NAMES = 60
MOST_LABELS = 10
SUBJECT_TEST, TISSUE_TEST = "subject_outliers", "tissue_outliers"


def gene_table(adata: AnnData, gene: str, *layers: str) -> pd.DataFrame:
    """Each sample's labels, `value` and stored values at one gene."""
    column = adata.var_names.get_loc(gene)
    values = adata.X[:, column]
    return adata.obs.assign(
        value=values if isinstance(values, np.ndarray) else values.toarray().ravel(),
        **{name.rpartition("_")[2]: adata.layers[name][:, column] for name in layers},
    )


def by_subject(adata: AnnData, name: str) -> pd.DataFrame:
    first = ~adata.obs["subject"].duplicated().to_numpy()
    values = adata.layers[f"{SUBJECT_TEST}_{name}"][first]
    return pd.DataFrame(values, adata.obs["subject"][first], adata.var_names, copy=False)


def profile(ax: Axes, adata: AnnData, gene: str) -> None:
    table = gene_table(adata, gene, f"{SUBJECT_TEST}_calls")
    grid = table.pivot_table("value", "region", "subject", observed=True)
    calls = table.groupby("subject", observed=True)["calls"].first()
    ax.plot(grid.loc[:, calls == 0].to_numpy(), ".-", color="grey", lw=0.8, alpha=0.5)
    for subject, call in calls[calls != 0].items():
        colour, marker, name = LOOKS[call]
        ax.plot(grid[subject].to_numpy(), color=colour, marker=marker, label=name)
        ax.annotate(subject, (len(grid) - 1, grid[subject].iloc[-1]), color=colour)
    ax.set_xticks(range(len(grid)), grid.index, rotation=90)
    ax.set(title=gene, ylabel="log$_2$ expression")
    ax.legend(loc="upper right")


def tissues(ax: Axes, adata: AnnData, gene: str) -> None:
    table = gene_table(adata, gene, f"{TISSUE_TEST}_calls")
    means = table.groupby("region", observed=True)[["value", "calls"]].mean().sort_values("value")
    means["row"] = np.arange(len(means))
    _scatter(ax, means["value"], means["row"], means["calls"])
    if len(means) <= MOST_NAMES:
        ax.set_yticks(means["row"], means.index)
    else:
        _annotate(ax, means.loc[means["calls"] != 0, ["value", "row"]])
    ax.set(title=gene, xlabel="log$_2$ expression")


def expected(ax: Axes, adata: AnnData, gene: str) -> None:
    table = gene_table(adata, gene, f"{SUBJECT_TEST}_calls", f"{SUBJECT_TEST}_log2fc")
    means = table.groupby("subject", observed=True)[["value", "calls", "log2fc"]].mean()
    means["expected"] = means["value"] - means["log2fc"]
    _scatter(ax, means["expected"], means["value"], means["calls"])
    ax.axline((means["value"].mean(),) * 2, slope=1, color="grey")
    _annotate(ax, means.loc[means["calls"] != 0, ["expected", "value"]])
    ax.set(title=gene, xlabel="expected log$_2$ expression", ylabel="observed log$_2$ expression")


def volcano(ax: Axes, adata: AnnData, subject: str) -> None:
    row = np.argmax(adata.obs["subject"] == subject)
    stored = {name: adata.layers[f"{SUBJECT_TEST}_{name}"][row] for name in ("calls", "log2fc", "pvalues")}
    table = pd.DataFrame(stored, adata.var["symbol"])
    table["height"] = -np.log10(table["pvalues"].clip(lower=1e-38))
    _scatter(ax, table["log2fc"], table["height"], table["calls"])
    _annotate(ax, table[table["calls"] != 0].sort_values("pvalues")[["log2fc", "height"]])
    ax.set(title=subject, xlabel="log$_2$ fold change", ylabel="-log$_{10}$ $p$")


def heatmap(ax: Axes, adata: AnnData) -> None:
    best = by_subject(adata, "pvalues").min().nsmallest(30).index
    calls = by_subject(adata, "calls")[best].T
    _grid(ax, calls.loc[:, calls.any()] if calls.shape[1] > MOST_NAMES else calls)


def burden(ax: Axes, adata: AnnData) -> None:
    calls = by_subject(adata, "calls")
    counts = pd.DataFrame({call: (calls == call).sum(axis=1) for call in (-1, 1)})
    counts = counts.loc[counts.sum(axis=1).sort_values().index]
    for call in counts:
        ax.barh(range(len(counts)), call * counts[call], color=LOOKS[call][0], label=LOOKS[call][2])
    if len(counts) <= MOST_NAMES:
        ax.set_yticks(range(len(counts)), counts.index)
    ax.set(title="Outliers in each subject", xlabel="calls")
    ax.legend(loc="lower right")


def qq(ax: Axes, adata: AnnData) -> None:
    """Thinned to 400 points, as ours is."""
    pvalues = by_subject(adata, "pvalues").to_numpy().ravel()
    pvalues = np.sort(pvalues[~np.isnan(pvalues)])
    ranks = np.unique(np.geomspace(1, len(pvalues), 400).astype(int))
    x = -np.log10(ranks / (len(pvalues) + 1))
    band = (-np.log10(betaincinv(ranks, len(pvalues) + 1 - ranks, tail)) for tail in (0.025, 0.975))
    ax.fill_between(x, *band, color="lightgrey")
    ax.plot(x, x, color="grey", label="chance")
    ax.plot(x, -np.log10(pvalues[ranks - 1].clip(1e-38)), ".")
    ax.set(title=f"{len(pvalues):,} tests", xlabel="expected -log$_{10}$ $p$")
    ax.set_ylabel("observed -log$_{10}$ $p$")
    ax.legend(loc="upper left")


def correlation(ax: Axes, adata: AnnData, region: str | None) -> None:
    samples = adata.obs.assign(row=np.arange(adata.n_obs)).sort_values("region")
    samples = samples if region is None else samples[samples["region"] == region]
    before, after = (
        np.corrcoef(adata.obsm[f"{SUBJECT_TEST}_{stage}"][samples["row"]]) for stage in ("before", "after")
    )
    image = ax.imshow(np.tril(before, -1) + np.triu(after, 1), "RdBu_r", vmin=-1, vmax=1, aspect="auto")
    ax.figure.colorbar(image, label="correlation")
    middles = pd.Series(np.arange(len(samples))).groupby(samples["region"].to_numpy()).mean()
    ax.set_xticks(middles, middles.index, rotation=90)
    if len(samples) <= MOST_NAMES:
        ax.set_yticks(range(len(samples)), samples["subject"])
    else:
        ax.set_yticks(middles, middles.index)
    ax.set_title("Before (below) and after correction")


def funnel(ax: Axes, adata: AnnData) -> None:
    left = pd.Series(adata.uns["eva"]["genes_left"]).sort_index(ascending=False)
    ax.bar_label(ax.barh(left.index, left))
    ax.set(xscale="symlog", title="EVA's filters", xlabel="genes left (log scale)")


def landscape(ax: Axes, adata: AnnData, gene: str) -> None:
    levels = _levels(adata, gene)
    scores = criterion(levels.to_numpy(), len(levels) // 2)
    ax.figure.colorbar(ax.imshow(scores, "cividis_r", origin="lower", aspect="auto"), label="U")
    ax.plot(*np.unravel_index(np.nanargmin(scores), scores.shape)[::-1], "ks", mfc="none")
    if len(scores) <= 8:
        for low, high in np.argwhere(~np.isnan(scores)):
            ax.text(high, low, f"{scores[low, high]:.1f}", ha="center", va="center")
    ax.set(title=gene, xlabel="high outliers", ylabel="low outliers")


def gene_sweep(ax: Axes, adata: AnnData, gene: str) -> None:
    levels = _levels(adata, gene)
    limits = range(1, len(levels) * 3 // 4 + 1)
    calls = [_aic_calls(levels.to_numpy(), limit) for limit in limits]
    _grid(ax, pd.DataFrame(calls, limits, levels.index))
    ax.set(title=gene, xlabel="tissues, lowest expression first", ylabel=r"$N_\mathrm{max}$")


def gene_leave_out(ax: Axes, adata: AnnData, gene: str) -> None:
    levels = _levels(adata, gene)
    calls = np.full((len(levels),) * 2, np.nan)
    for row, kept in enumerate(~np.eye(len(levels), dtype=bool)):
        calls[row, kept] = _aic_calls(levels.to_numpy()[kept], kept.sum() // 2)
    _grid(ax, pd.DataFrame(calls, levels.index, levels.index))
    ax.set(title=gene, xlabel="tissues, lowest expression first", ylabel="tissue left out")


def sweep(ax: Axes, table: pd.DataFrame) -> None:
    ax.plot(table["k"], table["outlier_share"], "o-")
    ax.set(title="Sprent", xlabel="$k$", ylabel="share of values called")


def leave_out(ax: Axes, table: pd.DataFrame) -> None:
    ax.plot(table["k"], table["accuracy"], "o-", label="accuracy")
    ax.plot(table["k"], table["mcc"], "x--", label="MCC")
    ax.set(title="Sprent", xlabel="$k$", ylabel="agreement with the full data")
    ax.legend(loc="lower right")


def _scatter(ax: Axes, x: pd.Series, y: pd.Series, calls: pd.Series) -> None:
    for call, (colour, marker, name) in LOOKS.items():
        ax.scatter(x[calls == call], y[calls == call], s=10, color=colour, marker=marker, lw=0, label=name)
    ax.legend(loc="lower right")


def _annotate(ax: Axes, points: pd.DataFrame) -> None:
    for name, x, y in points.head(MOST_LABELS).itertuples():
        ax.annotate(name, (x, y))


def _grid(ax: Axes, calls: pd.DataFrame) -> None:
    ax.imshow(calls, "coolwarm", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    for axis, names, rotation in ((ax.xaxis, calls.columns, 90), (ax.yaxis, calls.index, 0)):
        every = -(-len(names) // MOST_NAMES)
        axis.set_ticks(range(0, len(names), every), names[::every], rotation=rotation, fontsize="small")


def _levels(adata: AnnData, gene: str) -> pd.Series:
    return (
        gene_table(adata, gene).groupby("region", observed=True)["value"].mean().astype(float).sort_values()
    )


def criterion(rising: np.ndarray, most: int) -> np.ndarray:
    """U for each count of low (rows) and high (columns) outliers."""
    z = (rising - rising.mean()) / rising.std(ddof=1)
    sums, squares = (np.r_[0, np.cumsum(z**power)] for power in (1, 2))
    low, high = np.ogrid[: most + 1, : most + 1]
    end, outliers = len(z) - high, np.minimum(low + high, most)
    n = np.arange(len(z), 0, -1)
    penalty = np.sqrt(2) * (len(z) - n) * gammaln(n + 1) / n
    n = n[outliers]
    variance = (squares[end] - squares[low]) / n - ((sums[end] - sums[low]) / n) ** 2
    return n / 2 * np.log(np.where(low + high <= most, variance, np.nan)) + penalty[outliers]


def _aic_calls(rising: np.ndarray, most: int) -> np.ndarray:
    low, high = divmod(np.nanargmin(criterion(rising, most)), most + 1)
    return np.repeat([-1, 0, 1], [low, len(rising) - low - high, high])
