"""A cohort whose genes have places, and which shares hidden factors."""

import numpy as np
from builders import from_cube, noise_cube


def placed_cohort(n_subjects=20, n_regions=2, n_genes=1500, n_chromosomes=10, seed=0, n_controls=0):
    rng = np.random.default_rng(seed + 100)
    cube = noise_cube(n_subjects, n_regions, n_genes, seed=seed)[..., rng.permutation(n_genes)]
    cube += rng.normal(size=(n_subjects, n_regions, 3)) @ rng.normal(0, 0.15, (3, n_genes))
    adata = from_cube(cube, n_controls)
    chromosome, place = np.divmod(np.arange(n_genes), n_genes // n_chromosomes)
    adata.var["chromosome"], adata.var["start"] = (chromosome + 1).astype(str), 1 + 100_000 * place
    return adata


def shift(adata, subjects, genes, log2fc, regions=None):
    samples = adata.obs["subject"].isin([f"s{subject:02}" for subject in np.atleast_1d(subjects)])
    if regions is not None:
        samples &= adata.obs["region"].isin(regions)
    adata.X[np.ix_(samples, np.arange(adata.n_vars)[genes])] += log2fc


SEX_LINKED = ["RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY", "UTY", "XIST", "KDM6A"]


def sexed_cohort(n_men, n_women, *, n_regions=2, counts=False, names=SEX_LINKED, seed=0):
    """Men first. Its first genes are five Y genes, XIST, and an X gene that escapes inactivation."""
    rng = np.random.default_rng(seed)
    cube = noise_cube(n_men + n_women, n_regions, 600, seed=seed)[..., rng.permutation(600)]
    cube[..., :7] += [12, 11, 10, 9, 8, 11, 10] - cube[..., :7].mean(axis=(0, 1))
    cube[:n_men, :, 5] = rng.normal(1, 1, (n_men, n_regions))
    cube[n_men:, :, :5] = rng.normal(0, 1, (n_women, n_regions, 5))
    cube[n_men:, :, 6] += 1
    adata = from_cube(rng.poisson(np.exp2(cube)).astype(float) if counts else cube)
    adata.var_names = [*names, *adata.var_names[7:]]
    return adata
