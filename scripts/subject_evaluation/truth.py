"""The subject test where the truth is known from DNA or from the experiment, and where it can be
replicated.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import stats
from subject_evaluation import outsingle
from subject_evaluation.real import KEY, Row, cohorts

import standout as so

TOP_PER_SUBJECT = 5
REPLICATES_AT = 0.1


class Known(NamedTuple):
    adata: AnnData
    truth: pd.DataFrame
    scale: str

    def signs(self, like: pd.DataFrame) -> np.ndarray:
        """Subjects x genes: the true direction, or 0."""
        signs = self.truth.pivot_table("sign", "subject", "gene", aggfunc="first")
        return signs.reindex(index=like.index, columns=like.columns).fillna(0).to_numpy()


def known_sets(data: Path) -> dict[str, Known]:
    def load(name: str) -> Known:
        return Known(so.read(data / f"{name}.h5ad"), pd.read_csv(data / f"{name}.truth.csv"), "log2")

    plate, colon = load("l1000_4wells"), load("colon_rna")
    counts = AnnData(np.round(2.0**colon.adata.X - 1), obs=colon.adata.obs, var=colon.adata.var)
    return {
        "shRNA plate, 4 wells": plate,
        "shRNA plate, first well": plate._replace(
            adata=plate.adata[plate.adata.obs["region"] == "well0"].copy()
        ),
        "Colon RNA": colon,
        "Colon RNA as counts": Known(counts, colon.truth, "counts"),
        "Colon RNA and protein": load("colon_rna_protein"),
    }


def _tally(is_true: np.ndarray, called: np.ndarray, order: np.ndarray) -> tuple[int, int, int]:
    top = np.argsort(order, axis=None)[: TOP_PER_SUBJECT * len(called)]
    return (is_true & called).sum(), called.sum(), is_true.ravel()[top].sum()


def real_truth(data: Path) -> Iterator[Row]:
    """Real outliers"""
    ratios = []
    for name, known in known_sets(data).items():
        so.tl.subject_outliers(known.adata, scale=known.scale)
        score, hits = so.get.values(known.adata, KEY, "score"), so.get.hits(known.adata, KEY, positions=True)
        order = so.get.pvalues(known.adata, KEY).to_numpy(float, copy=True)
        order[score.index.get_indexer(hits["subject"]), hits["position"]] = np.arange(-len(hits), 0)
        ours = _tally(known.signs(score) == np.sign(score.to_numpy()), order < 0, order)
        z = outsingle.outsingle(known.adata, counts=known.scale == "counts")
        pvalues = outsingle.pvalues(z).to_numpy()
        called = stats.false_discovery_control(pvalues, axis=None).reshape(z.shape) <= 0.05
        theirs = _tally(known.signs(z) == np.sign(z.to_numpy()), called, pvalues)
        ratios.append(ours[2] / theirs[2])
        yield {
            "Set": name,
            "True calls": f"{ours[0]} of {ours[1]:,}",
            "OutSingle's": f"{theirs[0]} of {theirs[1]:,}",
            "True in the top": f"{ours[2]}",
            "OutSingle's top": f"{theirs[2]}",
            "Ratio": f"{ratios[-1]:.2f}",
        }
    yield {"Set": "Geometric mean", **dict.fromkeys("1234", ""), "Ratio": f"{stats.gmean(ratios):.2f}"}


def replication(data: Path, seeds: range) -> Iterator[Row]:
    """Replication and derangement"""
    studies = cohorts(data) | {"shRNA plate": so.read(data / "l1000_4wells.h5ad")}
    for name, adata in studies.items():
        in_half = adata.obs["region"].isin(sorted(adata.obs["region"].unique())[::2])
        half, rest = adata[in_half].copy(), adata[~in_half].copy()
        for part in (adata, half, rest):
            so.tl.subject_outliers(part, scale="log2")
        hits, elsewhere = so.get.hits(half, KEY), so.get.values(rest, KEY, "score").stack()
        again = elsewhere.reindex(pd.MultiIndex.from_frame(hits[["subject", "gene"]])).to_numpy() * np.sign(
            hits["log2fc"]
        )
        deranged = []
        for seed in seeds:
            shuffled = so.datasets.plant(
                adata, fold=1.0001, share=1e-9, decoy_share=0, scale="log2", seed=seed
            )
            so.tl.subject_outliers(shuffled, scale="log2")
            deranged.append(len(so.get.hits(shuffled, KEY)))
        yield {
            "Cohort": name,
            "Calls": f"{len(so.get.hits(adata, KEY))}",
            "Calls on every other region": f"{len(hits)}",
            "Replicated in the rest": f"{(again.dropna() > stats.norm.isf(REPLICATES_AT / 2)).mean():.0%}",
            "Calls when deranged": f"{np.mean(deranged):.1f}",
            "At most": f"{max(deranged)}",
        }


def variants(data: Path, seeds: range) -> Iterator[Row]:
    """Each tumour's truncated genes as its candidates, in the colon counts"""
    adata, truth, _ = known_sets(data)["Colon RNA as counts"]
    z = outsingle.outsingle(adata, counts=True).stack()

    def calls(table: pd.DataFrame) -> tuple[int, int]:
        so.tl.subject_outliers(adata, scale="counts", candidates=table)
        own = pd.Series(stats.norm.cdf(z[pd.MultiIndex.from_frame(table[["subject", "gene"]])]))
        theirs = own.groupby(table["subject"].to_numpy()).transform(stats.false_discovery_control)
        return so.get.candidates(adata, KEY)["called"].sum(), (theirs <= 0.05).sum()

    subjects = adata.obs["subject"].astype(str).to_numpy()
    shuffled = []
    for seed in seeds:
        ring = np.random.default_rng(seed).permutation(subjects)
        shuffled.append(
            calls(truth.assign(subject=truth["subject"].map(dict(zip(ring, np.roll(ring, 1), strict=True)))))
        )
    for method, real, chance in zip(
        ("standout", "OutSingle"), calls(truth), np.mean(shuffled, axis=0), strict=True
    ):
        yield {"Method": method, "Calls": f"{real}", "With the subjects shuffled": f"{chance:.1f}"}
