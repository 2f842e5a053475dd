import anndata
import numpy as np
import pytest
from anndata import AnnData

import standout as so
from standout.model.expression import Expression
from standout.model.reading import record_facts

RNG = np.random.default_rng(0)
INTENSITIES = 2 ** (np.linspace(4, 15, 400) + RNG.normal(0, 0.3, (12, 400)))
DEPTH = np.geomspace(0.4, 2.5, 12)
COUNTS = RNG.poisson(np.geomspace(0.1, 2e4, 400) * DEPTH[:, None]).astype(float)
TPM = COUNTS / COUNTS.sum(axis=1, keepdims=True) * 1e6

ESTIMATED = COUNTS * RNG.uniform(0.8, 1.2, COUNTS.shape)
LEVELS = RNG.lognormal(5, 1.8, 8000) * (np.arange(8000) % 50 > 0)
TRANSCRIPTOME = RNG.poisson(LEVELS * DEPTH[:, None] * RNG.lognormal(0, 0.2, (12, 8000))).astype(float)
FILTERED = TRANSCRIPTOME[:, TRANSCRIPTOME.min(axis=0) >= 20]
ESTIMATED_TRANSCRIPTOME = FILTERED * RNG.uniform(0.8, 1.2, FILTERED.shape)
LIBRARY = TRANSCRIPTOME.sum(axis=1, keepdims=True) * RNG.lognormal(0, 0.1, (12, 1))
FPKM = TRANSCRIPTOME / LIBRARY * 1e9 / RNG.lognormal(8.3, 0.6, 8000)


def settle(values, scale="auto", **uns):
    return Expression(AnnData(values, uns=uns), scale=scale)


def log2_values(values, scale="auto", **uns):
    return settle(values, scale, **uns).map(lambda block: block.log2())


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (INTENSITIES, "linear"),
        (INTENSITIES.round() - 100, "linear"),
        (np.log2(INTENSITIES), "log2"),
        (COUNTS, "counts"),
        (COUNTS.astype(np.uint16), "counts"),
        (np.minimum(COUNTS, 9), "counts"),
        (COUNTS * np.where(np.arange(400) % 2, 1, 0.937), "counts"),
        (TPM, "linear"),
        (np.log2(TPM + 1), "log2"),
        (np.log1p(TPM), "log"),
        (np.log1p(COUNTS * 100).clip(None, 15) * (COUNTS > 5) + np.log1p(COUNTS) * (COUNTS <= 5), "log"),
        (np.log10(COUNTS + 1).astype(np.float32), "log10"),
        (np.log1p(TPM[:, :300]), "log"),
        (np.log1p(FILTERED).astype(np.float32), "log"),
        (np.log1p(FILTERED).round(4), "log"),
        (np.log2(FILTERED + 0.5), "log2"),
        (ESTIMATED_TRANSCRIPTOME, "counts"),
        (np.log2((TRANSCRIPTOME + 0.5) / (LIBRARY + 1) * 1e6), "log2"),
        (np.log2((TRANSCRIPTOME + 0.5) / (LIBRARY + 1) * 1e6).round(2), "log2"),
        (np.log((TRANSCRIPTOME + 0.5) / (LIBRARY + 1) * 1e6), "log"),
        (np.log2(FPKM + 1), "log2"),
        (np.log2(TRANSCRIPTOME[:, :2000] / DEPTH[:, None] / RNG.lognormal(0.7, 0.6, 2000) + 1), "log2"),
        (np.log2(np.tile(INTENSITIES, 4) * 2**18), "log2"),
    ],
)
def test_auto_recognises(values, name):
    assert settle(values).scale.name == name


@pytest.mark.parametrize(
    "values",
    [
        np.log(INTENSITIES),
        np.log10(INTENSITIES),
        INTENSITIES / 1000,
        INTENSITIES / 3000,
        COUNTS[:, -3:],
        np.log1p(ESTIMATED[:, :300]),
        np.log1p(ESTIMATED_TRANSCRIPTOME),
    ],
)
def test_auto_stops_where_the_values_could_be_either(values):
    with pytest.raises(so.StandoutError, match=r"ambiguous.*scale='log2'"):
        settle(values)


@pytest.mark.parametrize(("base", "log"), [(None, np.log), (2, np.log2), (10, np.log10)])
def test_scanpys_record_gives_the_base(base, log):
    np.testing.assert_allclose(log2_values(log(INTENSITIES), log1p={"base": base}), np.log2(INTENSITIES))


