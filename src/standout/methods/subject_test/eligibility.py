"""Which rows have a reference to be compared with."""

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Codes, Mask
from standout.methods.subject_test.layout import Layout


def comparable(layout: Layout, is_member: Mask) -> Mask:
    """The rows whose covariates the other families in their region's reference can account for."""
    usable = np.zeros(len(layout), bool)
    for rows in layout.region_rows.values():
        usable[rows] = _in_region(layout.design[rows], layout.family[layout.subject[rows]], is_member[rows])
    return usable


def _in_region(design: np.ndarray, family: Codes, is_member: Mask) -> Mask:
    members = is_member.copy()
    while members.sum() >= c.FEWEST_REFERENCE:
        basis, own = basis_of(design[members]), family[members]
        leverage, sizes = (basis**2).sum(axis=1), np.bincount(own)[own]
        for relatives in np.unique(own[sizes > 1]):
            leverage[own == relatives] = np.linalg.norm(basis[own == relatives], 2) ** 2
        # A family that alone decides a term cannot be predicted, and the others must leave a spread.
        lone = (leverage > 1 - c.ROUNDING) | (len(own) - sizes <= basis.shape[1])
        if not lone.any():
            return members | (~is_member & spanned(design, projection_onto(design[members])))
        members[np.flatnonzero(members)[lone]] = False
    return np.zeros_like(members)


def basis_of(design: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span those of `design`. Collinear terms add none."""
    left, singular, _ = np.linalg.svd(design, full_matrices=False)
    return left[:, singular > c.ROUNDING * singular[0]]


def projection_onto(design: np.ndarray) -> np.ndarray:
    """Terms x terms: onto the covariates that these rows span."""
    basis = basis_of(design.T)
    return basis @ basis.T


def spanned(design: np.ndarray, projection: np.ndarray) -> Mask:
    """The rows that `projection`, onto the members' covariates, leaves as they are."""
    return np.abs(design - design @ projection).max(axis=1) < np.sqrt(c.ROUNDING)
