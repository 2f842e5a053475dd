"""Reasons for caution: the checks of the samples, and the calibration of p-values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from standout import get
from standout.report._findings import Finding
from standout.report._wording import number

NOTED_SHIFT = 0.5
NOTED_SPREAD = 1.5
FEWEST_GENES = 100  # Below this the subject test scores samples, but flags none.


class Check(NamedTuple):
    """`ran` and `failed` have a value for each `noun`. `why_not` explains those on which it did not run."""

    name: str
    noun: str
    ran: pd.Series
    failed: pd.Series
    why_not: str


class Flag(NamedTuple):
    """`label` names a sample or a whole tissue."""

    label: str
    where: str
    problem: str
    outcome: str


class Calibration(NamedTuple):
    """`median` is the p-value halfway down the list; `points` holds -log10 of expected and observed ones."""

    finding: Finding
    n_tests: int
    median: float
    points: list[list[float]]


class Quality:
    """The `checks` of the first result that makes any, and the `flags` that they raised."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.checks: list[Check] = []
        self.flags: list[Flag] = []
        for finding in findings:
            if "flagged" in finding.samples:
                self.checks, self.flags = sample_checks(finding), _sample_flags(finding)
                break
            if {"shift", "spread"} <= set(finding.samples):
                self.checks, self.flags = _tissue_checks(finding), _tissue_flags(finding)
                break


def sample_checks(finding: Finding) -> list[Check]:
    samples = finding.samples
    enough_genes = finding.about.record["shape"][1] >= FEWEST_GENES
    too_few = f"It needs {FEWEST_GENES} genes."
    if not enough_genes:
        no_swap_check = too_few
    elif finding.about.parameters.get("against"):
        no_swap_check = "It needs other subjects' samples, which a saved reference does not hold."
    elif samples.groupby("subject", observed=True)["region"].nunique().max() < 2:
        no_swap_check = "It compares a subject's regions, and each subject has only one."
    else:
        no_swap_check = "It needs a second region of the subject, and subjects that can be told apart."
    return [
        Check(
            "Odd as a whole",
            "sample",
            samples["odd_score"].notna() & enough_genes,
            samples["odd_sample"],
            "The test could not use them." if enough_genes else too_few,
        ),
        Check(
            "Swapped with another subject",
            "sample",
            samples["swap_score"].notna(),
            samples["swap_with"] != "",
            no_swap_check,
        ),
        *_sex_check(finding),
    ]


def _sex_check(finding: Finding) -> list[Check]:
    """Empty for a result that did not infer sex."""
    if not finding.about.parameters.get("by_sex"):
        return []
    samples = finding.samples
    failed = samples.get("sex_finding", pd.Series("", samples.index)) != ""
    ran = failed | samples.get("sex_checked", False)
    return [
        Check("Unexpected sex", "sample", ran, failed, "It needs Y genes or XIST that are clearly on or off.")
    ]


def _tissue_checks(finding: Finding) -> list[Check]:
    tissues = finding.samples.drop_duplicates("tissue")
    shift, spread = tissues["shift"], tissues["spread"]
    ran = pd.Series(~tissues["tissue"].isin(list(finding.coverage.untested_units)), tissues.index)
    checks = []
    if finding.about.parameters["normalize"]:
        checks += [
            Check("Higher or lower in most genes", "tissue", ran, shift.abs() > NOTED_SHIFT, "No values."),
            Check("Noisier than the others", "tissue", ran, spread > NOTED_SPREAD, "No values."),
        ]
    if "resembles" in (samples := finding.samples):
        why_not = "It needs a replicate from another donor, and 200 well-expressed genes."
        checks.append(
            Check("Like another tissue", "sample", samples["compared"], samples["resembles"] != "", why_not)
        )
    return checks


def _sample_flags(finding: Finding) -> list[Flag]:
    samples = finding.samples
    flags = []
    for name, sample in samples[samples["flagged"]].iterrows():
        problem = (
            f"Looks like subject {sample['swap_with']}: a likely swap"
            if sample["swap_with"]
            else f"Odd as a whole: {number(sample['odd_score'], 2)} times the usual noise"
        )
        where = f"{sample['subject']}, {sample['region']}" if finding.about.parameters["region"] else ""
        flags.append(Flag(str(name), where, problem, _outcome(sample)))
    for name, other in samples.get("copy_of", {}).items():
        if other:
            flags.append(Flag(str(name), "", f"All but equals a sample of {other}", "Taken as relatives"))
    return flags


def _outcome(sample: pd.Series) -> str:
    return "Left out of the test" if sample["left_out"] else "Kept in the test"


def _tissue_flags(finding: Finding) -> list[Flag]:
    flags = []
    if "resembles" in (samples := finding.samples):
        for name, sample in samples[samples["resembles"] != ""].iterrows():
            problem = f"Much closer to {sample['resembles']} than to its own replicates"
            flags.append(Flag(str(name), sample["tissue"], problem, _outcome(sample)))
    for label, shift, spread in finding.samples[["tissue", "shift", "spread"]].drop_duplicates().to_numpy():
        if abs(shift) > NOTED_SHIFT:
            problem = f"Most genes are {number(2 ** abs(shift), 2)}-fold {'higher' if shift > 0 else 'lower'}"
            flags.append(Flag(label, "", problem, "Rescaled before the test"))
        if spread > NOTED_SPREAD:
            problem = f"Genes scatter {number(spread, 2)} times as widely as in other tissues"
            flags.append(Flag(label, "", problem, "Needs a larger change for a call"))
    return flags


def calibration(adata: AnnData, finding: Finding) -> Calibration | None:
    """None unless every test has a p-value that chance spreads evenly, unlike those of a margin."""
    if finding.about.record.get("test") == "margin" or finding.stands_apart:
        return None
    table = get.quantiles(adata, finding.key)
    if table.empty:
        return None
    median = np.interp(0.5, table["expected"], table["observed"])
    points = -np.log10(np.maximum(table[["expected", "observed"]].to_numpy(), np.finfo(np.float32).tiny))
    return Calibration(finding, int(table["rank"].iloc[-1]), float(median), points.round(3).tolist())
