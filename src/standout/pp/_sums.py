"""scanpy's sums of cells, made a piece at a time so that the cells need never be in memory together."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from standout.model import pieces
from standout.model.matrix import is_dask
from standout.model.workers import progress


def sum_cells(matrix: Any, samples: pd.Series, genes: pd.Index) -> np.ndarray:
    """Samples x genes. `samples` numbers each cell's sample from 0, with -1 for a cell that is left out."""
    if sparse.issparse(matrix):
        return _aggregate(matrix, samples, genes)[1]
    sums = np.zeros((samples.max() + 1, len(genes)))
    wanted = [place for place in _places(matrix, sums.nbytes) if samples.iloc[place[0]].max() >= 0]
    for rows, columns in progress(wanted, len(wanted), "Summing cells"):
        present, totals = _aggregate(matrix[rows, columns], samples.iloc[rows], genes[columns])
        for sample, total in zip(present, totals, strict=True):
            sums[sample, columns] += total
        del totals, total  # Or they would be held while the next are made.
    return sums


def _places(matrix: Any, result_bytes: int) -> list[tuple[slice, slice]]:
    """A few sparse rows on disk can sum to as much as the whole result, so that much is read at once."""
    places = pieces.places(matrix)
    if getattr(matrix, "format", None) != "csr":
        return places
    step = math.ceil(result_bytes / pieces.PIECE_BYTES)
    runs = (places[start : start + step] for start in range(0, len(places), step))
    return [(slice(run[0][0].start, run[-1][0].stop), run[0][1]) for run in runs]


def _aggregate(piece: Any, samples: pd.Series, genes: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """The samples that have cells in a piece, and their sums."""
    from scanpy.get import aggregate

    piece = piece.compute() if is_dask(piece) else piece
    piece = piece if sparse.issparse(piece) else np.asarray(piece, float)
    # Cells that are left out form a group too, the first: scanpy's oldest release cannot skip them.
    codes, present = pd.factorize(samples.to_numpy(), sort=True)
    obs = pd.DataFrame({"sample": pd.Categorical.from_codes(codes, present.astype(str))}, samples.index)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Variable|Observation) names are not unique")
        cells = AnnData(piece, obs=obs, var=pd.DataFrame(index=genes))  # Names spare it from making some up.
        totals = aggregate(cells, "sample", "sum").layers["sum"]
    first = int(present[0] < 0)
    return present[first:], np.asarray(totals[first:], float)
