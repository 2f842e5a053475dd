"""Outliers in one region of a subject, which its other regions do not confirm."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from standout.report._findings import Finding


class SingleRegions(NamedTuple):
    """`rows` are hits of the result `key`, and `about` explains its method."""

    key: str
    about: str
    rows: pd.DataFrame

    @property
    def by_gene(self) -> pd.DataFrame:
        """The best row of each subject's gene, with the count of its `other_regions`."""
        same = self.rows.groupby(["subject", "position", "direction"])
        return self.rows.assign(other_regions=same["region"].transform("size") - 1)[same.cumcount() == 0]


def single_regions(findings: Sequence[Finding], subject: str | None = None) -> SingleRegions | None:
    """The unconfirmed calls, of one subject or of all; None if they were not sought."""
    finding = next((finding for finding in findings if finding.by_sample), None)
    if finding is None:
        return None
    rows = finding.rows[finding.rows["kind"] == "unconfirmed"]
    return SingleRegions(
        finding.key, finding.texts["about"], rows if subject is None else rows[rows["subject"] == subject]
    )
