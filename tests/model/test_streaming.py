"""Every kind of storage gives the results that the dense matrix gives."""

import os
import signal
import threading
import time

import anndata
import dask.array
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse

import standout as so
from standout.model import blocks, source, store
from standout.model.blocks import Blocks
from standout.model.scale import Scale

METHODS = ("subject_outliers", "eva", "mixed_model", "tissue_outliers", "roku")


def fresh():
    return so.datasets.simulate(n_subjects=12, n_regions=4, n_genes=900, fold=16, missing=0.1, counts=True)


def analyse(adata):
    for method in METHODS:
        getattr(so.tl, method)(adata)
    return adata


@pytest.fixture(scope="module")
def in_memory():
    adata = analyse(fresh())
    assert len(so.get.hits(adata, "eva")) and len(so.get.hits(adata, "subject_outliers"))
    return adata


@pytest.fixture(autouse=True)
def small_slabs(monkeypatch):
    monkeypatch.setattr(source, "SLAB_VALUES", 5000)
    monkeypatch.setattr(source, "BLOCK_VALUES", 100)
    monkeypatch.setattr(store, "MOST_EAGER_VALUES", 0)
    monkeypatch.setattr("standout.model.scratch.MOST_IN_MEMORY", 5000)


def assert_same_results(adata, expected):
    for method in METHODS:
        pd.testing.assert_frame_equal(
            so.get.hits(adata, method), so.get.hits(expected, method), check_dtype=False, rtol=1e-3
        )
    for method in ("subject_outliers", "tissue_outliers"):
        np.testing.assert_allclose(so.get.qvalues(adata, method), so.get.qvalues(expected, method), rtol=1e-3)


def stored_as(kind, folder):
    adata = fresh()
    layout, _, place = kind.partition(" ")
    adata.X = {
        "dense": np.asarray,
        "fortran": np.asfortranarray,
        "csr": sparse.csr_matrix,
        "csc": sparse.csc_array,
        "dask-rows": lambda X: dask.array.from_array(X, chunks=(7, -1)),
        "dask-tiles": lambda X: dask.array.from_array(X, chunks=(20, 50)),
        "dask-sparse": lambda X: dask.array.from_array(X, chunks=(7, -1)).map_blocks(sparse.csr_matrix),
    }[layout](adata.X)
    if not place:
        return adata
    if place == "anndata":
        so.write(adata, folder / "input.h5ad")
        return anndata.read_h5ad(folder / "input.h5ad", backed="r")
    if place == "lazy":
        so.write(adata, folder / "input.zarr")
        return anndata.experimental.read_lazy(folder / "input.zarr")
    so.write(adata, folder / f"input.{place}")
    return so.read(folder / f"input.{place}", backed=True)


@pytest.mark.parametrize(
    "kind",
    [
        *("fortran", "csr", "csc", "dask-rows", "dask-tiles", "dask-sparse"),
        *("dense h5ad", "csr h5ad", "csc h5ad", "dense zarr", "csr zarr", "dense anndata", "csr anndata"),
        "dense lazy",
    ],
)
def test_storage_does_not_change_results(kind, in_memory, tmp_path):
    adata = analyse(stored_as(kind, tmp_path))
    assert_same_results(adata, in_memory)
    so.write(adata, tmp_path / "results.h5ad", exact=True)
    assert_same_results(so.read(tmp_path / "results.h5ad", backed=True), in_memory)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_thread_limit_is_obeyed(threads, monkeypatch):
    monkeypatch.setattr(so.settings, "threads", threads)

    def thread(block):
        time.sleep(0.01)
        return threading.get_ident()

    assert len(set(Blocks(np.ones((4, 2000)), Scale("log2")).each(thread))) == threads


def test_take_keeps_order_and_repeats():
    matrix = np.arange(3000.0).reshape(3, 1000)
    runner = Blocks(dask.array.from_array(matrix, chunks=100), Scale("log2"))
    np.testing.assert_array_equal(runner.take([900, 3, 900, 450]).raw, matrix[:, [900, 3, 900, 450]])
    assert runner.take([]).raw.shape == (3, 0)


@pytest.fixture
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("kind", ["dense h5ad", "dask-rows"])
def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(
    kind, client, in_memory, tmp_path, monkeypatch
):
    monkeypatch.setattr(source, "SLAB_VALUES", 10_000)
    workers = set(client.run(os.getpid).values())
    adata = stored_as(kind, tmp_path)
    assert set(Blocks(adata.X, Scale("log2")).each(lambda block: os.getpid())) <= workers

    # A worker dies in the middle of the first task that returns statistics.
    marker, run_slab = tmp_path / "killed", blocks._run_slab

    def dying(*arguments):
        outcome = run_slab(*arguments)
        if isinstance(outcome[0], tuple) and len(outcome[0]) > 3 and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome

    monkeypatch.setattr(blocks, "_run_slab", dying)
    analyse(adata)
    assert int(marker.read_text()) in workers
    assert_same_results(adata, in_memory)


def test_the_command_runs_on_a_scheduler(client, in_memory, tmp_path):
    from click.testing import CliRunner

    from standout.cli import main

    so.write(fresh(), tmp_path / "input.zarr")
    arguments = ["subjects", f"{tmp_path}/input.zarr", "-o", f"{tmp_path}/out", "--stream", "--no-report"]
    result = CliRunner().invoke(main, [*arguments, "--scheduler", client.scheduler.address])
    assert result.exit_code == 0, result.output
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 10
    found = so.get.calls(so.read(tmp_path / "out/results.h5ad"), "subject_outliers")
    np.testing.assert_array_equal(found, so.get.calls(in_memory, "subject_outliers"))


def test_results_too_large_for_memory_are_held_on_disk(tmp_path, monkeypatch):
    so.write(adata := so.datasets.simulate_tissues(n_genes=300), tmp_path / "atlas.h5ad")
    monkeypatch.setattr("standout.model.scratch.MOST_IN_MEMORY", 1000)
    on_disk = so.read(tmp_path / "atlas.h5ad", backed=True)
    for held in (adata, on_disk):
        so.tl.sprent(held, scale="log2")
    assert isinstance(on_disk.layers["sprent_score"].base, np.memmap)
    np.testing.assert_array_equal(on_disk.layers["sprent_score"], adata.layers["sprent_score"])
