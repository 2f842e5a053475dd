"""COPA, the outlier sum and PPST: three scores for whole genes, behind one permutation test."""

import functools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import SUBJECTS, document
from standout.errors import UnsuitableDesignError, option, require, require_choice
from standout.methods.comparators import outlier_sum as outlier_sum_method
from standout.methods.comparators import ppst as ppst_method
from standout.methods.comparators.permutation import OfTail, PermutationTest, Tail
from standout.methods.comparators.subject_values import subject_values
from standout.model.design import FEWEST_UNITS, Cohort
from standout.model.expression import Expression
from standout.model.scale import Block
from standout.model.store import Result, store
from standout.numerics import fdr
from standout.numerics.order import rank
from standout.numerics.status import Status

MOST_PERMUTATIONS = 100_000
SIGNS = {"up": (1,), "down": (-1,), "both": (1, -1)}
PERMUTATIONS = {
    "n_permutations": (
        "How many shuffles of the subjects' groups give the p-values. Where there are no more arrangements "
        "than this, all are used."
    ),
    "fdr_method": (
        'What gives the q-values: Benjamini-Hochberg ("bh"), Benjamini-Yekutieli ("by"), or '
        'Benjamini-Hochberg on p-values from all genes\' permutations ("pooled").'
    ),
}


class _Comparator(NamedTuple):
    """What sets a method apart. One without a `cutoff` calls no subjects."""

    name: str
    options: dict[str, Any]
    statistic: OfTail
    cutoff: OfTail | None = None
    direction: str = "both"
    standardise: bool = True
    fewest: int = FEWEST_UNITS


class _Inference(NamedTuple):
    n_permutations: int
    fdr_method: str
    seed: int


@document(SUBJECTS, PERMUTATIONS)
def copa(
    adata: AnnData,
    *,
    subject: str | None = "subject",
    region: str | None = "region",
    group: str | None = None,
    reference: str | None = None,
    percentile: float = 90,
    direction: Literal["up", "down", "both"] = "up",
    n_permutations: int = 1000,
    fdr_method: Literal["bh", "by", "pooled"] = "bh",
    seed: int = 0,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "copa",
) -> None:
    """Rank genes by a high percentile of the cases' robust z-scores (COPA).

    A subject's regions are reduced to their median.

    Parameters
    ----------
    adata
    subject
    region
    group
        The column of `obs` that parts cases from controls. Without it everyone is a case, and there are no
        p-values.
    reference
    percentile
        From 50 to 100. The published ones are 75, 90 and 95.
    direction
        "up", as published, "down" or "both".
    n_permutations
    fdr_method
    seed
    layer
    scale
    key_added

    Notes
    -----
    `var` gains `<key>_score`, `<key>_rank` and, with groups, `<key>_pvalues` and `<key>_qvalues`. No calls
    are made.

    The three methods `copa`, `outlier_sum` and `ppst` were published for one tissue. Each region is therefore
    centred on its median over all subjects, and a subject's value is its median over regions. A p-value is
    the share of shuffles of the groups that score at least as high. It assumes that cases and controls are
    exchangeable: a group with fewer regions is noisier, which counts as a difference. Pooled p-values can be
    far below 1 / `n_permutations`, but are valid only on average over genes.

    Bioconductor's package copa is a different method.

    References
    ----------
    tomlins2005

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.copa(adata, percentile=95)
    >>> hits = so.get.hits(adata, "copa")
    """
    require_choice("direction", direction, SIGNS)
    statistic = functools.partial(Tail.percentile, percent=_checked(percentile))
    options = {"percentile": percentile, "direction": direction}
    comparator = _Comparator("copa", options, statistic, direction=direction)
    cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
    inference = _inference(n_permutations, fdr_method, seed)
    _compare(adata, key_added, comparator, inference, cohort, Expression(adata, layer=layer, scale=scale))


@document(SUBJECTS, PERMUTATIONS)
def outlier_sum(
    adata: AnnData,
    *,
    subject: str | None = "subject",
    region: str | None = "region",
    group: str | None = None,
    reference: str | None = None,
    n_permutations: int = 1000,
    fdr_method: Literal["bh", "by", "pooled"] = "bh",
    seed: int = 0,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "outlier_sum",
) -> None:
    """Score genes by the sum of the cases' outlying z-scores.

    The calls are the cases in that sum, whatever the gene's p-value. A subject's regions are reduced to their
    median.

    Parameters
    ----------
    adata
    subject
    region
    group
        The column of `obs` that parts cases from controls. Without it everyone is a case, and there are no
        p-values.
    reference
    n_permutations
    fdr_method
    seed
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls` and `<key>_log2fc`. `var` gains `<key>_score`, `<key>_rank` and, with
    groups, `<key>_pvalues` and `<key>_qvalues`.

    References
    ----------
    tibshirani2007

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.outlier_sum(adata, group="group", reference="asymptomatic", n_permutations=100)
    >>> hits = so.get.hits(adata, "outlier_sum")
    """
    method = outlier_sum_method
    comparator = _Comparator(
        "outlier_sum", {}, method.statistic, method.cutoff, fewest=method.FEWEST_SUBJECTS
    )
    cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
    inference = _inference(n_permutations, fdr_method, seed)
    _compare(adata, key_added, comparator, inference, cohort, Expression(adata, layer=layer, scale=scale))