def test_scanpys_record_does_not_apply_to_raw_counts():
    assert settle(COUNTS, log1p={"base": None}).scale.name == "counts"


def test_z_scores_are_recognised():
    logs = np.log1p(TPM[:, 100:])
    with pytest.raises(so.StandoutError, match="fold changes mean nothing"):
        settle((logs - logs.mean(axis=0)) / logs.std(axis=0), log1p={"base": None})


def test_one_is_added_only_where_there_are_zeros():
    np.testing.assert_allclose(log2_values(INTENSITIES), np.log2(INTENSITIES))
    np.testing.assert_allclose(log2_values(TPM), np.log2(TPM + 1))
    np.testing.assert_allclose(log2_values(INTENSITIES - 99), np.log2(np.maximum(INTENSITIES - 99, 0) + 1))


def test_linear_values_come_back_from_log1p():
    np.testing.assert_allclose(settle(np.log1p(TPM)).map(lambda block: block.linear()), TPM, atol=1e-9)


def test_size_factors_recover_depth_when_every_gene_has_a_zero():
    counts = COUNTS.copy()
    counts[np.arange(400) % 12, np.arange(400)] = 0
    counts[0, -5:] *= 1000
    np.testing.assert_allclose(settle(counts).scale.size_factors, DEPTH, rtol=0.03)


@pytest.mark.parametrize("values", [COUNTS, INTENSITIES, np.log2(INTENSITIES)])
def test_an_empty_sample_is_missing_and_changes_nothing_else(values, caplog):
    with_empty = log2_values(np.vstack([values, np.zeros(400)]))
    assert np.isnan(with_empty[-1]).all()
    np.testing.assert_allclose(with_empty[:-1], log2_values(values), atol=1e-6)
    assert "count as missing: '12'" in caplog.text


def test_infinities_are_named():
    values = np.log2(INTENSITIES)
    values[3, 250] = -np.inf
    with pytest.raises(so.StandoutError, match="genes '250' of samples '3'"):
        settle(values, "log2")


@pytest.mark.parametrize(
    ("study", "name"),
    [
        ("gse28521_autism", "log2"),
        ("gse30550_flu", "log2"),
        ("gse781_kidney", "linear"),
        ("gse2361_ge2005", "linear"),
        ("hpa_tissueenrich", "linear"),
        ("gtex_skin_yarn", "counts"),
    ],
)
def test_real_studies(shared, study, name):
    assert Expression(anndata.read_h5ad(shared / f"data/{study}.h5ad")).scale.name == name


@pytest.mark.parametrize(("log", "name"), [(np.log, "log"), (np.log2, "log2")])
@pytest.mark.parametrize("values", [TPM * 10, COUNTS * 9])
def test_a_pseudocount_other_than_one_is_undone(values, log, name):
    assert settle(log(values + 0.5).astype(np.float32)).scale.name == name


@pytest.mark.parametrize(("stray", "where"), [(-999, (3, 5)), (9999, np.s_[::2, ::3]), (10234, (3, 5))])
def test_a_stray_value_does_not_decide_the_scale(stray, where):
    values = np.log2(INTENSITIES)
    values[where] = stray
    with pytest.raises(so.StandoutError, match="codes for missing values"):
        settle(values)


def test_a_covariate_among_the_genes_does_not_decide_the_scale():
    values = np.log2(TPM + 1)
    values[:, 0] = np.linspace(2, 140, 12)
    with pytest.raises(so.StandoutError, match="not expression"):
        settle(values)


def test_fractions_of_unequal_depth_that_are_no_library_stop():
    with pytest.raises(so.StandoutError, match="scale='counts' if they are estimated counts"):
        settle(ESTIMATED_TRANSCRIPTOME[:, :200])


def scale_of(layer, x, base=None, **layers):
    return Expression(AnnData(x, layers=layers, uns={"log1p": {"base": base}}), layer=layer).scale.name


def test_scanpys_record_of_x_is_not_applied_to_a_layer():
    x, layer = np.log1p(ESTIMATED), np.log2(INTENSITIES)
    assert scale_of("other", x, other=layer) == "log2"
    with pytest.raises(so.StandoutError, match="may speak of another matrix"):
        scale_of("other", x, other=layer / 2)


