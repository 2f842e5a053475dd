"""What both simulators share: each gene's level and noise, and the labels."""

import anndata as ad
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.errors import require

_VARIANCE_DF = 8  # Of the scaled inverse chi-square that gene variances follow; fewer is more unequal.
_DEPTH_SD = 0.5

Values = NDArray[np.float32]


def measure(
    rng: np.random.Generator,
    signal: Values,
    truth: NDArray[np.int8],
    region_prefix: str,
    *,
    sd: float,
    correlation: float | tuple[float, float],
    counts: bool,
) -> ad.AnnData:
    """Add each gene's level and noise, in place, to a log2 signal of subjects x regions x genes. Label it."""
    low, high = np.broadcast_to(correlation, 2)
    require(0 <= low <= high < 1, "correlation must be at least 0 and below 1, or such a range.")
    require(sd > 0, "sd must be positive.")
    n_subjects, n_regions, n_genes = signal.shape
    level = 4 + 10 * rng.beta(1.3, 2.5, n_genes)
    spread = sd * np.sqrt(_VARIANCE_DF / rng.chisquare(_VARIANCE_DF, n_genes))
    shared = rng.uniform(low, high, n_genes)
    between, within = spread * np.sqrt(shared), spread * np.sqrt(1 - shared)

    for subject, own in zip(signal, normal(rng, n_subjects, n_genes), strict=True):
        subject += level + between * own
        if not counts:
            subject += within.astype(np.float32) * normal(rng, n_regions, n_genes)

    genes = _numbered("gene", n_genes)
    var = pd.DataFrame({"symbol": genes, "sd": spread, "correlation": shared}, index=genes)
    obs = _samples(_numbered("subject", n_subjects), _numbered(region_prefix, n_regions))
    adata = ad.AnnData(obs=obs, var=var, layers={"truth": truth.reshape(-1, n_genes)})
    values = signal.reshape(-1, n_genes)
    if counts:
        adata.obs["depth"] = depth = np.exp2(_DEPTH_SD * rng.standard_normal(len(values)))
        mean = np.exp2(values - 2) * depth[:, None]  # From about 4 to 4,000 reads.
        size = (np.log(2) * within) ** -2
        values = rng.negative_binomial(size, size / (size + mean)).astype(np.float32)
    adata.X = values
    return adata


def normal(rng: np.random.Generator, *shape: int) -> Values:
    return rng.standard_normal(shape, dtype=np.float32)


def _samples(subjects: pd.Index, regions: pd.Index) -> pd.DataFrame:
    subject, region = np.divmod(np.arange(len(subjects) * len(regions)), len(regions))
    columns = {
        "subject": pd.Categorical.from_codes(subject, subjects),
        "region": pd.Categorical.from_codes(region, regions),
    }
    return pd.DataFrame(columns, index=subjects[subject] + "_" + regions[region])


def _numbered(prefix: str, count: int) -> pd.Index:
    """Names padded with zeros, so that they sort in their own order."""
    width = len(str(count))
    return pd.Index([prefix + str(number).zfill(width) for number in range(1, count + 1)])
