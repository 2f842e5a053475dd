"""One new patient against a saved reference, beside refitting the cohort with them in it."""

import functools
import sys
from collections.abc import Iterator

from benchmarks.timing import STANDOUT, Effort, Row, duration, figure, launch, size, without_results

import standout as so

TITLE = "One patient"


def rows(effort: Effort) -> Iterator[Row]:
    everyone = so.datasets.simulate(
        n_subjects=1001, n_regions=1, n_genes=effort.genes(15_000), n_factors=5, counts=True
    )
    cohort, patient = everyone[:-1].copy(), without_results(everyone[-1:].copy())
    so.reference.fit(cohort, scale="counts").write("reference.h5ad")
    so.write(patient(), "patient.h5ad")
    test = functools.partial(so.tl.subject_outliers, scale="counts")
    scoring = effort.call(functools.partial(test, against="reference.h5ad"), patient)
    refitting = effort.call(test, without_results(everyone))
    job = [*STANDOUT, "subjects", "patient.h5ad", "--against", "reference.h5ad", "-o", "out", "--no-report"]
    command = min(launch(job), effort.process(job)).seconds
    importing = effort.process([sys.executable, "-c", "import anndata"]).seconds
    yield {
        "Reference": size(cohort),
        "Call": duration(scoring),
        "Share of refitting": figure(scoring / refitting),
        "Command": duration(command),
        "Against importing anndata": f"{figure(command / importing)}x",
    }
