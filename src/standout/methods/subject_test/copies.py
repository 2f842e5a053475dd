"""One sample under several subjects' names. Each copy would predict the others too well."""

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Codes, Values
from standout.methods.subject_test.layout import Layout


def find_copies(sketches: Values, layout: Layout) -> Codes:
    """For each row, a row of another family that it all but equals, or -1.

    Copies lie far closer than either does to the next row, and than nearest rows usually do. Two samples of
    an unusual batch pass only the first test, and a quiet group of samples only the second.
    """
    found = np.full(len(layout), -1)
    for rows in layout.region_rows.values():
        own, family = sketches[rows], layout.family[layout.subject[rows]]
        if len(own) <= c.MOST_COPIES + 1:
            continue
        squares = own @ own.T
        sizes = squares.diagonal().copy()
        squares = sizes[:, None] + sizes - 2 * squares
        squares[family[:, None] == family] = np.inf
        nearest = np.sort(np.partition(squares, c.MOST_COPIES - 1)[:, : c.MOST_COPIES])
        others = np.minimum(nearest[:, -1], np.quantile(nearest[:, 0], 0.75, method="higher"))
        is_copy, partner = nearest[:, 0] < c.COPY_DISTANCE**2 * others, squares.argmin(axis=1)
        found[rows] = np.where(is_copy & is_copy[partner], rows.start + partner, -1)
    return found


def as_relatives(family: Codes, subjects: Codes, partners: Codes) -> Codes:
    """Each subject's family, with those of these pairs of subjects joined."""
    for pair in zip(subjects, partners, strict=True):
        first, second = np.sort(family[list(pair)])
        family = np.where(family == second, first, family)
    return np.unique(family, return_inverse=True)[1]
