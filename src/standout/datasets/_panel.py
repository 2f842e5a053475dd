"""A simulated tissue panel, with what was planted in `layers["truth"]`."""

import anndata as ad
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.datasets._measurement import measure, normal
from standout.errors import require

_PATTERNS = ("up", "down", "mixed")
_SIGNS = ((1, 1, 1), (-1, -1, -1), (1, -1, 1))


def simulate_tissues(
    *,
    n_tissues: int = 36,
    n_replicates: int = 1,
    n_genes: int = 2_000,
    n_selective: int | None = None,
    fold: float = 8,
    sd: float = 0.25,
    tissue_sd: float = 0,
    correlation: float | tuple[float, float] = 0,
    counts: bool = False,
    seed: int = 0,
) -> ad.AnnData:
    """Simulate a tissue panel, with genes that are selectively up, down or both.

    Parameters
    ----------
    n_tissues
        At least 3.
    n_replicates
        Samples of each tissue. Each comes from one donor (`obs["subject"]`), who gives every tissue.
    n_genes
        Selective or not.
    n_selective
        Genes with a pattern (`var["pattern"]`): "up", "down" and "mixed" in turn. 10% by default. A pattern
        covers up to three tissues, and at most a quarter of them, but two when mixed.
    fold
        The selective tissues' change on the linear scale.
    sd
        A typical gene's standard deviation in log2.
    tissue_sd
        The spread in log2 of the differences between tissues that every gene has, selective or not.
    correlation
        Between two tissues of one donor: a value, or a range from which each gene draws its own.
    counts
        Give negative-binomial counts at unequal depth instead of log2 values.
    seed
        The seed of the random draws.

    Returns
    -------
    anndata.AnnData
        Samples x genes, with the tissue in `obs["region"]` and +1 or -1 in the int8 layer "truth".

    Examples
    --------
    >>> adata = so.datasets.simulate_tissues(n_tissues=10, n_replicates=3)
    """
    n_selective = n_genes // 10 if n_selective is None else n_selective
    require(n_tissues >= 3, "n_tissues must be at least 3.")
    require(min(n_replicates, n_genes) > 0, "n_replicates and n_genes must be positive.")
    require(0 <= n_selective <= n_genes, f"n_selective must be from 0 to the {n_genes:,} genes.")
    require(tissue_sd >= 0, "tissue_sd cannot be negative.")
    require(fold > 1, "fold must be above 1. Patterns go both up and down by it.")

    planting, effects, noise = np.random.default_rng(seed).spawn(3)
    selective = planting.choice(n_genes, n_selective, replace=False)
    patterns = np.arange(n_selective) % len(_PATTERNS)
    truth = np.zeros((n_tissues, n_genes), np.int8)
    truth[:, selective] = _signs(planting, patterns, n_tissues)
    signal = truth * np.float32(np.log2(fold))
    if tissue_sd:
        signal += tissue_sd * normal(effects, n_tissues, n_genes)
    signal, truth = np.tile(signal, (n_replicates, 1, 1)), np.tile(truth, (n_replicates, 1, 1))
    adata = measure(noise, signal, truth, "tissue", sd=sd, correlation=correlation, counts=counts)
    codes = np.zeros(n_genes, np.int8)
    codes[selective] = 1 + patterns
    adata.var["pattern"] = pd.Categorical.from_codes(codes, ["none", *_PATTERNS])
    return adata


def _signs(rng: np.random.Generator, patterns: NDArray[np.intp], n_tissues: int) -> NDArray[np.int8]:
    """Tissues x genes, for genes with these patterns."""
    signs, widest = np.zeros((len(patterns), n_tissues), np.int8), min(max(n_tissues // 4, 1), 3)
    for gene, pattern in zip(signs, patterns.tolist(), strict=True):
        width, turned = int(rng.integers(1, widest + 1)), 1
        if _PATTERNS[pattern] == "mixed":
            width, turned = max(width, 2), (1, -1)[rng.integers(2)]
        gene[rng.choice(n_tissues, width, replace=False)] = [
            turned * sign for sign in _SIGNS[pattern][:width]
        ]
    return signs.T
