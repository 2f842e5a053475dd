"""The subject test on simulated cohorts. Each table yields its rows."""

import re
from collections.abc import Callable, Iterator

import numpy as np
from anndata import AnnData
from scipy import stats
from subject_evaluation.real import CONTROLS, KEY, Row

import standout as so
from standout.numerics.fdr import adjust

LEVELS = (1e-2, 1e-3, 1e-4, 1e-5)
NULL_TESTS = 400_000  # For each seed.


def simulated(n_subjects: int, n_regions: int, n_genes: int = 10_000, **options: object) -> Callable:
    sizes = {"n_subjects": n_subjects, "n_regions": n_regions, "n_genes": n_genes, "n_outliers": 0}
    return lambda seed: so.datasets.simulate(**sizes | options, seed=seed)


def changed(make: Callable, change: Callable) -> Callable:
    def remake(seed: int) -> AnnData:
        adata = make(seed)
        adata.X = change(np.random.default_rng([seed, 1]), adata).astype(np.float32)
        return adata

    return remake


def with_gaps(rng: np.random.Generator, adata: AnnData) -> np.ndarray:
    return np.where(rng.random(adata.shape) < 0.1, np.nan, adata.X)


def rounded(rng: np.random.Generator, adata: AnnData) -> np.ndarray:
    return np.round(adata.X * 4) / 4


def shallow(rng: np.random.Generator, adata: AnnData) -> np.ndarray:
    return rng.binomial(adata.X.astype(int), 0.05)


def as_tpm(rng: np.random.Generator, adata: AnnData) -> np.ndarray:
    per_length = rng.binomial(adata.X.astype(int), 0.2) / rng.lognormal(0, 0.7, adata.n_vars)
    return per_length / per_length.sum(axis=1, keepdims=True) * 5e5


def filtered(make: Callable) -> Callable:
    """Without the fainter third of the genes, and so with few zeros."""

    def remake(seed: int) -> AnnData:
        level = np.median((adata := make(seed)).X, axis=0)
        return adata[:, level > np.quantile(level, 1 / 3)].copy()

    return remake


def null_designs() -> Iterator[tuple[str, Callable, dict[str, str]]]:
    log2, counted = {"scale": "log2"}, {"scale": "counts", "subject": None}
    for size in ((8, 2), (9, 20), (30, 4)):
        for name, correlation in (("0", 0), ("0.7", 0.7), ("0 to 0.7 by gene", (0, 0.7))):
            yield (
                f"{size[0]} x {size[1]}, correlation {name}",
                simulated(*size, correlation=correlation),
                log2,
            )
    yield "30 x 1", simulated(30, 1), log2
    yield "8 x 2, 3 hidden factors", simulated(8, 2, n_factors=3), log2
    yield "8 x 2, 5 hidden factors", simulated(8, 2, n_factors=5), log2
    yield "40 x 4, 5 hidden factors", simulated(40, 4, n_factors=5), log2
    yield "6 controls and 8 cases x 2", simulated(14, 2, n_controls=6), CONTROLS
    yield (
        "12 x 4, 30% of samples and 10% of values missing",
        changed(simulated(12, 4, missing=0.3), with_gaps),
        log2,
    )
    yield "12 x 3, counts", simulated(12, 3, counts=True, n_factors=2), {"scale": "counts"}
    yield "12 x 1, low counts", changed(simulated(12, 1, counts=True), shallow), {"scale": "counts"}
    yield "20 x 3, TPM with zeros", changed(simulated(20, 3, counts=True), as_tpm), {"scale": "linear"}
    yield (
        "20 x 3, TPM, filtered",
        filtered(changed(simulated(20, 3, counts=True), as_tpm)),
        {"scale": "linear"},
    )
    yield "30 x 1, rounded to 0.25", changed(simulated(30, 1), rounded), log2
    yield "100 x 1, counts, 3 hidden factors", lambda seed: one_tissue(100, seed, n_planted=0)[0], counted
    yield "12 x 1, counts, 3 hidden factors", lambda seed: one_tissue(12, seed, 30_000, 0)[0], counted
    yield "20 x 3, 25 genes", simulated(20, 3, 25), log2


def null(seeds: range) -> Iterator[Row]:
    """Cohorts without outliers"""
    return _without_outliers(KEY, null_designs(), seeds)


def null_in_regions(seeds: range) -> Iterator[Row]:
    """The same for the test of single regions"""
    designs = (design for design in null_designs() if not re.search(r"x 1\b", design[0]))
    return _without_outliers("region_outliers", designs, seeds)


