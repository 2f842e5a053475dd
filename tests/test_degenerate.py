"""Degenerate data give every method a right result, an untested status or a clear error."""

import numpy as np
import pytest
from every_method import N_REGIONS, assert_same, contents, each_method, numbers_named, read_back

import standout as so

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

each_stored = each_method(lambda method: method.stores)

# Their fits treat a gap and an absent sample nearly, but not exactly, alike.
FITTED_ACROSS_GENES = {"subject_outliers", "tissue_outliers"}


def assert_refused(method, adata, cause, **options):
    before = contents(adata)
    with pytest.raises(so.StandoutError, match=cause):
        method.run(adata, **options)
    assert contents(adata) == before


def on_scale(adata, scale):
    if scale != "log2":
        adata.X = np.round(np.exp2(adata.X - 4))
    return adata


@each_method()
@pytest.mark.parametrize("scale", ["log2", "linear", "counts"])
def test_zero_constant_and_nan_genes_are_never_hits(method, scale):
    adata = on_scale(method.data(), scale)
    adata.X[:, :3] = [np.nan, 0, 7.1]
    found = method.run(adata, scale=scale)
    if method.stores:
        flat = slice(2 if scale == "counts" else 3)  # Equal counts at unequal depth do differ.
        assert found["genes"]["status"].iloc[0] != "tested"
        assert found["genes"].select_dtypes(float).iloc[0].isna().all()
        assert (found["genes"]["status"] == "tested").any()
        assert not numbers_named(found, "calls")[flat].any(axis=None)
        assert not (numbers_named(found, "pvalues")[flat] < 0.4).any(axis=None)


@each_stored
def test_nothing_but_constant_genes_gives_no_hits(method):
    adata = method.data()
    adata.X[:] = adata.X[0]
    try:
        found = method.run(adata)
    except so.StandoutError:
        assert not so.get.results(adata)
    else:
        assert not numbers_named(found, "calls").any(axis=None)
        assert not (numbers_named(found, "pvalues") < 0.4).any(axis=None)


@each_stored
def test_genes_missing_in_a_whole_region_are_judged_on_the_others(method):
    adata = method.data()
    complete = method.run(adata.copy())
    adata.X[::N_REGIONS, ::2] = np.nan
    found = method.run(adata)
    was_tested = complete["genes"]["status"][::2] == "tested"
    assert (found["genes"]["status"][::2][was_tested] == "tested").mean() > 0.7
    if not method.is_for_subjects:
        assert not numbers_named(found, "calls").filter(["region1"])[::2].any(axis=None)
        assert numbers_named(found, "pvalues").filter(["region1"])[::2].isna().all(axis=None)


@each_stored
def test_genes_with_a_single_value_are_not_tested(method):
    adata = method.data()
    adata.X[1:, :5] = np.nan
    assert not (method.run(adata)["genes"]["status"][:5] == "tested").any()


@each_stored
@pytest.mark.parametrize(("scale", "value"), [("log2", np.nan), ("linear", 0), ("counts", 0)])
def test_an_empty_sample_counts_as_missing(method, scale, value):
    adata = on_scale(method.data(), scale)
    expected = method.run(adata[:-1].copy(), scale=scale)
    adata.X[-1] = value
    method.run(adata, scale=scale)
    found = read_back(adata[:-1], method.name)
    if method.name in FITTED_ACROSS_GENES:
        assert found["calls"].equals(expected["calls"])
        assert np.nanquantile(np.abs(found["pvalues"] / expected["pvalues"] - 1), 0.95) < 0.05
    else:
        assert_same(found, expected, tolerance=1e-4)


@each_method(lambda method: method.is_for_subjects)
def test_a_subject_without_values_is_not_called(method):
    adata = method.data()
    adata.X[-N_REGIONS:] = np.nan
    found = method.run(adata)
    assert not numbers_named(found, "calls").filter(["subject12"]).any(axis=None)
    assert numbers_named(found, "pvalues").filter(["subject12"]).isna().all(axis=None)


@each_method(lambda method: method.design == "groups")
def test_genes_without_a_value_in_the_reference_are_not_tested(method):
    adata = method.data()
    adata.X[np.flatnonzero(adata.obs["group"] == "control"), :120] = np.nan
    assert not (method.run(adata)["genes"]["status"][:120] == "tested").any()


@each_method()
@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_an_infinity_is_refused_by_gene(method, value):
    adata = method.data()
    adata.X[3, 41] = value
    assert_refused(method, adata, "infinite.*gene042")


@each_method()
def test_negative_intensities_count_as_zero(method):
    adata = on_scale(method.data(), "linear")
    adata.X -= 20
    clipped = adata.copy()
    clipped.X = np.maximum(adata.X, 0)
    assert (adata.X < 0).any()
    assert_same(method.run(adata, scale="linear"), method.run(clipped, scale="linear"), tolerance=1e-4)


@each_method(lambda method: method.design == "groups")
def test_a_subject_in_two_groups_is_refused_by_name(method):
    adata = method.data()
    adata.obs.loc["subject02_region1", "group"] = "case"
    assert_refused(method, adata, "subject02")


@each_method()
@pytest.mark.parametrize("blank", [None, " "])
def test_a_missing_label_is_refused_by_sample(method, blank):
    for column in ["region"] + ["subject"] * method.is_for_subjects + ["group"] * (method.design == "groups"):
        adata = method.data()
        adata.obs[column] = (
            adata.obs[column].astype(object).mask(adata.obs_names == adata.obs_names[2], blank)
        )
        assert_refused(method, adata, f"{column}.*subject01_region3")


