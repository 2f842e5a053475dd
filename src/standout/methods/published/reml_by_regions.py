"""The mixed model from sums over pairs of regions: quick for few regions, or without gaps."""

import numpy as np
from numpy.typing import NDArray

from standout.methods.published.reml_likelihood import ROUNDING, Floats, Sums, best_ratio, fit_status
from standout.numerics.kernel import summing_kernel
from standout.numerics.status import Status


@summing_kernel
def fit_by_regions(cube: Floats, fits: Floats, status: NDArray[np.uint8]) -> None:
    """The data enter only through `Sums`, so leaving a subject out is a subtraction."""
    n_subjects, n_regions, n_genes = cube.shape
    size = n_regions + 1
    classes, swept = np.empty((size, size, size)), np.empty((size, size))
    margins, members, centre, v = np.empty((2, size)), np.empty(size), np.empty(size), np.empty(size)
    for gene in range(n_genes):
        for j in range(size):
            margins[0, j] = margins[1, j] = members[j] = 0.0
            centre[j] = np.nan
        floor = 0.0
        # Steps add each subject, and then take each out and put it back.
        for step in range(n_subjects + 2 * (len(fits) - 1)):
            later = step - n_subjects
            subject, sign = (step, 1.0) if later < 0 else (later // 2, 2.0 * (later % 2) - 1)
            m, total, squares = 0, 0.0, 0.0
            for j in range(n_regions):
                y = cube[subject, j, gene]
                v[j] = 0.0
                if not np.isnan(y):
                    if np.isnan(centre[j]):
                        centre[j] = y
                    y -= centre[j]
                    v[j] = 1.0
                    m, total, squares = m + 1, total + y, squares + y * y
                    margins[0, j] += sign
                    margins[1, j] += sign * y
            v[n_regions] = total
            margins[1, n_regions] += sign * squares
            # For a complete subject z z' is all ones, which is filled in only if a search needs it.
            for j in range(n_regions if m == n_regions else 0, size):
                if not members[m]:
                    for k in range(size):
                        classes[m, j, k] = 0.0
                weight = sign * v[j]
                if weight:
                    for k in range(size):
                        classes[m, j, k] += weight * v[k]
            members[m] += sign
            if later == -1:
                floor = ROUNDING * margins[1, n_regions]
            if later == -1 or sign < 0:
                fit = 0 if later < 0 else 1 + subject
                status[fit, gene] = _fit(classes, members, margins, centre, floor, swept, fits[fit, :, gene])


@summing_kernel
def _fit(
    classes: Floats,
    members: Floats,
    margins: Floats,
    centre: Floats,
    floor: float,
    swept: Floats,
    out: Floats,
) -> int:
    last = len(members) - 1
    n_subjects, n_values, n_regions, spread = 0.0, 0.0, 0, margins[1, last]
    for j in range(last):
        n_subjects += members[j + 1]
        n_values += margins[0, j]
        out[3 + last + j] = margins[0, j]
        if margins[0, j]:
            n_regions += 1
            mean = margins[1, j] / margins[0, j]
            spread -= margins[1, j] * mean
            out[3 + j] = centre[j] + mean
    out[2] = n_subjects
    status = fit_status(n_values, n_subjects, n_regions, spread <= floor)
    if status != Status.TESTED.value:
        return status
    within_df, df = n_values - n_subjects - n_regions + 1, n_values - n_regions

    if n_values == n_subjects * n_regions:  # Balanced: the mean squares give REML in closed form.
        total = 0.0
        for j in range(last):
            total += margins[1, j]
        between = (classes[n_regions, last, last] - total * total / n_subjects) / n_regions
        out[1] = min(max(spread - between, 0.0) / within_df, spread / df)
        out[0] = max(between / (n_subjects - 1) - out[1], 0.0) / n_regions if out[1] < spread / df else 0.0
        return Status.TESTED.value

    for j in range(last):
        for k in range(last):
            classes[last, j, k] = members[last]
        classes[last, j, last] = classes[last, last, j]
    ratio = best_ratio(Sums(classes, members, margins, swept), None, df, within_df)
    out[1] = swept[last, last] / df
    out[0] = ratio * out[1]
    for j in range(last):
        out[3 + j] = centre[j] + swept[j, last] if margins[0, j] else np.nan
    return Status.TESTED.value
