"""The programs whose per-sample files are known, and reading one such file."""

import io
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from xopen import xopen

from standout.errors import StandoutError, listing, require
from standout.io._parsing.lines import find_delimiter, numbered_rows
from standout.io._parsing.text import read_utf8
from standout.io._vocabulary import describes_genes

HEAD_BYTES = 2**13
FEWEST_ROWS_WITHOUT_SIGNATURE = 20
MOST_HTSEQ_COLUMNS = 6
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# STAR's and HTSeq's tallies of the reads that went to no gene. HTSeq before 0.5.4 wrote no underscores.
_TALLIES = [
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
    *(
        prefix + name
        for name in ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
        for prefix in ("__", "")
    ),
]
_DAMAGED = "It may be cut short, or changed by a spreadsheet."
TEXT_COLUMNS = ("id", "gene", "symbol", "gene_type")


@dataclass(frozen=True, eq=False)
class Format:
    """`columns` maps the file's headers to our names, and `ending` matches how its files' names end."""

    name: str
    ending: str = "(?!)"
    columns: Mapping[str, str] = field(default_factory=dict)
    has_transcripts: bool = False


_SALMON = {"Name": "id", "EffectiveLength": "length", "TPM": "tpm", "NumReads": "counts"}
_RSEM = {"effective_length": "length", "expected_count": "counts", "TPM": "tpm", "FPKM": "fpkm"}
_STRANDS = {"unstranded": "unstranded", "stranded_first": "forward", "stranded_second": "reverse"}
_GDC = {"gene_id": "id", "gene_name": "symbol", "gene_type": "gene_type", **_STRANDS}

SALMON = Format("salmon", r"quant\.sf|\.sf", _SALMON, has_transcripts=True)
SALMON_GENES = Format("salmon", r"quant\.genes\.sf", _SALMON)
KALLISTO = Format(
    "kallisto",
    r"abundance\.(tsv|txt)",
    {"target_id": "id", "eff_length": "length", "est_counts": "counts", "tpm": "tpm"},
    has_transcripts=True,
)
RSEM_TRANSCRIPTS = Format(
    "RSEM", r"isoforms\.results", {"transcript_id": "id", "gene_id": "gene", **_RSEM}, has_transcripts=True
)
RSEM = Format("RSEM", r"genes\.results", {"gene_id": "id", **_RSEM})
GDC = Format(
    "GDC",
    r"(rna_seq\.)?(augmented_)?star_gene_counts\.tsv",
    {**_GDC, "tpm_unstranded": "tpm", "fpkm_unstranded": "fpkm", "fpkm_uq_unstranded": "fpkm_uq"},
)
STAR = Format("STAR", r"ReadsPerGene(\.out)?\.tab", {"gene": "id", **_STRANDS})
HTSEQ = Format("HTSeq")
FEATURECOUNTS = Format("featureCounts")
TWO_COLUMNS = Format("two-column tables")
WITH_HEADER = (SALMON, KALLISTO, RSEM_TRANSCRIPTS, RSEM, GDC)
NAMED = (SALMON_GENES, *WITH_HEADER, STAR)


