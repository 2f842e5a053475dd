"""Panels without replicates, with known truth."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from anndata import AnnData
from numpy.random import Generator

import standout as so

KEY = "tissue_outliers"
N_GENES = 5000
TISSUE_COUNTS = (5, 10, 36)
GENE_SDS: dict[str, Callable[[Generator], np.ndarray]] = {
    "0.25": lambda rng: np.full(N_GENES, 0.25),
    "1": lambda rng: np.ones(N_GENES),
    "4": lambda rng: np.full(N_GENES, 4.0),
    "log-normal": lambda rng: 0.4 * rng.lognormal(0, 0.5, N_GENES),
    "0.1 to 2": lambda rng: rng.uniform(0.1, 2, N_GENES),
    "100-fold range": lambda rng: 10 ** rng.uniform(-1, 1, N_GENES),
}
SIGNS = {"up": [1], "down": [-1], "mixed": [1, -1]}
# Where the test does worst: tissues, the genes' SDs, selective tissues and their shift.
HARD_CASES = [(36, "log-normal", 1, 4), (36, "100-fold range", 1, 4), (10, "100-fold range", 3, 6)]

Row = dict[str, Any]


def panel(
    rng: Generator,
    n_tissues: int,
    sds: str,
    pattern: str | None = None,
    fixed: tuple[int, float] | None = None,
) -> AnnData:
    """Gaussian noise. In a pattern, 20% of the genes move 3 to 10 SDs in up to a quarter of the tissues.

    `fixed` sets that number of tissues and of SDs instead.
    """
    shifts = np.zeros((n_tissues, N_GENES))
    if pattern:
        for gene in range(N_GENES // 5):
            width, size = fixed or (
                rng.integers(len(SIGNS[pattern]), max(2, n_tissues // 4) + 1),
                rng.uniform(3, 10),
            )
            sizes = size * rng.uniform(0.85, 1.15, width) * np.resize(SIGNS[pattern], width)
            shifts[rng.choice(n_tissues, width, replace=False), gene] = sizes
    values = rng.uniform(5, 12, N_GENES) + GENE_SDS[sds](rng) * (rng.normal(size=shifts.shape) + shifts)
    return AnnData(values, layers={"truth": np.sign(shifts)})


def reads(rng: Generator, n_tissues: int, depth_range: float) -> AnnData:
    """Negative binomial counts without a selective gene; most genes have zeros."""
    depth = depth_range ** rng.uniform(-0.5, 0.5, (n_tissues, 1))
    size = rng.lognormal(np.log(10), 0.7, N_GENES)
    return AnnData(
        rng.poisson(depth * rng.lognormal(2, 2.5, N_GENES) * rng.gamma(size, 1 / size, (n_tissues, N_GENES)))
    )


def cpm(rng: Generator) -> AnnData:
    counts = reads(rng, 36, 30).X
    return AnnData(1e6 * counts / counts.sum(axis=1, keepdims=True))


def tpm(rng: Generator) -> AnnData:
    values = rng.lognormal(0.5, 2.5, N_GENES) * 2 ** (
        2 * GENE_SDS["log-normal"](rng) * rng.normal(size=(36, N_GENES))
    )
    return AnnData(np.round(values * rng.lognormal(0, 0.5, (36, 1)), 1))


def unrounded_tpm(rng: Generator) -> AnnData:
    """One read is worth far more in some genes than in others."""
    per_tpm = rng.lognormal(np.log(30), 1.2, N_GENES) * rng.uniform(0.5, 2, (30, 1))
    logs = rng.normal(-1, 4, N_GENES) + 2 * GENE_SDS["log-normal"](rng) * rng.normal(size=per_tpm.shape)
    return AnnData(rng.poisson(np.exp2(logs) * per_tpm) / per_tpm)


def with_noisy_sample(rng: Generator) -> AnnData:
    adata = panel(rng, 10, "log-normal")
    adata.X[0] += rng.normal(0, 1, N_GENES)
    return adata


def with_shifts(rng: Generator) -> AnnData:
    adata = panel(rng, 5, "log-normal")
    adata.X += rng.normal(0, 0.7, (5, 1))
    return adata


def with_gaps(rng: Generator, adata: AnnData) -> AnnData:
    adata.X[rng.random(adata.shape) < 0.15] = np.nan
    return adata


OTHER_NULLS: dict[str, tuple[str, Callable[[Generator], AnnData]]] = {
    "3 tissues": ("log2", lambda rng: panel(rng, 3, "log-normal")),
    "4 tissues": ("log2", lambda rng: panel(rng, 4, "log-normal")),
    "300 tissues": ("log2", lambda rng: panel(rng, 300, "log-normal")),
    "10 tissues, 15% NaN": ("log2", lambda rng: with_gaps(rng, panel(rng, 10, "log-normal"))),
    "10 tissues, one noisy array": ("log2", with_noisy_sample),
    "5 tissues, not normalised": ("log2", with_shifts),
    "counts, 10 tissues": ("counts", lambda rng: reads(rng, 10, 2)),
    "counts, 36 tissues, 30-fold depths": ("counts", lambda rng: reads(rng, 36, 30)),
    "the same as CPM": ("linear", cpm),
    "rounded TPM, 36 tissues": ("linear", tpm),
    "unrounded TPM, 30 tissues": ("linear", unrounded_tpm),
}


def null_figures(adata: AnnData, scale: str = "log2") -> Row:
    so.tl.tissue_outliers(adata, scale=scale)
    pvalues = so.get.pvalues(adata, KEY).to_numpy()
    pvalues = pvalues[~np.isnan(pvalues)]
    return {
        "genes called, %": 100 * (adata.var[f"{KEY}_pattern"] != "none").mean(),
        "without min_fold, %": 100 * (so.get.qvalues(adata, KEY) <= 0.05).any().mean(),
        **{f"p < {level:g}, x nominal": (pvalues < level).mean() / level for level in (0.01, 0.001, 0.0001)},
    }


def noise_rows(seeds: range) -> Iterator[Row]:
    for n_tissues, (stream, sds), seed in itertools.product(TISSUE_COUNTS, enumerate(GENE_SDS), seeds):
        adata = panel(np.random.default_rng([seed, n_tissues, stream]), n_tissues, sds)
        yield {"tissues": n_tissues, "SD": sds, **null_figures(adata)}


def other_null_rows(seeds: range) -> Iterator[Row]:
    for (name, (scale, make)), seed in itertools.product(OTHER_NULLS.items(), seeds):
        yield {"design": name, **null_figures(make(np.random.default_rng(seed)), scale)}


def recall_figures(adata: AnnData) -> Row:
    """Recall of each rival, and ours when p-values are cut to make as many false calls as it does."""
    truth = adata.layers["truth"]
    planted = truth != 0
    so.tl.tissue_outliers(adata, scale="log2")
    pvalues, right_way = adata.layers[f"{KEY}_pvalues"], adata.layers[f"{KEY}_score"] * truth > 0
    row = {}
    for name, rival in {"AIC": so.tl.aic, "Sprent": so.tl.sprent}.items():
        rival(adata, scale="log2", key_added="rival")
        calls = adata.layers["rival_calls"]
        cut = np.sort(pvalues[~planted])[np.count_nonzero(calls[~planted])]
        row[name] = (calls == truth)[planted].mean()
        row[f"ours at {name}'s rate"] = ((pvalues < cut) & right_way)[planted].mean()
    calls = adata.layers[f"{KEY}_calls"]
    row["our calls"] = (calls == truth)[planted].mean()
    row["false among them"] = np.count_nonzero(calls[~planted]) / max(np.count_nonzero(calls), 1)
    return row


def recall_rows(seeds: range) -> Iterator[Row]:
    for n_tissues, sds, pattern, seed in itertools.product(TISSUE_COUNTS, ("1", "log-normal"), SIGNS, seeds):
        adata = panel(np.random.default_rng([seed, n_tissues]), n_tissues, sds, pattern)
        yield {"tissues": n_tissues, "SD": sds, "pattern": pattern, **recall_figures(adata)}


def hard_rows(seeds: range) -> Iterator[Row]:
    for (n_tissues, sds, width, size), seed in itertools.product(HARD_CASES, seeds):
        adata = panel(np.random.default_rng([seed, n_tissues]), n_tissues, sds, "up", (width, size))
        yield {
            "tissues": n_tissues,
            "SD": sds,
            "pattern": f"{width} up by {size} SDs",
            **recall_figures(adata),
        }


def faint_rows(seeds: range) -> Iterator[Row]:
    """Rounded TPM from Poisson reads. A tenth of the genes rise by 4 to 8 SDs in one tissue."""
    for (n_tissues, typical), seed in itertools.product([(36, 4.0), (36, 0.5), (15, 4.0)], seeds):
        rng, n_markers = np.random.default_rng([seed, n_tissues]), N_GENES // 10
        level = np.log2(typical) + 3 * rng.normal(size=N_GENES)
        sd = np.interp(level, [-1, 3], [1.5, 0.9]) * rng.lognormal(0, 0.45, N_GENES)
        truth = np.zeros((n_tissues, N_GENES), np.int8)
        truth[rng.integers(n_tissues, size=n_markers), np.arange(n_markers)] = 1
        raised = np.maximum(level, 0) + rng.uniform(4, 8, N_GENES) * np.maximum(sd, 0.7)
        tpm = np.exp2(np.where(truth, raised, level + sd * rng.normal(size=truth.shape)).clip(max=20))
        per_tpm = np.outer(rng.uniform(20, 60, n_tissues), rng.lognormal(0, 0.6, N_GENES))
        adata = AnnData((rng.poisson(tpm * per_tpm) / per_tpm).round(1))
        so.tl.tissue_outliers(adata, scale="linear")
        yield {"tissues": n_tissues, "median TPM": typical, **scored(adata.layers[f"{KEY}_calls"], truth)}


def group_rows(seeds: range) -> Iterator[Row]:
    """30 tissues, some of them related in every gene. 5% of the genes rise 8-fold in those, and 5% in one."""
    for n_related, seed in itertools.product((3, 8, 13, 15, 20), seeds):
        rng, n_markers = np.random.default_rng([seed, n_related]), N_GENES // 20
        adata, truth = panel(rng, 30, "log-normal"), np.zeros((30, N_GENES), np.int8)
        truth[:n_related, :n_markers] = 1
        truth[rng.integers(30, size=n_markers), np.arange(n_markers, 2 * n_markers)] = 1
        adata.X[:n_related] += rng.normal(0, 0.3, N_GENES)
        adata.X += 3 * truth
        so.tl.tissue_outliers(adata, scale="log2")
        calls = adata.layers[f"{KEY}_calls"]
        values = adata.X[:, :n_markers]
        clear, called = (
            values[:n_related].min(0) - values[n_related:].max(0) >= 1,
            calls[:n_related, :n_markers] == 1,
        )
        yield {
            "related tissues": n_related,
            "shared markers called": called.mean(),
            "of those with a 2-fold gap": called[:, clear].mean(),
            "false among calls": scored(calls, truth)["false among calls"],
        }


def scored(calls: np.ndarray, truth: np.ndarray) -> Row:
    return {
        "markers called": (calls == truth)[truth != 0].mean(),
        "false among calls": np.count_nonzero(calls * (calls != truth)) / max(np.count_nonzero(calls), 1),
    }
