"""R's .rds files. Reading needs no R and runs nothing that the file holds; writing needs R."""

import gzip
from pathlib import Path

from anndata import AnnData

from standout.errors import require
from standout.io._parsing.text import unpacked
from standout.r._session import serialise
from standout.r._to_anndata import from_serialised
from standout.r._to_bioconductor import to_bioconductor

_FORMATS = (b"X\n", b"A\n", b"A\r", b"B\n")


def read_rds(path: Path) -> AnnData:
    """Read a Bioconductor container, a matrix or a data.frame. Messages complete "Cannot read FILE: "."""
    serialised = memoryview(unpacked(path))
    require(
        serialised[:2] != b"RD",
        "it is a workspace from save(), not an .rds file. In R, load() it and saveRDS() the object you want.",
    )
    require(serialised[:2] in _FORMATS, "it is not an .rds file as R's saveRDS() writes them.")
    return from_serialised(serialised)


def write_rds(adata: AnnData, path: Path) -> None:
    """Write a SummarizedExperiment that holds all results."""
    serialised = serialise(to_bioconductor(adata))
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.write(serialised)
