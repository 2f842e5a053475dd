"""Telling the scale from the values, and stopping where they could be either.

`guess_scale` believes a file's format if the values agree, and else sorts them into three kinds: cycles of a
PCR, unlogged values and logarithms. `glance` supplies the values, and `log_base` proves the base of
logarithms where that can be done.
"""

from typing import Any

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from standout.errors import StandoutError, option, require
from standout.model import reading
from standout.model.gene_names import symbols_of
from standout.model.glance import MOST_STRAYS, Glance
from standout.model.log_base import base_in_log1p, has_other_logs, proven_base
from standout.model.scale import LARGEST_LOG, LAST_CYCLE, LOG2_UNITS, SCALES

SURELY_LINEAR = 100.0
LARGEST_LOG2 = 25.0
LOWEST_LOG2 = -60.0
LARGEST_NATURAL_LOG_INTENSITY = 11.6  # ln(110,000): above what a 16-bit scanner gives after scaling.
LARGEST_NATURAL_LOG_COUNT = 16.5  # ln(15 million reads on one gene).
LOWEST_TYPICAL_CT = 12.0  # The median of an array or a transcriptome in log2 stays below it.
MOST_QPCR_TARGETS = 1000
TYPICAL_INTENSITY = 1e5  # As the median count of a transcriptome, this would take billions of reads.
LARGEST_TYPICAL_NATURAL_LOG = 19.0  # ln(180 million): the median of no proteome reaches it.
HIGHEST_NATURAL_LOG_PEAK = 9.0  # ln(8,000): a proteome's largest value over its median.
SMALLEST_LIBRARY = 2e6  # Above the totals of CPM, TPM and FPKM.
PER_MILLION = (0.98e6, 1.002e6)  # The total of TPM or CPM, after rounding.
UNEQUAL_DEPTH = 1.5
SLIGHTLY_UNEQUAL_DEPTH = 1.25
FEWEST_GENES_FOR_DEPTH = 10
FEWEST_VALUES_FOR_SHAPE = 1000
FEWEST_FRACTIONS = 5  # One alone may have been put in the place of zeros.
CLEAR_TREND = 2.0  # In standard errors.
WIDEST_NATURAL_LOG_TOP = 3.4  # From the upper quartile to the top 1% of genes is 12- to 26-fold.
REFERENCE_GENES = frozenset({"ACTB", "B2M", "GAPDH", "PPIA", "RPL13A", "RPLP0", "18S", "RN18S", "RNA18S5"})

Guess = tuple[str, str]


def guess_scale(adata: AnnData, layer: str | None, glance: Glance) -> Guess:
    """The scale's name and the reason for it."""
    require(
        glance.low >= 0 or glance.blocks.n_samples < 3 or not _is_centred(glance.values),
        "Every gene is centred on zero, as after scanpy's pp.scale, so fold changes mean nothing here. "
        f"Give the unscaled values with {option('layer')}, or from adata.raw; for log ratios, pass "
        f"{option('scale', 'log2')}.",
    )
    if layer is None and (name := _declared(adata, glance)):
        source = ", ".join(filter(None, (reading.fact(adata, "format"), reading.fact(adata, "measure"))))
        return name, f"as the file says{f': {source}' if source else ''}"
    is_whole = glance.is_whole
    was_ct = reading.fact(adata, "scale") == "ct" and glance.quantile(0.5) < LARGEST_LOG
    if was_ct or _could_be_ct(glance, is_whole) or (not is_whole and _could_be_delta_ct(adata, glance)):
        return _ct_or_logs(adata, layer, glance)
    if is_whole or glance.high > SURELY_LINEAR:
        return _unlogged(glance, is_whole)
    return _logged(adata, layer, glance)


def _declared(adata: AnnData, glance: Glance) -> str | None:
    """The scale that the reader knew X to have, unless X has plainly been transformed since."""
    name = reading.fact(adata, "scale")
    if name == "ct":  # Users turn Ct into 40 - Ct, which lies lower, and into differences of either sign.
        agrees = LAST_CYCLE / 2 < glance.quantile(0.5) < LARGEST_LOG
    elif name in LOG2_UNITS:
        agrees = glance.high <= LARGEST_LOG
    else:
        agrees = name in SCALES and glance.low >= 0 and (glance.high > LARGEST_LOG or glance.is_whole)
    return name if agrees else None


