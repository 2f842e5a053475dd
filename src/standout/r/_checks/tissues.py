"""AIC calls and entropies against the published R function, and Sprent's rule against base R."""

import functools
import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.errors import option, require
from standout.methods.published.aic import PENALTY, most_outliers
from standout.model.rounding import largest_error
from standout.r._checks.comparison import Check, Comparison
from standout.r._checks.rerun import Rerun
from standout.r._session import package_version
from standout.r._to_r import compute

ENTROPY_TOLERANCE = 1e-9
SCORE_TOLERANCE = 1e-6  # Scores are stored in single precision.

TIES = "the reference splits equal values, or lets rounding choose between equally good sets of outliers"
ENTROPY_FAULTS = {
    "zeros": "TCC drops zeros first",
    "at_biweight": "TCC returns 0 when a value equals the biweight",
    "not_positive": "TCC returns the largest entropy when the values sum to 0 or less",
}


def aic_checks(rerun: Rerun) -> Iterator[Check]:
    source = rerun.aic_source
    script = None if source is None else source.read_text("utf-8-sig", errors="replace")

    def version() -> str:
        if source is None:
            return package_version("TCC")
        return f"sha256 {hashlib.sha256(source.read_bytes()).hexdigest()[:8]}"

    @functools.cache
    def answers() -> dict[str, NDArray[Any]]:
        values = rerun.tissue_values
        limits = most_outliers(np.isfinite(values).sum(axis=0), rerun.stored.parameters["n_max"])
        digest = hashlib.sha256(values.tobytes() + limits.tobytes()).digest()
        if digest not in rerun.aic_answers:
            rerun.aic_answers[digest] = compute("published_aic", values, limits, script)
        return rerun.aic_answers[digest]

    def calls() -> Comparison:
        penalty = rerun.stored.parameters["penalty"]
        require(
            np.isclose(penalty, PENALTY, rtol=1e-12, atol=0),
            f"The published function has no {option('penalty', penalty)}.",
        )
        codes = rerun.stored.units.codes
        theirs = answers()["calls"]
        ours = rerun.layer("calls")
        differing = np.flatnonzero((ours != theirs[codes]).any(axis=0) & ~np.isnan(theirs[0]))
        untied = np.full(theirs.shape, np.nan)
        untied[:, differing] = compute(
            "aic_ties",
            rerun.tissue_values[:, differing],
            theirs[:, differing],
            answers()["limits"][differing],
        )["calls"]
        unanswered = {
            "the function's built-in limit differs for their number of tissues": np.isnan(theirs[0])
        }
        return Comparison(
            rerun.gene_names, ours, theirs[codes], 0, departures={TIES: untied[codes]}, unanswered=unanswered
        )

    def entropies() -> Comparison:
        require("entropy" in answers(), "This function gives no entropies. TCC::ROKU does.")
        return compare_entropies(rerun, answers())

    reference = "TCC::ROKU" if source is None else source.name
    yield Check("calls", reference, version, calls)
    if rerun.stored.record["method"] == "roku":
        yield Check("entropies, biweight", reference, version, entropies)


def compare_entropies(rerun: Rerun, answers: dict[str, NDArray[Any]]) -> Comparison:
    """`answers` holds TCC's values. Those that its faults touch are recomputed from its own biweight."""
    names = ("entropy", "plain_entropy", "biweight")
    values = rerun.tissue_values
    theirs = np.array([answers[name] for name in names])
    right = compute("entropy_faults", values, answers["entropy"], answers["biweight"])
    negative = np.zeros(theirs.shape, bool)
    negative[1] = (values < 0).any(axis=0)
    return Comparison(
        rerun.gene_names,
        np.array([rerun.per_gene(name) for name in names]),
        theirs,
        ENTROPY_TOLERANCE,
        departures={fault: right[name] for name, fault in ENTROPY_FAULTS.items()},
        unanswered={
            "plain entropy is undefined for negative values": negative,
            "too few tissues": np.isnan(values).all(axis=0),
        },
    )


def sprent_checks(rerun: Rerun) -> Iterator[Check]:
    @functools.cache
    def answers() -> dict[str, NDArray[Any]]:
        found = compute("sprent", rerun.tissue_values, rerun.stored.parameters["k"])
        return {name: values[rerun.stored.units.codes] for name, values in found.items()}

    def calls() -> Comparison:
        return Comparison(rerun.gene_names, rerun.layer("calls"), answers()["calls"], 0)

    def scores() -> Comparison:
        theirs = answers()["score"]
        rounding = largest_error("score", theirs, rerun.stored.record.get("rounded"))
        unit = np.fmax(abs(theirs), 1) + (answers()["calls"] == 0) * rounding / SCORE_TOLERANCE
        return Comparison(rerun.gene_names, rerun.layer("score"), theirs, SCORE_TOLERANCE, unit)

    version = functools.partial(package_version, "stats")
    yield Check("calls", "stats::mad", version, calls)
    yield Check("scores", "stats::mad", version, scores)