class SampleFile(NamedTuple):
    """`columns` has our name for each position that is read, from line `first_line` on, counted from 0.

    `sample` is the header of the values, in a format where that may be the sample's name.
    """

    path: Path
    format: Format
    delimiter: str
    first_line: int
    columns: Mapping[int, str]
    sample: str = ""

    def read(self) -> pd.DataFrame:
        """A row for each gene or transcript, indexed by its ID. Messages complete "Cannot read FILE: "."""
        text = read_utf8(self.path)
        try:
            table = pd.read_csv(
                io.BytesIO(text),
                sep=self.delimiter,
                header=None,
                skiprows=self.first_line,
                dtype={place: str for place, name in self.columns.items() if name in TEXT_COLUMNS},
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
        except ValueError as error:
            raise StandoutError(f"it is not a well-formed table ({str(error).strip()}).") from error
        table = table.dropna(how="all").reindex(columns=list(self.columns)).rename(columns=self.columns)
        table["id"] = table["id"].str.strip()
        table = (
            table[~table["id"].isin([*_TALLIES, "Total", "TOTAL", "Sum"])].set_index("id").rename_axis(None)
        )
        for name in table.columns.difference(list(TEXT_COLUMNS)):
            table[name] = pd.to_numeric(table[name], errors="coerce").astype(float)
            if len(lacking := table.index[table[name].isna()]):
                raise StandoutError(f"it has no number for {listing(lacking, 3)}. {_DAMAGED}")
        if "unstranded" in table:
            require((table["unstranded"] % 1 == 0).all(), f"its counts are not whole numbers. {_DAMAGED}")
        require(len(table), "it holds no expression values.")
        require(not table.index.hasnans, "one of its rows has no ID.")
        require(2 * table.index.nunique() > len(table), "its IDs repeat, so it holds more than one sample.")
        return table


def recognise(path: Path) -> SampleFile | None:
    """By the first lines, whatever the file's name."""
    try:
        with xopen(path, "rb", threads=0) as file:
            head = file.read(HEAD_BYTES)
        lines = head.decode("utf-8-sig", "replace").splitlines()[: -1 if len(head) == HEAD_BYTES else None]
        start = next((n for n, line in enumerate(lines) if line.strip() and not line.startswith("#")), 0)
        delimiter = find_delimiter(lines[start:])
        rows = [[cell.strip() for cell in row] for _, row in numbered_rows(lines[start:], delimiter) if row]
    except (OSError, EOFError, ImportError, zlib.error, StandoutError):
        return None  # The table reader will say what is wrong with it.
    if len(rows) < 2:
        return None
    if found := _by_header(rows[0], path):
        return SampleFile(path, found[0], delimiter, start + 1, found[1])
    if found := _by_rows(rows):
        has_header = found[0] is TWO_COLUMNS
        return SampleFile(path, found[0], delimiter, start + has_header, found[1], rows[0][1] * has_header)
    return None


def _by_header(header: list[str], path: Path) -> tuple[Format, dict[int, str]] | None:
    # Its --extraAttributes stand between the length and the counts.
    if len(header) >= 7 and header[:2] == ["Geneid", "Chr"] and all(map(describes_genes, header[6:-1])):
        return FEATURECOUNTS, {0: "id", len(header) - 1: "counts"}
    if any("sample" in name.lower() for name in header):  # Such files pasted below one another.
        return None
    for known in WITH_HEADER:
        # A second column of counts would be another sample's.
        if all(header.count(name) == 1 for name in known.columns) and header[0] in known.columns:
            is_genes = known is SALMON and "genes.sf" in path.name
            places = {header.index(name): ours for name, ours in known.columns.items()}
            return (SALMON_GENES if is_genes else known), places
    return None


def _by_rows(rows: list[list[str]]) -> tuple[Format, dict[int, str]] | None:
    """STAR and HTSeq write no header. HTSeq can put names between a gene's ID and its count."""
    first, width = rows[0], len(rows[0])
    if width == 4 and first[0] == "N_unmapped":
        return STAR, dict(enumerate(STAR.columns.values()))
    is_long = len(rows) >= FEWEST_ROWS_WITHOUT_SIGNATURE or rows[-1][0] in _TALLIES
    if not is_long or not all(len(row) == width and _NUMBER.fullmatch(row[-1]) for row in rows[1:]):
        return None
    if width == 2:
        return (HTSEQ if _NUMBER.fullmatch(first[1]) else TWO_COLUMNS), {0: "id", 1: "value"}
    is_bare = not any(_NUMBER.fullmatch(cell) for row in rows[:5] for cell in row[1:-1])
    if 2 < width <= MOST_HTSEQ_COLUMNS and first[-1].isdigit() and is_bare:
        return HTSEQ, {0: "id", 1: "symbol", width - 1: "value"}
    return None
