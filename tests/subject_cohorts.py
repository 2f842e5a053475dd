"""Small cohorts for the subject test, and short ways to run it."""

import numpy as np

import standout as so

KEY = "subject_outliers"


def cohort(n_subjects=20, n_regions=3, n_genes=1500, **options):
    return so.datasets.simulate(
        n_subjects=n_subjects, n_regions=n_regions, n_genes=n_genes, **{"n_outliers": 0, **options}
    )


def cube(adata):
    """A complete cohort's X as subjects x regions x genes, to write into."""
    return adata.X.reshape(adata.obs["subject"].nunique(), -1, adata.n_vars)


def run(adata, name="calls", **options):
    so.tl.subject_outliers(adata, **{"scale": "log2", **options})
    return read(adata, name)


def read(adata, name):
    return so.get.values(adata, KEY, name).to_numpy()


def hits(adata, **options):
    run(adata, **options)
    return so.get.hits(adata, KEY)


def recovery(adata, **options):
    run(adata, **options)
    return so.tl.compare_methods(adata).loc[KEY]


def assert_calibrated(pvalues):
    for level in (0.01, 0.001):
        assert 0.25 < np.mean(pvalues[~np.isnan(pvalues)] < level) / level < 1.5