def _could_be_ct(glance: Glance, is_whole: bool) -> bool:
    """Cycles lie close together, well above zero. Wells that never rose may hold 0, -1 or 999."""
    if glance.n_genes > MOST_QPCR_TARGETS or glance.low < -1:
        return False
    values = glance.nonzero[(glance.nonzero > 0) & (glance.nonzero < glance.high)]
    if not values.size or values[-1] > LARGEST_LOG or (is_whole and values[0] < 8):
        return False
    bottom, middle = np.quantile(values, [0.02, 0.5])
    return bool(middle > LOWEST_TYPICAL_CT and bottom > 0.25 * middle)


def _could_be_delta_ct(adata: AnnData, glance: Glance) -> bool:
    """Differences from a reference gene's Ct span the range of log2 expression, but upside down."""
    if glance.n_genes > 2 * MOST_QPCR_TARGETS or glance.high > LARGEST_LOG:
        return False
    places = np.flatnonzero(symbols_of(adata.var).astype(str).str.upper().isin(REFERENCE_GENES))
    references = glance.blocks.take(places).raw
    if (known := references[~np.isnan(references)]).size:  # Every cell is full of these.
        if np.median(known) < min(glance.quantile(0.2), glance.quantile(0.5) - 3):
            return True
        if np.median(known) > glance.quantile(0.5):
            return False
    genes = glance.genes
    is_reference = (genes["level"] == 0) & (genes["variance"] == 0)  # Less itself, it is zero throughout.
    n_zeros = np.count_nonzero(glance.values == 0) - is_reference.sum() * len(glance.values)
    is_floored = n_zeros > MOST_STRAYS if glance.low == 0 else glance.has_floor
    if glance.n_genes > MOST_QPCR_TARGETS or len(genes) < FEWEST_GENES_FOR_DEPTH or is_floored:
        return False
    # A faint target is the noisiest, and some of its wells never rise. Here it has the highest values.
    high_gaps = genes["gaps"][genes["level"] > genes["level"].quantile(0.75)]
    are_gaps_high = np.count_nonzero(high_gaps) > MOST_STRAYS and high_gaps.sum() > 0.75 * genes["gaps"].sum()
    reaches_zero = genes["level"].min() < 2 < genes["level"].median()  # Arrays have a background above that.
    return bool(
        are_gaps_high or (reaches_zero and (is_reference.sum() == 1 or glance.noise_trend > CLEAR_TREND))
    )


def _ct_or_logs(adata: AnnData, layer: str | None, glance: Glance) -> Guess:
    if glance.high <= LARGEST_LOG and (found := proven_base(adata, layer, glance)):
        return found
    raise StandoutError(
        f"The scale is ambiguous: {glance.span}, and could be qPCR's Ct, differences of Ct or logarithms of "
        f"expression. Pass {option('scale', 'ct')} if a higher value means less expression, and "
        f"{option('scale', 'log2')} (or another logarithm) if it means more."
    )


def _unlogged(glance: Glance, is_whole: bool) -> Guess:
    if glance.low < 0:
        return _linear(glance)
    if reason := _sign_of_intensities(glance, is_whole):
        return "intensity", reason
    if not is_whole and not _could_be_estimated_counts(glance):
        return _linear(glance)
    if reason := _sign_of_rounding(glance):
        return "linear", reason
    if is_whole:
        return _counts(glance, "all values are whole numbers")
    return _counts(glance, "fractional values whose totals or whole numbers mark them as counts")


def _sign_of_intensities(glance: Glance, is_whole: bool) -> str | None:
    """A mass spectrometer gives a large number or none, where reads fade out through 3, 2 and 1."""
    typical = glance.quantile(0.5)
    if typical > TYPICAL_INTENSITY and glance.quantile(0.01) > 100:
        return f"a typical value is {typical:.2g}, too large for a count"
    has_zeros = glance.has_zeros
    if typical < (100 if has_zeros else 5000):
        return None
    if not (share := _share_of_sudden_gaps(glance, 50 if is_whole and typical > 1000 else 10)):
        return None
    if has_zeros and typical < (0.3 * TYPICAL_INTENSITY if is_whole else 1000):
        require(
            share < 0.02,  # So few can be knock-outs among well-covered genes.
            f"The scale is ambiguous: {glance.span}, with zeros but hardly any small numbers. Pass "
            f"{option('scale', 'counts')} for reads, {option('scale', 'intensity')} if zero means not "
            f"detected, or else {option('scale', 'linear')}.",
        )
        return None
    return "values are large or absent, with nothing between" if has_zeros or share > 0.005 else None


