"""How noisy each sample and subject is, learnt from its own genes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.layout import NOT_LEARNT, Mask, Values

STEPS = 4
WIDEST_LOG_RATIO = 2.5


class Noise(NamedTuple):
    """sample: rows x 5 coefficients of ln variance, for 1 and `features`. subject: ln variance, subjects x 1.

    spikes: for each row, the table of `spikes.own_deviates`; none with one region.
    """

    sample: Values
    subject: Values = NOT_LEARNT
    spikes: Values = NOT_LEARNT


def features(rough: Values, moved: Values, moved_variance: Values, typical: float) -> list[Values]:
    """What a sample's noise may depend on: the gene's own, how far factors move the gene, and which way and
    how far they moved it in this sample.

    A tumour's lesions, or another laboratory's protocol, show most in genes that are otherwise tight.
    """
    relative = moved / np.sqrt(moved_variance + rough)
    own = np.clip(np.log(rough / np.float32(typical)), -WIDEST_LOG_RATIO, WIDEST_LOG_RATIO)
    return [own, np.log1p(moved_variance / rough), np.tanh(relative), np.log1p(relative**2)]


def variance_of(coefficients: Values, terms: list[Values]) -> Values:
    logs = coefficients[:, :1] + sum(coefficients[:, [place]] * term for place, term in enumerate(terms, 1))
    return np.exp(logs)


def robust_sd(values: NDArray[Any]) -> NDArray[Any]:
    """About zero, along the last axis, which is kept."""
    return 1.4826 * np.median(np.abs(values), axis=-1, keepdims=True)


def learn_subject_noise(squares: Values, seen: Mask, usual: float) -> Values:
    """ln of each subject's variance, subjects x 1."""
    return learn_noise(squares, seen, [], np.full((len(squares), 1), usual, np.float32))


def learn_noise(squares: Values, seen: Mask, terms: list[Values], usual: Values) -> Values:
    """Each row's gamma regression of its squared residuals on `terms`, drawn towards the `usual` one."""
    weight = seen * (seen.sum(axis=1, keepdims=True) >= c.FEWEST_GENES / 2).astype(np.float32)
    design = np.stack([weight, *(weight * term for term in terms)], axis=1)
    prior = np.array(c.NOISE_PRIOR_GENES[: design.shape[1]], np.float32)
    inverse = np.linalg.inv(design @ design.transpose(0, 2, 1) + np.diag(prior))
    coefficients = usual.copy()
    # The steps need to begin near the answer, so the start comes from the mean size.
    sizes = (np.sqrt(squares / variance_of(usual, terms)) * weight).sum(axis=1) * np.sqrt(np.pi / 2)
    coefficients[:, 0] += 2 * np.log((sizes + prior[0]) / (weight.sum(axis=1) + prior[0]))
    for _ in range(STEPS):
        ratios = squares / variance_of(coefficients, terms)
        excess = (ratios - 1) * (ratios < c.MOST_NOISE_SD**2)
        gradient = design @ excess[..., None] + (prior * (usual - coefficients))[..., None]
        coefficients += np.clip(inverse @ gradient, -1, 1)[..., 0]
    return coefficients
