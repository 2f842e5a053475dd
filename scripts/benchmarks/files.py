"""Reading, writing and pseudobulk, each beside the fastest of the libraries that do the job.

A peer is given what we have to find out: the separator, the decimal mark, the rows to skip. For a table it
stops at a DataFrame, where we go on to check the names and build an AnnData.
"""

import gzip
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import scanpy as sc
from benchmarks.case import Case
from benchmarks.r_session import installed
from scipy import sparse

import standout as so

Call = Callable[[], Any]


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        for group in (_plain_tables, _formats, _workbooks, _stores, _rds, _lists, _hits, _drafts):
            yield from group(Path(folder))
    yield from _cells()


def _case(name: str, data: str, ours: Call, peers: dict[str, Call], matrix: Any = None) -> Case:
    """The case against whichever peer is fastest in a trial."""

    def trial(peer: str) -> float:
        first = timeit.timeit(peers[peer], number=1)
        return first if first > 0.2 else min(timeit.repeat(peers[peer], number=1, repeat=2))

    fastest = min(peers, key=trial) if len(peers) > 1 else next(iter(peers))
    return Case(name, data, ours, fastest, peers[fastest], matrix=matrix)


def _tpm(n_genes: int, n_samples: int) -> np.ndarray:
    rng = np.random.default_rng(n_genes + n_samples)
    return rng.lognormal(2, 2, n_genes) * np.exp2(rng.standard_normal((n_samples, n_genes), np.float32))


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:08}" for number in range(count)]


def _columns(values: np.ndarray, corner: str = "gene", **described: Any) -> dict[str, Any]:
    samples = dict(zip(_names("GSM", len(values)), values, strict=True))
    return {corner: _names("ENSG000", values.shape[1])} | described | samples


def _save(path: Path, columns: dict[str, Any], above: str = "", below: str = "") -> Path:
    separator = "," if ".csv" in path.suffixes else "\t"
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(f"{above}{separator.join(columns)}\n".encode())
        pyarrow.csv.write_csv(pa.table(columns), file, options)
        file.write(below.encode())
    return path


def _table_case(kind: str, path: Path, values: np.ndarray, **options: Any) -> Case:
    read = partial(pd.read_csv, path, index_col=0, **{"sep": "\t"} | options)
    peers = {"pandas": read}
    if "comment" not in options:
        peers["pandas with Arrow"] = partial(read, engine="pyarrow")
    data = f"{kind}, {values.shape[1]:,} x {len(values):,}"
    return _case("read", data, partial(so.read, path), peers, values)


def _plain_tables(folder: Path) -> Iterator[Case]:
    for n_genes, n_samples in ((20_000, 30), (60_000, 500)):
        tpm = _tpm(n_genes, n_samples)
        for kind, values in (("TSV of TPM", tpm.round(3)), ("TSV of counts", tpm.astype(np.int32))):
            yield _table_case(kind, _save(folder / "a.tsv", _columns(values)), values)
    for n_genes, n_samples in ((15_000, 12), (40_000, 50)):
        tpm = _tpm(n_genes, n_samples)
        path = _save(folder / "a.csv.gz", _columns(np.log2(tpm)))
        yield _table_case("CSV of all digits, gzip", path, tpm, sep=",")
        path = _save(folder / "a.csv", _columns(tpm.round(2)))
        path.write_bytes(path.read_bytes().translate(bytes.maketrans(b",.", b";,")))
        yield _table_case("CSV with decimal commas", path, tpm, sep=";", decimal=",")
    for n_genes, n_samples in ((2000, 30), (12_000, 100)):
        tpm = _tpm(n_genes, n_samples).round(2)
        genes = dict(zip(_names("ENSG000", n_genes), tpm.T, strict=True))
        path = _save(folder / "a.tsv", {"sample": _names("GSM", n_samples)} | genes)
        yield _table_case("TSV with genes in columns", path, tpm)


