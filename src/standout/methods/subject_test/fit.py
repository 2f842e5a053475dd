"""Fit: each gene's parameters, from the members of the reference."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.absences import safe_height, with_losses
from standout.methods.subject_test.arrays import Mask, Values
from standout.methods.subject_test.deviation import change
from standout.methods.subject_test.evidence import Evidence, evidence, residuals
from standout.methods.subject_test.extent import Extent
from standout.methods.subject_test.fit_regions import fit_baseline, fit_regional, learn_samples
from standout.methods.subject_test.fit_subjects import fit_between
from standout.methods.subject_test.model import Model
from standout.methods.subject_test.parameters import Genes, Loadings
from standout.methods.subject_test.prediction import predict
from standout.methods.subject_test.shallow import say_in_variance, steady_logs


class Fit(NamedTuple):
    """`members` is the evidence on the members themselves. `filled` are their values as they predict others,
    less `centre`.
    """

    genes: Genes
    members: Evidence
    filled: Values
    centre: Values


def fit(values: Values, undetected: Mask | None, model: Model) -> Fit:
    """`values` are rows x genes: log2, or counts over depth. Gaps and `undetected` cells are NaN."""
    layout, regions = model.layout, model.layout.regions
    logs = steady_logs(values, layout, model.shared.measurement)
    extent = Extent.of(logs, layout)
    centre = extent.mean()
    centre_on_rows = regions.spread(centre)
    predicted = predict(logs - centre_on_rows, model.factors, layout, model.shared.measurement.typical)
    departure, mean = predicted.expected, regions.mean(predicted.filled)
    expected = departure + centre_on_rows
    n_undetected = np.zeros_like(centre)
    if undetected is not None:
        n_undetected = regions.sum(undetected)
        lone = undetected & (regions.spread(n_undetected) == layout.relatives.shared(undetected))
        if model.learning:
            model.shared = model.shared._replace(
                safe_height=safe_height((expected - layout.limit)[lone], model.shared)
            )
        values = with_losses(values, expected, lone, layout, model.shared)

    # The prediction less the mean of the others, which unlike that of all does not depend on the row.
    moved = predicted.filled - (mean_on_rows := regions.spread(mean))
    moved /= regions.spread(regions.sizes - 1)
    moved -= mean_on_rows
    moved += departure
    found = change(values, expected, moved, layout, model.shared.measurement)
    say = say_in_variance(level := centre + mean, layout, model.shared.measurement)
    counted = predicted.inside if say is None else predicted.inside * say
    baseline = fit_baseline(extent, level, found, predicted.inside, counted, model)
    if model.learning:
        learn_samples(found, predicted.inside, counted, baseline, model)
    left = residuals(found, predicted.inside, model.noise.sample, baseline, layout, model.shared)
    regional, own_regional = fit_regional(left, counted, baseline, model)
    members = evidence(left, regional, baseline, layout)
    correlation, between, own = fit_between(members, predicted.inside, say, baseline, model)
    genes = Genes(baseline, n_undetected, regional, correlation, between)
    return Fit(genes, members._replace(own=own._replace(regional=own_regional)), predicted.filled, centre)


def loadings(fitted: Fit, model: Model) -> Loadings:
    layout, pools = model.layout, model.factors.pools
    weight = np.concatenate([pool.weight for pool in pools])
    design = np.zeros((layout.n_regions, layout.design.shape[1], fitted.filled.shape[1]), np.float32)
    for region, rows in layout.region_rows.items():
        solver = np.linalg.pinv(layout.design[rows] * weight[rows], c.ROUNDING) * weight[rows].T
        design[region] = solver @ (fitted.filled[rows] + fitted.centre[region])
    return Loadings(design, np.concatenate([pool.loadings(fitted.filled[pool.rows]) for pool in pools]))
