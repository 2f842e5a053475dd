"""The data that the page's script reads, cut to what fits in the file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from jinja2.utils import htmlsafe_json_dumps
from numpy.typing import NDArray

from standout import get
from standout.report._agreement import Agreement
from standout.report._findings import Finding
from standout.report._names import GeneNames
from standout.report._packing import (
    BASE64_GROWTH,
    Json,
    as_column,
    chances,
    levels,
    narrowed,
    packed,
    text_bytes,
)
from standout.report._wording import text

MOST_CALLS = 100_000
MOST_RANKED = 2_000
# Sizes in bytes of the page. Each gene's values get what the rest leaves of DATA_BYTES.
DATA_BYTES = 18_000_000
HEADLINE_BYTES = 8_000_000
OTHER_TABLES_BYTES = 4_000_000
ALL_NAMES_BYTES = 2_500_000
HEADLINE_PREFERENCE = 4  # The headline's 400th hit gets a plot as soon as another method's 100th.
# What is kept for every subject or tissue at a gene with a plot, and how.
CELLS = {"log2fc": levels, "pvalues": chances, "qvalues": chances, "calls": levels}

Positions = NDArray[np.intp]


class Payload:
    """`data` goes into the page.

    By key, `listed` counts the rows in it and `plotted` those with a plot.
    """

    def __init__(
        self, adata: AnnData, findings: Sequence[Finding], agreement: Agreement, names: GeneNames
    ) -> None:
        self._adata, self._findings = adata, findings
        name_bytes = names.json_bytes()
        all_named = bool(name_bytes.sum() <= ALL_NAMES_BYTES)

        columns = {finding.key: _columns(finding, agreement) for finding in findings}
        others = OTHER_TABLES_BYTES / max(sum(not finding.rows.empty for finding in findings[1:]), 1)
        self.listed = {
            finding.key: _rows_that_fit(
                finding,
                columns[finding.key],
                name_bytes * (not all_named),
                HEADLINE_BYTES if finding is findings[0] else others,
            )
            for finding in findings
        }
        shown = np.concatenate([self._shown(finding) for finding in findings])
        self._named = named = np.arange(adata.n_vars) if all_named else np.unique(shown)

        self.data: Json = {"genes": names.data(named), "designs": [], "sources": []}
        self._results = {
            finding.key: self._result(finding, columns[finding.key], agreement) for finding in findings
        }
        self.data["results"] = list(self._results.values())

        self.plotted: dict[str, int] = {}
        sources = dict.fromkeys(map(_source_of, findings))
        room = (DATA_BYTES - len(htmlsafe_json_dumps(self.data))) / len(sources)
        for source in sources:
            self._add_source([finding for finding in findings if _source_of(finding) == source], room)

    def _shown(self, finding: Finding) -> Positions:
        return finding.positions[: self.listed[finding.key]]

    def _result(self, finding: Finding, columns: dict[str, Any], agreement: Agreement) -> Json:
        terms, coverage, shown = text("terms"), finding.coverage, self._shown(finding)
        table = {name: _first(values, len(shown)) for name, values in columns.items()}
        table["gene"] = np.searchsorted(self._named, shown)
        status = finding.genes["status"].array[self._named]
        peers = agreement.peers[finding.key] if finding.kind == "calls" else []
        own_score = {"help": finding.texts["score"]} if "score" in finding.texts else {}
        return {
            "bySample": finding.by_sample,
            "key": finding.key,
            "name": finding.name,
            "unit": finding.unit,
            "kind": finding.kind,
            "total": len(finding.rows),
            "limited": bool(finding.about.parameters.get("candidates")),
            "fewestRegions": finding.about.parameters.get("min_regions", 1),
            "columns": {name: packed(values) for name, values in table.items()},
            "terms": terms["columns"] | {"score": terms["columns"]["score"] | own_score},
            "peers": [peer.key for peer in peers],
            "status": packed(status)
            | {"labels": [terms["status"].get(code, code) for code in status.categories]},
            "tested": status.categories.get_indexer(["tested"]).item(),
            "nTested": None if coverage.by_gene is None else packed(coverage.by_gene[self._named]),
            "nTestedOfUnit": None if coverage.by_unit is None else coverage.by_unit.tolist(),
            "untestedUnits": list(coverage.untested_units.items()),
            "sexes": _sexes(finding),
            "design": self._design(finding),
        }

    def _design(self, finding: Finding) -> int:
        """Store who each sample is, once for all the results that agree on it."""
        design = {
            role: packed(finding.samples[column].array)
            for role, column in (("units", finding.unit), ("regions", "region"))
            if column in finding.samples
        }
        design["leftOut"] = packed(pd.Categorical(finding.coverage.left_out))
        if design not in self.data["designs"]:
            self.data["designs"].append(design)
        return self.data["designs"].index(design)

    def _cell_names(self, finding: Finding) -> list[str]:
        """A table that is listed whole holds the calls. Without p-values, only the headline's rest matter."""
        stored = finding.genome_wide
        wanted = set(CELLS) if "pvalues" in stored or finding is self._findings[0] else set()
        wanted.discard("calls")
        if self.listed[finding.key] < finding.n_calls:
            wanted.add("calls")
        return [name for name in CELLS if name in wanted and name in stored]

    def _add_source(self, users: list[Finding], room: float) -> None:
        """The values of as many genes as fit: from the top of each table first, then those without a row."""
        adata, scale = self._adata, users[0].about.scale
        needs_log2 = scale.name != "log2" or scale.size_factors is not None or scale.limits is not None
        sample_bytes = 4 + 2 * needs_log2 + (scale.limits is not None)
        n_cells = sum(len(user.labels) * len(self._cell_names(user)) for user in users)
        by_sample = [user for user in users if user.by_sample]
        n_cells += adata.n_obs * len(by_sample)
        gene_bytes = (4 + adata.n_obs * sample_bytes + 2 * n_cells) * BASE64_GROWTH
        tables = [self._shown(user) for user in users]
        turns = [
            np.arange(len(table)) * (HEADLINE_PREFERENCE if later else 1)
            for later, table in enumerate(tables)
        ]
        queue = np.concatenate(tables)[np.argsort(np.concatenate(turns), kind="stable")]
        genes = np.sort(pd.unique(np.concatenate([queue, self._named]))[: int(max(room, 0) // gene_bytes)])

        raw = get.raw_expression(adata, users[0].key, genes).to_numpy()
        source = {
            "scale": text("terms")["scales"][scale.name],
            "byDepth": scale.name in ("counts", "intensity") and scale.size_factors is not None,
            "floor": float(np.log2(scale.offset)) if scale.offset else None,
            "genes": packed(np.searchsorted(self._named, genes)),
            "raw": packed(raw.T.astype(np.float32, order="C")),
        }
        if needs_log2:
            log2 = scale.to_log2(raw)
            if scale.limits is not None:
                undetected = scale.undetected(raw)
                source["undetected"] = packed(undetected.T)
                log2 = np.where(undetected, scale.limits[:, None], log2)
            source["log2"] = levels(log2.T)
        source["sampleChanges"] = [
            {
                "keys": [user.key for user in users if _same_fit(user, single)],
                "log2fc": levels(get.values_at(adata, single.key, "log2fc", genes).to_numpy().T),
            }
            for single in by_sample
        ]
        for user in users:
            cells = {
                name.replace("values", "value"): CELLS[name](
                    get.values_at(adata, user.key, name, genes).to_numpy().T
                )
                for name in self._cell_names(user)
            }
            self._results[user.key] |= {"source": len(self.data["sources"]), "cells": cells}
            self.plotted[user.key] = int(np.isin(self._shown(user), genes).sum())
        self.data["sources"].append(source)


def _columns(finding: Finding, agreement: Agreement) -> dict[str, Any]:
    """The table as arrays of numbers and categoricals. `peer_0`, `peer_1`, ... mark other methods' calls."""
    rows = finding.rows.drop(
        columns=["gene", "symbol", "position", "direction", finding.unit], errors="ignore"
    )
    columns = {str(name): as_column(values) for name, values in rows.items()}
    if finding.kind != "ranking":
        columns |= {"unit": finding.units, "up": finding.is_up}
    if finding.kind == "calls":
        columns |= {f"peer_{number}": same for number, same in enumerate(agreement.shared[finding.key])}
    return columns


def _sexes(finding: Finding) -> list[str] | None:
    if "sex" not in finding.samples:
        return None
    return finding.samples.groupby("subject", observed=False)["sex"].first().astype(str).tolist()


def _first(values: Any, count: int) -> Any:
    return values[:count].remove_unused_categories() if isinstance(values, pd.Categorical) else values[:count]


def _rows_that_fit(finding: Finding, columns: dict[str, Any], name_bytes: Positions, room: float) -> int:
    positions = finding.positions[: MOST_RANKED if finding.kind == "ranking" else MOST_CALLS]
    row_bytes = sum(narrowed(values).itemsize for values in [positions, *columns.values()]) * BASE64_GROWTH
    names = np.where(pd.Index(positions).duplicated(), 0, name_bytes[positions])
    for values in columns.values():
        if isinstance(values, pd.Categorical):
            codes, sizes = values.codes[: len(positions)], np.append(text_bytes(values.categories), 0)
            names += np.where(pd.Index(codes).duplicated(), 0, sizes[codes])
    return int(np.searchsorted(np.cumsum(row_bytes + names), room, side="right"))


def _same_fit(finding: Finding, by_sample: Finding) -> bool:
    """Whether the changes that `by_sample` has for each sample are those that `finding` measured too."""
    own, other = finding.about, by_sample.about
    return own.method in (other.method, other.traits.reuses_fit_of) and all(
        own.parameters.get(name) == value for name, value in other.parameters.items() if name != "fdr"
    )


def _source_of(finding: Finding) -> tuple[str | None, str]:
    return finding.about.parameters["layer"], finding.about.scale.name
