"""The part of the fit that looks across regions: how far subjects' effects ordinarily vary."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values, column_dot, quotient
from standout.methods.subject_test.baseline import Baseline
from standout.methods.subject_test.carriers import Rule, apart
from standout.methods.subject_test.evidence import Evidence, Own, has_reads
from standout.methods.subject_test.model import LARGEST_SQUARE, Model
from standout.methods.subject_test.noise import learn_subject_noise
from standout.methods.subject_test.parameters import Between
from standout.methods.subject_test.pooling import (
    between_regions,
    mean_scatter,
    scatter_within,
    shrink_correlation,
)
from standout.methods.subject_test.variance import (
    Freedom,
    Spread,
    Variance,
    hint_from,
    learn_freedom,
    learn_prior,
    learn_trend,
)


class _Prior(NamedTuple):
    """For each gene, in the units of the standardised effects; `unit` is their variance in log2."""

    variance: Values
    df: Values
    floor: Values
    unit: Values


def fit_between(
    found: Evidence, inside_cells: Mask, say: Values | None, baseline: Baseline, model: Model
) -> tuple[Values, Between, Own]:
    """Each gene's correlation between regions, its variance between subjects, and families' parts in it."""
    layout, tested = model.layout, found.pooled.precision > 0
    inside = tested & (layout.subjects.sum(inside_cells) > 0)
    own_correlation, worth = between_regions(found.cells, found.pooled, inside, layout)
    if model.learning and worth.any():
        model.correlation = float(np.median(own_correlation[worth > 0]))
    correlation = shrink_correlation(own_correlation, worth, model.correlation)
    effects = found.pooled.z(correlation)
    if model.learning:
        _learn_subjects(effects, inside, tested & has_reads(found.residuals.change, layout), model)
    squares = np.minimum(
        effects**2 / np.exp(model.noise.subject - model.shared.usual_subject), LARGEST_SQUARE
    )

    # A suspect predicted nobody, so its square brings a whole degree of freedom of its own.
    share = model.freedom.share * model.freedom.inside(inside.sum(axis=0, dtype=np.float32))
    counted = tested.astype(np.float32) if say is None else layout.subjects.mean(say) * tested
    weight = np.where(inside, share, model.freedom.kin) * counted
    scatter = scatter_within(found.cells, found.pooled, layout)
    prior = _prior(found, correlation, scatter, squares, weight * inside, inside_cells, baseline, model)
    n = tested.sum(axis=0, dtype=np.float32)
    rule = Rule(
        c.CARRIER_CHANCE,
        c.GAP_SD if layout.subjects.sizes.max() > 1 else c.LONE_GAP_SD,
        c.CARRIER_SD,
        c.MOST_CARRIERS,
    )
    carriers = apart(squares, n, weight.sum(axis=0), prior.variance, prior.df, rule)
    least_p = np.where(
        carriers.size > 0, np.exp(carriers.log_chance) * quotient(carriers.size, n), np.float32(1)
    )
    everyone, own = _spread(squares, weight, counted, prior, model)

    # Several carriers whose regions disagree are noise in single samples.
    is_carrier = squares > carriers.edge
    discord = mean_scatter(scatter, is_carrier)[0] / _inflation(correlation, model)
    prior_of_rest = prior._replace(floor=np.maximum(prior.floor, discord * (carriers.size > 1)))
    rest, own_rest = _spread(squares, weight * ~is_carrier, counted * ~is_carrier, prior_of_rest, model)
    between = Between(everyone, rest, carriers.size, carriers.edge, least_p, np.sqrt(prior.unit))
    return correlation, between, Own(everyone=own, rest=own_rest)


def _inflation(correlation: Values, model: Model) -> Values:
    """The variance of a typical subject's mean, over what it would be with independent regions."""
    return 1 + (model.layout.subjects.sizes.mean() - 1) * correlation


def _learn_subjects(effects: Values, inside: Mask, tested: Mask, model: Model) -> None:
    freedom = learn_freedom(np.clip(effects, -c.MOST_SD, c.MOST_SD) * inside, model.layout.family)
    model.freedom = Freedom(*np.array(freedom, np.float32))
    squares = effects**2 * inside
    others = (squares.sum(axis=0) - squares + c.FIRST_PRIOR_DF) / (
        inside.sum(axis=0) - inside + c.FIRST_PRIOR_DF
    )
    noise = learn_subject_noise((effects**2 / others).astype(np.float32), tested & model.clear, 0.0)
    model.noise = model.noise._replace(subject=noise)
    model.shared = model.shared._replace(usual_subject=float(noise.mean()))


def _prior(
    found: Evidence,
    correlation: Values,
    scatter: tuple[Values, Values],
    squares: Values,
    weight: Values,
    inside_cells: Mask,
    baseline: Baseline,
    model: Model,
) -> _Prior:
    """From the gene's level, and from its variance within subjects, which is independent of that between."""
    layout, cells, pooled = model.layout, found.cells, found.pooled
    weights = cells.weight * inside_cells
    precision = layout.regions.sum(weights, weights)
    total = precision.sum(axis=0)
    level = quotient(column_dot(precision, baseline.level), total)
    of_region = quotient(layout.regions.sum(weights > 0).sum(axis=0), total)
    unit = of_region * _inflation(correlation, model) / layout.subjects.sizes.mean()
    at_floor = (pooled.precision - layout.subjects.sum(cells.free, cells.free)).sum(axis=0)
    floor = quotient(at_floor, (pooled.precision + correlation * pooled.overlap).sum(axis=0))
    clear = floor * of_region < model.shared.measurement.typical / 2

    within, within_df = mean_scatter(scatter, weight > 0)
    if model.learning:
        model.within = learn_prior(within * of_region, within_df, level, clear)
    hint = hint_from(model.within.at(level), model.within.df, within * of_region, within_df)
    if model.learning:
        df = weight.sum(axis=0) * (np.count_nonzero(weight, axis=0) > 1)
        variance = quotient(unit * (weight * squares).sum(axis=0), df)
        model.between = learn_trend(
            learn_prior(variance, df, level, clear),
            variance,
            df,
            level,
            hint,
            within_df * model.shared.freedom.share.max(),
            clear,
        )
    prior, prior_df = model.between.at(level, hint)
    return _Prior(
        np.where(unit > 0, np.maximum(quotient(prior, unit), floor), np.float32(1)), prior_df, floor, unit
    )


def _spread(
    squares: Values, weight: Values, counted: Values, prior: _Prior, model: Model
) -> tuple[Spread, tuple[Values, ...]]:
    """With each subject's family's part. `weight` is its degrees of freedom, and `counted` its say."""
    variance = Variance.of(
        column_dot(weight, squares), weight.sum(axis=0), prior.variance, prior.df, prior.floor
    )
    capped, kin = np.minimum(squares, np.sqrt(LARGEST_SQUARE)), counted * model.freedom.kin
    powers = counted, (second := capped * counted), capped * second
    parts = squares * kin, kin, *powers
    sums = np.array([power.sum(axis=0) for power in powers])
    return Spread(variance, sums), tuple(map(model.layout.families.shared, parts))
