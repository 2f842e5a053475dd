"""Which rows have a reference to be compared with."""

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.layout import Codes, Layout, Mask

ROUNDING = 1e-6


def comparable(layout: Layout, is_member: Mask) -> Mask:
    """The rows whose covariates the other families in their region's reference can account for."""
    usable = np.zeros(len(layout), bool)
    for rows in layout.region_rows.values():
        usable[rows] = _in_region(layout.design[rows], layout.family[layout.subject[rows]], is_member[rows])
    return usable


def _in_region(design: np.ndarray, family: Codes, is_member: Mask) -> Mask:
    members = is_member.copy()
    while members.sum() >= c.FEWEST_REFERENCE:
        left, singular, right = np.linalg.svd(design[members], full_matrices=False)
        rank = np.count_nonzero(singular > ROUNDING * singular[0])
        basis, own = left[:, :rank], family[members]
        leverage, sizes = (basis**2).sum(axis=1), np.bincount(own)[own]
        for relatives in np.unique(own[sizes > 1]):
            leverage[own == relatives] = np.linalg.norm(basis[own == relatives], 2) ** 2
        # A family that alone decides a term cannot be predicted, and the others must leave a spread.
        lone = (leverage > 1 - ROUNDING) | (len(own) - sizes <= rank)
        if not lone.any():
            return members | (~is_member & spanned(design, right[:rank].T @ right[:rank]))
        members[np.flatnonzero(members)[lone]] = False
    return np.zeros_like(members)


def spanned(design: np.ndarray, projection: np.ndarray) -> Mask:
    """The rows that `projection`, onto the members' covariates, leaves as they are."""
    return np.abs(design - design @ projection).max(axis=1) < np.sqrt(ROUNDING)
