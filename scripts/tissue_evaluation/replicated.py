"""Panels with replicates: simulated ones with known truth, and real ones beside limma."""

import itertools
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.random import Generator

import standout as so

from .unreplicated import KEY, N_GENES, Row, scored

N_MARKERS = N_GENES // 10
DRAWS = ((3, 3), (4, 4), (7, 3))  # Tissues and replicates of the subsets of a real panel.


class Design(NamedTuple):
    """Each tissue has `sizes` donors from a pool. With the tissues' `depths`, the values are counts."""

    sizes: list[int]
    depths: list[float] | None = None
    pool: int = 1000
    donor_sd: float = 0.0
    width: int = 1


DESIGNS = {
    "counts, 3 tissues x 3": Design([3] * 3, [1] * 3),
    "counts, 4 tissues x 2": Design([2] * 4, [1] * 4),
    "counts, 7 tissues x 3": Design([3] * 7, [1] * 7),
    "counts, 6 cell types x 8, 100-fold depths": Design([8] * 6, [3, 3, 1, 1, 0.1, 0.03]),
    "counts, 4 tissues x 4 shared donors": Design([4] * 4, [1] * 4, 4, 1.0),
    "log2, 5 tissues, 2 to 20 replicates": Design([2, 3, 5, 20, 20]),
    "log2, 6 tissues, 3 to 8 of 8 donors": Design([*range(3, 9)], None, 8, 1.0),
    "log2, 20 tissues x 3, groups of 10": Design([3] * 20, width=10),
}


def simulated(rng: Generator, design: Design, means: np.ndarray) -> AnnData:
    tissue = np.repeat(np.arange(len(design.sizes)), design.sizes)
    donor = np.concatenate([rng.choice(design.pool, size, replace=False) for size in design.sizes])
    values = means[tissue] + rng.lognormal(-1.1, 0.35, N_GENES) * rng.normal(size=(len(tissue), N_GENES))
    if design.donor_sd:
        values += design.donor_sd * rng.normal(size=(design.pool, N_GENES))[donor]
    if design.depths:
        depth = np.array(design.depths)[tissue] * rng.uniform(0.5, 2, len(tissue))
        values = rng.poisson(depth[:, None] * np.exp2(values))
    obs = pd.DataFrame({"region": tissue, "subject": donor}, np.arange(len(tissue)).astype(str))
    adata = AnnData(values, obs)
    so.tl.tissue_outliers(adata, scale="counts" if design.depths else "log2")
    return adata


def marker_rows(seeds: range) -> Iterator[Row]:
    """Tissues differ in every gene. A tenth of the genes lie 8-fold above all others in `width` tissues."""
    for (name, design), seed in itertools.product(DESIGNS.items(), seeds):
        rng, n_tissues = np.random.default_rng(seed), len(design.sizes)
        means = rng.normal(7, 2, N_GENES) + rng.lognormal(-0.6, 0.6, N_GENES) * rng.normal(
            size=(n_tissues, N_GENES)
        )
        planted = rng.random((n_tissues, N_GENES)).argsort(axis=0) < design.width
        planted[:, N_MARKERS:] = False
        means = np.where(planted, means.max(axis=0) + 3, means).clip(max=25)
        calls = so.get.calls(simulated(rng, design, means), KEY).sort_index(key=lambda name: name.astype(int))
        yield {
            "design": name,
            "markers called": (calls.to_numpy()[planted] == 1).mean(),
            "false among calls": scored(calls.to_numpy(), _beyond_margin(means, calls.to_numpy()))[
                "false among calls"
            ],
        }


def _beyond_margin(means: np.ndarray, calls: np.ndarray) -> np.ndarray:
    """The calls that are right: the tissue truly lies that way of a gap of 2-fold."""
    ordered = np.sort(means, axis=0)
    wide = np.diff(ordered, axis=0) >= 1
    above = means >= np.where(wide, ordered[1:], np.inf).min(axis=0)
    below = means <= np.where(wide, ordered[:-1], -np.inf).max(axis=0)
    return calls * np.where(calls > 0, above, below)


def null_rows(seeds: range) -> Iterator[Row]:
    """Equal tissues, with many genes near zero."""
    for (name, design), seed in itertools.product(DESIGNS.items(), seeds):
        rng = np.random.default_rng(seed)
        adata = simulated(rng, design, np.tile(rng.normal(3, 3, N_GENES), (len(design.sizes), 1)))
        yield {"design": name, "genes called, %": 100 * (adata.var[f"{KEY}_pattern"] != "none").mean()}


def real_rows(panels: dict[str, AnnData], seeds: range) -> Iterator[Row]:
    """Calls on random subsets. Relabelling deals each tissue's samples evenly over the labels."""
    for (name, panel), (n_tissues, size), seed in itertools.product(panels.items(), DRAWS, seeds):
        rng = np.random.default_rng(seed)
        samples = [
            rows for rows in panel.obs.groupby("region", observed=True).indices.values() if len(rows) >= size
        ]
        if len(samples) < n_tissues:
            continue
        rows = [
            rng.choice(samples[code], size, replace=False)
            for code in rng.permutation(len(samples))[:n_tissues]
        ]
        values, tissue = np.asarray(panel.X)[np.concatenate(rows)], np.repeat(np.arange(n_tissues), size)
        scale = "counts" if (values == values.round()).all() else "log2"
        hits, theirs = _hits(values, tissue, scale), _limma(values, tissue, scale)
        ours = np.zeros_like(theirs)
        ours[hits["tissue"].astype(int), hits["position"]] = np.where(hits["direction"] == "up", 1, -1)
        yield {
            "panel": name,
            "tissues": n_tissues,
            "replicates": size,
            "limma": np.count_nonzero(theirs),
            "ours, specific": (hits["sharing"] == "specific").sum(),
            "ours, shared": (hits["sharing"] == "shared").sum(),
            "limma's that we call": (ours == theirs)[theirs != 0].mean(),
            "ours, relabelled": len(_hits(values, np.arange(len(tissue)) % n_tissues, scale)),
        }


def _hits(values: np.ndarray, tissue: np.ndarray, scale: str) -> pd.DataFrame:
    adata = AnnData(values)
    adata.obs["region"] = tissue
    so.tl.tissue_outliers(adata, scale=scale)
    return so.get.hits(adata, KEY, positions=True)


def _limma(values: np.ndarray, tissue: np.ndarray, scale: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        matrix, labels, calls = (Path(folder) / name for name in ("values", "tissues", "calls"))
        np.savetxt(matrix, values.T, "%.8g", ",")
        np.savetxt(labels, tissue, "%d")
        script = Path(__file__).with_name("limma.R")
        subprocess.run(["Rscript", script, matrix, labels, scale, calls], check=True)
        return np.loadtxt(calls).T