def _share_of_sudden_gaps(glance: Glance, small: float) -> float:
    """The share of cells that are zero or NaN, if nearly all are in genes that have no small value."""
    values = glance.values[:, (glance.values > 0).any(axis=0)]
    gaps = ~(values > 0)
    sudden = gaps[:, ((values > small) | gaps).all(axis=0)]
    return float(gaps.mean()) if sudden.sum() > 0.8 * gaps.sum() else 0.0


def _sign_of_rounding(glance: Glance) -> str | None:
    """TPM and FPKM may have been rounded. Reads do not add up to a million, nor vary less than by chance.

    Estimated reads have fractions at every size, where a table of few digits has them only in small values.
    """
    if glance.high <= SURELY_LINEAR or len(glance.values) < 2:
        return None
    least, most = glance.tally.totals.min(), glance.tally.totals.max()
    fractions = np.unique(glance.nonzero[glance.nonzero % 1 > 0])
    if len(fractions) >= FEWEST_FRACTIONS and fractions[-1] < 10 and most < SMALLEST_LIBRARY:
        return "only the smallest values have decimals, as in TPM or FPKM that was rounded"
    if most > PER_MILLION[1] or most > UNEQUAL_DEPTH * least:
        return None
    if least > PER_MILLION[0]:
        return "whole numbers, but each sample totals a million, as rounded TPM does"
    faint = glance.genes[glance.genes["level"].between(2, 10)]
    # The lower quartile of Poisson counts' variance over their mean, by Wilson and Hilferty's approximation.
    spread = 2 / 9 / (len(glance.values) - 1)
    by_chance = (1 - spread - 0.674 * spread**0.5) ** 3
    is_steady = (faint["variance"] / faint["level"]).quantile(0.25) < 0.7 * by_chance
    is_judged = len(faint) >= 300 and len(glance.values) >= 4
    return (
        "whole numbers, but steadier than counts can be, as rounded FPKM is"
        if is_judged and is_steady
        else None
    )


def _could_be_estimated_counts(glance: Glance) -> bool:
    """They keep many whole numbers, or the samples' unequal depth. TPM and scaled arrays keep neither."""
    from standout.numerics.depth import size_factors

    positive, fractional, totals = glance.tally
    is_library = np.median(totals) > SMALLEST_LIBRARY
    if fractional < 0.7 * positive:
        return True
    if glance.has_zeros and is_library:
        # A few huge values can part the totals. Depth shows in the typical gene too.
        depth = size_factors(glance.values)
        is_uneven = np.nanmax(depth) > SLIGHTLY_UNEQUAL_DEPTH * np.nanmin(depth)
        return bool(is_uneven and totals.max() > UNEQUAL_DEPTH * totals.min())
    if glance.n_genes < 10 * FEWEST_GENES_FOR_DEPTH or glance.quantile(0.5) < 50:
        return False
    depth = size_factors(glance.values)
    # Normalisations even out one of these: DESeq2's the first, CPM the second, and MAS5's the third.
    levels = depth, totals, _trimmed_means(glance.values)
    spread = min(np.nanmax(level) / np.nanmin(level) for level in levels)
    require(
        is_library or spread < UNEQUAL_DEPTH,
        f"The scale is ambiguous: the values are fractions, and some samples are {spread:.2g} times as high "
        f"as others throughout. Pass {option('scale', 'counts')} if they are estimated counts, "
        f"{option('scale', 'intensity')} to even out intensities, or {option('scale', 'linear')} to keep "
        "the differences.",
    )
    return bool(is_library and spread > SLIGHTLY_UNEQUAL_DEPTH)


def _trimmed_means(values: NDArray[Any]) -> NDArray[np.float64]:
    ceilings = np.quantile(np.nan_to_num(values), 0.98, axis=1, keepdims=True)
    return np.mean(values, axis=1, where=values <= ceilings, dtype=float)


