"""The sample annotations above the table in GEO's series matrix and GDS files."""

import re

import pandas as pd
from anndata import AnnData

from standout.errors import listing, require
from standout.io import _names
from standout.io._parsing.labels import as_labels
from standout.io._parsing.rows import Row, first_cell
from standout.io._parsing.table import Table

Facts = dict[str, dict[str, str]]

_ALWAYS_KEPT = ("title", "source_name", "organism", "platform_id")


def is_geo(table: Table) -> bool:
    """Whether the table stands between GEO's markers."""
    return any(first_cell(row).lower().endswith("_table_begin") for row in table.layout.preamble)


def require_values(table: Table) -> None:
    """Many series, and nearly all by sequencing, have an empty table."""
    require(
        table.cells.num_rows or not any(table.remarks),
        "it holds no expression values. GEO keeps those of sequencing studies in supplementary files.",
    )


def annotate(adata: AnnData, table: Table) -> None:
    """Put a series' characteristics, or a data set's subsets, in obs."""
    require(
        any(remark.lower().endswith("_table_end") for remark in table.remarks),
        "it is cut short: GEO's line that ends the table is missing. Download it again.",
    )
    wordy = [name for name in adata.var if name.startswith("GSM")]
    require(not wordy, f"the columns of {listing(wordy)} hold text where their values should be.")
    rows = [row for row in table.layout.preamble if any(row)]
    facts = _series_facts(rows, adata.obs_names.tolist()) or _subset_facts(rows)
    columns = [
        (key, as_labels([by.get(name, "") for name in adata.obs_names], key)) for key, by in facts.items()
    ]
    adata.obs = pd.concat([adata.obs, _names.frame(columns, adata.obs_names)], axis=1)


def _add(facts: Facts, key: str, sample: str, value: str) -> None:
    values = facts.setdefault(key.replace("/", "_"), {})
    if value and value != values.get(sample):
        values[sample] = f"{values[sample]}; {value}" if sample in values else value


def _series_facts(rows: list[Row], in_table: list[str]) -> Facts:
    """Characteristics are filed under their own tags, since samples need not list them in one order."""
    fields = [(row[0].removeprefix("!Sample_"), row[1:]) for row in rows if row[0].startswith("!Sample_")]
    samples = dict(fields).get("geo_accession", in_table)
    facts: Facts = {}
    for field, cells in fields:
        name = field.removesuffix("_ch1")
        for sample, cell in zip(samples, cells, strict=False):
            tag, colon, value = cell.partition(":")
            if name.startswith("characteristics") and colon:
                _add(facts, tag.strip() + name.removeprefix("characteristics"), sample, value.strip())
            elif name.startswith("characteristics") or name in _ALWAYS_KEPT or len(set(cells) - {""}) > 1:
                _add(facts, name, sample, cell)
    return {key: values for key, values in facts.items() if values and key != "geo_accession"}


def _subset_facts(rows: list[Row]) -> Facts:
    facts: Facts = {}
    subset: dict[str, str] = {}
    for row in rows:
        key, _, value = (part.strip() for part in ",".join(filter(None, row)).partition("="))
        if key.startswith("^"):
            subset = {}
        elif re.fullmatch(r"#GSM\d+", key):
            _add(facts, "description", key[1:], value.partition(": ")[2])
        elif key in ("!subset_description", "!subset_sample_id", "!subset_type"):
            subset[key.removeprefix("!subset_")] = value
            for sample in subset["sample_id"].split(",") if len(subset) == 3 else ():
                _add(facts, subset["type"], sample.strip(), subset["description"])
    return facts
