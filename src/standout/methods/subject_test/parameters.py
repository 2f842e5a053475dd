"""The reference: all that scoring a sample needs to know, and no sample's values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from standout.methods.subject_test.arrays import NOT_LEARNT, Values
from standout.methods.subject_test.baseline import Baseline, Measurement
from standout.methods.subject_test.variance import Freedom, Spread, Variance


class Shared(NamedTuple):
    """What holds for every gene.

    freedom: of each region's residuals, regions x 1.
    usual_noise: the members' mean noise coefficients, regions x 5. usual_subject: the same for subjects.
    spikes: for each region, the rates at which single samples lie far out; none with one region.
    spike_cap: the deviate that is as rare as a single one of all those residuals.
    safe_height: how far above the detection limit a value must be expected, for its absence to be a loss.
    """

    measurement: Measurement
    freedom: Freedom = Freedom(NOT_LEARNT, NOT_LEARNT, NOT_LEARNT)
    usual_noise: Values = NOT_LEARNT
    usual_subject: float = 0.0
    spikes: Values = NOT_LEARNT
    spike_cap: float = np.inf
    safe_height: float = 0.0


class Between(NamedTuple):
    """For each gene, the variance of the subjects' standardised effects. `unit` is theirs in log2.

    everyone: of all members. rest: without the carriers, whose squares lie above `edge`.
    least_p: what the carriers' chance as a group allows each of them; 1 if there are none.
    """

    everyone: Spread
    rest: Spread
    n_carriers: Values
    edge: Values
    least_p: Values
    unit: Values

    def error(self) -> tuple[Values, Values]:
        """The SD of a typical subject's effect in log2, and its degrees of freedom."""
        variance, df = self.rest.variance.without()
        return self.unit * np.sqrt(variance), df


class Genes(NamedTuple):
    """Each gene's parameters, with genes on the last axis.

    undetected: regions x genes, in how many members. regional: likewise, the variance of residuals.
    correlation: between two regions of a subject.
    """

    baseline: Baseline
    undetected: Values
    regional: Variance
    correlation: Values
    between: Between


class Loadings(NamedTuple):
    """What predicts a newcomer. design: regions x terms x genes. factors: those of all pools x genes."""

    design: Values
    factors: Values


class Pools(NamedTuple):
    """What places a newcomer among the hidden factors.

    of_region: each region's pool, or -1. first: each pool's first row of the loadings, and then their end.
    ridge: for each pool. gene_weight: pools x the genes that the factors were learnt from, others zero.
    """

    of_region: np.ndarray
    first: np.ndarray
    ridge: Values
    gene_weight: Values


def select(parameters: Any, genes: np.ndarray) -> Any:
    """These genes of an array, or of tuples of arrays at any depth."""
    if not isinstance(parameters, tuple):
        return parameters[..., genes] if np.ndim(parameters) else parameters
    return _like(parameters, [select(part, genes) for part in parameters])


def joined(blocks: Sequence[Any]) -> Any:
    """Such tuples, each for some genes, as one."""
    if not isinstance(blocks[0], tuple):
        return np.concatenate(blocks, axis=-1)
    return _like(blocks[0], [joined(parts) for parts in zip(*blocks, strict=True)])


def _like(model: Any, parts: list[Any]) -> Any:
    return getattr(model, "_make", tuple)(parts)
