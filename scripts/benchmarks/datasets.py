"""The simulators and `plant`, beside the same models in NumPy; the demo data, beside anndata's reader."""

from collections.abc import Iterator
from functools import partial
from importlib import resources

import anndata as ad
import numpy as np
import pandas as pd
from benchmarks.case import Case

import standout as so

N_FACTORS = 3


def plain_noise(rng: np.random.Generator, signal: np.ndarray, truth: np.ndarray, counts: bool) -> ad.AnnData:
    """Add levels, subject effects and noise to subjects x regions x genes, in float32, and label it."""
    n_subjects, n_regions, n_genes = signal.shape
    sd, shared = 0.25 * np.sqrt(8 / rng.chisquare(8, n_genes)), rng.uniform(0, 0.7, n_genes)
    level, between, within = np.float32(
        [4 + 10 * rng.beta(1.3, 2.5, n_genes), sd * np.sqrt(shared), sd * np.sqrt(1 - shared)]
    )
    signal += level + between * rng.standard_normal((n_subjects, 1, n_genes), np.float32)
    values = signal.reshape(-1, n_genes)
    if counts:
        mean, size = 2 ** (values - 2 + rng.normal(0, 0.5, (len(values), 1))), (np.log(2) * within) ** -2
        values = rng.negative_binomial(size, size / (size + mean)).astype(np.float32)
    else:
        values += within * rng.standard_normal(values.shape, np.float32)
    pairs = [(f"subject{i}", f"region{j}") for i in range(n_subjects) for j in range(n_regions)]
    obs = pd.DataFrame(pairs, ["_".join(pair) for pair in pairs], ["subject", "region"], "category")
    genes = [f"gene{number}" for number in range(n_genes)]
    var = pd.DataFrame({"symbol": genes, "sd": sd, "correlation": shared}, genes)
    return ad.AnnData(values, obs, var, layers={"truth": truth.reshape(values.shape)})


def plain_cohort(n_subjects: int, n_regions: int, n_genes: int, counts: bool) -> ad.AnnData:
    rng, shape, n_outliers = np.random.default_rng(0), (n_subjects, n_regions, n_genes), n_genes // 100
    truth, genes = np.zeros(shape, np.int8), rng.choice(n_genes, n_outliers, replace=False)
    truth[rng.integers(n_subjects, size=n_outliers), :, genes] = rng.choice([-1, 1], (n_outliers, 1))
    scores = rng.standard_normal((n_subjects * n_regions, N_FACTORS), np.float32)
    signal = (scores @ (0.15 * rng.standard_normal((N_FACTORS, n_genes), np.float32))).reshape(shape)
    signal += 0.3 * rng.standard_normal((n_regions, n_genes), np.float32)
    signal += 2 * truth
    return plain_noise(rng, signal, truth, counts)


def plain_panel(n_tissues: int, n_replicates: int, n_genes: int) -> ad.AnnData:
    rng, truth = np.random.default_rng(0), np.zeros((n_replicates, n_tissues, n_genes), np.int8)
    for turn, gene in enumerate(rng.choice(n_genes, n_genes // 10, replace=False)):
        signs = ([1, 1, 1], [-1, -1, -1], [1, -1, 1])[turn % 3][: rng.integers(1 + (turn % 3 == 2), 4)]
        truth[:, rng.choice(n_tissues, len(signs), replace=False), gene] = signs
    return plain_noise(rng, truth * np.float32(3), truth, counts=False)


def plain_plant(adata: ad.AnnData) -> ad.AnnData:
    """For complete log2 data, unchecked: shuffle the subjects, then add outliers and decoys."""
    rng, planted = np.random.default_rng(0), ad.AnnData(adata.X.copy(), adata.obs.copy(), adata.var.copy())
    subjects = planted.obs.groupby("region", observed=True)["subject"].transform(rng.permutation)
    planted.obs["subject"] = subjects = subjects.astype("category")
    genes, decoys = rng.choice(adata.n_vars, (2, adata.n_vars // 50), replace=False)
    carried = subjects.cat.codes.to_numpy()[:, None] == rng.integers(subjects.nunique(), size=len(genes))
    signs = carried * rng.choice([-1, 1], len(genes))
    planted.layers["truth"] = np.zeros(adata.shape, np.int8)
    planted.layers["truth"][:, genes] = signs
    planted.X[:, genes] += signs * (1 + np.log2(np.maximum(rng.normal(1, 0.25, signs.shape), 0.25)) / 2)
    planted.X[rng.integers(adata.n_obs, size=len(decoys)), decoys] += rng.choice([-3, 3], len(decoys))
    return planted


def cases() -> Iterator[Case]:
    for size, counts in (
        ((14, 2, 55_000), False),
        ((9, 20, 55_000), False),
        ((500, 10, 5000), False),
        ((40, 4, 20_000), True),
    ):
        options = dict(zip(("n_subjects", "n_regions", "n_genes"), size, strict=True), counts=counts)
        ours = partial(so.datasets.simulate, **options, n_factors=N_FACTORS)
        data = "{} x {} x {:,}".format(*size) + ", counts" * counts
        yield Case("datasets.simulate", data, ours, "NumPy", partial(plain_cohort, **options))
        if not counts:
            adata = ours()
            ours, peer = partial(so.datasets.plant, adata, scale="log2"), partial(plain_plant, adata)
            yield Case("datasets.plant", data, ours, "NumPy, unchecked", peer, matrix=adata.X)
    for size in ((10, 3, 50_000), (54, 3, 20_000), (1000, 1, 4000)):
        options = dict(zip(("n_tissues", "n_replicates", "n_genes"), size, strict=True))
        ours, peer = partial(so.datasets.simulate_tissues, **options), partial(plain_panel, **options)
        yield Case("datasets.simulate_tissues", "{} tissues x {} x {:,}".format(*size), ours, "NumPy", peer)
    for load in (so.datasets.flu, so.datasets.tissues):
        peer = partial(ad.read_h5ad, resources.files("standout_data") / f"{load.__name__}.h5ad")
        yield Case(f"datasets.{load.__name__}", "{} x {:,}".format(*load().shape), load, "anndata", peer)
