"""Outliers in one region of a subject, which its other regions do not confirm."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from standout.report._findings import Finding


class SingleRegions(NamedTuple):
    key: str
    about: str
    rows: pd.DataFrame


def single_regions(findings: Sequence[Finding], subject: str | None = None) -> SingleRegions | None:
    """The unconfirmed calls, of one subject or of all; None if they were not sought."""
    finding = next((finding for finding in findings if finding.by_sample), None)
    if finding is None:
        return None
    rows = finding.rows[finding.rows["kind"] == "unconfirmed"]
    return SingleRegions(
        finding.key, finding.texts["about"], rows if subject is None else rows[rows["subject"] == subject]
    )