def _formats(folder: Path) -> Iterator[Case]:
    for n_genes, n_samples in ((20_000, 12), (40_000, 60)):
        values, symbols = _tpm(n_genes, n_samples).round(2), _names("SYM", n_genes)
        above = f"#1.2\n{n_genes}\t{n_samples}\n"
        path = _save(folder / "a.gct", _columns(values, "Name", Description=symbols), above)
        yield _table_case("GCT", path, values, header=2)

        starts = 5000 * np.arange(n_genes)
        places = {"Chr": ["chr1"] * n_genes, "Start": starts, "End": starts + 900, "Strand": ["+"] * n_genes}
        path = _save(folder / "a.txt", _columns(values.astype(int), "Geneid", **places), "# featureCounts\n")
        yield _table_case("featureCounts", path, values, header=1)

        fields = {"geo_accession": _names("GSM", n_samples), "characteristics_ch1": _names("id: ", n_samples)}
        above = "".join("\t".join([f"!Sample_{field}", *cells]) + "\n" for field, cells in fields.items())
        markers = above + "!series_matrix_table_begin\n", "!series_matrix_table_end\n"
        path = _save(folder / "a.txt.gz", _columns(values, "ID_REF"), *markers)
        yield _table_case("GEO series matrix, gzip", path, values, comment="!")

        markers = "!dataset_table_begin\n", "!dataset_table_end\n"
        path = _save(folder / "a.soft.gz", _columns(values, "ID_REF", IDENTIFIER=symbols), *markers)
        yield _table_case("GEO GDS, gzip", path, values, comment="!")

        calls = {f"GSM{i:08} call": call for i, call in enumerate(np.where(values > 5, "P", "A"))}
        yield _table_case("MAS5 with calls", _save(folder / "a.txt", _columns(values) | calls), values)


def _workbooks(folder: Path) -> Iterator[Case]:
    for n_genes, n_samples in ((1000, 12), (10_000, 24)):
        columns = _columns(values := _tpm(n_genes, n_samples))
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [list(columns), *zip(*columns.values(), strict=True)]:
            sheet.append(row)
        book.save(path := folder / "a.xlsx")
        peers = {"pandas with calamine": partial(pd.read_excel, path, index_col=0, engine="calamine")}
        yield _case("read", f"Excel, {n_genes:,} x {n_samples}", partial(so.read, path), peers, values)


def _stores(folder: Path) -> Iterator[Case]:
    for n_subjects, n_regions, n_genes in ((14, 2, 20_000), (300, 10, 10_000)):
        adata = so.datasets.simulate(n_subjects=n_subjects, n_regions=n_regions, n_genes=n_genes)
        for kind in ("h5ad", "zarr"):
            data, path = f"{kind}, {n_genes:,} x {adata.n_obs:,}", folder / f"a.{kind}"
            write = partial(getattr(adata, f"write_{kind}"), theirs := folder / f"b.{kind}")
            read = partial(getattr(anndata, f"read_{kind}"), theirs)
            yield _case("write", data, partial(so.write, adata, path), {"anndata": write}, adata.X)
            yield _case("read", data, partial(so.read, theirs), {"anndata": read}, adata.X)
        data, path = f"h5ad, {n_genes:,} x {adata.n_obs:,}", folder / "b.h5ad"
        backed = partial(anndata.read_h5ad, path, backed="r")
        yield _case("read, backed", data, partial(so.read, path, backed=True), {"anndata": backed})
        size = partial(_h5py_bytes, path)
        yield _case("io.stored_bytes", data, partial(so.io.stored_bytes, path), {"h5py": size})
        path.unlink()  # The backed objects may still hold it open.


def _h5py_bytes(path: Path) -> int:
    with h5py.File(path) as file:
        return sum(matrix.nbytes for matrix in (file["X"], *file["layers"].values()))


