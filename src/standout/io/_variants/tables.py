"""Variants in a MAF file or a plain table, a row each."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from xopen import xopen

from standout.errors import listing, require
from standout.io._parsing.small_tables import read_rows
from standout.io._variants.alleles import variant_name
from standout.io._variants.consequences import SEVERITY, direction, first_wanted, is_last, terms_of
from standout.io._variants.filters import Filters, highest

# The headers for each role, the best first, in lower case and without punctuation.
HEADERS = {
    "subject": "subject subjectid tumorsamplebarcode sample sampleid samplename patient patientid individual "
    "individualid donor proband",
    "gene": "geneid ensemblgeneid ensemblid ensembl gene",
    "symbol": "hugosymbol symbol genesymbol genename hgncsymbol generefgene",
    "consequence": "consequence variantclassification effect annotation exonicfuncrefgene",
    "direction": "direction sign",
    "zygosity": "zygosity genotype gt",
    "variant": "variant",
    "transcript": "transcript transcriptid feature",
    "hgvs": "hgvs hgvspshort hgvsp proteinchange hgvsc",
    "exon": "exon exonnumber",
    "intron": "intron",
    "filter": "filter",
    "frequency": "frequency",
    "chromosome": "chromosome chrom chr",
    "position": "startposition position pos start",
    "reference": "referenceallele ref",
    "alternative": "tumorseqallele2 alt",
    "other": "tumorseqallele1",
}
DIRECTIONS = {"down": "down -1 - -1.0 loss low", "up": "up 1 +1 + 1.0 gain high", "": "0 0.0 either both any"}
ZYGOSITIES = {
    "heterozygous": r"het.*|0[/|]1|1[/|][02]",
    "homozygous": r"hom(o.*|[ _-]?alt)?|1[/|]1",
    "hemizygous": r"hemi.*",
    "absent": r"0[/|]0|\.[/|]\.|hom[ _-]?ref|ref",
}
BLANK = ("", ".", "NA", "N/A", "nan", "NaN", "None", "Unknown", "unknown")
_HEADER_LINES = 50


def is_maf(start: bytes) -> bool:
    return b"\tTumor_Sample_Barcode" in start and b"Hugo_Symbol" in start


def names_subjects(header: Sequence[str]) -> bool:
    """Whether a row heads a table of subjects and their genes."""
    roles = _columns([cell.strip() for cell in header])
    return "subject" in roles and bool({"gene", "symbol"} & roles.keys())


class Table:
    """An open table. A MAF file, which may hold millions of rows, is streamed."""

    def __init__(self, path: Path, filters: Filters, *, maf: bool) -> None:
        self.filters, self.maf = filters, maf
        self.lines = _maf_rows(path) if maf else iter(read_rows(path)[0].rows)
        passed: list[str] = []
        for row in itertools.islice(self.lines, _HEADER_LINES):
            header = [cell.strip() for cell in row]
            self.at = _columns(header)
            if {"gene", "symbol"} & self.at.keys():
                break
            passed = passed or ([] if "".join(header).startswith("#") else header)
        else:
            require(
                False,
                "it is no VCF, BCF or MAF file, and as a table it needs the columns 'subject' and 'gene', "
                f"but has {listing(passed) or 'none'}.",
            )
        named = filters.frequency_fields(header, from_vep=maf and "ALLELE_NUM" in header)
        self.frequencies = [header.index(name) for name in named]
        if "frequency" in self.at and filters.frequency_field is None:
            self.frequencies.append(self.at["frequency"])
        self.samples: dict[str, None] = {}

    def rows(self) -> Iterator[dict[str, Any]]:
        """The kept rows. Their `subject` is None if the table names none. `samples` fills meanwhile."""
        for row in self.lines:
            cells = {role: _cell(row, place) for role, place in self.at.items()}
            if not (cells.get("gene") or cells.get("symbol")) or row[0].startswith("#"):
                continue
            if "subject" in cells:
                require(cells["subject"], f"a row has no subject: {listing(row)}.")
                self.samples[cells["subject"]] = None
            found = self._variant(cells, (_cell(row, place) for place in self.frequencies))
            if isinstance(found, str):
                self.filters.left_out[found] += 1
            else:
                yield found

    def _variant(self, cells: dict[str, str], frequencies: Iterable[str]) -> dict[str, Any] | str:
        """The row, or why it is left out."""
        if self.filters.fails(cells.get("filter")):
            return "failed FILTER"
        terms, stated = terms_of(cells.get("consequence", "")), _direction(cells.get("direction", ""))
        term = first_wanted(terms, self.filters.terms)
        # Someone who lists a variant in their own words, or with a direction, means it as a candidate.
        if term is None and terms and (self.maf or (terms[0] in SEVERITY and not stated)):
            return "of another consequence"
        term = term or (terms[0] if terms else "")
        # A table may come with decimal commas.
        frequency = highest(cell if self.maf else cell.replace(",", ".") for cell in frequencies)
        if self.filters.is_common(frequency):
            return "common"
        if (zygosity := _zygosity(cells)) == "absent":
            return "without a confident carrier"
        at_end = is_last(cells.get("exon", ""), cells.get("intron", ""))
        return {
            "subject": cells.get("subject"),
            "gene": cells.get("gene") or cells["symbol"],
            "symbol": cells.get("symbol", ""),
            "direction": stated if cells.get("direction") else direction(term, at_end=at_end),
            "variant": cells.get("variant") or _name(cells) or cells.get("hgvs", ""),
            "consequence": term,
            "zygosity": zygosity,
            "frequency": frequency,
            "transcript": cells.get("transcript", ""),
            "hgvs": cells.get("hgvs", ""),
        }


def _maf_rows(path: Path) -> Iterator[list[str]]:
    with xopen(path, "rt", encoding="utf-8-sig", errors="replace", threads=0) as lines:
        yield from (line.rstrip("\n").split("\t") for line in lines)


def _columns(header: Sequence[str]) -> dict[str, int]:
    plain = [re.sub("[^a-z0-9]", "", name.lower()) for name in header]
    found = {role: [name for name in names.split() if name in plain] for role, names in HEADERS.items()}
    at = {role: plain.index(names[0]) for role, names in found.items() if names}
    if "symbol" not in at and "gene" in found["gene"][1:]:  # Beside a column of IDs.
        at["symbol"] = plain.index("gene")
    return at


def _cell(row: Sequence[str], place: int) -> str:
    cell = unicodedata.normalize("NFKC", row[place]).strip() if place < len(row) else ""
    return "" if cell in BLANK else cell


def _direction(cell: str) -> str:
    found = [name for name, words in DIRECTIONS.items() if cell.lower() in words.split()]
    require(found or not cell, f"a direction must be 'down', 'up' or blank, not {cell!r}.")
    return found[0] if found else ""


def _zygosity(cells: dict[str, str]) -> str:
    if stated := cells.get("zygosity", "").lower():
        return next((name for name, words in ZYGOSITIES.items() if re.fullmatch(words, stated)), "")
    # Many MAF files repeat the variant allele in both columns whatever the genotype, so that says nothing.
    alleles = cells.get("other"), cells.get("alternative")
    return "heterozygous" if all(alleles) and alleles[0] != alleles[1] else ""


def _name(cells: dict[str, str]) -> str:
    chromosome, position, reference = (
        cells.get(role, "") for role in ("chromosome", "position", "reference")
    )
    alternative = next(
        (b for b in (cells.get("alternative"), cells.get("other")) if b and b != reference), ""
    )
    position = re.sub(r"\.0$|[,. ]", "", position)  # As a spreadsheet may show it.
    if not (chromosome and position):
        return ""
    return (
        variant_name(chromosome, position, reference, alternative)
        if alternative
        else f"{chromosome}:{position}"
    )
