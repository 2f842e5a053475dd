import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import standout as so

CONTAINERS = ["ExpressionSet", "SummarizedExperiment", "SingleCellExperiment"]
AWKWARD = ['x"); stop("run', "BCR/ABL", "Größe 脳", "NA"]


@pytest.fixture(autouse=True)
def _bioconductor(needs):
    needs("Biobase", "SummarizedExperiment", "SingleCellExperiment")


@pytest.fixture
def adata():
    values = np.arange(12.0).reshape(4, 3)
    values[1, 2] = np.nan
    obs = pd.DataFrame(
        {
            "stage": pd.Categorical(
                ["late", None, "early", "late"], ["late", "unused", "early"], ordered=True
            ),
            "age (years)": pd.array([30, None, 41, 7], "Int32"),
            "smoker": pd.array([True, False, None, True], "boolean"),
            "flag": [True, False, False, True],
            "visits": np.array([1, 2, 3, 4], np.int32),
            "weight": [1.5, np.nan, np.inf, 0.0],
            "note": np.array(["NA", None, "", "é"], object),
        },
        index=AWKWARD,
    )
    return anndata.AnnData(
        values,
        obs=obs,
        var=pd.DataFrame({"symbol": ["A", "B", "B"]}, index=["1007_s_at", "007", "a b"]),
        layers={"eva_calls": np.array([[1, 0, -1]] * 4, np.int8)},
        obsm={"eva_pvalues": np.array([[0.5], [np.nan], [1e-300], [1.0]]), "none": np.empty((4, 0))},
        varm={"loadings": np.arange(6.0).reshape(3, 2)},
        uns={
            "eva": {
                "genes": np.array(["007"], object),
                "empty": np.array([], object),
                "params": {"fold": 3.0, "n": 2, "joint": False, "reference": "control"},
                "grid": np.arange(6.0).reshape(2, 3),
            },
            "table": pd.DataFrame({"step": ["a", "b"], "left": [2.0, np.nan]}, index=["x", "y"]),
        },
    )


@pytest.mark.parametrize("container", CONTAINERS)
def test_round_trip_keeps_everything(adata, container):
    back = so.r.from_bioconductor(so.r.to_bioconductor(adata, container=container))

    np.testing.assert_array_equal(back.X, adata.X)
    np.testing.assert_array_equal(back.layers["eva_calls"], adata.layers["eva_calls"])
    pd.testing.assert_frame_equal(back.obs, adata.obs)
    pd.testing.assert_frame_equal(back.var, adata.var)
    np.testing.assert_equal(dict(back.obsm), dict(adata.obsm))
    np.testing.assert_equal(dict(back.varm), dict(adata.varm))
    np.testing.assert_equal(back.uns["eva"], adata.uns["eva"])
    assert back.uns["eva"]["genes"].shape == (1,)
    pd.testing.assert_frame_equal(back.uns["table"], adata.uns["table"])


@pytest.mark.parametrize(
    ("container", "samples", "calls"),
    [
        ("ExpressionSet", "Biobase::pData(x)", "Biobase::assayDataElement(x, 'eva_calls')"),
        ("SummarizedExperiment", "SummarizedExperiment::colData(x)", "SummarizedExperiment::assay(x, 2)"),
        ("SingleCellExperiment", "SummarizedExperiment::colData(x)", "SummarizedExperiment::assay(x, 2)"),
    ],
)
def test_r_sees_its_own_types(adata, r, container, samples, calls):
    facts = r(
        f"""
        samples <- {samples}
        c(
          validObject(x), is(x, container), identical(unname(dim(x)), 3:4), identical(colnames(x)[1], first),
          identical(samples$stage, ordered(c("late", NA, "early", "late"), c("late", "unused", "early"))),
          identical(samples[["age (years)"]], c(30L, NA, 41L, 7L)),
          identical(samples$smoker, c(TRUE, FALSE, NA, TRUE)),
          identical(samples$weight, c(1.5, NA, Inf, 0)),
          identical(samples$note, c("NA", NA, "", "\\u00e9")),
          identical({calls}[, "BCR/ABL"], c(`1007_s_at` = 1L, `007` = 0L, `a b` = -1L)),
          identical(unname(dim(x[2:3, 4])), 2:1)
        )
        """,
        x=so.r.to_bioconductor(adata, container=container),
        container=container,
        first=AWKWARD[0],
    )
    assert list(facts) == [True] * 11


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_array])
def test_sparse_stays_sparse(r, layout):
    counts = np.array([[0, 2, 0], [5, 0, 0]], np.int8)
    experiment = so.r.to_bioconductor(anndata.AnnData(layout(counts)), container="SingleCellExperiment")
    assert r("class(SummarizedExperiment::assay(x))", x=experiment)[0] == "dgCMatrix"
    np.testing.assert_array_equal(so.r.from_bioconductor(experiment).X.toarray(), counts)