def _without_outliers(key: str, designs: Iterator[tuple], seeds: range) -> Iterator[Row]:
    for name, make, options in designs:
        below, n_tests, calls = np.zeros(len(LEVELS)), 0, []
        while n_tests < NULL_TESTS * len(seeds) / (100 if name.endswith("25 genes") else 1):
            adata = make(seeds.start + len(calls))
            getattr(so.tl, key)(adata, **options)
            pvalues = so.get.pvalues(adata, key).to_numpy()
            below += [np.count_nonzero(pvalues < level) for level in LEVELS]
            n_tests += np.count_nonzero(~np.isnan(pvalues))
            calls.append(len(so.get.hits(adata, key)))
        ratios = {
            f"p < {level:.0e}": f"{n / n_tests / level:.2f}" if n_tests * level > 9 else ""
            for level, n in zip(LEVELS, below, strict=True)
        }
        yield {"Subjects x regions": name, **ratios, "Calls in a run": f"{np.mean(calls):.2f}"}


def one_tissue(n_subjects: int, seed: int, n_genes: int = 3000, n_planted: int = 200) -> tuple[AnnData, int]:
    """Changes of 2- or 4-fold, and how many the true parameters would find."""
    rng = np.random.default_rng(seed)
    mean = np.exp(
        rng.uniform(np.log(50), np.log(5000), n_genes)
        + rng.normal(0, 0.3, (n_subjects, 1))
        + rng.normal(size=(n_subjects, 3)) @ rng.normal(0, 0.2, (3, n_genes))
    )
    size = 60 * rng.lognormal(0, 0.5, n_genes)
    truth = np.zeros(mean.shape, np.int8)
    genes = rng.choice(n_genes, n_planted, replace=False)
    truth[rng.integers(n_subjects, size=n_planted), genes] = rng.choice([-1, 1], n_planted)
    counts = rng.negative_binomial(size, size / (size + mean * rng.choice([2.0, 4.0], n_genes) ** truth))
    known = stats.nbinom(size, size / (size + mean))
    qvalues = adjust(2 * np.minimum(known.cdf(counts), known.sf(counts - 1)))
    return AnnData(counts, layers={"truth": truth}), np.count_nonzero(truth[qvalues <= 0.05])


def counts(seeds: range) -> Iterator[Row]:
    """One tissue of counts"""
    for n_subjects in (12, 30, 100):
        runs = []
        for seed in seeds:
            adata, best = one_tissue(n_subjects, seed)
            so.tl.subject_outliers(adata, subject=None)
            found = so.tl.compare_methods(adata).loc[KEY]
            runs.append((200 * found["recall"], found["false_share"], best))
        n_found, false_share, best = np.mean(runs, axis=0)
        yield {
            "Subjects": f"{n_subjects}",
            "Found of 200": f"{n_found:.0f}",
            "False calls": f"{false_share:.1%}",
            "Found with the true parameters": f"{best:.0f}",
        }


def hard_cases(seeds: range) -> Iterator[Row]:
    """Several carriers, and single bad values"""
    for n_subjects, n_regions, n_carriers in (
        (8, 2, 1),
        (8, 2, 2),
        (12, 3, 1),
        (12, 3, 4),
        (30, 3, 1),
        (30, 3, 5),
    ):
        found, spikes = [], []
        for seed in seeds:
            adata, rng = simulated(n_subjects, n_regions, n_factors=2)(seed), np.random.default_rng([seed, 1])
            values = adata.X.reshape(n_subjects, n_regions, -1)
            carriers = np.array([rng.choice(n_subjects, n_carriers, replace=False) for _ in range(100)])
            values[carriers, :, np.arange(100)[:, None]] -= 2
            spiked, genes = rng.integers(n_subjects, size=200), np.arange(100, 300)
            values[spiked, rng.integers(n_regions, size=200), genes] += rng.choice([-4, 4], 200)
            so.tl.subject_outliers(adata, scale="log2")
            calls = so.get.calls(adata, KEY).to_numpy()
            found.append(np.mean(calls[carriers, np.arange(100)[:, None]] < 0))
            spikes.append(np.mean(calls[spiked, genes] != 0))
        yield {
            "Subjects x regions": f"{n_subjects} x {n_regions}",
            "Carriers of each defect": f"{n_carriers}",
            "Carriers called": f"{np.mean(found):.0%}",
            "Bad values called": f"{np.mean(spikes):.1%}",
        }
