"""The report on one subject.

The page is given only what `Subject` holds, which is the subject's own values and summaries of the others.
"""

import functools
import math

import numpy as np
import pandas as pd
from anndata import AnnData

from standout import get
from standout.report._candidates import candidates
from standout.report._explanations import explanations
from standout.report._findings import Finding, stands_apart
from standout.report._names import GeneNames
from standout.report._packing import Json, as_column, packed
from standout.report._page import render
from standout.report._prose import MethodsText
from standout.report._quality import sample_checks
from standout.report._regions import SingleRegions, single_regions
from standout.report._segments import segments
from standout.report._wording import text

MOST_CALLS = 300
NEAREST = 20
MOST_SEARCHED = 100_000
WIDEST_LOG2FC = 4
FEWEST_PEERS = 5  # The mean of fewer subjects' calls says too much about each.


class Subject:
    """`table` is the subject's ranking, and `samples` its samples, with the outcome of each of `checks`."""

    def __init__(self, adata: AnnData, finding: Finding, table: pd.DataFrame, label: str) -> None:
        self.label, self.table, self._finding = label, table, finding
        self.fdr = finding.about.parameters["fdr"]
        self.tested, self.calls = table[table["rank"].notna()], table[table["called"]]
        self.listed = self.tested.head(
            min(len(self.calls), MOST_CALLS) + NEAREST * (len(self.calls) <= MOST_CALLS)
        )
        self.candidates = _candidates(adata, finding, table, label)
        self.why_untested = finding.coverage.untested_units.get(label)

        is_own = (finding.samples["subject"] == label).to_numpy()
        self.checks = [
            check._replace(ran=check.ran[is_own], failed=check.failed[is_own])
            for check in sample_checks(finding)
        ]
        self.samples = finding.samples[is_own].filter(
            ["region", "left_out", "flagged", "odd_score", "likeness", "sex"]
        )
        self.may_be_another = bool((finding.samples.loc[is_own, "swap_with"] != "").any())
        self.seems_member = label in finding.seeming_members
        self.has_regions = len(finding.regions) > 1
        others = finding.burden["total"].drop(label, errors="ignore")
        self.was_subset = finding.was_subset
        self.is_limited = bool(finding.about.parameters.get("candidates"))
        self.against = finding.about.parameters.get("against")
        self.usual_calls = others.mean() if len(others) >= FEWEST_PEERS and not self.against else None

    @functools.cached_property
    def reach(self) -> int:
        """The whole number of doublings that the drawn ranges span on each side."""
        drawn = np.abs([*self.listed["log2fc"], *self.candidates["log2fc"]])
        return min(math.ceil(np.fmax.reduce(drawn, initial=1)), WIDEST_LOG2FC)

    @property
    def typical_fold(self) -> float:
        """The study's detectable fold in a typical expressed gene, allowing for this subject's own noise."""
        genes, fold = self._finding.genes, self._finding.about.record.get("detectable_fold", np.nan)
        if "spread" not in genes:
            return float(self.tested["detectable_fold"].median())
        noise = self.tested["spread"] / genes["spread"].to_numpy()[self.tested["position"]]
        return float(fold ** noise.median())

    @property
    def kinds(self) -> list[str]:
        """The terms for the kinds of its calls."""
        return [f"kind_{kind}" for kind in dict.fromkeys(self.calls.get("kind", []))]

    @property
    def untested(self) -> list[tuple[str, int]]:
        counts = self.table["status"].value_counts().drop("tested", errors="ignore")
        return [(text("terms")["status"].get(status, status), count) for status, count in counts.items()]


def _candidates(adata: AnnData, finding: Finding, table: pd.DataFrame, label: str) -> pd.DataFrame:
    """The rows of the subject's own candidates, or of a list that holds for all, with a `result`."""
    if "candidate" in table:
        own = candidates(adata, finding).set_index("position")
        own = own[own["subject"] == label]
        ranked = table.drop(columns="qvalue").set_index("position")
        measured = own.loc[own.index >= 0, ["qvalue", "result"]].join(ranked)
        return pd.concat([measured, own[own.index < 0]])
    names = finding.about.parameters.get("candidates") or []
    is_named = table["gene"].isin(names) | table["symbol"].isin(names)
    rows = table[is_named | (table["qvalue"].notna() & bool(names))]
    return rows.assign(
        result=np.select([rows["called"], rows["rank"].notna()], ["called", "not called"], "not tested")
    )


def subject_page(adata: AnnData, key: str, subject: str) -> str:
    table = get.ranking(adata, key, subject, positions=True)
    finding, names = Finding(adata, key), GeneNames(adata)
    own = Subject(adata, finding, table, str(subject))
    others = [Finding(adata, name) for name in get.results(adata) if stands_apart(get.describe(adata, name))]
    # The scan may have read a swapped sample, and so have found a segment of that sample's true owner.
    in_doubt = own.why_untested or own.may_be_another
    apart = [] if in_doubt else others
    regions = single_regions(apart, own.label) if own.samples["region"].nunique() > 1 else None
    return render(
        "subject.html",
        ["subject"],
        data=_data(own, names, regions),
        subject=own,
        explained=explanations(adata, finding, own.label),
        segments=segments(adata, apart, own.label),
        single_regions=regions,
        withholds=bool(in_doubt and others),
        noun=names.noun,
        about=finding.texts["about"],
        methods=MethodsText(adata, [finding, *apart], names, anonymous=True),
    )


def _data(subject: Subject, names: GeneNames, regions: SingleRegions | None) -> Json:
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
        "inRegions": [] if regions is None else _in_regions(regions.rows, table),
        "reasons": text("terms")["status"],
    }


def _in_regions(rows: pd.DataFrame, table: pd.DataFrame) -> list[tuple[int, str, float]]:
    """Each unconfirmed call: its gene's row in the table, its region and its change."""
    genes = pd.Index(table["position"]).get_indexer(rows["position"])
    return list(zip(genes.tolist(), rows["region"], rows["log2fc"].tolist(), strict=True))
