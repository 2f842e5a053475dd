"""The block runner: the one place where a function meets a matrix."""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from standout._settings import settings
from standout.model import scratch, workers
from standout.model.matrix import dense
from standout.model.scale import Block, Scale
from standout.model.source import Genes, Source

Outcome = TypeVar("Outcome")


class Blocks:
    """Runs `function(block, *per_gene)` over blocks of genes.

    Each array in `per_gene` has all genes on its last axis, and arrives cut to the block. On a cluster the
    function is pickled, so it must not refer to the AnnData object.
    """

    def __init__(self, matrix: Any, scale: Scale, block_values: int | None = None) -> None:
        self.source = Source(matrix, block_values)
        self.scale = scale
        self.n_samples, self.n_genes = self.source.n_samples, self.source.n_genes

    def each(
        self, function: Callable[..., Outcome], *per_gene: NDArray[Any], only: NDArray[np.intp] | None = None
    ) -> Iterator[Outcome]:
        """Yield each block's outcome in gene order. `only` limits the run to these rising gene indices."""

        def load(genes: Genes) -> tuple[Any, ...]:
            return self.source.read(genes), *(values[..., genes] for values in per_gene)

        work = functools.partial(_run_slab, function, self.scale, self.source.block_width)
        slabs = self.source.slabs(only)
        if not slabs:  # An empty block still gives the outcome its shape.
            yield from work(np.empty((self.n_samples, 0)), *(values[..., :0] for values in per_gene))
        for outcomes in workers.progress(
            workers.run(work, load, slabs, self.source.client), len(slabs), "Genes"
        ):
            yield from outcomes

    def map(
        self, function: Callable[..., Outcome], *per_gene: NDArray[Any], only: NDArray[np.intp] | None = None
    ) -> Outcome:
        """Join the outcomes along genes. Each is an array, or a tuple of arrays, with genes last."""
        n_genes = self.n_genes if only is None else len(only)
        joined: list[NDArray[Any]] = []
        start, empty = 0, np.empty if self.source.in_memory else scratch.empty
        for outcome in self.each(function, *per_gene, only=only):
            parts = _parts(outcome)
            joined = joined or [empty((*part.shape[:-1], n_genes), part.dtype) for part in parts]
            stop = start + parts[0].shape[-1]
            for whole, part in zip(joined, parts, strict=True):
                whole[..., start:stop] = part
            start = stop
        return _like(outcome, joined)

    def sum(
        self, function: Callable[..., Outcome], *per_gene: NDArray[Any], only: NDArray[np.intp] | None = None
    ) -> Outcome:
        """Add the outcomes up. Each is an array or number, or a tuple of them."""
        return functools.reduce(
            lambda total, outcome: _like(total, list(map(operator.add, _parts(total), _parts(outcome)))),
            self.each(function, *per_gene, only=only),
        )

    def sample_ranges(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each sample's lowest and highest raw value, NaN left out."""
        source = self.source
        slabs = source.wide_slabs(settings.threads)
        found = workers.run(_ranges, lambda genes: (source.read(genes),), slabs, source.client)
        ranges = np.array(list(workers.progress(found, len(slabs), "Checking values")), dtype=float)
        return np.fmin.reduce(ranges[:, 0]), np.fmax.reduce(ranges[:, 1])

    def take(self, genes: NDArray[np.intp]) -> Block:
        """Load the chosen genes, in the order given, as one block."""
        rising, order = np.unique(np.asarray(genes, dtype=np.intp), return_inverse=True)
        raw = self.map(operator.attrgetter("raw"), only=rising)
        return Block(raw if np.array_equal(rising, genes) else raw.take(order, axis=1), self.scale)


def _run_slab(
    function: Callable[..., Outcome], scale: Scale, width: int, slab: Any, *per_gene: NDArray[Any]
) -> list[Outcome]:
    raw = dense(slab)
    cuts = (slice(start, start + width) for start in range(0, max(raw.shape[1], 1), width))
    return [
        function(Block(raw[:, cut], scale), *(np.array(values[..., cut], order="C") for values in per_gene))
        for cut in cuts
    ]


def _ranges(slab: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    raw = dense(slab)
    return np.fmin.reduce(raw, axis=1), np.fmax.reduce(raw, axis=1)


def _parts(outcome: Any) -> tuple[Any, ...]:
    return outcome if isinstance(outcome, tuple) else (outcome,)


def _like(outcome: Any, parts: list[Any]) -> Any:
    if not isinstance(outcome, tuple):
        return parts[0]
    return outcome._make(parts) if hasattr(outcome, "_make") else tuple(parts)