def _logged(adata: AnnData, layer: str | None, glance: Glance) -> Guess:
    if glance.low < LOWEST_LOG2 and glance.high <= LARGEST_LOG2:
        raise _strays(glance)
    are_high_and_close = glance.quantile(0.02) > 0.4 * glance.quantile(0.5) > 0.4 * LOWEST_TYPICAL_CT
    if glance.high > (LARGEST_LOG if are_high_and_close else LARGEST_LOG2):  # Logged intensities go higher.
        raise _ambiguous(glance)
    if found := proven_base(adata, layer, glance):
        return found
    recorded = base_in_log1p(adata) if glance.low >= 0 else None
    if recorded and not has_other_logs(adata, layer):
        largest = {"log2": LARGEST_LOG, "log": LARGEST_NATURAL_LOG_COUNT, "log10": 8}[recorded]
        if glance.high <= largest and (recorded == "log2" or not _must_be_log2(glance)):
            return recorded, "recorded by scanpy in uns['log1p']"
        raise _ambiguous(glance, " That is too high for the base in uns['log1p'], which may be out of date.")
    if _must_be_log2(glance):
        return "log2", glance.span
    raise _ambiguous(glance, " uns['log1p'] may speak of another matrix." if recorded else "")


def _must_be_log2(glance: Glance) -> bool:
    """Whether the values are too high for natural logarithms, and lack the long tail of linear ones."""
    if glance.low >= 0 and glance.nonzero.mean() < 0.1 * glance.high:
        return False
    if (typical := glance.quantile(0.5)) > LOWEST_TYPICAL_CT:  # A mass spectrometer's, on either base.
        return typical > LARGEST_TYPICAL_NATURAL_LOG or glance.high - typical > HIGHEST_NATURAL_LOG_PEAK
    # Arrays saturate near their top. Sequencing has a thin upper tail, even once the zeros are filtered out,
    # and its faint genes are the noisiest.
    top = glance.quantile(0.99)
    has_tail = glance.n_genes >= FEWEST_VALUES_FOR_SHAPE and top < glance.high - 2.5
    is_sequencing = top < 11 and (has_tail or glance.noise_trend < -CLEAR_TREND)
    is_filtered = glance.n_genes >= FEWEST_VALUES_FOR_SHAPE and glance.quantile(0.02) > 1
    is_wide = is_filtered and top - glance.quantile(0.75) > WIDEST_NATURAL_LOG_TOP
    could_be_counts = (is_sequencing or glance.has_floor) and not is_wide
    return glance.high > (LARGEST_NATURAL_LOG_COUNT if could_be_counts else LARGEST_NATURAL_LOG_INTENSITY)


def _ambiguous(glance: Glance, remark: str = "") -> StandoutError:
    return StandoutError(
        f"The scale is ambiguous: {glance.span}, which fits more than one.{remark} "
        f"Pass {option('scale', 'log2')}, or another of log (natural), log10, linear, "
        "counts, intensity and ct."
    )


def _strays(glance: Glance) -> StandoutError:
    return StandoutError(
        f"The scale is ambiguous: most values look like logarithms, but {glance.span}. If the extremes are "
        "typing errors, codes for missing values or not expression, remove them; otherwise pass "
        f"{option('scale', 'linear')}."
    )


def _linear(glance: Glance) -> Guess:
    """Linear values have a long tail. Without one, a few strays may stand among logarithms."""
    values = glance.nonzero
    values = values[(values > 0) & (values < glance.high)]  # A code for missing values may be common.
    if values.size >= FEWEST_VALUES_FOR_SHAPE:
        bottom, middle, top = np.quantile(values, [0.05, 0.5, 0.95])
        if top <= min(LARGEST_LOG2, 5 * middle) or top <= min(LARGEST_LOG, 3 * bottom):
            raise _strays(glance)
    return "linear", glance.span


def _counts(glance: Glance, reason: str) -> Guess:
    if glance.n_genes < FEWEST_GENES_FOR_DEPTH:
        raise _ambiguous(glance)
    return "counts", reason


def _is_centred(values: NDArray[Any]) -> bool:
    """Whether most genes have a mean of zero. The margin allows for scanpy's clipping at `max_value`."""
    total, size = np.nansum(values, axis=0, dtype=float), np.nansum(np.abs(values), axis=0, dtype=float)
    return bool(np.mean(np.abs(total) <= 0.02 * size) >= 0.8)
