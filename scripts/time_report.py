"""Time the report and weigh its file, and print a Markdown table: python scripts/time_report.py [RESULTS ...]

Each report is written by a new process, so its time includes the imports that it adds to a command.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from anndata import AnnData

import standout as so

TIMED = """
import sys, time, standout as so
adata = so.read(sys.argv[1])
start = time.perf_counter()
so.report.write(adata, sys.argv[2])
print(time.perf_counter() - start)
"""


def studies() -> Iterator[tuple[str, AnnData]]:
    for subjects, regions, genes in ((14, 2, 55_000), (9, 20, 55_000), (500, 10, 5_000)):
        adata = so.datasets.simulate(n_subjects=subjects, n_regions=regions, n_genes=genes)
        for method in (so.tl.subject_outliers, so.tl.eva, so.tl.mixed_model):
            method(adata, scale="log2")
        yield f"{subjects} subjects x {regions} regions x {genes:,} genes", adata
    for tissues, genes, selective in ((36, 22_283, 8_000), (100, 55_000, 55_000), (1_000, 4_000, 4_000)):
        adata = so.datasets.simulate_tissues(n_tissues=tissues, n_genes=genes, n_selective=selective)
        for method in (so.tl.tissue_outliers, so.tl.aic, so.tl.sprent, so.tl.roku):
            method(adata, scale="log2")
        yield f"{tissues:,} tissues x {genes:,} genes", adata


def main(files: list[str]) -> None:
    so.settings.verbose = False
    print("| Data | Headline hits | Time | Size |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        results, page = Path(folder, "results.h5ad"), Path(folder, "report.html")
        for name, adata in ((Path(file).name, so.read(file)) for file in files) if files else studies():
            so.write(adata, results)
            command = [sys.executable, "-c", TIMED, str(results), str(page)]
            seconds = min(float(subprocess.check_output(command)) for _ in range(3))
            hits = len(so.get.hits(adata, so.get.headline(adata)))
            print(f"| {name} | {hits:,} | {seconds:.2f} s | {page.stat().st_size / 1e6:.1f} MB |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
