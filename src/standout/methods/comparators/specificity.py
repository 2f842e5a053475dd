"""Scores of tissue specificity on the linear scale, under the names and conventions of tspex.

In every formula x is a gene's expression in N tissues, and p = x / sum(x).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.published.roku import modified_entropy
from standout.numerics.entropy import NEGLIGIBLE, entropy
from standout.numerics.moments import Moments, moments, peak, spread, standard_deviation
from standout.numerics.order import sort_columns
from standout.numerics.status import FEWEST_VALUES, Status

Values = NDArray[np.float64]


class Options(NamedTuple):
    """`transform` maps a score onto 0 to 1. Above `threshold` a gene counts as expressed."""

    transform: bool = True
    threshold: float = 0.0


class Specificity(NamedTuple):
    """`by_tissue` has no rows for a score of whole genes; otherwise `score` is its largest value."""

    score: Values
    by_tissue: NDArray[np.float32]
    peak: NDArray[np.intp]
    status: NDArray[np.uint8]


def _counts(x: Values, gene: Moments, options: Options) -> Values:
    """(N - c) / (N - 1) for a gene above the threshold in c tissues; 0 if c is 0."""
    expressed = (x > options.threshold).sum(axis=0, dtype=np.int32)
    return np.where(expressed > 0, (gene.counts - expressed) / (gene.counts - 1), 0)


def _tau(x: Values, gene: Moments, options: Options) -> Values:
    """sum(1 - x / max x) / (N - 1)."""
    return (gene.counts - gene.total / gene.highest) / (gene.counts - 1)


def _gini(x: Values, gene: Moments, options: Options) -> Values:
    """sum((2i - N - 1) x_(i)) / (N sum x) over the sorted values; transformed, times N / (N - 1)."""
    ranked = np.arange(1.0, len(x) + 1) @ np.fmax(np.sort(x, axis=0), 0)  # NaN sorts last, and adds nothing.
    return (2 * ranked / gene.total - gene.counts - 1) / (gene.counts - options.transform)


def _simpson(x: Values, gene: Moments, options: Options) -> Values:
    """sum(p^2); transformed, (sum(p^2) - 1/N) / (1 - 1/N)."""
    excess = spread(x, gene) / gene.total**2
    return excess / (1 - 1 / gene.counts) if options.transform else excess + 1 / gene.counts


def _shannon(x: Values, gene: Moments, options: Options) -> Values:
    """log2(N) - H, with H the entropy of p; transformed, divided by log2(N)."""
    return _below_even(entropy(x, gene.counts).bits, gene, options)


def _roku(x: Values, gene: Moments, options: Options) -> Values:
    """As Shannon's, with ROKU's modified entropy for H."""
    return _below_even(modified_entropy(sort_columns(x))[0], gene, options)


def _below_even(bits: Values, gene: Moments, options: Options) -> Values:
    even = np.log2(gene.counts)
    return 1 - bits / even if options.transform else even - bits


def _tsi(x: Values, gene: Moments, options: Options) -> Values:
    """p."""
    return x * _inverse(gene.total)


def _zscore(x: Values, gene: Moments, options: Options) -> Values:
    """z = (x - mean) / SD; transformed, (z + m) / 2m with m = (N - 1) / sqrt(N). Equal values score 0."""
    slope = _inverse(standard_deviation(x, gene))
    if not options.transform:
        return (x - gene.mean) * slope
    reach = (gene.counts - 1) / np.sqrt(gene.counts)
    return (x - gene.mean) * (slope / (2 * reach)) + (slope > 0) / 2


def _spm(x: Values, gene: Moments, options: Options) -> Values:
    """x / sqrt(sum(x^2))."""
    return x * _inverse(np.sqrt(spread(x, gene) + gene.total * gene.mean))


def _spm_dpm(x: Values, gene: Moments, options: Options) -> Values:
    """sqrt(N) times the SD of the gene's SPM."""
    squares = spread(x, gene)
    return _dispersion(squares / (squares + gene.total * gene.mean), gene)


def _js(x: Values, gene: Moments, options: Options) -> Values:
    """1 - sqrt(D), with D the Jensen-Shannon divergence of p from expression in this tissue alone.

    D depends on the tissue's own share only: D = 1 + (p log2 p - (1 + p) log2(1 + p)) / 2.
    """
    p = np.maximum(_tsi(x, gene, options), NEGLIGIBLE)
    return 1 - np.sqrt(np.maximum(1 + (p * np.log2(p) - (1 + p) * np.log2(1 + p)) / 2, 0))


def _js_dpm(x: Values, gene: Moments, options: Options) -> Values:
    """sqrt(N) times the SD of the gene's Jensen-Shannon specificity."""
    scores = _js(x, gene, options)
    return _dispersion(spread(scores, moments(scores)), gene)


def _dispersion(squares: Values, gene: Moments) -> Values:
    return np.sqrt(squares * gene.counts / (gene.counts - 1))


def _inverse(divisor: Values) -> Values:
    return np.where(divisor > 0, 1 / divisor, 0)


SCORES: dict[str, Callable[[Values, Moments, Options], Values]] = {
    "counts": _counts,
    "tau": _tau,
    "gini": _gini,
    "simpson": _simpson,
    "shannon_specificity": _shannon,
    "roku_specificity": _roku,
    "spm_dpm": _spm_dpm,
    "js_specificity_dpm": _js_dpm,
    "tsi": _tsi,
    "zscore": _zscore,
    "spm": _spm,
    "js_specificity": _js,
}


def specificity(x: Values, name: str, options: Options) -> Specificity:
    """A gene that is zero everywhere scores 0, and one with too few values NaN."""
    gene = moments(x, linear=True)
    few = gene.counts < FEWEST_VALUES
    with np.errstate(divide="ignore", invalid="ignore"):
        score = SCORES[name](x, gene, options)
    by_tissue = np.empty((0, x.shape[1]), np.float32)
    if score.ndim == 2:
        by_tissue, score = score.astype(np.float32), np.fmax.reduce(score)
        by_tissue[:, few] = np.nan
    score = np.where(gene.status == Status.NOT_EXPRESSED, 0, np.maximum(score, 0))
    return Specificity(np.where(few, np.nan, score), by_tissue, peak(x, gene), gene.status)
