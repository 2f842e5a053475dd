"""What newcomers of one batch share at a gene, learnt for each from the others."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Codes, Values, quotient
from standout.methods.subject_test.groups import Groups
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.noise import robust_sd


class Batch(NamedTuple):
    """The rows of one batch in one region. `sd` is about their common shift, and `trust` that shift's
    weight.
    """

    rows: Codes
    families: Groups
    sd: float
    trust: Values


Batches = list[Batch]


def learn_batches(residuals: Values, layout: Layout) -> Batches:
    """`residuals` are rows x genes, in units of each gene's SD."""
    batches = []
    places = np.where(layout.batch < 0, -1, layout.batch * layout.n_regions + layout.region)
    for place in np.unique(places[places >= 0]):
        rows = np.flatnonzero(places == place)
        families = Groups.of(layout.family[layout.subject[rows]])
        own = residuals[rows][:, ~np.isnan(residuals[rows]).any(axis=0)]
        if len(families.sizes) < 2 or own.shape[1] < c.FEWEST_GENES:
            continue
        sd = float(robust_sd((own - own.mean(axis=0)).ravel())[0]) * np.sqrt(len(rows) / (len(rows) - 1))
        others = _from_others(own, families, sd)
        trust = quotient((own * others).sum(axis=1, keepdims=True), (others**2).sum(axis=1, keepdims=True))
        batches.append(Batch(rows, families, sd, np.clip(trust, 0, 1)))
    return batches


def batch_shift(residuals: Values, batches: Batches) -> Values:
    shift = np.zeros_like(residuals)
    for batch in batches:
        shift[batch.rows] = batch.trust * _from_others(residuals[batch.rows], batch.families, batch.sd)
    return shift


def _from_others(residuals: Values, families: Groups, sd: float) -> Values:
    """The mean of the other families, each drawn in towards the median, so that no outlier is passed on."""
    seen = ~np.isnan(residuals)
    ordered, count = np.sort(residuals, axis=0), seen.sum(axis=0, keepdims=True)
    low, high = (np.take_along_axis(ordered, place, axis=0) for place in ((count - 1) // 2, count // 2))
    middle = np.where(np.abs(low) < np.abs(high), low, high)
    bound = np.float32(c.MOST_SD * sd)
    drawn = np.nan_to_num(np.clip(residuals, middle - bound, middle + bound))
    return quotient(drawn.sum(axis=0) - families.shared(drawn), count - families.shared(seen)).astype(
        np.float32
    )
