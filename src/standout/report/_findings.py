"""One stored result, with the rows and counts that the page shows of it."""

import functools
import re

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout import get
from standout.report._coverage import Coverage
from standout.report._wording import text

NEAREST = 20
TOP_GENES = 6


def stands_apart(about: get.Description) -> bool:
    """Whether its calls are not of one gene across one subject's regions, and so match no other method's."""
    return about.unit == "sample" or about.traits.finds_segments


class Finding:
    """`kind` says what `rows` holds, best first.

    It is "calls"; "ranking", the genes of a method that makes no calls; or "nearest", the smallest p-values
    of a method that called nothing.
    """

    def __init__(self, adata: AnnData, key: str) -> None:
        self.key = key
        self.about = about = get.describe(adata, key)
        self.by_sample = about.unit == "sample"
        self.unit = "subject" if self.by_sample else about.unit
        # What there is for each subject or tissue at every gene.
        self.genome_wide = [] if self.by_sample else about.genome_wide
        self.wording = about.method if about.method in text("methods") else "other"
        self.texts = text("methods")[self.wording]
        self.name = about.title if key == about.method else f"{about.title} ({key})"
        self.samples = get.samples(adata, key)
        self.labels = self.samples[self.unit].cat.categories
        self.genes = get.genes(adata, key)
        self.regions = self.samples["region"].cat.categories if "region" in self.samples else pd.Index([])
        self.coverage = Coverage(
            self.unit,
            self.samples,
            self.genes,
            get.pvalues(adata, key) if "pvalues" in self.genome_wide else None,
        )
        self.stands_apart = stands_apart(about)
        self.was_subset = tuple(about.record["shape"]) != adata.shape

        rows = get.hits(adata, key, positions=True)
        self.kind = "calls" if about.makes_calls else "ranking"
        self.n_calls = len(rows) if about.makes_calls else 0
        if rows.empty and "pvalues" in self.genome_wide:
            self.kind, rows = "nearest", self._nearest(adata)
        self.rows = rows.drop(columns=[name for name in rows if re.fullmatch(r"mean_\d+|priority", name)])
        self.positions = rows["position"].to_numpy(np.intp)
        if self.kind == "calls" and self.unit == "tissue" and "sharing" not in rows:
            alone = ~self.rows.duplicated(["position", "direction"], keep=False)
            self.rows["sharing"] = np.where(alone, "specific", "shared")

    @functools.cached_property
    def units(self) -> NDArray[np.intp]:
        """Each row's subject or tissue, as its place in `labels`."""
        return self.labels.get_indexer(self.rows[self.unit])

    @functools.cached_property
    def is_up(self) -> NDArray[np.bool_]:
        return (self.rows["direction"] == "up").to_numpy(bool)

    @functools.cached_property
    def burden(self) -> pd.DataFrame:
        """The calls `up`, `down` and in `total` of each tested subject or tissue, most first."""
        units, is_up = self.units[: self.n_calls], self.is_up[: self.n_calls]
        up, total = (np.bincount(part, minlength=len(self.labels)) for part in (units[is_up], units))
        table = pd.DataFrame({"up": up, "down": total - up, "total": total}, self.labels)
        table = table.drop(list(self.coverage.untested_units))
        return table.sort_values("total", ascending=False, kind="stable")

    @property
    def seeming_members(self) -> list[str]:
        """The subjects whose own samples seem to be in the saved reference that judged them."""
        if "seems_member" not in self.samples:
            return []
        return self.samples.loc[self.samples["seems_member"], "subject"].unique().tolist()

    @property
    def distinct_positions(self) -> NDArray[np.intp]:
        return np.unique(self.positions)

    @property
    def top(self) -> list[pd.DataFrame]:
        """For each of the best few genes, its first row and the others in that direction."""
        firsts = np.flatnonzero(~self.rows["symbol"].duplicated())[:TOP_GENES]
        alike = [self.positions == self.positions[row] for row in firsts]
        if self.kind != "ranking":
            alike = [same & (self.is_up == self.is_up[row]) for row, same in zip(firsts, alike, strict=True)]
        return [self.rows[same] for same in alike]

    def _nearest(self, adata: AnnData) -> pd.DataFrame:
        pvalues = get.pvalues(adata, self.key).to_numpy()
        if self.about.parameters.get("candidates"):
            pvalues = np.where(get.qvalues(adata, self.key).isna(), np.nan, pvalues)
        smallest = np.fmin.reduce(pvalues, axis=0)
        positions = np.argsort(smallest, kind="stable")[: min(NEAREST, np.count_nonzero(~np.isnan(smallest)))]
        units = np.nan_to_num(pvalues[:, positions], nan=np.inf).argmin(axis=0)
        values = {
            name.replace("values", "value"): get.values_at(adata, self.key, name, positions).to_numpy()[
                units, np.arange(len(units))
            ]
            for name in self.genome_wide
            if name != "calls"
        }
        change = values["log2fc" if "log2fc" in values else "score"]
        return (
            self.genes[["symbol"]]
            .iloc[positions]
            .reset_index()
            .assign(position=positions, direction=np.where(change > 0, "up", "down"))
            .assign(**{self.unit: self.labels[units]}, **values)
        )
