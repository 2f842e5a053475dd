"""References that were saved before still open, and score alike. See scripts/make_reference_file.py."""

from pathlib import Path

import anndata as ad
import numpy as np
from patient_cohorts import KEY, scored

import standout as so

FOLDER = Path(__file__).resolve().parents[1] / "reference" / "saved-reference-1"


def test_format_1_gives_the_same_scores():
    reference, patients = so.reference.read(FOLDER / "reference.h5ad"), ad.read_h5ad(FOLDER / "patients.h5ad")
    assert (reference.n_subjects, reference.scale, len(reference.regions)) == (17, "counts", 2)
    assert [covariate.column for covariate in reference.covariates] == ["age", "site"]
    layers = scored(patients, reference).layers
    assert patients.layers["calls"].any()
    np.testing.assert_array_equal(layers[f"{KEY}_calls"], patients.layers["calls"])
    np.testing.assert_allclose(layers[f"{KEY}_score"], patients.layers["score"], atol=0.01)
    np.testing.assert_allclose(layers[f"{KEY}_qvalues"], patients.layers["qvalues"], rtol=0.05)