def test_scanpys_record_of_a_layer_is_not_applied_to_x():
    assert scale_of(None, np.log2(INTENSITIES), logged=np.log1p(ESTIMATED)) == "log2"


def test_scanpys_record_applies_to_the_only_logged_matrix():
    logged = np.log1p(ESTIMATED)
    assert scale_of("logged", COUNTS, logged=logged) == "log"
    assert scale_of(None, logged, copy=logged, counts=COUNTS) == "log"


def test_the_matrix_that_was_logged_shows_the_base():
    layers = {"estimated": ESTIMATED, "two": np.log2(ESTIMATED / DEPTH[:, None] + 1)}
    assert scale_of("two", np.log1p(ESTIMATED), **layers) == "log2"
    assert scale_of(None, np.log1p(ESTIMATED), **layers) == "log"


def test_a_record_that_the_values_contradict_is_not_believed():
    assert scale_of(None, np.log2(TPM + 1)) == "log2"
    with pytest.raises(so.StandoutError, match="out of date"):
        scale_of(None, np.log2(INTENSITIES))


def test_results_are_not_taken_for_another_logged_matrix():
    adata = AnnData(np.log1p(ESTIMATED), uns={"log1p": {"base": None}})
    so.tl.tissue_outliers(adata)
    assert Expression(adata).scale.name == "log"


def test_a_formats_scale_holds_for_x_until_it_is_transformed():
    def name(values, layer=None):
        adata = AnnData(values, layers={"copy": values})
        record_facts(adata, format="DIA-NN", scale="intensity")
        return Expression(adata, layer=layer).scale.name

    assert name(INTENSITIES) == "intensity"
    assert name(INTENSITIES, "copy") == "linear"
    assert name(np.log2(INTENSITIES)) == "log2"


def test_the_width_of_the_top_tells_log2_from_natural_logs():
    rng = np.random.default_rng(0)
    expressed = (4 + rng.lognormal(3, 1.7, 4000)) * rng.lognormal(0, 0.3, (12, 4000))
    expressed[:, 0] = 4e4
    assert settle(np.log2(expressed)).scale.name == "log2"
    with pytest.raises(so.StandoutError, match="ambiguous"):
        settle(np.log(expressed * 20))


@pytest.mark.parametrize("seed", range(3))
def test_natural_logs_of_intensities_and_of_a_panel_of_counts_stop(seed):
    rng = np.random.default_rng(seed)
    proteins = 2 ** (rng.normal(25, 2.6, 3000) + rng.normal(0, 0.4, (10, 3000)))
    panel = rng.poisson(np.append(rng.lognormal(6, 1.5, 299) + 20, 4e5) * DEPTH[:, None]) / DEPTH[:, None]
    for values in (proteins, panel * rng.lognormal(0, 0.02, panel.shape)):
        assert settle(np.log2(values)).scale.name == "log2"
        with pytest.raises(so.StandoutError, match="ambiguous"):
            settle(np.log(values))


def test_rounded_tpm_and_fpkm_are_not_counts():
    tpm = FPKM / FPKM.sum(axis=1, keepdims=True) * 1e6
    assert settle(tpm.round()).scale.name == "linear"
    assert settle((tpm / 4).round()).scale.name == "linear"


def test_decimals_only_in_small_values_are_no_sign_of_estimated_counts():
    for values in (FPKM / FPKM.sum(axis=1, keepdims=True) * 1e6, FPKM / 2):
        assert settle(np.where(values < 1, values.round(1), values.round())).scale.name == "linear"
    assert settle(np.where(COUNTS == 0, 0.5, COUNTS)).scale.name == "counts"


@pytest.mark.parametrize("n_samples", [2, 4, 5, 12])
def test_poisson_counts_of_equal_and_low_depth_stay_counts(n_samples):
    rng = np.random.default_rng(n_samples)
    for _ in range(10):
        assert settle(rng.poisson(rng.lognormal(2, 2, 1500), (n_samples, 1500))).scale.name == "counts"


def test_the_order_of_the_genes_does_not_decide():
    rng = np.random.default_rng(0)
    values = 2 ** rng.normal(20, 1, (300, 2000))
    values[:, np.arange(2000) % 4 > 0] /= 1e4
    adata = AnnData(values)
    orders = (np.roll(np.arange(2000), shift) for shift in range(4))
    assert {Expression(adata[:, order].copy()).scale.name for order in orders} == {"linear"}
