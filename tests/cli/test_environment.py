import os
import subprocess
import sys

import anndata
import numpy as np
import pytest
import zarr
from click.testing import CliRunner
from scipy import sparse

import standout as so
from standout.cli import main


def test_a_console_without_greek_letters(tmp_path):
    values = np.random.default_rng(0).normal(8, 0.1, (6, 20))
    values[0, 0] += 6
    so.write(anndata.AnnData(values, obs={"region": ["\u03b3\u03b4 T cell", *"ABCDE"]}), tmp_path / "in.h5ad")
    arguments = [tmp_path / "in.h5ad", "-o", tmp_path, "--method", "sprent", "--scale", "log2", "--no-report"]
    outcome = CliRunner(charset="cp1252").invoke(main, ["tissues", *map(str, arguments)])
    assert outcome.exit_code == 0, outcome.output
    assert r"\u03b3\u03b4 T cell" in outcome.output
    assert "\u03b3\u03b4 T cell" in (tmp_path / "hits.tsv").read_text(encoding="utf-8")


def test_a_small_job_imports_no_library_that_it_does_not_use(tmp_path):
    so.write(so.datasets.simulate_tissues(n_genes=200), tmp_path / "in.h5ad")
    script = (
        "import sys; from standout.cli import main;"
        "main('tissues in.h5ad -o out --scale log2 --method tau'.split(), standalone_mode=False);"
        "print(sorted({'matplotlib', 'numba', 'scanpy', 'scipy.stats'} & set(sys.modules)))"
    )
    outcome = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert outcome.stdout.splitlines()[-1] == "[]"


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on a file's size.")
def test_a_full_temporary_folder_is_named(tmp_path):
    counts = np.random.default_rng(0).poisson(0.3, (30, 8000)).astype(float)
    anndata.AnnData(sparse.csr_matrix(counts)).write_h5ad(tmp_path / "in.h5ad")
    (scratch := tmp_path / "scratch").mkdir()
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500));"
        "import standout.model.source as source; source.SLAB_VALUES = source.BLOCK_VALUES = 2**14;"
        "from standout.cli import main; main('tissues in.h5ad -o out --stream --method sprent'.split())"
    )
    outcome = subprocess.run(
        [sys.executable, "-B", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert outcome.returncode == 1
    assert f"temporary folder {scratch}" in outcome.stderr
    assert "Traceback" not in outcome.stderr


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("shards", [None, (20, 20)])
def test_a_whole_zarr_store_has_no_absent_chunks(tmp_path, caplog, shards):
    root = zarr.open_group(tmp_path / "in.zarr", mode="w", zarr_format=3)
    anndata.io.write_elem(root, "/", anndata.AnnData(shape=(30, 50)))
    attributes = {"encoding-type": "array", "encoding-version": "0.2.0"}
    root = zarr.open_group(tmp_path / "in.zarr", mode="a")
    root.create_array(
        "X", shape=(30, 50), chunks=(10, 10), shards=shards, dtype="f4", attributes=attributes, overwrite=True
    )[:] = 1
    so.read(tmp_path / "in.zarr")
    assert "absent" not in caplog.text
    (tmp_path / "in.zarr/X/c/0/1").unlink()
    so.read(tmp_path / "in.zarr")
    assert f"1 of the {6 if shards else 15} chunks" in caplog.text
