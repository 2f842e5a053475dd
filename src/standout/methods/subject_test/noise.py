"""How noisy each sample and subject is, learnt from its own genes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import NOT_LEARNT, Mask, Values, packed
from standout.numerics.kernel import kernel
from standout.numerics.order import MAD_TO_SD

STEPS = 4
WIDEST_LOG_RATIO = 2.5


class Noise(NamedTuple):
    """sample: rows x 5 coefficients of ln variance, for 1 and `features`. subject: ln variance, subjects x 1.

    spikes: for each row, the table of `spikes.own_deviates`; none with one region.
    """

    sample: Values
    subject: Values = NOT_LEARNT
    spikes: Values = NOT_LEARNT


def features(
    rough: Values, moved: Values, moved_variance: Values, typical: float, spread: Callable[[Values], Values]
) -> Values:
    """4 x rows x genes, of what a sample's noise may depend on: the gene's own, how far factors move the
    gene, and which way and how far they moved it in this sample. `spread` puts the two variances on rows.

    A tumour's lesions, or another laboratory's protocol, show most in genes that are otherwise tight.
    """
    terms = np.empty((4, *moved.shape), np.float32)
    terms[0] = spread(np.clip(np.log(rough / np.float32(typical)), -WIDEST_LOG_RATIO, WIDEST_LOG_RATIO))
    terms[1] = spread(np.log1p(moved_variance / rough))
    relative = np.divide(moved, spread(np.sqrt(moved_variance + rough)), out=terms[3])
    np.tanh(relative, out=terms[2])
    np.log1p(np.square(relative, out=relative), out=terms[3])
    return terms


def variance_of(coefficients: Values, terms: Values) -> Values:
    logs = np.empty(terms.shape[1:], np.float32)
    _combine(packed(coefficients, (len(logs), 1 + len(terms))), terms, logs)
    return np.exp(logs, out=logs)


@kernel
def _combine(coefficients: Values, terms: Values, logs: Values) -> None:
    for row in range(len(logs)):
        logs[row] = coefficients[row, 0]
        for place in range(len(terms)):
            slope = coefficients[row, place + 1]
            for gene in range(logs.shape[1]):
                logs[row, gene] += slope * terms[place, row, gene]


def robust_sd(values: NDArray[Any]) -> NDArray[Any]:
    """About zero, along the last axis, which is kept."""
    return MAD_TO_SD * np.median(np.abs(values), axis=-1, keepdims=True)


def learn_subject_noise(squares: Values, seen: Mask, usual: float) -> Values:
    """ln of each subject's variance, subjects x 1."""
    no_terms = np.empty((0, *squares.shape), np.float32)
    return learn_noise(squares, seen, no_terms, np.full((len(squares), 1), usual, np.float32))


def learn_noise(squares: Values, seen: Mask, terms: Values, usual: Values) -> Values:
    """Each row's gamma regression of its squared residuals on `terms`, drawn towards the `usual` one."""
    weight = seen * (seen.sum(axis=1, keepdims=True) >= c.FEWEST_GENES / 2).astype(np.float32)
    design = np.empty((len(weight), 1 + len(terms), weight.shape[1]), np.float32)
    design[:, 0] = weight
    np.multiply(terms, weight, out=design[:, 1:].swapaxes(0, 1))
    prior = np.array(c.NOISE_PRIOR_GENES[: design.shape[1]], np.float32)
    inverse = np.linalg.inv(design @ design.transpose(0, 2, 1) + np.diag(prior))
    coefficients = usual.copy()
    # The steps need to begin near the answer, so the start comes from the mean size.
    sizes = (np.sqrt(squares / variance_of(usual, terms)) * weight).sum(axis=1) * np.sqrt(np.pi / 2)
    coefficients[:, 0] += 2 * np.log((sizes + prior[0]) / (weight.sum(axis=1) + prior[0]))
    for _ in range(STEPS):
        excess = squares / variance_of(coefficients, terms) - 1
        excess *= excess < c.MOST_NOISE_SD**2 - 1
        gradient = design @ excess[..., None] + (prior * (usual - coefficients))[..., None]
        coefficients += np.clip(inverse @ gradient, -1, 1)[..., 0]
    return coefficients