@each_method(lambda method: method.design == "plain")
@pytest.mark.parametrize(("n_subjects", "n_regions"), [(3, 8), (3, 2), (3, 1), (2, 3), (12, 3), (1, 1)])
def test_the_smallest_designs_are_sound_or_refused(method, n_subjects, n_regions):
    adata = so.datasets.simulate(n_subjects=n_subjects, n_regions=n_regions, n_genes=200, n_outliers=0)
    try:
        found = method.run(adata)
    except so.StandoutError as error:
        assert any(word in str(error) for word in ("subject", "region", "tissue"))
        assert not so.get.results(adata)
    else:
        if method.is_for_subjects:
            assert (numbers_named(found, "qvalues") < 0.05).sum().sum() <= 2


def ragged(seed):
    """A few samples of a random design, whose genes are riddled with ties, zeros and NaN."""
    rng = np.random.default_rng(seed)
    n_subjects, n_regions = rng.integers(6, 11), rng.integers(3, 7)
    adata = so.datasets.simulate(
        n_subjects=n_subjects, n_controls=4, n_regions=n_regions, n_genes=rng.integers(12, 150), seed=seed
    )
    adata = adata[np.unique(rng.choice(adata.n_obs, 2 * adata.n_obs))].copy()
    adata.X = np.round(np.exp2(adata.X - rng.integers(0, 9)))
    for value in (0, np.nan):
        adata.X[rng.random(adata.shape) < rng.beta(0.3, 0.6, adata.n_vars)] = value
    return adata


@each_method(lambda method: method.design != "unreplicated")
@pytest.mark.parametrize("seed", range(4))
def test_ragged_data_are_sound_or_refused(method, seed):
    adata = ragged(seed)
    try:
        method.run(adata, scale=("linear", "counts")[seed % 2])
    except so.StandoutError:
        assert not so.get.results(adata)
    else:
        if method.stores:
            hits = so.get.hits(adata, method.name)
            assert not set(hits["gene"]) & set(adata.var_names[~(adata.X > 0).any(axis=0)])


@each_method()
def test_a_single_gene_is_sound_or_refused(method):
    adata = method.data()[:, :1].copy()
    try:
        found = method.run(adata)
    except so.StandoutError as error:
        assert "gene" in str(error)
    else:
        assert len(found["genes" if method.stores else "table"]) == 1


@each_stored
def test_labels_with_a_slash_reach_the_file_and_come_back(method, tmp_path):
    adata = method.data()
    expected = method.run(adata.copy())
    for column in ("subject", "region"):
        adata.obs[column] = adata.obs[column].cat.rename_categories(lambda label: f"{label}/9")
    adata.var_names += "/ABL"
    method.run(adata)
    so.write(adata, tmp_path / "results.h5ad", exact=True)

    def plain(label):
        return label.split("/")[0] if isinstance(label, str) else label

    found = read_back(so.read(tmp_path / "results.h5ad"), method.name)
    found = {name: table.rename(index=plain, columns=plain) for name, table in found.items()}
    for column in found["genes"].select_dtypes(exclude=["number", "bool"]):
        found["genes"][column] = found["genes"][column].map(plain)
    assert_same(found, expected)


@each_method()
@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
def test_a_view_gets_the_result_and_its_parent_nothing(method):
    parent = method.data()
    method.run(parent)
    before, record = parent.copy(), repr(parent.uns)
    view = parent[1:, 10:]
    assert_same(method.run(view), method.run(parent[1:, 10:].copy()))
    assert (contents(parent), repr(parent.uns)) == (contents(before), record)
    if method.stores:
        assert_same(read_back(parent, method.name), read_back(before, method.name))


@each_method()
@pytest.mark.parametrize("dtype", [np.uint16, np.int64])
def test_read_only_integers_equal_floats(method, dtype):
    floats = on_scale(method.data(), "counts")
    floats.X = np.minimum(floats.X, 2**16 - 1)
    integers = floats.copy()
    integers.X = np.asfortranarray(floats.X, dtype)
    integers.X.flags.writeable = False
    assert_same(method.run(integers, scale="counts"), method.run(floats, scale="counts"), tolerance=1e-4)


@each_method(lambda method: method.takes("covariates"))
def test_a_collinear_covariate_adds_nothing_or_is_refused(method):
    adata = method.data()
    adata.obs["age"] = adata.obs["subject"].cat.codes % 5 + 30.0
    adata.obs["months"] = 12 * adata.obs["age"]
    expected = method.run(adata.copy(), covariates=["age"])
    try:
        found = method.run(adata, covariates=["age", "months"])
    except so.StandoutError as error:
        assert "months" in str(error)
    else:
        assert_same(found, expected, tolerance=1e-3)


@each_method(lambda method: method.takes("covariates"))
def test_a_covariate_with_gaps_is_used_or_refused(method):
    adata = method.data()
    adata.obs["age"] = (adata.obs["subject"].cat.codes % 5 + 30.0).mask(adata.obs["subject"] == "subject03")
    try:
        found = method.run(adata, covariates=["age"])
    except so.StandoutError as error:
        assert "age" in str(error)
    else:
        assert found["calls"].any(axis=None)
