"""Likely deletions and duplications, each with a sketch of the genes in and around it."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from standout import get
from standout.report._findings import Finding

MOST_LISTED = 500
MOST_SKETCHED = 20
MOST_POINTS = 60
FEWEST_FLANKING = 12


class Segments(NamedTuple):
    """`rows` are the best of `total` rows of `get.hits`, with a `place`, a list of `genes` and a `sketch`.

    `placed_by` names the source of the genes' positions, if it was recorded.
    """

    about: str
    placed_by: str
    total: int
    rows: list[dict[str, Any]]


def segments(adata: AnnData, findings: Sequence[Finding], subject: str | None = None) -> Segments | None:
    """Those of one subject or of all; None if they were not sought."""
    finding = next((finding for finding in findings if finding.about.traits.finds_segments), None)
    if finding is None:
        return None
    table = get.hits(adata, finding.key)
    if subject is not None:
        table = table[table["subject"] == subject]
    genome = functools.cache(lambda label: get.genome(adata, label, key=finding.key))
    rows = [
        row
        | {
            "place": row["band"] or f"chromosome {row['chromosome']}",
            "genes": row["genes"].split(","),
            "sketch": _sketch(genome(row["subject"]), row) if number < MOST_SKETCHED else [],
        }
        for number, row in enumerate(table.head(MOST_LISTED).to_dict("records"))
    ]
    placed_by = adata.uns.get("annotation", {}).get("source", "")
    return Segments(finding.texts["about"], placed_by, len(table), rows)


def _sketch(genome: pd.DataFrame, segment: dict[Any, Any]) -> list[tuple[float, float, bool]]:
    """Points in gene order: x from 0 to 1, y from -1 to 1, and whether the point is in the segment."""
    genes = genome[genome["chromosome"] == segment["chromosome"]]
    inside = genes["start"].between(segment["start"], segment["end"]).to_numpy()
    if not inside.any():
        return []
    places = np.flatnonzero(inside)
    flank = max(len(places), FEWEST_FLANKING)
    shown = np.arange(max(places[0] - flank, 0), min(places[-1] + flank + 1, len(genes)))
    heights = genes["log2fc"].to_numpy() / (2 * abs(segment["log2fc"]))
    bins = np.array_split(shown, min(len(shown), MOST_POINTS))
    return [
        (
            (number + 0.5) / len(bins),
            float(np.clip(heights[own].mean(), -1, 1)),
            bool(inside[own].mean() >= 0.5),
        )
        for number, own in enumerate(bins)
    ]
