"""Running a job on a large simulated file under a memory cap. Needs Linux."""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

CAP_BYTES = 4 * 10**9


@contextmanager
def simulated(simulate: Callable[[Path], Any]) -> Iterator[tuple[Path, Any]]:
    """A temporary h5ad, in the folder that the command line names, and what `simulate` returned.

    Another process writes it, since a job would inherit this one's peak memory.
    """
    with tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else None) as folder:
        path = Path(folder, "input.h5ad")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            outcome = pool.submit(simulate, path).result()
        yield path, outcome


def run_capped(*arguments: str | Path) -> str:
    """Run Python with these arguments, and describe its time and peak memory."""
    start = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES)),
    )
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit("The job failed.")
    return f"{time.perf_counter() - start:.0f} s, peak {usage.ru_maxrss * 1024 / 1e9:.1f} GB"
