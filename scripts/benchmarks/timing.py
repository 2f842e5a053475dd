"""Timing a call or a process."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from anndata import AnnData

MOST_RUNS = 3
ENOUGH_SECONDS = 1
CAP_BYTES = 4 * 10**9
STANDOUT = [sys.executable, "-m", "standout"]

# A process inherits its parent's peak memory, so a small one stands in between.
LAUNCHER = """
import os, resource, subprocess, sys, time
if cap := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)
sys.exit(bool(status))
"""

Row = dict[str, str]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: list[str]


class Effort(NamedTuple):
    """Each time is the best of a few runs, or if `quick` that of one."""

    quick: bool

    def genes(self, count: int) -> int:
        return count // 10 if self.quick else count

    def call(self, job: Callable[[AnnData], Any], load: Callable[[], AnnData]) -> float:
        """Each run gets an object without results. One more is made, for the kernels to load."""

        def once() -> float:
            adata, start = load(), time.perf_counter()
            job(adata)
            return time.perf_counter() - start

        return min(once(), self._best(once, float))

    def process(self, command: list[str | Path]) -> Cost:
        return self._best(lambda: launch(command), lambda cost: cost.seconds)

    def _best(self, once: Callable[[], Any], seconds: Callable[[Any], float]) -> Any:
        runs = [once()]
        while not self.quick and len(runs) < MOST_RUNS and sum(map(seconds, runs)) < ENOUGH_SECONDS:
            runs.append(once())
        return min(runs, key=seconds)


def launch(command: list[str | Path], cap_bytes: int = 0) -> Cost:
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, str(cap_bytes), *command], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    *output, figures = done.stdout.splitlines()
    seconds, cpu_seconds, peak = figures.split()
    return Cost(float(seconds), float(cpu_seconds), int(peak), output)


def without_results(adata: AnnData) -> Callable[[], AnnData]:
    return lambda: AnnData(adata.X, obs=adata.obs.copy(), var=adata.var.copy())


def on_chromosomes(adata: AnnData) -> AnnData:
    """Spread its genes evenly over 22 chromosomes."""
    order = np.arange(adata.n_vars)
    adata.var["chromosome"] = (order * 22 // adata.n_vars + 1).astype(str)
    adata.var["start"], adata.var["end"] = order * 10**5, order * 10**5 + 10**4
    return adata


def size(adata: AnnData) -> str:
    """Subjects (or replicates) x regions (or tissues) x genes."""
    counts = *adata.obs[["subject", "region"]].nunique(), adata.n_vars
    gaps = ", with gaps" if adata.n_obs < counts[0] * counts[1] else ""
    return " x ".join(f"{count:,}" for count in counts) + gaps


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def ratio(value: float) -> str:
    """To two digits, which is all that timing can tell."""
    return f"{figure(float(f'{value:.2g}'))}x"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


def gigabytes(count: float) -> str:
    return f"{figure(count / 1e9)} GB"
