"""Known outliers, planted in real data."""

from typing import Any, NamedTuple

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import SUBJECTS, document
from standout.errors import require, require_choice
from standout.model.design import Cohort, tissues
from standout.model.expression import Expression
from standout.model.labels import Grouping
from standout.model.scale import LOG2_UNITS, Block, Scale

_JITTER = 0.25
_DECOY_LOG2 = 3

Indices = NDArray[np.intp]


class _Changes(NamedTuple):
    """Which samples and genes move, up (+1) or down (-1), and how far in log2."""

    cells: tuple[Indices, Indices]
    signs: Indices
    size: NDArray[np.float64] | float


@document(SUBJECTS)
def plant(
    adata: AnnData,
    *,
    unit: str = "subject",
    fold: float = 2,
    share: float = 0.02,
    decoy_share: float = 0.02,
    remove_real: bool = True,
    subject: str | None = "subject",
    region: str | None = "region",
    group: str | None = None,
    reference: str | None = None,
    layer: str | None = None,
    scale: str = "auto",
    seed: int = 0,
) -> AnnData:
    """A copy of the data, in memory and on the same scale, with outliers for `so.tl.compare_methods`.

    Parameters
    ----------
    adata
    unit
        "subject" or "tissue". In each chosen gene, all samples of one such unit move up or down.
    fold
        By how much. In each sample, log2(fold) is multiplied by 1 + log2(max(0.25, 1 + 0.25 Z)) / 2, for a
        standard normal Z.
    share
        The share of genes that get an outlier.
    decoy_share
        The share of genes in which a single sample moves 8-fold instead. A decoy is not an outlier, so only
        units with several samples get one.
    remove_real
        Real outliers would count as false. For subjects, this shuffles who is who in each region (and group),
        so that no two regions of a donor stay together unless there are more regions than subjects. Each
        sample keeps its noise and covariates. For tissues, it keeps the flatter half of the genes.
    subject
    region
    group
        The column of `obs` that parts cases from controls. With it, only cases get outliers.
    reference
    layer
    scale
    seed

    Returns
    -------
    anndata.AnnData
        Samples x genes, with +1 or -1 in the int8 layer "truth", and the design in `uns["planted"]`.

    Examples
    --------
    >>> planted = so.datasets.plant(so.datasets.flu(), fold=4)
    >>> scores = so.tl.compare_methods(planted, ["subject_outliers", "median_z"])
    """
    require_choice("unit", unit, ("subject", "tissue"))
    require(fold > 1, "fold must be above 1. Outliers go both up and down by it.")
    require(
        share > 0 and decoy_share >= 0 and share + decoy_share <= 1,
        "share must be positive, and with decoy_share at most 1.",
    )
    expression = Expression(adata, layer=layer, scale=scale)
    raw, movable = expression.map(_values_and_movable)
    obs, var, rng = adata.obs.copy(), adata.var, np.random.default_rng(seed)
    design: dict[str, Any] = {"scale": expression.scale.name}
    if unit == "subject":
        cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
        units, eligible = cohort.subjects, cohort.is_case
        design |= cohort.parameters
        if remove_real and subject is not None:
            units = _deranged(rng, cohort)
            obs[subject] = obs[subject].array.take(cohort.subjects.first_samples[units.codes])
    else:
        units = tissues(adata, region)
        eligible = np.ones(len(units), bool)
        design["region"] = units.column
        if remove_real:
            genes = _flatter_half(units.mean(expression.scale.to_log2(raw)))
            raw, movable, var = raw.take(genes, 1), movable.take(genes, 1), var.iloc[genes]

    members = [np.flatnonzero(units.codes == code) for code in np.flatnonzero(eligible)]
    can_move = np.array([movable[samples].any(0) for samples in members])
    genes = rng.permutation(np.flatnonzero(can_move.any(0)))
    require(len(genes), "No gene has a value above zero to plant an outlier in.")
    n_outliers = max(round(share * len(genes)), 1)
    outliers = _outliers(rng, genes[:n_outliers], members, can_move, fold)
    decoys = _decoys(rng, genes[n_outliers:][: round(decoy_share * len(genes))], members)
    truth = np.zeros(raw.shape, np.int8)
    truth[outliers.cells] = outliers.signs
    for cells, signs, size in (outliers, decoys):
        raw[cells] = _multiplied(raw[cells], (signs * size).astype(np.float32), expression.scale)
    uns = {"planted": {option: "" if value is None else value for option, value in design.items()}}
    uns |= {name: adata.uns[name] for name in adata.uns.keys() & {"log1p"}}
    return AnnData(raw, obs=obs, var=var.copy(), uns=uns, layers={"truth": truth})