def test_unsorted_and_repeated_sparse_entries_are_summed_in_a_copy():
    counts = sparse.csr_matrix(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3, 3]), shape=(2, 3))
    back = so.r.from_bioconductor(so.r.to_bioconductor(anndata.AnnData(counts)))
    np.testing.assert_array_equal(back.X.toarray(), [[2, 0, 5], [0, 0, 0]])
    assert list(counts.indices) == [2, 0, 2]


def test_the_converted_object_shares_no_memory_with_r(adata):
    experiment = so.r.to_bioconductor(adata)
    so.r.from_bioconductor(experiment).X[:] = 0
    np.testing.assert_array_equal(so.r.from_bioconductor(experiment).X, adata.X)


def test_backed_and_views_are_converted(adata, tmp_path):
    so.write(adata, tmp_path / "a.h5ad")
    for source, expected in (
        (anndata.read_h5ad(tmp_path / "a.h5ad", backed="r"), adata),
        (adata[::-1, 1:],) * 2,
    ):
        np.testing.assert_array_equal(so.r.from_bioconductor(so.r.to_bioconductor(source)).X, expected.X)


def test_x_comes_back_as_x_beside_a_counts_layer(adata):
    adata.layers["counts"] = np.ones(adata.shape)
    adata.uns["X_name"] = "logcounts"
    back = so.r.from_bioconductor(so.r.to_bioconductor(adata))
    np.testing.assert_array_equal(back.X, adata.X)


def test_large_integers_are_not_wrapped(adata):
    adata.obs["reads"] = [2**31, -(2**31), 5, 2**40]
    assert list(so.r.from_bioconductor(so.r.to_bioconductor(adata)).obs["reads"]) == list(adata.obs["reads"])


def test_delayed_assays_are_realised(r):
    delayed = r("SummarizedExperiment::SummarizedExperiment(DelayedArray::DelayedArray(matrix(1:6, 3)) * 2)")
    np.testing.assert_array_equal(so.r.from_bioconductor(delayed).X, [[2, 4, 6], [8, 10, 12]])


def test_refusals(adata, r):
    with pytest.raises(so.StandoutError, match="container must be one of"):
        so.r.to_bioconductor(adata, container="Seurat")
    with pytest.raises(so.StandoutError, match="Expected an R object"):
        so.r.from_bioconductor("results.rds")
    with pytest.raises(so.StandoutError, match="class lm"):
        so.r.from_bioconductor(r("lm(dist ~ speed, cars)"))
    adata.var_names = ["a", "a", "b"]
    with pytest.raises(so.StandoutError, match="var_names_make_unique"):
        so.r.to_bioconductor(adata, container="ExpressionSet")


@pytest.mark.parametrize("container", CONTAINERS)
def test_scanpys_rankings_become_tables(adata, container):
    adata.uns["ranked"] = {"names": np.rec.fromarrays([["A", "B"], [1.5, 2.5]], names=["late", "early"])}
    back = so.r.from_bioconductor(so.r.to_bioconductor(adata, container=container))
    assert back.uns["ranked"]["names"].to_dict("list") == {"late": ["A", "B"], "early": [1.5, 2.5]}


@pytest.mark.parametrize("container", CONTAINERS)
def test_an_object_without_annotations_is_valid_throughout(r, container):
    bare = so.r.to_bioconductor(anndata.AnnData(np.ones((2, 3))), container=container)
    assert r("validObject(x, complete = TRUE)", x=bare)[0]
