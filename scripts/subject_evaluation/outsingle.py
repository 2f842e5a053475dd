"""OutSingle (Salkovic et al. 2023) from its formulas, as the baseline of the subject test."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import stats


def log_counts(counts: np.ndarray) -> np.ndarray:
    """log2(count / depth + 1), with depth as the median ratio over the genes that have no zero."""
    logs = np.log(counts[:, (counts > 0).all(axis=0)])
    return np.log2(counts / np.exp(np.median(logs - logs.mean(axis=0), axis=1))[:, None] + 1)


def standardise(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0, ddof=1)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)


def zscores(log2: np.ndarray) -> np.ndarray:
    """Samples x genes of one tissue, without the components above Gavish and Donoho's threshold."""
    z = standardise(log2)
    left, singular, right = np.linalg.svd(z, full_matrices=False)
    aspect = min(z.shape) / max(z.shape)
    kept = singular > np.median(singular) * np.polyval([0.56, -0.95, 1.82, 1.43], aspect)
    return standardise(z - left[:, kept] * singular[kept] @ right[kept])


def outsingle(adata: AnnData, *, counts: bool = False) -> pd.DataFrame:
    """Subjects x genes. A subject's z-scores are averaged over its regions, and standardised again."""
    values = np.asarray(adata.X, float)
    values = log_counts(values) if counts else values
    z = np.empty_like(values)
    for rows in adata.obs.groupby("region", observed=True).indices.values():
        z[rows] = zscores(values[rows])
    subjects = pd.DataFrame(z, columns=adata.var_names).groupby(adata.obs["subject"].astype(str).to_numpy())
    summed = subjects.sum().div(np.sqrt(subjects.size()), axis=0)
    return pd.DataFrame(standardise(summed.to_numpy()), summed.index, summed.columns)


def pvalues(z: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(2 * stats.norm.sf(z.abs()), z.index, z.columns)
