import gzip
import struct
import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import standout as so

GENES_BY_SAMPLES = 'm <- matrix(c(1:5, NA), 3, dimnames = list(c("g1", "g2", "g3"), c("s1", "s2")))'
VALUES = [[1, 2, 3], [4, 5, np.nan]]


@pytest.fixture
def saved(r, needs, tmp_path):
    """Have R save an object made from the matrix `m`."""
    needs("Biobase", "SingleCellExperiment")

    def save(source, options=""):
        r(f"{GENES_BY_SAMPLES}; saveRDS({{{source}}}, path, {options})", path=tmp_path / "x.rds")
        return tmp_path / "x.rds"

    return save


@pytest.fixture(params=["file", "live"])
def converted(request, r, saved):
    """An object made from `m` must give the same AnnData from a file and from a running R."""
    if request.param == "file":
        return lambda source: so.read(saved(source))
    return lambda source: so.r.from_bioconductor(r(f"{GENES_BY_SAMPLES}; {source}"))


def serialised_matrix():
    """What R writes for matrix(c(1, 2, 3, 4, 5, 6), 3)."""
    header = b"X\n" + struct.pack(">3i", 2, 0x40202, 0x20300)
    values = struct.pack(">2i6d", 0x20E, 6, *range(1, 7))
    return header + values + struct.pack(">4i3s5i", 0x402, 1, 0x40009, 3, b"dim", 13, 2, 3, 2, 254)


def test_a_real_expression_set(shared):
    adata = so.read(shared / "formats" / "biobase_ExpressionSet.rds")
    assert adata.shape == (26, 500)
    assert adata["A", "AFFX-MurIL2_at"].X.item() == pytest.approx(192.742)
    assert list(adata.obs["type"].cat.categories) == ["Case", "Control"]


def test_a_geo_result_without_values(shared):
    with pytest.raises(so.StandoutError, match="holds no expression values"):
        so.read(shared / "formats" / "GSE60424_eset_no_expression.rds")


@pytest.mark.parametrize(
    "source",
    [
        "m",
        "m + 0",
        "as.data.frame(m)",
        "Matrix::Matrix(m + 0, sparse = FALSE)",
        "as(Matrix::Matrix(m + 0), 'CsparseMatrix')",
        "as(Matrix::Matrix(m + 0), 'RsparseMatrix')",
        "as(Matrix::Matrix(m + 0), 'TsparseMatrix')",
        "Biobase::ExpressionSet(m)",
        "Biobase::`storageMode<-`(Biobase::ExpressionSet(m), 'list')",
        "list(GSE1_series_matrix.txt.gz = Biobase::ExpressionSet(m))",
        "SummarizedExperiment::SummarizedExperiment(m)",
        "SummarizedExperiment::SummarizedExperiment(list(tpm = m * 9, counts = m))",
        "SingleCellExperiment::SingleCellExperiment(list(counts = m))",
        "SummarizedExperiment::SummarizedExperiment(m, metadata = list(as.raw(1:3), lapply, stats::lm))",
        """x <- SummarizedExperiment::SummarizedExperiment(m)
        old <- methods::getRefClass("ShallowSimpleListAssays", asNamespace("SummarizedExperiment"))
        x@assays <- old$new(data = S4Vectors::SimpleList(m)); x""",
        "structure(list(counts = m, samples = data.frame(group = 1:2)), class = 'DGEList')",
        "list(abundance = m / 2, counts = m, length = m + 9, countsFromAbundance = 'no')",
        "structure(list(E = m, genes = c('a', 'b', 'c')), class = 'EList')",
    ],
)
def test_containers_give_the_same_values(converted, source):
    adata = converted(source)
    np.testing.assert_array_equal(adata.X.toarray() if sparse.issparse(adata.X) else adata.X, VALUES)
    assert (list(adata.obs_names), list(adata.var_names)) == (["s1", "s2"], ["g1", "g2", "g3"])


@pytest.mark.parametrize(
    "options", ["compress = FALSE", "compress = 'xz'", "compress = 'bzip2'", "ascii = TRUE", "version = 2"]
)
def test_every_way_of_saving(saved, options):
    np.testing.assert_array_equal(so.read(saved("Biobase::ExpressionSet(m + 0)", options)).X, VALUES)


