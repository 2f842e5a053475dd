"""An AnnData matrix, checked and with its scale settled, ready for the block runner."""

import dataclasses
from typing import Any

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import StandoutError, listing, option, require, require_choice
from standout.model import reading
from standout.model.blocks import Blocks
from standout.model.detection import detected_range, detection_limits
from standout.model.glance import Glance
from standout.model.guess_scale import FEWEST_GENES_FOR_DEPTH, SMALLEST_LIBRARY, guess_scale
from standout.model.pseudocount import pseudocount
from standout.model.scale import LARGEST_LOG, SCALES, Scale

DEPTH_GENES = 3000
SAMPLES_FOR_EVIDENCE = 100
FEWEST_GENES_FOR_LOADING = 100  # A targeted panel may move as a whole for real.
FEWEST_GENES_FOR_EMPTY = 100  # In a small panel, a sample can be all zeros for real.


def matrix_of(adata: AnnData, layer: str | None) -> Any:
    """X or the named layer, once it is known to hold numbers."""
    layers = [name for name in adata.layers if name is not None]
    others = f" The layers are {listing(layers)}." if layers else " The object has no layers."
    require(layer is None or layer in layers, f"There is no layer {layer!r}.{others}")
    require(
        not (adata.isbacked and adata.is_view),
        "A subset of a backed object cannot hold results. Load it first with adata.to_memory().",
    )
    matrix = adata.X if layer is None else adata.layers[layer]
    require(matrix is not None, f"X is empty; choose a layer with {option('layer')}.{others}")
    require(all(adata.shape), f"There is nothing to analyse: {adata.n_obs} samples x {adata.n_vars} genes.")
    require(matrix.dtype.kind in "fiub", f"Expression values must be numbers, not {matrix.dtype}.")
    return matrix


def evident_scale(adata: AnnData) -> str | None:
    """The scale of X as far as it is sure: its name, or only "logarithmic" or "unlogged", or None."""
    matrix = matrix_of(adata, None)
    blocks = Blocks(matrix[:: max(1, adata.n_obs // SAMPLES_FOR_EVIDENCE)], Scale("log2"))
    lows, highs = blocks.sample_ranges()
    glance = Glance(blocks, adata.var_names, float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs)))
    if not np.isfinite([glance.low, glance.high]).all() or not glance.high:
        return None
    try:
        name, _ = guess_scale(adata, None, glance)
    except StandoutError:
        return "logarithmic" if glance.high <= LARGEST_LOG else None
    if name == "linear" and not reading.fact(adata, "scale"):  # Estimated counts can look linear.
        return name if np.median(glance.tally.totals) < SMALLEST_LIBRARY else "unlogged"
    return name


class Expression(Blocks):
    """The values to analyse. `scale` is a name, "auto", or a `Scale` that was settled before."""

    def __init__(
        self,
        adata: AnnData,
        *,
        layer: str | None = None,
        scale: str | Scale = "auto",
        block_values: int | None = None,
    ) -> None:
        if not isinstance(scale, Scale):
            require_choice("scale", scale, ("auto", *SCALES))
        super().__init__(matrix_of(adata, layer), Scale("log2"), block_values)
        self.layer = layer
        self.scale = scale if isinstance(scale, Scale) else self._settle(adata, scale)

    def _settle(self, adata: AnnData, name: str) -> Scale:
        lows, highs = self.sample_ranges()
        self._refuse_infinities(adata, np.isinf(lows) | np.isinf(highs))
        empty = (lows == 0) & (highs == 0) & (self.n_genes >= FEWEST_GENES_FOR_EMPTY)
        require(not (np.isnan(lows) | empty).all(), "The matrix holds no values other than NaN and zero.")
        low, high = float(np.nanmin(lows[~empty])), float(np.nanmax(highs[~empty]))

        reason = "given"
        if name == "auto":
            name, reason = guess_scale(adata, self.layer, Glance(self, adata.var_names, low, high))
            log.info(f"Scale: {name} ({reason}).")
        factors = np.where(empty, np.nan, 1.0) if empty.any() else None
        if name == "counts":
            require(
                low >= 0,
                f"Counts cannot be negative, but the lowest value is {low:.4g}. Check {option('scale')}.",
            )
        if name == "counts" or (name == "intensity" and self.n_genes >= FEWEST_GENES_FOR_LOADING):
            factors = self._size_factors(are_reads=name == "counts")
        if factors is not None and np.isnan(factors).any():
            log.warning(
                f"Samples without expression count as missing: {listing(adata.obs_names[np.isnan(factors)])}."
            )
        if detected := detected_range(name, self, low):
            self.scale = Scale(name, 0.0, factors, reason, detected)
            return dataclasses.replace(self.scale, limits=detection_limits(self))
        if name == "linear" and low < 0:
            log.info("Negative intensities count as zero.")
        return Scale(name, pseudocount(name, self, np.where(empty, np.nan, lows)), factors, reason)

    def _refuse_infinities(self, adata: AnnData, samples: NDArray[np.bool_]) -> None:
        if samples.any():
            genes = self.map(lambda block: np.isinf(block.raw).any(axis=0))
            raise StandoutError(
                f"The matrix holds infinite values, in genes {listing(adata.var_names[genes], 3)} of samples "
                f"{listing(adata.obs_names[samples], 3)}. If they are log(0), give the values from before "
                "the logarithm; if they are missing, set them to NaN."
            )

    def _size_factors(self, *, are_reads: bool) -> NDArray[np.float64]:
        from standout.numerics.depth import size_factors, with_few_reads

        require(
            self.n_genes >= FEWEST_GENES_FOR_DEPTH,
            f"Depth cannot be estimated from {self.n_genes} genes. Normalise the counts on all genes "
            f"and pass {option('scale', 'linear')}.",
        )
        strength = self.map(
            lambda block: np.log1p(np.fmax(block.raw, 0), dtype=np.float32).sum(0, dtype=float)
        )
        require(strength.any(), "Every count is zero.")
        weakest = np.sort(strength)[-DEPTH_GENES:][0]
        strong = self.take(np.flatnonzero((strength >= weakest) & (strength > 0))).raw
        factors = size_factors(strong)
        if are_reads:
            factors = with_few_reads(strong, factors)
        return factors / np.exp(np.nanmean(np.log(factors)))
