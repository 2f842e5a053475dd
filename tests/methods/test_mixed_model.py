import numpy as np
import pytest
from builders import from_cube, noise_cube

import standout as so
from standout.methods.published.mixed_model import mixed_model
from standout.numerics.status import Status

# Pinheiro and Bates's ergoStool: effort to rise for 9 subjects from 4 stools.
ERGO_STOOL = [
    [12, 15, 12, 10], [10, 14, 13, 12], [7, 14, 13, 9], [7, 11, 10, 9], [8, 11, 8, 7],
    [9, 11, 11, 10], [8, 12, 12, 11], [7, 11, 8, 7], [9, 13, 10, 8],
]  # fmt: skip


def restricted_deviance(table, ratios):
    """From the error contrasts themselves, by dense linear algebra."""
    subjects, regions = np.nonzero(~np.isnan(table))
    design = (regions[:, None] == np.unique(regions)).astype(float)
    contrasts = np.linalg.svd(design)[0][:, design.shape[1] :]
    roots, axes = np.linalg.eigh(contrasts.T @ (subjects[:, None] == subjects) @ contrasts)
    squares = (axes.T @ contrasts.T @ table[subjects, regions]) ** 2
    variances = 1 + np.outer(ratios, roots.round(10))
    residual_var = (squares / variances).mean(axis=1)
    return len(squares) * np.log(residual_var) + np.log(variances).sum(axis=1), residual_var


def test_matches_the_fit_that_nlme_prints():
    adata = from_cube(np.array(ERGO_STOOL, float)[:, :, None])
    so.tl.mixed_model(adata, scale="log2")
    fit = so.get.genes(adata, "mixed_model").iloc[0]
    assert np.sqrt([fit.subject_var, fit.residual_var]) == pytest.approx([1.332465, 1.100295], abs=1e-6)
    assert [fit.mean_1, fit.mean_2 - fit.mean_1] == pytest.approx([8.555556, 3.888889], abs=1e-6)


@pytest.mark.parametrize(
    ("shape", "missing"),
    [
        ((6, 2), 0),
        ((6, 2), 0.25),
        ((4, 3), 0.3),
        ((5, 8), 0.5),
        ((20, 4), 0.2),
        ((5, 20), 0.3),
        ((4, 24), 0.7),
        ((12, 30), 0.6),
    ],
)
def test_no_variance_ratio_has_a_higher_likelihood(shape, missing):
    cube = np.concatenate([noise_cube(*shape, 60, correlation) for correlation in (0, 0.5, 0.95)], axis=2)
    cube[np.random.default_rng(1).random(cube.shape) < missing] = np.nan
    fit = mixed_model(cube)
    fitted = np.flatnonzero(fit.status[0] == Status.TESTED)
    assert len(fitted) > 150
    for gene in fitted:
        ours = fit.subject_var[0, gene] / fit.residual_var[0, gene]
        deviance, residual_var = restricted_deviance(cube[..., gene], np.r_[ours, 0, np.logspace(-3, 5, 200)])
        assert deviance[0] <= deviance.min() + 1e-7
        assert fit.residual_var[0, gene] == pytest.approx(residual_var[0], rel=1e-6)


def test_the_boundary_refits_the_residual_variance():
    table = np.array([[1.0, -1], [-1, 1], [2, -2], [-2, 2]])
    fit = mixed_model(table[:, :, None])
    assert fit.subject_var[0, 0] == 0
    assert fit.residual_var[0, 0] == pytest.approx(20 / 6)  # Not 20 / 3, the within-subject mean square.


def test_a_flat_start_is_not_taken_for_the_boundary():
    table = np.array([[10, 10, 11], [11, 10, np.nan], [10, 10, 11], [10, 10, 11], [10, np.nan, 10]])
    fit = mixed_model(table[:, :, None])
    assert [fit.subject_var[0, 0], fit.residual_var[0, 0]] == pytest.approx(
        [0.00953, 0.14592], abs=1e-5
    )  # nlme


def test_leaving_a_subject_out_equals_fitting_without_it():
    cube = noise_cube(7, 3, 50)
    cube[np.random.default_rng(2).random(cube.shape) < 0.15] = np.nan
    together = mixed_model(cube, leave_out=True)
    for subject in range(len(cube)):
        alone = mixed_model(np.delete(cube, subject, axis=0))
        for ours, expected in zip(together, alone, strict=True):
            np.testing.assert_allclose(ours[1 + subject], expected[0], rtol=1e-6, atol=1e-10)


@pytest.mark.parametrize("shape", [(7, 30), (40, 20), (60, 50)])
@pytest.mark.parametrize("leave_out", [False, True])
def test_many_regions_give_the_same_fit_in_either_form(shape, leave_out, monkeypatch):
    rng = np.random.default_rng(3)
    cube = np.concatenate([noise_cube(*shape, 12, correlation) for correlation in (0, 0.5, 0.999)], axis=2)
    cube[..., 0], cube[..., 1], cube[..., 2] = 7.3, np.nan, 7.3
    cube[rng.random(shape) < 0.3] = cube[:, 4] = np.nan
    cube[..., ::2][rng.random(cube[..., ::2].shape) < 0.2] = np.nan
    cube[:, 1:, 3] = cube[1:, :, 4] = cube[0, :, 5] = np.nan
    cube[:3, :10, 6] = cube[3:, 10:, 6] = np.nan  # Two sets of subjects with no region in common.
    found = mixed_model(cube, leave_out)
    monkeypatch.setattr("standout.methods.published.mixed_model.FEW_REGIONS", 1000)
    for ours, expected in zip(found, mixed_model(cube, leave_out), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-6, atol=1e-10)


def test_genes_that_cannot_be_fitted_say_why():
    cube = noise_cube(5, 3, 6)
    cube[..., 0], cube[..., 1], cube[:, 1:, 2], cube[1:, :, 3], cube[:, 0, 4] = (
        np.nan,
        7.3,
        np.nan,
        np.nan,
        np.nan,
    )
    adata = from_cube(cube)
    so.tl.mixed_model(adata, scale="log2")
    statuses = ["no values", "constant", "too few regions", "too few values", "tested", "tested"]
    assert adata.var["mixed_model_status"].tolist() == statuses
    assert adata.var["mixed_model_subject_var"].isna().tolist() == [True] * 4 + [False] * 2


def test_parallel_profiles_leave_no_residual():
    cube = (np.array([0.0, 1, 3, 4])[:, None] + [5, 6, 9])[:, :, None].repeat(2, axis=2)
    cube[0, 0, 1] = np.nan
    fit = mixed_model(cube)
    assert fit.residual_var[0] == pytest.approx([0, 0], abs=1e-6)
    assert fit.subject_var[0, 0] == pytest.approx(np.var([0, 1, 3, 4], ddof=1))


def test_a_reference_is_fitted_alone():
    cube = noise_cube(10, 2, 20)
    adata = from_cube(cube, n_controls=6)
    so.tl.mixed_model(adata, group="group", reference="control", scale="log2")
    np.testing.assert_allclose(adata.var["mixed_model_residual_var"], mixed_model(cube[:6]).residual_var[0])
