"""The report on one subject.

The page is given only what `Subject` holds, which is the subject's own values and summaries of the others.
"""

import math

import numpy as np
import pandas as pd
from anndata import AnnData

from standout import get
from standout.report._findings import Finding
from standout.report._names import GeneNames
from standout.report._packing import Json, as_column, packed
from standout.report._page import render
from standout.report._prose import MethodsText
from standout.report._quality import sample_checks
from standout.report._segments import segments
from standout.report._wording import text

MOST_CALLS = 300
NEAREST = 20
MOST_SEARCHED = 100_000
WIDEST_LOG2FC = 4
FEWEST_PEERS = 5  # The mean of fewer subjects' calls says too much about each.


class Subject:
    """`table` is the subject's ranking, and `samples` its samples, with the outcome of each of `checks`."""

    def __init__(self, finding: Finding, table: pd.DataFrame, label: str) -> None:
        self.label, self.table = label, table
        self.fdr = finding.about.parameters["fdr"]
        self.tested, self.calls = table[table["rank"].notna()], table[table["called"]]
        self.listed = self.tested.head(
            min(len(self.calls), MOST_CALLS) + NEAREST * (len(self.calls) <= MOST_CALLS)
        )
        is_limited = bool(finding.about.parameters.get("candidates"))
        self.candidates = table[table["qvalue"].notna() & is_limited]
        self.why_untested = finding.coverage.untested_units.get(label)

        is_own = (finding.samples["subject"] == label).to_numpy()
        self.checks = [
            check._replace(ran=check.ran[is_own], failed=check.failed[is_own])
            for check in sample_checks(finding)
        ]
        self.samples = finding.samples.loc[is_own, ["region", "left_out", "flagged", "odd_score"]]
        self.may_be_another = bool((finding.samples.loc[is_own, "swap_with"] != "").any())
        self.has_regions = len(finding.regions) > 1
        others = finding.burden["total"].drop(label, errors="ignore")
        self.usual_calls = others.mean() if len(others) >= FEWEST_PEERS else None

    @property
    def reach(self) -> int:
        """The whole number of doublings that the drawn ranges span on each side."""
        drawn = np.abs([*self.listed["log2fc"], *self.candidates["log2fc"]])
        return min(math.ceil(np.fmax.reduce(drawn, initial=1)), WIDEST_LOG2FC)

    @property
    def untested(self) -> list[tuple[str, int]]:
        counts = self.table["status"].value_counts().drop("tested", errors="ignore")
        return [(text("terms")["status"].get(status, status), count) for status, count in counts.items()]


def subject_page(adata: AnnData, key: str, subject: str) -> str:
    table = get.ranking(adata, key, subject, positions=True)
    finding, names = Finding(adata, key), GeneNames(adata)
    own = Subject(finding, table, str(subject))
    keys = [name for name, method in get.results(adata).items() if method == "segments"]
    # The scan reads every sample, so a segment could be that of a swapped sample's true owner.
    apart = [] if own.why_untested or own.may_be_another else [Finding(adata, name) for name in keys[:1]]
    return render(
        "subject.html",
        ["subject"],
        data=_data(own, names),
        subject=own,
        segments=segments(adata, apart, own.label),
        withholds_segments=bool(keys and not apart),
        noun=names.noun,
        about=finding.texts["about"],
        methods=MethodsText(adata, [finding, *apart], names, anonymous=True),
    )


def _data(subject: Subject, names: GeneNames) -> Json:
    """The whole ranking, for the search and the download."""
    table = subject.table.head(MOST_SEARCHED)
    columns = {
        name: packed(as_column(values))
        for name, values in table.drop(columns=["gene", "symbol", "position"]).items()
    }
    return {
        "genes": names.data(table["position"].to_numpy()),
        "subject": subject.label,
        "columns": columns,
        "nTested": len(subject.tested),
        "reasons": text("terms")["status"],
    }