def _values_and_movable(block: Block) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """A zero cannot be multiplied into an outlier."""
    values = block.raw.astype(np.promote_types(block.raw.dtype, np.float32), copy=False)
    return values, block.linear(values.dtype) > 0


def _deranged(rng: np.random.Generator, cohort: Cohort) -> Grouping:
    """The subjects, renamed among those with the same region and role. Replicates stay together.

    Region by region, a random assignment of least cost keeps a donor from a name that it already has.
    """
    from scipy.optimize import linear_sum_assignment

    subjects = cohort.subjects
    strata = 2 * cohort.regions.codes + cohort.is_reference[subjects.codes]
    codes = subjects.codes.copy()
    met = np.zeros((len(subjects), len(subjects)), np.float32)
    for stratum in np.unique(strata):
        donors, which = np.unique(codes[strata == stratum], return_inverse=True)
        cost = met[np.ix_(donors, donors)] + rng.random((len(donors), len(donors))) / len(donors)
        names = donors[linear_sum_assignment(cost)[1]]
        met[donors, names] += 1
        codes[strata == stratum] = names[which]
    return Grouping(subjects.role, subjects.column, subjects.labels, codes)


def _flatter_half(log2: NDArray[np.float64]) -> Indices:
    """Among the genes that vary at all, by their range."""
    ranges = np.fmax.reduce(log2) - np.fmin.reduce(log2)
    require((ranges > 0).any(), "No gene varies between the tissues.")
    return np.flatnonzero((ranges > 0) & (ranges <= np.median(ranges[ranges > 0])))


def _outliers(
    rng: np.random.Generator, genes: Indices, members: list[Indices], can_move: NDArray[np.bool_], fold: float
) -> _Changes:
    """In each of the genes, all the samples of one of the units that can move there."""
    samples, signs, deviates = [], [], []
    for possible in can_move.T[genes]:
        units = possible.nonzero()[0]
        samples.append(members[units[rng.integers(len(units))]])
        signs.append(rng.integers(2))
        deviates.append(rng.standard_normal(len(samples[-1])))
    jitter = np.log2(np.maximum(1 + _JITTER * np.concatenate(deviates), _JITTER)) / 2
    lengths = list(map(len, samples))
    cells = np.concatenate(samples), genes.repeat(lengths)
    return _Changes(cells, 2 * np.repeat(signs, lengths) - 1, np.log2(fold) * (1 + jitter))


def _decoys(rng: np.random.Generator, genes: Indices, members: list[Indices]) -> _Changes:
    """In each of the genes, one sample of a unit that has several."""
    several = [samples for samples in members if len(samples) > 1]
    genes = genes if several else genes[:0]
    samples, signs = np.empty((2, len(genes)), np.intp)
    for turn in range(len(genes)):
        signs[turn], own = rng.integers(2), several[rng.integers(len(several))]
        samples[turn] = own[rng.integers(len(own))]
    return _Changes((samples, genes), 2 * signs - 1, _DECOY_LOG2)


def _multiplied(raw: NDArray[Any], log2_change: NDArray[np.float32], scale: Scale) -> NDArray[Any]:
    if scale.name == "ct":
        return raw - log2_change
    if scale.name in LOG2_UNITS:
        unit = LOG2_UNITS[scale.name]
        linear = np.exp2(raw.astype(float) * unit) - scale.offset
        return np.log2(linear * np.exp2(log2_change) + scale.offset) / unit
    multiplied = raw * np.exp2(log2_change)
    return multiplied.round() if scale.name == "counts" else multiplied
