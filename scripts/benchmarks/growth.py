"""What ten times the input costs."""

import functools
from collections.abc import Iterator

from benchmarks.timing import Effort, Row, on_chromosomes, ratio, size, without_results

import standout as so

TITLE = "Size"
COHORT, PANEL = so.datasets.simulate, so.datasets.simulate_tissues

# A method, its data, and the size that is then made ten times as large.
JOBS = (
    ("subject_outliers", COHORT, {"n_subjects": 500, "n_regions": 2, "n_genes": 2000}, "n_subjects"),
    (
        "subject_outliers",
        COHORT,
        {"n_subjects": 30, "n_regions": 10, "n_genes": 2000, "missing": 0.2},
        "n_regions",
    ),
    ("subject_outliers", COHORT, {"n_subjects": 50, "n_regions": 4, "n_genes": 6000}, "n_genes"),
    (
        "mixed_model",
        COHORT,
        {"n_subjects": 40, "n_regions": 30, "n_genes": 2000, "missing": 0.2},
        "n_regions",
    ),
    ("region_outliers", COHORT, {"n_subjects": 50, "n_regions": 4, "n_genes": 2000}, "n_subjects"),
    ("segments", COHORT, {"n_subjects": 30, "n_regions": 2, "n_genes": 5000}, "n_subjects"),
    ("eva", COHORT, {"n_subjects": 20, "n_regions": 30, "n_genes": 2000, "missing": 0.2}, "n_regions"),
    ("tissue_outliers", PANEL, {"n_tissues": 50, "n_genes": 10_000}, "n_tissues"),
    ("tissue_outliers", PANEL, {"n_tissues": 20, "n_replicates": 4, "n_genes": 10_000}, "n_tissues"),
    ("tissue_outliers", PANEL, {"n_tissues": 10, "n_replicates": 20, "n_genes": 10_000}, "n_replicates"),
)


def rows(effort: Effort) -> Iterator[Row]:
    for method, simulate, design, grown in JOBS:
        design = design | {"n_genes": effort.genes(design["n_genes"])}
        small, large = simulate(**design), simulate(**design | {grown: 10 * design[grown]})
        small, large = on_chromosomes(small), on_chromosomes(large)
        job = functools.partial(getattr(so.tl, method), scale="log2")
        before, after = (effort.call(job, without_results(adata)) for adata in (small, large))
        yield {
            "Ten times the": f"{grown.removeprefix('n_')}, from {size(small)}",
            "Costs": f"{ratio(after / before)} in `{method}`",
        }
