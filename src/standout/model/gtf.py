"""Genes, transcripts and their parts from a GTF or GFF3 file. gffutils parses the lines."""

import functools
import itertools
import os
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from xopen import xopen

from standout.errors import StandoutError, require

PARTS = ("exon", "CDS")
_NOT_A_TRANSCRIPT = re.compile(r"(?i)utr|codon|intron|match|region|selenocysteine|chromosome|scaffold|contig")
_BATCH = 100_000
_SYMBOL_KEYS = ("gene_name", "gene_symbol", "gene")


class Annotation(NamedTuple):
    """Positions count from 1 and include the end. Chromosomes are named as in the file.

    genes: indexed by gene ID, with symbol (the ID where there is none), chromosome, start and end.
    transcripts: the gene ID of each transcript ID.
    parts: gene, transcript, type ("exon" or "CDS"), chromosome, strand, start and end, if asked for.
    """

    genes: pd.DataFrame
    transcripts: pd.Series
    parts: pd.DataFrame


class _Feature(NamedTuple):
    gene: str
    transcript: str | None
    symbol: str | None
    type: str
    chromosome: str
    strand: str
    start: int
    end: int


class _Parts:
    """Exons and coding stretches, of which a genome has millions, as plain numbers."""

    def __init__(self) -> None:
        self.owners: dict[tuple[str, str | None, str, str], int] = {}
        self.numbers = array("I")

    def add(self, owner: _Feature, kind: str, start: int, end: int) -> None:
        key = owner.gene, owner.transcript, owner.chromosome, owner.strand
        self.numbers.extend((self.owners.setdefault(key, len(self.owners)), PARTS.index(kind), start, end))

    def table(self) -> pd.DataFrame:
        codes, kinds, starts, ends = np.asarray(self.numbers).reshape(-1, 4).T
        owners = pd.DataFrame(
            list(self.owners), columns=["gene", "transcript", "chromosome", "strand"], dtype="category"
        )
        kinds = pd.Categorical.from_codes(kinds.astype(np.int8), PARTS)
        return owners.take(codes).reset_index(drop=True).assign(type=kinds, start=starts, end=ends)


def plain_chromosomes(names: pd.Series) -> pd.Series:
    """One spelling for each chromosome: chr1 and NC_000001.11 are 1, and chrM is MT."""
    codes, spellings = pd.factorize(names)
    return pd.Series(
        np.array([*map(plain_chromosome, spellings), np.nan], object)[codes], names.index, object
    )


@functools.cache
def plain_chromosome(name: object) -> str:
    plain = re.sub(r"(?i)^chr(omosome)?_?|\.0$", "", str(name).strip())
    if human := re.fullmatch(r"NC_0000(0[1-9]|1\d|2[0-4])\.\d+", plain):
        return {23: "X", 24: "Y"}.get(int(human[1]), str(int(human[1])))
    return {"m": "MT", "mt": "MT", "nc_012920.1": "MT", "x": "X", "y": "Y"}.get(plain.lower(), plain)


