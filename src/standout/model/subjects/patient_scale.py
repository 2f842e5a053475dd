"""New samples on a saved reference's scale. What one sample is taken to hold depends on no other."""

import dataclasses

import numpy as np
from anndata import AnnData

from standout.errors import listing, option, require
from standout.methods.subject_test.arrays import Codes, Values
from standout.model.blocks import Blocks
from standout.model.expression import Expression, matrix_of
from standout.model.pseudocount import pseudocount
from standout.model.scale import LOG2_UNITS, Block, Scale
from standout.model.subjects.saved import Reference
from standout.numerics.depth import with_few_reads

BELOW_LOWEST = 8  # In log2: where a zero stands, under the faintest gene of a reference that had none.
SAME_PSEUDOCOUNT = 2.0  # Within this factor, a sample's floor is taken for the reference's.
MILLION = (0.98e6, 1.001e6)  # The total of TPM or CPM, after rounding and without a few genes.
FEW_WHOLE = 0.05  # Of the positive values. Estimated counts keep more whole numbers than that.
OTHER_UNITS = 3.0  # Whole numbers that are this many times a linear reference's values are reads.


def patient_expression(
    adata: AnnData,
    reference: Reference,
    genes: Codes,
    positions: Codes,
    regions: Codes,
    layer: str | None,
    scale: str,
) -> Expression:
    """`genes` place a sample, and stand at `positions` in the reference. `regions` go by sample."""
    name = reference.scale if scale == "auto" else scale
    expression = Expression(adata, layer=layer, scale=name)
    require(
        (name == "counts") == (reference.scale == "counts"),
        f"The reference was fitted on the scale {reference.scale!r}, and these values are {name!r}. "
        "Counts can be compared only with counts.",
    )
    own = expression.scale
    settled = dataclasses.replace(
        own,
        offset=_offset(adata, expression, reference),
        detected=_detected(own, reference),
        reason="as the reference" if scale == "auto" else own.reason,
    )
    if not settled.is_logarithmic:
        sample = Block(expression.take(genes).raw, dataclasses.replace(settled, size_factors=None))
        depth = _depth(sample, reference, positions, regions)
        if scale == "auto":
            _require_same_units(adata, expression, sample, depth)
        if name != "linear" and own.size_factors is not None:
            depth[np.isnan(own.size_factors)] = np.nan
            limits = None if own.limits is None else own.limits + np.log2(own.size_factors / depth)
            settled = dataclasses.replace(settled, size_factors=depth, limits=limits)
    expression.scale = settled
    return expression


def _offset(adata: AnnData, expression: Expression, reference: Reference) -> float:
    """The reference's pseudocount, unless the values were logged with another."""
    own = expression.scale
    if own.name == "linear":
        return reference.offset or 2.0 ** (_lowest_level(reference) - BELOW_LOWEST)
    if own.detected or not reference.offset:
        return 0.0
    if own.name not in LOG2_UNITS:
        return reference.offset
    usual = reference.pseudocount if reference.scale in LOG2_UNITS else reference.offset
    lows, _ = expression.sample_ranges()
    floors = np.exp2(lows.astype(float) * LOG2_UNITS[own.name])
    offsets = np.full(len(lows), usual)
    for row in np.flatnonzero((floors < usual / SAME_PSEUDOCOUNT) | (floors > usual * SAME_PSEUDOCOUNT)):
        alone = Blocks(matrix_of(adata, expression.layer)[row : row + 1], own)
        offsets[row] = pseudocount(own.name, alone, lows[[row]]) or usual
    differs = ~np.isclose(offsets, offsets[0])
    require(
        not differs.any(),
        f"{listing(adata.obs_names[differs])} and {listing(adata.obs_names[:1])} were logged with different "
        "pseudocounts. Score them apart, or give the values from before the logarithm.",
    )
    return float(offsets[0])


def _lowest_level(reference: Reference) -> float:
    baseline = reference.fitted.genes.baseline
    return float(baseline.level[baseline.n > 0].min())


def _detected(own: Scale, reference: Reference) -> tuple[float, float] | None:
    """A few samples may not show the value that stands for "not detected", where the members did."""
    if not reference.detected or own.name != reference.scale:
        return own.detected
    high = (own.detected or reference.detected)[1]
    return reference.detected[0], min(high, reference.detected[1])


def _depth(sample: Block, reference: Reference, positions: Codes, regions: Codes) -> Values:
    """The median ratio to the reference's levels, in the better-expressed half of the genes."""
    level = reference.fitted.genes.baseline.level[:, positions]
    measurement = reference.fitted.shared.measurement
    usual = measurement.reads(level) if measurement.counts else np.exp2(level) - reference.offset
    depth = np.ones(len(regions))
    for row, (values, region) in enumerate(zip(sample.linear(), regions, strict=True)):
        strong = usual[region] >= np.median(usual[region])
        genes = strong & (values > 0) & (usual[region] > 0)
        depth[row] = np.median(values[genes] / usual[region, genes]) if genes.any() else np.nan
        if measurement.counts and genes.any():
            depth[row] = with_few_reads(values[None, strong], depth[[row]], usual[region, strong])[0]
    return depth


def _require_same_units(adata: AnnData, expression: Expression, sample: Block, depth: Values) -> None:
    """Counts and TPM rank genes much alike, so the likeness would not part them."""
    positive = sample.raw > 0
    whole = (positive & (sample.raw == np.floor(sample.raw))).sum(axis=1) / np.maximum(
        positive.sum(axis=1), 1
    )
    if sample.scale.name == "counts":
        totals = expression.sum(lambda block: np.nansum(block.raw, axis=1, dtype=float))
        other = (whole < FEW_WHOLE) & (totals > MILLION[0]) & (totals < MILLION[1])
        sign = "fractions that sum to a million, as TPM and CPM do"
    else:
        other = (sample.scale.name == "linear") & (whole == 1) & (depth > OTHER_UNITS)
        sign = "whole numbers far above the reference's, as counts are"
    require(
        not other.any(),
        f"The reference is on the scale {sample.scale.name!r}, but the values of "
        f"{listing(adata.obs_names[other])} are {sign}. Give them in the reference's units; if they are, "
        f"pass {option('scale', sample.scale.name)}.",
    )