@document(SUBJECTS, PERMUTATIONS)
def ppst(
    adata: AnnData,
    *,
    subject: str | None = "subject",
    region: str | None = "region",
    group: str | None = None,
    reference: str | None = None,
    percentile: float = 95,
    n_permutations: int = 1000,
    fdr_method: Literal["bh", "by", "pooled"] = "bh",
    seed: int = 0,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "ppst",
) -> None:
    """Count each group's subjects beyond the other group's percentile (PPST).

    The calls are the cases that were counted, whatever the gene's p-value. A subject's regions are reduced to
    their median.

    Parameters
    ----------
    adata
    subject
    region
    group
        The column of `obs` that parts cases from controls. It is required.
    reference
    percentile
        From 50 to 100. The lower tail uses its mirror image.
    n_permutations
    fdr_method
    seed
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls` and `<key>_log2fc`. `var` gains `<key>_score`, `<key>_rank`,
    `<key>_pvalues` and `<key>_qvalues`.

    References
    ----------
    lyonsweiler2004

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.ppst(adata, group="group", reference="asymptomatic", n_permutations=100)
    >>> hits = so.get.hits(adata, "ppst")
    """
    if group is None:
        raise UnsuitableDesignError(
            f"PPST compares two groups. Pass {option('group')} and {option('reference')}."
        )
    statistic = functools.partial(ppst_method.statistic, percentile=_checked(percentile))
    cutoff = functools.partial(ppst_method.cutoff, percentile=percentile)
    comparator = _Comparator("ppst", {"percentile": percentile}, statistic, cutoff, standardise=False)
    cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
    inference = _inference(n_permutations, fdr_method, seed)
    _compare(adata, key_added, comparator, inference, cohort, Expression(adata, layer=layer, scale=scale))


def _checked(percentile: float) -> float:
    require(50 <= percentile <= 100, f"percentile must be from 50 to 100, not {percentile}.")
    return percentile


def _inference(n_permutations: int, fdr_method: str, seed: int) -> _Inference:
    require_choice("fdr_method", fdr_method, (*fdr.METHODS, "pooled"))
    require(
        n_permutations in range(1, MOST_PERMUTATIONS + 1),
        f"n_permutations must be a whole number from 1 to {MOST_PERMUTATIONS:,}, not {n_permutations}.",
    )
    require(
        isinstance(seed, int | np.integer) and seed >= 0, f"seed must be a whole number from 0, not {seed}."
    )
    return _Inference(int(n_permutations), fdr_method, seed)


def _compare(
    adata: AnnData,
    key: str,
    comparator: _Comparator,
    inference: _Inference,
    cohort: Cohort,
    expression: Expression,
) -> None:
    require(
        cohort.is_case.any(),
        f"Every subject is in the reference. Narrow {option('reference')}, so that some are cases.",
    )
    # Draws go to subjects by name, so that neither the order of samples nor that of categories matters.
    by_name = np.asarray(cohort.subjects.labels.argsort())
    is_case, back = cohort.is_case[by_name], np.argsort(by_name)
    draws = np.random.default_rng(inference.seed).random((len(by_name), inference.n_permutations), np.float32)
    test = PermutationTest(comparator.statistic, SIGNS[comparator.direction], is_case, draws)

    def prepare(block: Block) -> tuple[NDArray[Any], ...]:
        found = subject_values(
            cohort.cube(block.log2()),
            cohort.is_case,
            cohort.is_reference,
            fewest=comparator.fewest,
            standardise=comparator.standardise,
        )
        return found.values[by_name], found.status, found.log2fc

    def score(block: Block) -> tuple[NDArray[Any], ...]:
        values, status, log2fc = prepare(block)
        tails, pvalues = test.run(values, status == Status.TESTED)
        if comparator.cutoff is None:
            return status, tails, pvalues
        return status, tails, pvalues, test.calls(values, tails, comparator.cutoff)[back], log2fc

    status, tails, pvalues, *per_subject = expression.map(score)
    scores = tails.max(axis=0)
    genes = {"score": scores, "rank": rank(-scores)}
    if comparator.direction == "both":
        genes["score_up"], genes["score_down"] = tails
    if not is_case.all():
        genes["pvalues"] = pvalues
        if inference.fdr_method == "pooled":
            genes["pooled_pvalues"] = pvalues = _pooled(scores, test, expression, prepare)
        genes["qvalues"] = fdr.adjust(pvalues, "by" if inference.fdr_method == "by" else "bh")

    result = Result(status, genes=genes, rank_by=("rank", "-log2fc"))
    if per_subject:
        result.calls, result.cells = per_subject[0], {"log2fc": per_subject[1]}
    parameters = cohort.parameters | comparator.options | inference._asdict()
    name, units = comparator.name, cohort.subjects
    store(adata, key, result, method=name, units=units, expression=expression, parameters=parameters)


def _pooled(
    scores: NDArray[np.float64],
    test: PermutationTest,
    expression: Expression,
    prepare: Callable[[Block], tuple[NDArray[Any], ...]],
) -> NDArray[np.float64]:
    """The share of all genes' permuted scores that reach each score. A second pass spares keeping them."""
    distinct = np.unique(scores[~np.isnan(scores)])
    if not len(distinct):
        return scores.copy()

    def pool(block: Block) -> NDArray[np.int64]:
        values, status, _ = prepare(block)
        return test.pool(values, status == Status.TESTED, distinct)

    weights = expression.sum(pool)
    reaching = np.cumsum(weights[::-1])[::-1][1:] / weights.sum()
    return np.append(reaching, np.nan)[np.searchsorted(distinct, scores)]  # NaN sorts last.
