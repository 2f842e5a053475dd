"""Time standout beside its peers, and print a Markdown table: python scripts/benchmark.py [AREA ...]

An area is a file of scripts/benchmarks. Kernels are warm, and each time is the best of up to seven runs.
"""

import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.case import Case, FirstCall

import standout as so

ENOUGH_SECONDS = 1.5
MOST_RUNS = 7


def best_time(function: Callable[[], Any] | FirstCall, runs: int = MOST_RUNS) -> float:
    times: list[float] = []
    while len(times) < runs and sum(times) < ENOUGH_SECONDS:
        call = function.prepare() if isinstance(function, FirstCall) else function
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


def measure(case: Case) -> list[str]:
    best_time(case.ours, runs=1)
    ours = best_time(case.ours)
    passes = "" if case.matrix is None else figure(ours / best_time(case.matrix.sum))
    row = [case.name, case.data, duration(ours), passes]
    if case.peer is None:
        return [*row, "", "", "", ""]
    peer = best_time(case.peer) * case.peer_scale
    ratio = figure(peer / ours) + "x"
    verdict = ratio if peer / ours >= case.goal else f"**{ratio}, missed**"
    return [*row, case.peer_name, duration(peer), verdict, f"{case.goal:g}x"]


def main(areas: list[str]) -> None:
    so.settings.verbose = False
    files = sorted(Path(__file__).with_name("benchmarks").glob("*.py"))
    for area in areas or [file.stem for file in files]:
        module = importlib.import_module(f"benchmarks.{area}")
        if hasattr(module, "cases"):
            print(f"\n### {area}\n\n| Function | Data | Time | Passes | Peer | Its time | Speed-up | Goal |")
            print("|---|---|--:|--:|---|--:|--:|--:|")
            for case in module.cases():
                print("| " + " | ".join(measure(case)) + " |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
