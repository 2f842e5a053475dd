"""What the lines above GEO's table say about its samples. They also serve as a sample sheet."""

import re

from standout.io._parsing.rows import Row

Facts = dict[str, dict[str, str]]  # For each kind of fact, its value by accession.

GEO_TABLE = ("!series_matrix_table_begin", "!dataset_table_begin")
_ALWAYS_KEPT = ("title", "source_name", "organism", "platform_id")


def sample_facts(rows: list[Row], in_table: list[str]) -> Facts:
    """A series' characteristics, or a data set's subsets."""
    rows = [row for row in rows if any(row)]
    return _series_facts(rows, in_table) or _subset_facts(rows)


def as_sheet(rows: list[Row]) -> list[Row] | None:
    """A header and a row for each sample, if the rows are those of a series matrix."""
    accessions = next((row[1:] for row in rows if row[:1] == ["!Sample_geo_accession"]), None)
    if accessions is None:
        return None
    facts = sample_facts(rows, accessions)
    body = ([name, *(values.get(name, "") for values in facts.values())] for name in accessions if name)
    return [["geo_accession", *facts], *body]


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