def test_columns_as_r_stores_them(converted, caplog):
    adata = converted(
        """SummarizedExperiment::SummarizedExperiment(
          m,
          rowRanges = GenomicRanges::GRanges("chrY", IRanges::IRanges(c(10, 20, 30), width = 5), id = 1:3),
          colData = S4Vectors::DataFrame(
            deferred = as.character(c(7L, NA)), doubles = as.character(c(1e5, 0.1 + 0.2)), down = 2:1,
            sorted = sort(c(2.5, 1.5)), run = S4Vectors::Rle(factor("a"), 2), level = addNA(c("x", NA)),
            day = as.Date(c("2020-02-29", NA)), latin = iconv("\\u00e9", "UTF-8", "latin1"),
            nested = IRanges::IntegerList(1:2, 3L), twice = 1:2, twice = 3:4, check.names = FALSE
          )
        )"""
    )
    assert {name: [None if pd.isna(v) else v for v in column] for name, column in adata.obs.items()} == {
        "deferred": ["7", None],
        "doubles": ["1e+05", "0.3"],
        "down": [2, 1],
        "sorted": [1.5, 2.5],
        "run": ["a", "a"],
        "level": ["x", None],
        "day": ["2020-02-29", None],
        "latin": ["é", "é"],
        "twice": [1, 2],
        "twice.1": [3, 4],
    }
    assert "'nested'" in caplog.text
    assert list(adata.var_names) == ["g1", "g2", "g3"]
    assert adata.var.loc["g2", ["seqnames", "start", "id"]].tolist() == ["chrY", 20, 2]


def test_metadata_as_r_stores_it(converted):
    uns = converted(
        """SummarizedExperiment::SummarizedExperiment(list(X = m), metadata = list(
          numbered = data.frame(a = c(TRUE, NA)), nothing = NULL, code = quote(f(x)), grid = m, empty = ""
        ))"""
    ).uns
    assert set(uns) == {"numbered", "grid", "empty"}
    pd.testing.assert_frame_equal(uns["numbered"], pd.DataFrame({"a": pd.array([True, None])}))
    np.testing.assert_array_equal(uns["grid"].T, VALUES)
    assert uns["empty"] == ""


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("list(a = m, b = m)", "several objects.*sheet='a'"),
        ("letters", "holds no matrix"),
        ("matrix('1', 2, 2)", "not a numeric matrix"),
        ("SummarizedExperiment::SummarizedExperiment()", "no expression values"),
        ("SummarizedExperiment::SummarizedExperiment(DelayedArray::DelayedArray(m))", "from_bioconductor"),
        ("SummarizedExperiment::SummarizedExperiment(m, metadata = list(1:2e9))", "the limit is"),
    ],
)
def test_other_objects_are_refused(saved, source, message):
    with pytest.raises(so.StandoutError, match=message):
        so.read(saved(source))


@pytest.mark.parametrize("options", ["compress = TRUE", "ascii = TRUE", "version = 2", "compress = 'xz'"])
def test_a_workspace_with_one_usable_object(r, tmp_path, options):
    others = "sheet <- data.frame(id = 1:2, who = c('a', 'b')); f <- function() 1; seed <- 3"
    r(
        f"{GENES_BY_SAMPLES}; {others}; save(sheet, m, f, seed, file = path, {options})",
        path=tmp_path / "x.RData",
    )
    np.testing.assert_array_equal(so.read(tmp_path / "x.RData").X, VALUES)


def test_a_workspace_with_several_matrices_asks_which(r, tmp_path):
    path = tmp_path / "x.rda"
    r(f"{GENES_BY_SAMPLES}; fit <- list(twice = 2 * m); save(m, fit, file = path)", path=path)
    with pytest.raises(so.StandoutError, match=r"'m', 'fit\$twice'.*sheet='m'"):
        so.read(path)
    np.testing.assert_array_equal(so.read(path, sheet="fit$twice").X, 2 * np.array(VALUES))
    with pytest.raises(so.StandoutError, match="no object 'n'"):
        so.read(path, sheet="n")


def test_a_workspace_with_a_long_table(r, tmp_path):
    table = "expand.grid(sample = paste0('s', 1:4), gene = paste0('g', 1:30), stringsAsFactors = FALSE)"
    r(f"long <- {table}; long$TPM <- seq_len(120) / 7; save(long, file = path)", path=tmp_path / "x.rda")
    assert so.read(tmp_path / "x.rda").shape == (4, 30)


def test_a_workspace_without_a_matrix_says_what_it_holds(r, tmp_path):
    r("m <- 1; save(m, file = path)", path=tmp_path / "x.rda")
    with pytest.raises(so.StandoutError, match="no matrix of numbers, only 'm'"):
        so.read(tmp_path / "x.rda")


def test_dates_of_any_year(converted):
    adata = converted(
        """SummarizedExperiment::SummarizedExperiment(m, colData = S4Vectors::DataFrame(
          day = as.Date("9999-12-31") + c(0, Inf), time = as.POSIXct(c("1500-01-01", NA), tz = "UTC")
        ))"""
    )
    assert adata.obs.iloc[0].tolist() == ["9999-12-31", "1500-01-01T00:00:00Z"]
    assert adata.obs.iloc[1].isna().all()


