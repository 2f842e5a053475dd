"""The commands with their defaults and the report, beside a script that only reads and writes the file."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import STANDOUT, Effort, Row, duration, figure, gigabytes, launch, on_chromosomes, size

import standout as so

TITLE = "Whole commands"
ROUND_TRIP = [sys.executable, "-c", "import anndata; anndata.read_h5ad('input.h5ad').write_h5ad('copy.h5ad')"]


def rows(effort: Effort) -> Iterator[Row]:
    cohort, panel = so.datasets.simulate, so.datasets.simulate_tissues
    for command, simulate, genes, design in (
        ("subjects", cohort, 55_000, {"n_subjects": 14, "n_regions": 2}),
        ("subjects", cohort, 20_000, {"n_subjects": 100, "n_regions": 1, "counts": True}),
        ("subjects", cohort, 20_000, {"n_subjects": 200, "n_regions": 6, "missing": 0.3}),
        ("tissues", panel, 22_283, {"n_tissues": 36}),
        ("tissues", panel, 20_000, {"n_tissues": 30, "n_replicates": 20}),
    ):
        adata = simulate(n_genes=effort.genes(genes), **design)
        so.write(on_chromosomes(adata), source := Path("input.h5ad"))
        job = [*STANDOUT, command, source, "-o", "out"]
        cost = min(launch(job), effort.process(job))  # The first run may compile.
        added = Path("out/results.h5ad").stat().st_size - source.stat().st_size
        yield {
            "Job": f"`{command}`",
            "Data": size(adata),
            "Time": duration(cost.seconds),
            "Read and write alone": duration(effort.process(ROUND_TRIP).seconds),
            "Peak memory": gigabytes(cost.peak_bytes),
            "Results add": f"{figure(added / (4 * adata.X.size))}x the matrix",
            "Report": f"{figure(Path('out/report.html').stat().st_size / 1e6)} MB",
        }