def _rds(folder: Path) -> Iterator[Case]:
    """A SummarizedExperiment. R is already running, and neither converts from AnnData nor to it."""
    if not installed("SummarizedExperiment"):
        return
    from rpy2.robjects import baseenv

    for n_subjects in (7, 30):
        adata = so.datasets.simulate(n_subjects=n_subjects, n_regions=2, n_genes=20_000)
        data, path = f".rds, {adata.n_vars:,} x {adata.n_obs:,}", str(folder / "b.rds")
        peers = {"saveRDS": partial(baseenv["saveRDS"], so.r.to_bioconductor(adata), path)}
        yield _case("write", data, partial(so.write, adata, folder / "a.rds"), peers, adata.X)
        peers = {"readRDS": partial(baseenv["readRDS"], path)}
        yield _case("read", data, partial(so.read, path), peers, adata.X)


def _lists(folder: Path) -> Iterator[Case]:
    for n_genes in (200, 60_000):
        path = _save(folder / "a.txt", {"gene": _names("ENSG000", n_genes)})
        peers = {"pandas": lambda path=path: pd.read_table(path)["gene"].str.strip().unique().tolist()}
        yield _case("io.read_names", f"{n_genes:,} genes", partial(so.io.read_names, path), peers)


def _hits(folder: Path) -> Iterator[Case]:
    rng, path = np.random.default_rng(0), folder / "b.tsv"
    options = pyarrow.csv.WriteOptions(delimiter="\t")
    for n_hits in (500, 300_000):
        hits = pd.DataFrame(rng.random((n_hits, 4)), columns=["score", "log2fc", "pvalue", "qvalue"])
        hits["gene"] = [f"G{gene}" for gene in rng.integers(20_000, size=n_hits)]
        peers = {
            "pandas": partial(hits.to_csv, path, sep="\t", index=False),
            "Arrow": lambda hits=hits: pyarrow.csv.write_csv(pa.table(hits), path, options),
        }
        ours = partial(so.io.write_table, hits, folder / "a.tsv")
        yield _case("io.write_table", f"{n_hits:,} hits", ours, peers)


def _drafts(folder: Path) -> Iterator[Case]:
    for size in (10**4, 10**7):
        for name, write, names in (
            ("io.replacing", _replace, ["a"]),
            ("io.publishing", _publish, list("abc")),
        ):
            ours, theirs = (partial(way, folder, names, bytes(size)) for way in (write, _move_into_place))
            yield _case(name, f"{len(names)} x {size // 1000:,} kB", ours, {"tempfile and a rename": theirs})


def _replace(folder: Path, names: list[str], content: bytes) -> None:
    with so.io.replacing(folder / names[0]) as draft:
        draft.write_bytes(content)


def _publish(folder: Path, names: list[str], content: bytes) -> None:
    with so.io.publishing(folder, names) as drafts:
        for name in names:
            (drafts / name).write_bytes(content)


def _move_into_place(folder: Path, names: list[str], content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as drafts:
        for name in names:
            Path(drafts, name).write_bytes(content)
        for name in names:
            Path(drafts, name).replace(folder / name)


def _cells() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    some = sparse.random_array((2000, 20_000), density=0.05, format="csr", dtype=np.float32, rng=rng)
    some.data = np.ceil(5 * some.data)
    studies = (10_000, 8, "csr"), (100_000, 60, "csr"), (50_000, 30, "csc"), (4000, 8, "dense")
    for n_cells, n_donors, kind in studies:
        labels = {"subject": rng.integers(n_donors, size=n_cells), "region": rng.integers(10, size=n_cells)}
        obs = pd.DataFrame(labels).rename(index=str).astype(str).astype("category")
        counts = sparse.csr_matrix(sparse.vstack([some] * (n_cells // 2000)))
        counts = counts.toarray() if kind == "dense" else counts.asformat(kind)
        cells = anndata.AnnData(counts, obs=obs)
        data, values = f"{n_cells:,} cells x 20,000, {kind}", counts if kind == "dense" else counts.data
        peers = {"scanpy": partial(sc.get.aggregate, cells, ["subject", "region"], "sum")}
        yield _case("pp.pseudobulk", data, partial(so.pp.pseudobulk, cells), peers, values)
        if kind == "csr":
            peers = {"pandas": lambda obs=obs: obs.groupby(list(obs), observed=True).size().mean() >= 50}
            yield _case("pp.holds_cells", data, partial(so.pp.holds_cells, cells), peers)
