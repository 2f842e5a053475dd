"""Extreme Values Analysis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import SUBJECTS, document
from standout._settings import log
from standout.errors import UnsuitableDesignError, listing, option, require, require_choice
from standout.methods.published import eva as method
from standout.methods.published.eva_pvalues import KINDS, eva_pvalues
from standout.model.blocks import Blocks
from standout.model.design import Cohort
from standout.model.expression import Expression, matrix_of
from standout.model.scale import Block, Scale
from standout.model.store import Result, store
from standout.numerics import fdr
from standout.numerics.group_mean import group_mean
from standout.numerics.status import Status

SCREENING_REGIONS = 3
FILTERS = {
    "enough_values": Status.TOO_FEW_VALUES,
    "present": Status.NOT_PRESENT,
    "top_SD": Status.SD_NOT_IN_TOP,
    "fold_rule": Status.FAILS_FOLD_RULE,
    "SD_rule": Status.FAILS_SD_RULE,
    "confirmed": Status.NOT_CONFIRMED,
}


@document(SUBJECTS)
def eva(
    adata: AnnData,
    *,
    subject: str = "subject",
    region: str = "region",
    group: str | None = None,
    reference: str | None = None,
    present: str | None = None,
    detection_threshold: float | None = None,
    min_present: float = 0.5,
    top_sd: float = 0.05,
    fold: float = 3.0,
    n_sd: float = 1.5,
    min_regions: int = 2,
    screen_regions: Sequence[str] | None = None,
    confirm_regions: Sequence[str] | None = None,
    pvalue: str = "weakest",
    fdr_method: str = "bh",
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "eva",
) -> None:
    """Find subjects whose expression of a gene is extreme in every region, as Ernst et al. (2008) do.

    A gene must be present, and among the most variable, in each screening region. A subject must lie over
    `fold` and over `n_sd` reference SDs from the reference mean in each of those, and over `n_sd` SDs the
    same way in each confirming region. These rules alone make the calls; for error control see
    `subject_outliers`.

    Parameters
    ----------
    adata
    subject
    region
    group
    reference
    present
        A layer of detection calls: 0 absent and 1 present, or 0 absent, 1 marginal and 2 present.
    detection_threshold
        Instead of `present`, the value above which a gene is present, in the data's own units.
    min_present
        The share of each screening region's samples in which a gene must be present.
    top_sd
        The share of genes, by their SD among the cases, that pass the screen in each region.
    fold
        The fold change that a call needs in each screening region.
    n_sd
        The reference SDs that a call needs in every region.
    min_regions
        The regions that a subject needs in all.
    screen_regions
        By default three, as in the paper: those with the most subjects and, among equals, the first by name.
        If only `confirm_regions` is given, the rest.
    confirm_regions
        By default all that do not screen.
    pvalue
        `"weakest"`, or `"joint"` for the paper's figure, which is not a valid p-value.
    fdr_method
        `"bh"` (Benjamini-Hochberg) or `"by"` (Benjamini-Yekutieli).
    layer
    scale
    key_added

    Notes
    -----
    Stores the layer `<key>_calls` and, in `obsm`, every subject's p-value, q-value and fold change at each
    gene with a call. `so.get.filters` counts the genes left after each step, and `so.get.parameters` names
    the regions that were chosen to screen.

    References
    ----------
    ernst2008

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.eva(adata)
    >>> len(so.get.parameters(adata, "eva")["screen_regions"])
    3
    """
    require(0 < top_sd <= 1, f"top_sd is a share of genes, above 0 and up to 1, not {top_sd}.")
    require(0 <= min_present <= 1, f"min_present is a share of samples, from 0 to 1, not {min_present}.")
    require(fold >= 1, f"fold is a ratio of 1 or more, applied in both directions, not {fold}.")
    require(n_sd >= 0, f"n_sd cannot be negative: {n_sd}.")
    require(
        present is None or detection_threshold is None,
        f"Pass {option('present')} or {option('detection_threshold')}, not both.",
    )
    require_choice("pvalue", pvalue, KINDS)
    require_choice("fdr_method", fdr_method, fdr.METHODS)
    cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
    cohort.require_regions("EVA")
    if cohort.is_case.sum() < 2:
        raise UnsuitableDesignError(
            "EVA screens on the SD outside the reference, which needs two subjects or more. "
            f"Leave out {option('group')}, or use subject_outliers."
        )
    has_region = np.isin(np.arange(len(cohort.subjects) * len(cohort.regions)), cohort.cells)
    has_region = has_region.reshape(len(cohort.subjects), -1)
    if screen_regions is None:
        screen_regions = _default_screen(cohort, has_region.sum(axis=0), confirm_regions)
    screening, used = _region_roles(cohort, screen_regions, confirm_regions)
    require(2 <= min_regions <= used.sum(), f"min_regions must be from 2 to {used.sum()}, not {min_regions}.")
    expression = Expression(adata, layer=layer, scale=scale)

    spread = _screening_sd(expression, cohort, screening)
    if present is not None:
        shares = _called_share(adata, cohort, present)
    elif detection_threshold is not None:
        passes = np.less if expression.scale.name == "ct" else np.greater  # A lower Ct is more.
        shares = expression.map(
            lambda block: _share(cohort, block.raw, passes(block.raw, detection_threshold))
        )
    else:
        shares = np.ones((len(screening), 1))
    status = method.screen(spread, (shares >= min_present)[screening], top_sd, min_regions)
    screened = np.flatnonzero(status == Status.TESTED)
    rules = method.Rules(fold, n_sd, min_regions, screening[used])

    def examine(block: Block) -> tuple[NDArray[Any], ...]:
        cube = np.ascontiguousarray(cohort.cube(block.log2())[:, used])
        found = method.call(cube, cohort.is_reference, cohort.is_case, rules)
        pvalues = np.full(found.calls.shape, np.nan)
        if (reported := found.status == Status.TESTED).any():
            pvalues[:, reported] = eva_pvalues(cube[..., reported], cohort.is_reference, pvalue)
        return pvalues, *found

    pvalues, *parts = expression.map(examine, only=screened)
    found = method.Calls(*parts)
    status[screened] = found.status
    calls = np.zeros((len(cohort.subjects), adata.n_vars), np.int8)
    calls[:, screened] = found.calls

    genes_left = _genes_left(status)
    in_family = cohort.is_case & (has_region[:, used].sum(axis=1) >= min_regions)
    in_family &= has_region[:, screening].any(axis=1)
    n_tests = int(in_family.sum()) * genes_left["3_present"]
    reported = found.status == Status.TESTED
    qvalues = fdr.adjust(np.where(in_family[:, None], pvalues, np.nan), fdr_method, n_tests)
    table = {"pvalues": pvalues, "qvalues": qvalues, "log2fc": found.log2fc}
    table |= {"regions_supporting": found.regions_supporting, "regions_observed": found.regions_observed}
    result = Result(
        status,
        calls,
        called={name: np.ascontiguousarray(values[:, reported]) for name, values in table.items()},
        summary={"genes_left": genes_left, "n_tests": n_tests},
    )
    parameters = cohort.parameters | {
        "present": present,
        "detection_threshold": detection_threshold,
        "min_present": min_present,
        "top_sd": top_sd,
        "fold": fold,
        "n_sd": n_sd,
        "min_regions": min_regions,
        "screen_regions": screen_regions,
        "confirm_regions": confirm_regions,
        "pvalue": pvalue,
        "fdr_method": fdr_method,
    }
    store(
        adata,
        key_added,
        result,
        method="eva",
        units=cohort.subjects,
        expression=expression,
        parameters=parameters,
    )
    _explain_no_hits(genes_left)


def _screening_sd(
    expression: Expression, cohort: Cohort, screening: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Screening regions x genes, outside the reference. The other regions' samples are not touched."""
    samples = np.flatnonzero(screening[cohort.regions.codes])
    shape = len(cohort.subjects), np.count_nonzero(screening)
    cells = (
        cohort.subjects.codes[samples].astype(np.intp) * shape[1]
        + (screening.cumsum() - 1)[cohort.regions.codes[samples]]
    )

    def sd(block: Block) -> NDArray[np.float64]:
        cube = group_mean(block.log2(samples=samples), cells, int(shape[0] * shape[1])).reshape(*shape, -1)
        return method.mean_and_sd(cube, cohort.is_case)[1]

    return expression.map(sd)


