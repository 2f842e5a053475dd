"""Print the figures of docs/evidence.md on segments, programmes, sex and groups."""

import argparse
from pathlib import Path

import numpy as np
from anndata import AnnData
from genomic_evaluation import explanations, segments

import standout as so
from standout.model.expression import Expression

PARTS = {
    "segments": segments.report,
    "sex": explanations.sex,
    "programmes": explanations.programmes,
    "groups": explanations.groups,
}


def load(path: Path) -> AnnData:
    """A study on the log2 scale, with its genes placed. Of counts, the genes with a median of ten reads."""
    adata = so.read(path)
    if adata.uns.get("scale") == "counts":
        values = Expression(adata, scale="counts").map(lambda block: block.log2())
        is_expressed, adata.X = np.median(adata.X, axis=0) >= 10, values
        adata = adata[:, is_expressed].copy()
    so.pp.annotate(adata)
    return adata


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the real studies, as h5ad")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument(
        "--dna", type=Path, nargs="+", help="instead, confirm segments in these files' layer 'dna'"
    )
    arguments = parser.parse_args()
    so.settings.verbose = False
    for path in arguments.dna or ():
        print(f"{path.name}: {segments.in_dna(load(path))}")
    for part in () if arguments.dna else [arguments.only] if arguments.only else PARTS:
        PARTS[part](lambda name: load(arguments.data / f"{name}.h5ad"))
