"""The q-values of any result against base R."""

import functools
from collections.abc import Iterator

import numpy as np

from standout import get
from standout.model.rounding import PROBABILITIES, largest_error
from standout.model.stored import Stored
from standout.r._checks.comparison import Check, Comparison
from standout.r._checks.rerun import Rerun
from standout.r._session import package_version
from standout.r._to_r import compute

TOLERANCE = 1e-6  # Relative. Some methods store single precision.


def fdr_checks(rerun: Rerun) -> Iterator[Check]:
    if "test" in rerun.stored.record:  # The tissue test adjusts p-values of gaps, or weighted ones.
        return
    if rerun.stored.record["method"] == "region_outliers" or _has_own_families(rerun.stored):
        return
    if any("qvalues" in rerun.stored.names(slot) for slot in ("layers", "called", "var")):
        version = functools.partial(package_version, "stats")
        yield Check("q-values", "stats::p.adjust", version, lambda: _compare(rerun))


def _has_own_families(stored: Stored) -> bool:
    """Whether each subject's p-values were adjusted apart from the others'."""
    return bool(stored.parameters.get("against")) or "candidates" in stored.record


def _compare(rerun: Rerun) -> Comparison:
    """A q-value depends on all the others, so every one is compared."""
    stored = rerun.stored
    rerun.require_all("genes")
    if "qvalues" in stored.names("var"):
        adjusted = "pooled_pvalues" if "pooled_pvalues" in stored.names("var") else "pvalues"
        pvalues, ours = (stored.read("var", name).to_numpy(float) for name in (adjusted, "qvalues"))
    else:
        rerun.require_all("samples")
        pvalues, ours = (
            get.values(stored.adata, stored.key, name).to_numpy() for name in ("pvalues", "qvalues")
        )
    family, least = ~np.isnan(ours), pvalues
    if weighted := "weight" in stored.names("var"):
        pvalues = np.minimum(pvalues / stored.read("var", "weight").to_numpy(), 1)
    method = "by" if "by" in map(stored.parameters.get, ("fdr_method", "correction")) else "bh"
    theirs = np.full(ours.shape, np.nan)
    if family.any():
        n_tests = stored.record.get("n_tests", family.sum())
        theirs[family] = compute("adjusted", pvalues[family], method, n_tests)["qvalues"]
    if weighted:  # A gene with several carriers is searched again by itself, which can only lower q.
        recurrent = np.count_nonzero(ours <= stored.parameters["fdr"], axis=0) > 1
        theirs = np.maximum(theirs, least)
        theirs = np.where(recurrent, np.minimum(ours, theirs), theirs)
    smallest = np.finfo(np.float32).tiny
    grade, larger = stored.record.get("rounded"), np.fmax(ours, theirs)
    rounding = sum(largest_error(name, larger, grade) for name in PROBABILITIES)
    unit = np.fmax(theirs, smallest) + rounding / TOLERANCE
    return Comparison(stored.adata.var_names, ours, theirs, TOLERANCE, unit)
