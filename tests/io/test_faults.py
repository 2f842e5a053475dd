"""Limits, damaged files, full disks and interruptions."""

import gzip
import signal
import subprocess
import sys
from pathlib import Path

import dask.array as da
import h5py
import numpy as np
import openpyxl
import pytest
from anndata import AnnData

import standout as so
from standout import StandoutError

SET = ["results.h5ad", "hits.tsv", "report.html"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def publish(folder, text, names=SET):
    with so.io.publishing(folder, SET) as drafts:
        for name in names:
            (drafts / name).write_text(text)


def test_set_replaces_its_predecessor_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    publish(tmp_path, "old")
    publish(tmp_path, "new", SET[:2])
    assert contents(tmp_path) == {"notes.txt": "mine", "results.h5ad": "new", "hits.tsv": "new"}


@pytest.mark.parametrize("step", range(6))
def test_interruption_at_any_step_restores_the_old_set(tmp_path, monkeypatch, step):
    publish(tmp_path, "old")
    rename, steps = Path.rename, iter(range(100))

    def interrupted(path, target):
        rename(path, target)
        if next(steps) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(SET, "old")


def test_interruption_leaves_no_new_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), so.io.replacing(tmp_path / "a" / "b" / "x.txt") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_while_writing_keeps_the_old_file(tmp_path, number, request):
    before = signal.signal(number, signal.default_int_handler)  # As the command sets SIGTERM.
    request.addfinalizer(lambda: signal.signal(number, before))

    def interrupting(block):
        signal.raise_signal(number)
        return block

    so.write(AnnData(np.eye(2)), path := tmp_path / "a.h5ad")
    with pytest.raises(KeyboardInterrupt):
        so.write(AnnData(da.ones((3, 3)).map_blocks(interrupting, meta=np.empty((0, 0)))), path)
    assert so.read(path).shape == (2, 2)
    assert signal.getsignal(number) is signal.default_int_handler


def test_permissions_are_normal_or_inherited(tmp_path):
    (tmp_path / "plain").touch()
    (tmp_path / "private").touch(0o600)
    for name in ("new", "private"):
        with so.io.replacing(tmp_path / name) as draft:
            draft.write_text("x")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600


def test_drafts_are_private_but_inherit_from_the_folder(tmp_path):
    tmp_path.chmod(0o2775)
    (tmp_path / "plain").mkdir()
    with so.io.publishing(tmp_path) as drafts:
        assert drafts.stat().st_mode == (tmp_path / "plain").stat().st_mode
        assert drafts.parent.stat().st_mode & 0o077 == 0


def test_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "a.zarr").mkdir()
    (tmp_path / "a.zarr" / "thesis.txt").write_text("mine")
    with pytest.raises(StandoutError, match="neither a file nor a Zarr store"):
        so.write(AnnData(np.eye(2)), tmp_path / "a.zarr")
    assert contents(tmp_path / "a.zarr") == {"thesis.txt": "mine"}


FULL_DISK = """
import resource, sys, numpy as np, standout as so
from anndata import AnnData
adata = AnnData(np.random.default_rng(0).normal(size=(400, 400)), uns={"a": {"b": 1}})
so.write(adata, sys.argv[1] + "/a.h5ad"), so.write(adata, sys.argv[1] + "/a.zarr")
for size in (0, 3_000, 20_000, 40_000) * 5:
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    for name in ("/a.h5ad", "/a.zarr"):
        try:
            so.write(adata[1:].copy(), sys.argv[1] + name)
        except so.StandoutError as error:
            print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_full_disk_loses_nothing(tmp_path):
    run = subprocess.run([sys.executable, "-c", FULL_DISK, tmp_path], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.count("File too large. Nothing was changed.") == 40
    assert [so.read(path).shape for path in tmp_path.iterdir()] == [(400, 400)] * 2


def test_small_file_that_unpacks_hugely(save):
    with pytest.raises(StandoutError, match="limit for compressed input"):
        so.read(save(gzip.compress(b"g,1,2\n" * 2**20) * 2000))


@pytest.mark.parametrize("side", [30_000, 10**6])
def test_small_h5ad_that_claims_a_huge_matrix(tmp_path, side):
    so.write(AnnData(np.eye(2)), path := tmp_path / "a.h5ad")
    with h5py.File(path, "a") as file:
        del file["X"]
        file.create_dataset("X", (side, side), "f4", chunks=(100, 100))
    assert so.io.stored_bytes(path) == 4 * side**2
    with pytest.raises(StandoutError, match="backed=True"):
        so.read(path)


def test_endless_line_far_down_the_file(read, monkeypatch):
    monkeypatch.setattr("standout.io._limits.LINE_BYTES", 1000)
    with pytest.raises(StandoutError, match="a line is past the limit"):
        read("gene,a,b\n" + "g,1,2\n" * 400 + "g" * 2**21 + ",1,2\n")


def test_workbook_with_one_far_cell(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(StandoutError, match="stray cells"):
        so.read(tmp_path / "a.xlsx")


def test_truncated_h5ad_and_workbook(tmp_path):
    so.write(AnnData(np.eye(50)), tmp_path / "a.h5ad")
    openpyxl.Workbook().save(tmp_path / "a.xlsx")
    for path in tmp_path.iterdir():
        whole = path.read_bytes()
        for size in (5, len(whole) // 2, len(whole) - 30):
            path.write_bytes(whole[:size])
            with pytest.raises(StandoutError, match="damaged"):
                so.read(path)


@pytest.mark.parametrize("backed", [False, True])
def test_zarr_copied_in_part(tmp_path, caplog, backed):
    so.write(AnnData(np.eye(50)), path := tmp_path / "a.zarr")
    (path / "X" / "0.0").unlink()
    so.read(path, backed=backed)
    assert "1 of the 1 chunks of X are absent" in caplog.text


def test_hdf5_of_another_kind(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["matrix"] = np.eye(2)
    with pytest.raises(StandoutError, match="not AnnData"):
        so.read(tmp_path / "a.h5")