def _default_screen(
    cohort: Cohort, n_subjects: NDArray[np.intp], confirm_regions: Sequence[str] | None
) -> list[str] | None:
    """The three fullest regions; None where there are no more, or where `confirm_regions` leaves some."""
    names = list(map(str, cohort.regions.labels))
    if len(names) <= SCREENING_REGIONS or (
        confirm_regions is not None
        and len(set(cohort.regions.positions(confirm_regions, "confirm_regions"))) < len(names)
    ):
        return None
    chosen = [name for _, name in sorted(zip(-n_subjects, names, strict=True))[:SCREENING_REGIONS]]
    log.info(f"EVA screens on {listing(chosen)}, and confirms on the other regions.")
    return chosen


def _region_roles(
    cohort: Cohort, screen_regions: Sequence[str] | None, confirm_regions: Sequence[str] | None
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which regions screen, and which take part at all."""
    every = np.arange(len(cohort.regions))
    screening, confirming = (
        np.isin(every, every if labels is None else cohort.regions.positions(labels, option))
        for labels, option in ((screen_regions, "screen_regions"), (confirm_regions, "confirm_regions"))
    )
    if screen_regions is None and confirm_regions is not None and not confirming.all():
        screening = ~confirming
    require(screening.any(), f"screen_regions is empty; choose from {listing(cohort.regions.labels)}.")
    return screening, screening | confirming


def _share(cohort: Cohort, values: NDArray[Any], detected: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Regions x genes: the share of the samples with a value in which the gene is detected."""
    return cohort.regions.mean(np.where(np.isnan(values), np.nan, detected)).round(9)


def _called_share(adata: AnnData, cohort: Cohort, layer: str) -> NDArray[np.float64]:
    calls = Blocks(matrix_of(adata, layer), Scale("linear"))
    codes = set().union(*calls.each(lambda block: set(np.unique(np.nan_to_num(block.raw)).tolist())))
    require(
        codes <= {0, 1, 2},
        f"The layer {layer!r} must hold calls: 0 absent, 1 present; or 0 absent, 1 marginal, 2 present.",
    )
    return calls.map(lambda block: _share(cohort, block.raw, block.raw >= max(1, *codes)))


def _genes_left(status: NDArray[np.uint8]) -> dict[str, int]:
    """Steps are numbered because h5ad does not keep the order of keys."""
    removed = [np.count_nonzero(status == code) for code in FILTERS.values()]
    left = len(status) - np.cumsum([0, *removed])
    return {
        f"{number}_{step}": int(left[number - 1]) for number, step in enumerate(["all", *FILTERS], start=1)
    }


def _explain_no_hits(genes_left: dict[str, int]) -> None:
    left = list(genes_left.values())
    if not left[-1]:
        last = left.index(0) - 1
        step = list(FILTERS)[last].replace("_", " ")
        log.info(f"EVA has no hits: the step '{step}' removed the last candidates ({left[last]:,}).")
