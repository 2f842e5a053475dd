"""Redo Kadota et al. (2007) and Ernst et al. (2008), and print the figures of docs/reproduction.md."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.figure import Figure

import standout as so

ATLAS, AUTISM, FLU = "gse2361_ge2005.h5ad", "gse28521_autism.h5ad", "gse30550_flu.h5ad"
HYPOTHETICAL = (12, 51, 52, 54, 57, 59, 60, 63, 85, 88)
CORTEX = ("frontal_cortex", "temporal_cortex")
AGREEMENT = ["tp", "tn", "fp", "fn", "accuracy", "mcc"]

Tables = Iterator[tuple[str, pd.DataFrame | pd.Series]]


def hypothetical_gene() -> Tables:
    """Kadota's Figures 1 and 3."""
    gene = AnnData(np.array(HYPOTHETICAL, float)[:, None])
    calls = {}
    for method, option, values in (("aic", "n_max", range(1, 6)), ("sprent", "k", range(3, 8))):
        for value in values:
            getattr(so.tl, method)(gene, scale="log2", **{option: value})
            calls[f"{method}, {option} = {value}"] = so.get.calls(gene, method).to_numpy()[:, 0]
    yield "Kadota, Figure 1: calls on the hypothetical gene", pd.DataFrame(calls, HYPOTHETICAL).T
    left_out = [
        so.tl.robustness(gene, method="aic", n_max=5, scale="log2"),
        so.tl.robustness(gene, method="sprent", k=5, scale="log2"),
    ]
    yield "Kadota, Figure 3: leaving one out", pd.concat(left_out).set_index("method")[AGREEMENT]


def atlas_sweeps(atlas: AnnData) -> dict[str, pd.DataFrame]:
    """Kadota's Figures 2 and 4, and the checks that the paper reports without their data."""
    aic = so.tl.robustness(atlas, method="aic", n_max=range(9, 28))
    sprent = so.tl.robustness(atlas, method="sprent", k=np.linspace(4, 6, 21).round(1))
    weights = so.tl.robustness(atlas, method="aic", n_max=(9, 18, 27), penalty=(1, 2))
    fewer = [so.tl.robustness(atlas, method=method, leave_out=(2, 4, 8)) for method in ("aic", "sprent")]
    return {
        "Kadota, Figures 2a and 4a: AIC": aic,
        "Kadota, Figures 2b and 4b: Sprent": sprent,
        "Kadota: other penalty weights": weights,
        "Kadota: leaving several out": pd.concat(fewer),
    }


def draw_sweeps(aic: pd.DataFrame, sprent: pd.DataFrame) -> Figure:
    figure, (shares, agreements) = plt.subplots(2, 2, figsize=(9, 6), sharey="row", layout="constrained")
    for column, table in enumerate((aic, sprent)):
        so.pl.sweep(table, ax=shares[column])
        so.pl.leave_out(table, ax=agreements[column])
    agreements[0].get_legend().remove()
    return figure


def simulated_spike_in(seed: int) -> AnnData:
    return so.datasets.simulate("spike_in", seed=seed)


def draw_spikes(adata: AnnData) -> Figure:
    so.tl.eva(adata)
    figure, panels = plt.subplots(2, figsize=(9, 6), sharex=True, layout="constrained")
    for sign, panel in zip((-1, 1), panels, strict=True):
        sample, gene = np.argwhere(adata.layers["truth"] == sign)[0]
        so.pl.profile(adata, adata.var_names[gene], highlight=[adata.obs["subject"].iloc[sample]], ax=panel)
    panels[0].label_outer()
    return figure


def real_spike_in(flu: AnnData, seed: int) -> AnnData:
    """The paper's two spikes, in nine of the subjects that have every time point."""
    rng = np.random.default_rng(seed)
    n_samples = flu.obs["subject"].value_counts().sort_index()
    subjects = rng.choice(n_samples.index[n_samples == n_samples.max()], 9, replace=False)
    adata = flu[flu.obs["subject"].isin(subjects)].copy()
    adata.layers["truth"] = np.zeros(adata.shape, np.int8)
    for sign, subject, gene in zip((1, -1), subjects, rng.choice(adata.n_vars, 2, False), strict=False):
        rows = np.flatnonzero(adata.obs["subject"] == subject)
        adata.X[rows, gene] += 2 * sign + np.log2(np.maximum(1 + 0.25 * rng.normal(size=len(rows)), 0.05))
        adata.layers["truth"][rows, gene] = sign
    return adata


