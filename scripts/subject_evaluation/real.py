"""The subject test on real studies, with and without planted outliers. Each table yields its rows."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

import standout as so

KEY = "subject_outliers"
FACTOR_SHARES = (0, 0.1, 0.15, 0.2, 0.3, 0.4)
FLU_TIMES = ["h000", "h036", "h069", "h108"]
STUDY_CONTROLS = ["control", "asymptomatic"]
CONTROLS = {"scale": "log2", "group": "group", "reference": "control"}

Row = dict[str, str]


def cohorts(data: Path) -> dict[str, AnnData]:
    """The real cohorts, cut to the subjects that have two or more regions."""
    autism, flu = so.read(data / "gse28521_autism.h5ad"), so.read(data / "gse30550_flu.h5ad")
    autism = autism[autism.obs.groupby("subject", observed=True)["region"].transform("size") > 1]
    return {
        "autism, complete genes": autism[:, ~np.isnan(autism.X).any(axis=0)].copy(),
        "autism, all genes": autism.copy(),
        "flu, 4 time points": flu[flu.obs["region"].isin(FLU_TIMES)].copy(),
    }


def with_median_z(planted: AnnData) -> pd.DataFrame:
    so.tl.subject_outliers(planted, scale="log2")
    for share in FACTOR_SHARES:
        so.tl.median_z(planted, n_factors=share, scale="log2", key_added=f"z{share}")
    return so.tl.compare_methods(planted)


def scrambled(data: Path, seeds: range) -> Iterator[Row]:
    """Outliers planted in scrambled cohorts"""
    for name, cohort in cohorts(data).items():
        for fold in (1.5, 2, 4):
            runs = [with_median_z(so.datasets.plant(cohort, fold=fold, scale="log2", seed=s)) for s in seeds]
            ours = pd.DataFrame([run.loc[KEY] for run in runs])
            yield {
                "Cohort": name,
                "Fold": f"{fold}",
                "Missed": f"{ours['missed'].mean():.1%}",
                "Best median Z missed": f"{np.mean([run['missed'].drop(KEY).min() for run in runs]):.1%}",
                "Calls find": f"{ours['recall'].mean():.1%}",
                "False calls": f"{ours['false_share'].mean():.1%}",
                "False calls, worst seed": f"{ours['false_share'].max():.1%}",
            }


def with_controls(data: Path, seeds: range) -> Iterator[Row]:
    """2-fold outliers planted among the cases of scrambled cohorts"""
    for name, cohort in cohorts(data).items():
        subjects = cohort.obs["subject"].astype(str)
        half = subjects.nunique() // 2
        for controls in (half, 6, "the study's"):
            runs = []
            for seed in seeds:
                groups = cohort.obs["group"].isin(STUDY_CONTROLS)
                if isinstance(controls, int):
                    groups = subjects.isin(
                        np.random.default_rng(seed).permutation(subjects.unique())[:controls]
                    )
                adata = AnnData(cohort.X, cohort.obs.assign(group=np.where(groups, "control", "case")))
                planted = so.datasets.plant(adata, **CONTROLS, seed=seed)
                runs.append(so.tl.compare_methods(planted, [KEY]))
            ours = pd.concat(runs).mean(numeric_only=True)
            yield {
                "Cohort": name,
                "Controls": f"{controls} at random" if isinstance(controls, int) else controls,
                "Calls find": f"{ours['recall']:.1%}",
                "Calls not planted": f"{ours['false_share']:.1%}",
            }


def unscrambled(data: Path, seeds: range) -> Iterator[Row]:
    """2-fold outliers planted in cohorts as they are"""
    for name, cohort in cohorts(data).items():
        runs = []
        for seed in seeds:
            planted = so.datasets.plant(cohort, remove_real=False, scale="log2", seed=seed)
            ours = with_median_z(planted).loc[KEY]
            truth = pd.DataFrame(planted.layers["truth"]).groupby(planted.obs["subject"].to_numpy()).first()
            recalls = []
            for share in FACTOR_SHARES:
                size = np.nan_to_num(np.abs(so.get.values(planted, f"z{share}", "score").loc[truth.index]))
                recalls.append((size >= np.sort(size, axis=None)[-int(ours["calls"])])[truth != 0].mean())
            runs.append((ours["calls"], ours["recall"], max(recalls)))
        calls, recall, baseline = np.mean(runs, axis=0)
        yield {
            "Cohort": name,
            "Calls": f"{calls:.0f}",
            "Calls find": f"{recall:.1%}",
            "As many of the best median Z find": f"{baseline:.1%}",
        }


def single_regions(data: Path, seeds: range) -> Iterator[Row]:
    """16-fold losses planted in single autism samples"""
    adata, found, changed = so.read(data / "gse28521_autism.h5ad"), [], []
    so.tl.subject_outliers(adata, scale="log2")
    for seed in seeds:
        rng, planted = np.random.default_rng(seed), AnnData(adata.X.copy(), obs=adata.obs, var=adata.var)
        cells = np.unravel_index(rng.choice(np.flatnonzero(~np.isnan(adata.X)), 100), adata.shape)
        planted.X[cells] -= 4
        so.tl.region_outliers(planted, scale="log2")
        so.tl.subject_outliers(planted, scale="log2")
        found.append(np.mean(planted.layers["region_outliers_calls"][cells] < 0))
        changed.append(np.mean((planted.layers[f"{KEY}_calls"] != adata.layers[f"{KEY}_calls"])[cells]))
    yield {
        "Found in their region": f"{np.mean(found):.0%}",
        "Called across regions": f"{np.mean(changed):.1%}",
    }


def swaps(data: Path) -> Iterator[Row]:
    """Samples flagged among 500 mice"""
    adata = so.read(data / "lineup2_mice.h5ad")
    so.tl.subject_outliers(adata, scale="log10")
    samples = so.get.samples(adata, KEY)
    for name, sample in samples[samples["flagged"]].iterrows():
        yield {"Sample": f"{name}", "Looks like": sample["swap_with"], "Left out since": sample["left_out"]}


def skin(data: Path, seeds: range) -> Iterator[Row]:
    """Outliers planted in 20 GTEx skin samples"""
    adata = so.read(data / "gtex_skin_yarn.h5ad")
    adata = adata[:, np.median(adata.X, axis=0) >= 50].copy()
    for scale in ("counts", "linear"):
        if scale == "linear":
            adata.X = adata.X / adata.X.sum(axis=1, keepdims=True) * 1e6
        row = {"Given as": "counts" if scale == "counts" else "counts per million"}
        for fold, n_planted in ((4, 100), (16, 100), (16, 10)):
            options = {
                "subject": None,
                "region": None,
                "scale": scale,
                "fold": fold,
                "share": n_planted / adata.n_vars,
            }
            runs = [so.tl.compare_methods(so.datasets.plant(adata, **options, seed=s), [KEY]) for s in seeds]
            row[f"Of {n_planted} changes of {fold}-fold"] = f"{pd.concat(runs)['recall'].mean():.0%}"
        yield row


def unequal_depths(data: Path, seeds: range) -> Iterator[Row]:
    """The skin samples thinned to unequal depths: calls that had p > 0.01 with all their reads"""
    counts = so.read(data / "gtex_skin_yarn.h5ad").X
    counts = counts[:, counts.mean(axis=0) > 1].astype(int)

    def tested(values: np.ndarray, scale: str) -> AnnData:
        adata = AnnData(values if scale == "counts" else values / values.sum(axis=1, keepdims=True) * 1e6)
        so.tl.subject_outliers(adata, subject=None, scale=scale)
        return adata

    for scale in ("counts", "linear"):
        was_ordinary = tested(counts, scale).layers[f"{KEY}_pvalues"] > 0.01
        row = {"Given as": "counts" if scale == "counts" else "counts per million"}
        for span in (30, 300):
            found = np.zeros(2)
            for rng in map(np.random.default_rng, seeds):
                depths = rng.permutation(np.geomspace(1 / span, 1, len(counts)))
                calls = tested(rng.binomial(counts, depths[:, None]), scale).layers[f"{KEY}_calls"]
                found += np.count_nonzero(calls[was_ordinary]), np.count_nonzero(calls)
            row[f"Over {span}-fold"] = "{:.1f} of {:.1f}".format(*found / len(seeds))
        yield row
