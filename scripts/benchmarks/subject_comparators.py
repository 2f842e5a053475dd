"""COPA, the outlier sum and PPST against NumPy, vectorised over genes and permutations.

No package that installs here offers their permutation tests. The baseline computes the scores and p-values
alone, on a share of the genes where it is slow.
"""

import functools
import math
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from anndata import AnnData
from benchmarks.case import Case, FirstCall

import standout as so

N_PERMUTATIONS = 1000
CHUNK_VALUES = 2**22

# Name, options of `simulate`, and the share of the values set to NaN.
COHORTS = (
    ("14 x 2", {"n_subjects": 14, "n_controls": 6, "n_regions": 2, "n_genes": 20_000}, 0),
    ("9 x 20", {"n_subjects": 9, "n_controls": 4, "n_regions": 20, "n_genes": 20_000}, 0),
    ("40 x 3, 5% NaN", {"n_subjects": 40, "n_controls": 20, "n_regions": 3, "n_genes": 10_000}, 0.05),
    ("500 x 10", {"n_subjects": 500, "n_controls": 250, "n_regions": 10, "n_genes": 2_000}, 0),
)


def standardised(adata: AnnData) -> np.ndarray:
    """Genes x subjects of robust z-scores, from the median over centred regions."""
    cube = adata.X.reshape(adata.obs["subject"].nunique(), -1, adata.n_vars).astype(float)
    median = np.nanmedian if np.isnan(cube).any() else np.median
    with warnings.catch_warnings(action="ignore"):  # Subjects without a value; they count as typical.
        values = median(cube - median(cube, axis=0), axis=1)
    values = np.nan_to_num(values - median(values, axis=0))
    return np.ascontiguousarray((values / (1.4826 * np.median(np.abs(values), axis=0) + 1e-12)).T)


def percentile(ordered: np.ndarray, share: float) -> np.ndarray:
    place = (ordered.shape[-1] - 1) * share
    below, above = ordered[..., int(place)], ordered[..., int(place) + 1]
    return below + place % 1 * (above - below)


def copa(z: np.ndarray, cases: np.ndarray, controls: np.ndarray) -> np.ndarray:
    return percentile(np.sort(z.take(cases, axis=1)), 0.9)


def outlier_sum(z: np.ndarray, cases: np.ndarray, controls: np.ndarray) -> np.ndarray:
    members = np.zeros((len(cases), z.shape[1]))
    np.put_along_axis(members, cases, 1, axis=1)
    low, high = np.quantile(z, [0.25, 0.75], axis=1, keepdims=True)
    return np.maximum((z * (z > 2 * high - low)) @ members.T, (-z * (z < 2 * low - high)) @ members.T)


def ppst(z: np.ndarray, cases: np.ndarray, controls: np.ndarray) -> np.ndarray:
    def separation(higher: np.ndarray, lower: np.ndarray) -> np.ndarray:
        above, below = percentile(lower, 0.95)[..., None], percentile(higher, 0.05)[..., None]
        return (higher > above).sum(axis=-1) + (lower < below).sum(axis=-1)

    first, second = np.sort(z.take(cases, axis=1)), np.sort(z.take(controls, axis=1))
    return np.maximum(separation(first, second), separation(second, first))


def baseline(adata: AnnData, statistic: Callable[..., np.ndarray]) -> np.ndarray:
    z = standardised(adata)
    is_case = adata.obs.groupby("subject", observed=True)["group"].first().to_numpy() == "case"
    n_subjects, n_cases = len(is_case), int(is_case.sum())
    orders = np.tile(np.argsort(~is_case), (N_PERMUTATIONS + 1, 1))
    np.random.default_rng(0).permuted(orders[1:], axis=1, out=orders[1:])
    if math.comb(n_subjects, n_cases) <= N_PERMUTATIONS:  # Then standout needs only this many.
        orders = orders[: math.comb(n_subjects, n_cases)]
    step = max(1, CHUNK_VALUES // (16 * len(orders) if statistic is outlier_sum else orders.size))
    nulls = (statistic(z[at : at + step], *np.hsplit(orders, [n_cases])) for at in range(0, len(z), step))
    return np.concatenate([(null >= null[:, :1] - 1e-9).mean(axis=1) for null in nulls])


def cases() -> Iterator[Case]:
    for name, sizes, gaps in COHORTS:
        adata = so.datasets.simulate(**sizes, seed=11)
        adata.X[np.random.default_rng(11).random(adata.shape) < gaps] = np.nan
        for statistic, peer_scale in ((copa, 10), (outlier_sum, 1), (ppst, 20)):
            method = getattr(so.tl, statistic.__name__)
            yield Case(
                f"tl.{statistic.__name__}",
                f"{name}, {adata.n_vars:,} genes",
                FirstCall(method, adata, group="group", reference="control"),
                "NumPy",
                functools.partial(baseline, adata[:, : adata.n_vars // peer_scale].copy(), statistic),
                peer_scale=peer_scale,
                matrix=adata.X,
            )