def read_gtf(path: str | os.PathLike[str], *, parts: bool = False) -> Annotation:
    """Read a GTF or GFF3 file, plain or compressed. It needs no gene or transcript lines."""
    file, pieces = Path(path).expanduser(), _Parts()
    try:
        with xopen(file, "rt", encoding="utf-8-sig", errors="replace", threads=0) as lines:
            features = _table(_features(lines, pieces if parts else None))
        require(len(features), "it names no genes. A GTF needs gene_id, and a GFF3 needs ID and Parent.")
    except (StandoutError, OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StandoutError(f"Cannot read the annotation {file}: {cause}") from error
    # A gene on several sequences, such as X and Y, is placed on the first.
    placed = features[features["chromosome"] == features.groupby("gene")["chromosome"].transform("first")]
    genes = placed.groupby("gene", sort=False).agg(
        symbol=("symbol", "first"),
        chromosome=("chromosome", "first"),
        start=("start", "min"),
        end=("end", "max"),
    )
    genes["symbol"] = genes["symbol"].where(genes["symbol"].notna(), genes.index)
    transcripts = features.dropna(subset="transcript").drop_duplicates("transcript").set_index("transcript")
    return Annotation(genes, transcripts["gene"], pieces.table())


def _table(features: Iterator[_Feature]) -> pd.DataFrame:
    """In batches, since a file of exons alone gives a million features."""
    batches = []
    while True:
        batch = pd.DataFrame(list(itertools.islice(features, _BATCH)), columns=_Feature._fields, dtype=object)
        batches.append(batch.astype({"start": "int64", "end": "int64"}))
        if len(batch) < _BATCH:
            return pd.concat(batches, ignore_index=True)


def _features(lines: Iterable[str], parts: _Parts | None) -> Iterator[_Feature]:
    from gffutils.feature import feature_from_line

    parents: dict[str, _Feature] = {}
    orphans: list[Any] = []
    last: _Feature | None = None
    mention = "\n"  # How the lines of the last transcript's parts name it.
    for number, line in enumerate(lines, 1):
        if line.startswith(("##FASTA", ">")):
            break
        if line.startswith(("#", "track ", "browser ")) or line.isspace():
            continue
        fields = line.split("\t", 8)
        require(
            len(fields) == 9 and fields[3].isdecimal() and fields[4].isdecimal(),
            f"line {number:,} does not have the nine tab-separated columns of GTF and GFF3.",
        )
        kind, start, end = fields[2], int(fields[3]), int(fields[4])
        # Nine lines in ten are parts of the transcript above them, and their attributes add nothing.
        if (
            last
            and mention in fields[8]
            and fields[0] == last.chromosome
            and last.start <= start <= end <= last.end
        ):
            if parts and kind in PARTS:
                parts.add(last, kind, start, end)
            continue
        if _NOT_A_TRANSCRIPT.search(kind):
            continue
        parsed = feature_from_line(line)
        if parsed.dialect["fmt"] == "gtf":
            feature = _from_gtf(parsed)
            naming = f'transcript_id "{feature and feature.transcript}"'
        elif (parent := _first(parsed, "Parent")) and parent not in parents:
            orphans.append(parsed)
            continue
        else:
            feature, naming = _from_gff(parsed, parents), f"Parent={_first(parsed, 'ID')};"
        if feature:
            yield feature
            if parts and kind in PARTS:
                parts.add(feature, kind, start, end)
            elif feature.transcript and kind not in PARTS:
                last, mention = feature, naming
    # GFF3 lets a child stand before its parent.
    for parsed in sorted(orphans, key=lambda orphan: orphan.featuretype in PARTS):
        if feature := _from_gff(parsed, parents):
            yield feature
            if parts and feature.type in PARTS:
                parts.add(feature, feature.type, feature.start, feature.end)


def _first(parsed: Any, *keys: str) -> str | None:
    return next((values[0] for key in keys if (values := parsed.attributes.get(key)) and values[0]), None)


def _placed(parsed: Any, gene: str, transcript: str | None, symbol: str | None) -> _Feature:
    place = parsed.seqid, parsed.strand, parsed.start, parsed.end
    return _Feature(gene, transcript, symbol, parsed.featuretype, *place)


def _from_gtf(parsed: Any) -> _Feature | None:
    gene = _first(parsed, "gene_id")
    transcript = None if parsed.featuretype == "gene" else _first(parsed, "transcript_id")
    return _placed(parsed, gene, transcript, _first(parsed, *_SYMBOL_KEYS)) if gene else None


def _from_gff(parsed: Any, parents: dict[str, _Feature]) -> _Feature | None:
    """The feature, if it is a gene or descends from one. It then joins `parents`."""
    name, parent = _first(parsed, "ID"), parents.get(_first(parsed, "Parent") or "")
    if parent and parsed.featuretype in PARTS:
        return _placed(parsed, parent.gene, parent.transcript, None)
    if parent:
        transcript = parent.transcript or _first(parsed, "transcript_id") or _unprefixed(name)
        feature = _placed(parsed, parent.gene, transcript, None)
    elif gene := _first(parsed, "gene_id") or (parsed.featuretype.endswith("gene") and _unprefixed(name)):
        is_gene = parsed.featuretype.endswith("gene")
        symbol = _first(parsed, *_SYMBOL_KEYS, *(["Name"] if is_gene else []))
        feature = _placed(parsed, gene, None if is_gene else _first(parsed, "transcript_id"), symbol)
    else:
        return None
    if name:
        parents[name] = feature
    return feature


def _unprefixed(name: str | None) -> str | None:
    """Ensembl writes gene:ENSG..., and RefSeq gene-TP53."""
    return name and re.sub(r"^(gene|transcript):|^(gene|rna)-", "", name)
