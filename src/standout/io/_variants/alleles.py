"""An allele's kind and its spellings."""

import re
from collections.abc import Sequence
from typing import Any

STRUCTURAL_LENGTH = 50  # By convention, a shorter deletion is an indel.
LONGEST_SHOWN = 12  # Bases of an allele in a variant's name.


def copy_change(record: Any, alternative: str) -> str:
    """DEL or DUP; CNV where each sample's copy number decides; "" for any other allele."""
    if alternative.startswith("<"):
        if copies := re.fullmatch(r"<CN:?(\d+)>", alternative):
            return {0: "DEL", 1: ""}.get(int(copies[1]), "DUP")
        kind = alternative[1:].rstrip(">").split(":")[0]
        return kind if kind in ("DEL", "DUP", "CNV") else ""
    return "DEL" if len(record.REF) - len(alternative) >= STRUCTURAL_LENGTH else ""


def trimmed(reference: str, alternative: str) -> tuple[int, str, str]:
    """The bases that two alleles share at their start, and what remains of each without its shared ends."""
    shortest, before, after = min(len(reference), len(alternative)), 0, 0
    while before < shortest and reference[before] == alternative[before]:
        before += 1
    while before + after < shortest and reference[-1 - after] == alternative[-1 - after]:
        after += 1
    return before, reference[before : len(reference) - after], alternative[before : len(alternative) - after]


def spellings(reference: str, alternatives: Sequence[str], allele: int, *, from_vep: bool) -> list[str]:
    """How an annotator may have written an allele, the likeliest first."""
    alternative = alternatives[allele - 1]
    if alternative.startswith("<"):
        word = {"DEL": "deletion", "CN0": "deletion", "DUP": "duplication", "CN2": "duplication"}
        return [alternative, alternative.strip("<>"), word.get(alternative[1:4], alternative)]
    # VEP drops the first base of an indel's alleles if all share it; with --minimal, all that they share.
    bases = [reference, *(other for other in alternatives if other != "*" and other[0] != "<")]
    is_padded = len({len(b) for b in bases}) > 1 and len({b[0] for b in bases}) == 1
    usual = (alternative[1:] or "-") if from_vep and is_padded else alternative
    return [usual, trimmed(reference, alternative)[2] or "-", alternative]


def variant_name(chromosome: str, position: object, reference: str, alternative: str) -> str:
    bases = [b if len(b) <= LONGEST_SHOWN else f"{b[:4]}..({len(b)})" for b in (reference, alternative)]
    return f"{chromosome}:{position} {bases[0]}>{bases[1]}"
