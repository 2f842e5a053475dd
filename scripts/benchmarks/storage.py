"""The same calls on a matrix in memory, left on disk, and in Dask."""

import functools
import importlib.util
from collections.abc import Iterator

from anndata import AnnData
from benchmarks.timing import Effort, Row, duration, on_chromosomes, size, without_results

import standout as so

TITLE = "On disk and in Dask"
FILE = "input.h5ad"


def _in_dask() -> AnnData:
    import dask.array

    adata = so.read(FILE, backed=True)
    return AnnData(dask.array.from_array(adata.X, chunks=(-1, 2000)), obs=adata.obs, var=adata.var)


def rows(effort: Effort) -> Iterator[Row]:
    adata = so.datasets.simulate(n_subjects=60, n_regions=8, n_genes=effort.genes(10_000), missing=0.2)
    so.write(without_results(on_chromosomes(adata))(), FILE)
    places = {"In memory": without_results(adata), "On disk": lambda: so.read(FILE, backed=True)}
    if importlib.util.find_spec("dask"):
        places["In Dask"] = _in_dask
    for method in ("subject_outliers", "region_outliers", "segments", "tissue_outliers", "mixed_model"):
        job = functools.partial(getattr(so.tl, method), scale="log2")
        times = {place: duration(effort.call(job, load)) for place, load in places.items()}
        yield {"Function": f"`{method}`", "Data": size(adata), **times}