@pytest.mark.parametrize(
    "entry",
    [
        "new.env()",
        "as.environment('package:stats')",
        "list2env(setNames(as.list(1:3000), paste0('v', 1:3000)), new.env(hash = FALSE))",
        "mget(ls(asNamespace('stats'))[1:40], asNamespace('stats'))",
    ],
)
def test_environments_and_code_in_the_metadata_are_passed_over(saved, entry):
    source = f"SummarizedExperiment::SummarizedExperiment(m, metadata = list(x = {entry}, last = 'kept'))"
    adata = so.read(saved(f"suppressWarnings({source})"))
    np.testing.assert_array_equal(adata.X, VALUES)
    assert adata.uns["last"] == "kept"


def test_reading_needs_no_r(tmp_path):
    (tmp_path / "x.rds").write_bytes(serialised_matrix())
    script = "import sys; sys.modules['rpy2'] = None; import standout as so; print(so.read('x.rds').X.sum())"
    assert float(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)) == 21


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_truncation_is_refused(tmp_path, pack):
    whole = pack(serialised_matrix())
    for length in range(2, len(whole)):
        (tmp_path / "x.rds").write_bytes(whole[:length])
        with pytest.raises(so.StandoutError, match=r"truncated|cut short"):
            so.read(tmp_path / "x.rds")


@pytest.mark.filterwarnings("ignore:Tag not implemented")
def test_damage_gives_data_or_our_error(saved):
    path = saved("SingleCellExperiment::SingleCellExperiment(list(counts = m))", "compress = FALSE")
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for position, byte in zip(rng.integers(len(whole), size=150), rng.integers(256, size=150), strict=True):
        path.write_bytes(whole[:position] + bytes([byte]) + whole[position + 1 :])
        try:
            assert so.read(path).shape == (2, 3)
        except so.StandoutError:
            refused += 1
    assert refused > 30


def test_a_file_that_unpacks_hugely_is_refused(tmp_path):
    (tmp_path / "x.rds").write_bytes(gzip.compress(b"X\n") + gzip.compress(bytes(2**24)) * 600)
    with pytest.raises(so.StandoutError, match="limit"):
        so.read(tmp_path / "x.rds")


def test_too_many_objects_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("standout.io._r_files.parser.MOST_OBJECTS", 100)
    nulls = struct.pack(">2i", 19, 200) + struct.pack(">i", 254) * 200
    (tmp_path / "x.rds").write_bytes(serialised_matrix()[:14] + nulls)
    with pytest.raises(so.StandoutError, match="R objects"):
        so.read(tmp_path / "x.rds")


def test_r_opens_what_we_write(r, needs, tmp_path):
    needs("SummarizedExperiment")
    adata = anndata.AnnData(np.array(VALUES), obs=pd.DataFrame(index=["s1", "s2"]), uns={"k": {"fold": 3.0}})
    adata.var_names = ["g1", "g2", "g3"]
    so.write(adata, tmp_path / "x.rds")
    checks = "c(identical(SummarizedExperiment::assay(x), m + 0), S4Vectors::metadata(x)$k$fold == 3)"
    assert list(r(f"{GENES_BY_SAMPLES}; x <- readRDS(path); {checks}", path=tmp_path / "x.rds")) == [True] * 2
    np.testing.assert_array_equal(so.read(tmp_path / "x.rds").X, VALUES)


def test_a_named_matrix_follows_the_rule_for_tables(saved):
    made = "x <- matrix(1:120, 40, dimnames = list(sprintf('ENSG%011d', 1:40), paste0('s', 1:3)))"
    for source in ("cbind(Length = 900 + (1:40 * 37) %% 41, x)", "rbind(x, `__no_feature` = 500)", "t(x)"):
        adata = so.read(saved(f"{made}; {source}"))
        assert list(adata.obs_names) == ["s1", "s2", "s3"]
        np.testing.assert_array_equal(adata.X, np.arange(1, 121).reshape(3, 40))


def test_a_numeric_sample_sheet_is_no_rival_to_the_values(r, tmp_path):
    sheet = "sheet <- data.frame(age = 1:4, RIN = 5:8, PMI = 9:12)"
    long = "long <- expand.grid(sample = paste0('s', 1:4), gene = paste0('g', 1:30)); long$TPM <- 1:120 / 7"
    r(f"{sheet}; {long}; save(sheet, long, file = path)", path=tmp_path / "x.rda")
    assert so.read(tmp_path / "x.rda").shape == (4, 30)


def test_rows_that_are_only_numbered_are_not_taken_for_genes(saved):
    frame = "data.frame(MYC = 21:24, GAPDH = 15:18, ALB = 31:34, TG = 25:28)"
    assert list(so.read(saved(frame)).var_names) == ["MYC", "GAPDH", "ALB", "TG"]