def recovery(draw: Callable[[int], AnnData], n_seeds: int) -> Tables:
    """The share of seeds in which each spike is found, and the mean number of other calls."""
    outcomes, funnels = [], []
    for seed in range(n_seeds):
        adata = draw(seed)
        so.tl.eva(adata)
        so.tl.eva(adata, fold=2, key_added="eva_2_fold")
        so.tl.eva(adata, screen_regions=sorted(set(adata.obs["region"])), key_added="eva_screening_all")
        so.tl.subject_outliers(adata)
        funnels.append(so.get.filters(adata))
        first_samples = ~adata.obs["subject"].duplicated().to_numpy()
        truth = adata.layers["truth"][first_samples]
        for key in so.get.results(adata):
            calls = adata.layers[f"{key}_calls"][first_samples]
            up, down = (bool(calls[truth == sign] == sign) for sign in (1, -1))
            outcomes.append((key, up, down, up and down, np.count_nonzero(calls[truth == 0])))
    table = pd.DataFrame(outcomes, columns=["method", "up", "down", "both", "other calls"])
    yield f"recovery over {n_seeds} seeds", table.groupby("method").mean()
    yield "mean genes left by EVA's steps", pd.DataFrame(funnels).mean()


def case_control(autism: AnnData, n_rows: int) -> Tables:
    """Ernst's second study, on the subjects that have both cortical regions."""
    cortex = autism[autism.obs["region"].isin(CORTEX)]
    cortex = cortex[cortex.obs["subject"].duplicated(keep=False)].copy()
    groups = cortex.obs.groupby("subject", observed=True)["group"].first()
    yield "Ernst, case/control: subjects", groups.value_counts()

    so.tl.eva(cortex, group="group", reference="control")
    so.tl.eva(cortex, group="group", reference="control", pvalue="joint", key_added="joint")
    yield "Ernst, case/control: genes left by each step", so.get.filters(cortex)
    hits = so.get.hits(cortex, "eva")
    genes, cases = hits["gene"].unique(), groups.index[groups != "control"]
    called = so.get.calls(cortex, "eva").loc[cases, genes].T != 0
    symbols = cortex.var["symbol"][genes].to_numpy()
    summaries = {}
    for key, name in (("joint", "the paper's joint tail"), ("eva", "the default p-value")):
        pvalues = so.get.pvalues(cortex, key).loc[cases, genes].T
        marked = pvalues.map("{:.2g}".format) + np.where(called, "*", "")
        yield f"Ernst, Table 1, with {name} (* marks a call)", marked.set_axis(symbols).head(n_rows)
        summaries[name] = {
            "smallest": pvalues.min(axis=None),
            "median": pvalues.median(axis=None),
            "largest": pvalues.max(axis=None),
            "share below 0.05": (pvalues < 0.05).mean(axis=None),
            "calls": called.to_numpy().sum(),
            "calls with q < 0.05": (so.get.hits(cortex, key)["qvalue"] < 0.05).sum(),
        }
    yield "Ernst, Table 1 in summary", pd.DataFrame(summaries)
    yield "Ernst, case/control: calls for each subject", called.sum()
    yield "Ernst, case/control: genes left with 6 controls and 8 cases", papers_size(cortex, groups)


def papers_size(cortex: AnnData, groups: pd.Series, n_draws: int = 100) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    controls, cases = groups.index[groups == "control"], groups.index[groups != "control"]
    funnels = []
    for _ in range(n_draws):
        chosen = [*rng.choice(controls, 6, replace=False), *rng.choice(cases, 8, replace=False)]
        subset = cortex[cortex.obs["subject"].isin(chosen)].copy()
        so.tl.eva(subset, group="group", reference="control")
        funnels.append(so.get.filters(subset))
    return pd.DataFrame(funnels).quantile([0.05, 0.5, 0.95]).T


def show(tables: Tables, prefix: str = "") -> None:
    for title, table in tables:
        click.echo(f"\n{prefix}{title}\n{table.to_string(float_format='{:.6g}'.format)}")


@click.command(help=f"{__doc__} DATA is a folder that holds {ATLAS}, {AUTISM} and {FLU}.")
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", type=click.IntRange(1), default=100, show_default=True, help="Spike-ins to draw.")
@click.option(
    "--rows", type=click.IntRange(1), default=8, show_default=True, help="Rows of Table 1 to print."
)
@click.option(
    "--images", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Save figures here."
)
def main(data: Path, seeds: int, rows: int, images: Path | None) -> None:
    so.settings.verbose = False
    logging.getLogger("standout").setLevel(logging.ERROR)
    atlas, autism, flu = (so.read(data / name) for name in (ATLAS, AUTISM, FLU))
    show(hypothetical_gene())
    sweeps = atlas_sweeps(atlas)
    show((title, sweep.drop(columns=AGREEMENT[:4]).set_index("method")) for title, sweep in sweeps.items())
    if images:
        draw_sweeps(*list(sweeps.values())[:2]).savefig(images / "kadota-atlas.png", dpi=90)
        draw_spikes(simulated_spike_in(0)).savefig(images / "ernst-spike-in.png", dpi=90)
    show(case_control(autism, rows))
    show(recovery(lambda seed: real_spike_in(flu, seed), seeds), "Ernst, spike-in on real noise: ")
    show(recovery(simulated_spike_in, seeds), "Ernst, simulated spike-in: ")


if __name__ == "__main__":
    main()
