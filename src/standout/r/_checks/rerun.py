"""What is needed to repeat a stored analysis on some of its genes."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout import get
from standout.errors import require
from standout.model.blocks import Blocks
from standout.model.design import Cohort
from standout.model.scale import Scale
from standout.model.stored import Stored, result_keys
from standout.numerics.status import FEWEST_VALUES


@dataclass
class Rerun:
    """`n_genes` is how many genes to draw beside the hits, or None for all.

    `aic_answers` holds the published function's answers by a digest of its input. The reruns of one
    cross-check share it, since AIC and ROKU results usually ask the same.
    """

    stored: Stored
    n_genes: int | None
    seed: int
    aic_source: Path | None
    aic_answers: dict[bytes, dict[str, NDArray[Any]]] = field(default_factory=dict)

    @cached_property
    def genes(self) -> NDArray[np.intp]:
        """The hits and a seeded draw of other genes, which does not depend on their order in the object."""
        adata = self.stored.adata
        if self.n_genes is None:
            return np.arange(adata.n_vars)
        hits = self._hits()
        by_name = adata.var_names.argsort()
        others = np.random.default_rng(self.seed).permutation(by_name[~hits[by_name]])
        return np.union1d(np.flatnonzero(hits), others[: self.n_genes])

    @property
    def gene_names(self) -> pd.Index:
        return self.stored.adata.var_names[self.genes]

    @cached_property
    def cohort(self) -> Cohort:
        self.require_all("samples")
        design = {name: self.stored.parameters[name] for name in ("subject", "region", "group", "reference")}
        return Cohort(self.stored.adata, **design)

    @cached_property
    def tissue_values(self) -> NDArray[np.float64]:
        """Tissues x chosen genes, all NaN for a gene with too few values to test."""
        values = self.stored.units.mean(self.log2(self.genes))
        return np.where(np.isfinite(values).sum(axis=0) < FEWEST_VALUES, np.nan, values)

    def require_all(self, what: Literal["samples", "genes"]) -> None:
        """Order is free, but a result cannot be repeated on part of what it was computed from."""
        axis = int(what == "genes")
        then, now = self.stored.record["shape"][axis], self.stored.adata.shape[axis]
        require(
            then == now,
            f"It was computed from {then:,} {what} and the object now has {now:,}. "
            "Check the whole object, or rerun the analysis on this one.",
        )

    def log2(self, genes: NDArray[np.intp]) -> NDArray[np.float64]:
        """Samples x genes, on the scale that was settled for the analysis."""
        self.require_all("samples")
        return get.expression(self.stored.adata, self.stored.key, genes).to_numpy()

    def layer(self, name: str) -> NDArray[Any]:
        """Samples x chosen genes."""
        return _layer_blocks(self.stored, name).take(self.genes).raw

    def per_gene(self, name: str) -> NDArray[np.float64]:
        return self.stored.read("var", name).to_numpy(float)[self.genes]

    def _hits(self) -> NDArray[np.bool_]:
        """A model fit calls nothing, so its hits are those of the subject tests beside it."""
        adata = self.stored.adata
        results = [self.stored]
        if "calls" not in self.stored.names("layers"):
            results = [Stored(adata, key) for key in result_keys(adata)]
        hits = np.zeros(adata.n_vars, bool)
        for result in results:
            if "calls" in result.names("layers") and result.record["unit"] == self.stored.record["unit"]:
                hits |= _layer_blocks(result, "calls").map(lambda block: block.raw.any(axis=0))
        return hits


def _layer_blocks(stored: Stored, name: str) -> Blocks:
    return Blocks(stored.read("layers", name), Scale("log2"))
