"""A bounded sample of genes to learn from, which does not depend on their order or their names."""

import functools

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.model.blocks import Blocks
from standout.model.design import Cohort
from standout.model.scale import Block

MOST_GENES = 6000
FEWEST_GENES = 500
MOST_VALUES = 2**22  # Learning holds a few dozen arrays of this size.


def gene_sample(blocks: Blocks, cohort: Cohort) -> NDArray[np.intp]:
    """Genes spread evenly over the reference's expression levels, lowest first, without the empty ones."""
    # Weights a hair from 1, set by each sample's labels, break ties between genes with equal totals.
    subjects, regions = (
        pd.util.hash_array(side.labels.to_numpy(dtype=object))[side.codes] / 2**64
        for side in (cohort.subjects, cohort.regions)
    )
    weights = (1 + 1e-6 * subjects * regions) * cohort.is_reference[cohort.subjects.codes]
    totals = blocks.map(functools.partial(_weighted_total, weights))
    expressed = np.flatnonzero(totals) if totals.any() else np.arange(len(totals))
    ranked = expressed[np.argsort(totals[expressed])]
    count = min(len(ranked), MOST_GENES, max(MOST_VALUES // blocks.n_samples, FEWEST_GENES))
    return ranked[np.arange(count) * len(ranked) // count]


def _weighted_total(weights: NDArray[np.float64], block: Block) -> NDArray[np.float64]:
    sizes = np.abs(block.raw) if block.scale.is_logarithmic else block.raw
    return weights @ np.fmax(sizes, 0, dtype=np.float32)
