"""The consequences that VEP or SnpEff wrote into a VCF record."""

import re
from collections.abc import Iterator
from typing import Any

from standout.io._variants.alleles import spellings
from standout.io._variants.consequences import Effect, direction, first_wanted, is_last, severity, terms_of
from standout.io._variants.filters import Filters, highest

_NAMES = {
    "allele": ("Allele",),
    "number": ("ALLELE_NUM",),
    "terms": ("Consequence", "Annotation"),
    "gene": ("Gene", "Gene_ID"),
    "symbol": ("SYMBOL", "Gene_Name", "HGNC"),
    "transcript": ("Feature", "Feature_ID"),
    "coding": ("HGVSc", "HGVS.c"),
    "protein": ("HGVSp", "HGVS.p"),
    "exon": ("EXON",),
    "intron": ("INTRON",),
    "rank": ("Rank",),  # SnpEff's one field for both.
    "mane": ("MANE_SELECT",),
    "canonical": ("CANONICAL",),
}
_OUTSIDE = {
    "upstream_gene_variant",
    "downstream_gene_variant",
    "intergenic_variant",
    "regulatory_region_variant",
}
_IN_EXON = re.compile(
    "coding_sequence|UTR|exon|stop_|start_|frameshift|inframe|splice_(acceptor|donor)_variant"
)
_AROUND_CODING = re.compile(r"c\.-\d+.*_\*\d+.*dup|n\.-\d+.*_\*\d+.*dup")


class Annotations:
    """The INFO field `key`, whose entries are separated by commas and hold `fields`, separated by bars."""

    def __init__(self, key: str, fields: list[str], filters: Filters) -> None:
        self.key, self.wanted, self.width = key, filters.terms, len(fields)
        # Each entry gets a blank at its end, which stands in for the fields that the file lacks.
        self.at = {
            role: next((fields.index(name) for name in names if name in fields), -1)
            for role, names in _NAMES.items()
        }
        self.frequencies = [fields.index(name) for name in filters.frequency_fields(fields, from_vep=True)]

    @classmethod
    def of(cls, descriptions: dict[str, str], filters: Filters) -> "Annotations | None":
        """From the header's description of each INFO field. VEP's is preferred: it may hold frequencies."""
        for marker in ("Consequence", "Annotation"):
            for key, description in descriptions.items():
                fields = [name.strip(" '\".") for name in description.rpartition(": ")[2].split("|")]
                if marker in fields and {*_NAMES["gene"], *_NAMES["symbol"]} & set(fields):
                    return cls(key, fields, filters)
        return None

    def has_nothing_wanted(self, record: Any) -> bool:
        """A quick look, which spares most records of a genome the full parse."""
        if not isinstance(text := record.INFO.get(self.key), str):
            return False
        place = self.at["terms"]
        cells = {"".join(entry.split("|", place + 1)[place : place + 1]) for entry in text.split(",")}
        return not any(first_wanted(terms_of(cell), self.wanted) for cell in cells)

    def entries(self, record: Any, allele: int) -> list[list[str]]:
        """The entries for ALT allele number `allele`, from 1."""
        if not isinstance(text := record.INFO.get(self.key), str):
            return []
        entries = [(entry + "|" * (self.width - entry.count("|"))).split("|") for entry in text.split(",")]
        if len(record.ALT) > 1 and self.at["number"] >= 0:
            return [entry for entry in entries if entry[self.at["number"]] == str(allele)]
        # A record that was split after annotation still holds the entries of its other alleles.
        named = [entry[self.at["allele"]] for entry in entries]
        for spelling in spellings(record.REF, record.ALT, allele, from_vep=self.at["rank"] < 0):
            if spelling in named:
                return [entry for entry, name in zip(entries, named, strict=True) if name == spelling]
        return entries if len(record.ALT) == 1 or self.at["allele"] < 0 else []

    def frequency(self, entries: list[list[str]]) -> float:
        return highest({entry[place] for entry in entries for place in self.frequencies})

    def effects(self, entries: list[list[str]], copy_change: str) -> list[Effect]:
        """Each gene's most severe wanted consequence. `copy_change` is "DEL", "DUP" or ""."""
        at, best = self.at, dict[str, tuple[tuple[int, bool, bool, bool], Effect]]()
        for entry in entries:
            terms = terms_of(entry[at["terms"]])
            if copy_change:
                terms = self._of_copy_change(entry, terms, copy_change)
            if (term := first_wanted(terms, self.wanted)) is None:
                continue
            at_end = is_last(*(entry[at[role]] for role in ("exon", "intron", "rank")))
            rank = severity(term), not entry[at["mane"]], entry[at["canonical"]] != "YES", at_end
            hgvs = " ".join(
                filter(None, (entry[at[role]].rpartition(":")[2] for role in ("coding", "protein")))
            )
            facts = term, direction(term, at_end=at_end), entry[at["transcript"]], hgvs.replace("%3D", "=")
            for gene, symbol in _genes(entry[at["gene"]], entry[at["symbol"]]):
                if (name := symbol or gene) not in best or rank < best[name][0]:
                    best[name] = rank, Effect(gene, symbol, *facts)
        return [effect for _, effect in best.values()]

    def _of_copy_change(self, entry: list[str], terms: tuple[str, ...], change: str) -> tuple[str, ...]:
        """The annotators' terms for a deletion or duplication say where it lies, not what it does."""
        text = entry[self.at["terms"]]
        if set(terms) <= _OUTSIDE or "inframe" in text:
            return terms
        if change == "DUP" and "transcript_amplification" in terms:
            # SnpEff says "duplication" of any part, and then numbers an exon.
            is_part = entry[self.at["rank"]] and not _AROUND_CODING.fullmatch(entry[self.at["coding"]])
            return ("partial_duplication",) if is_part and "amplification" not in text else terms
        in_intron = "intron_variant" in terms and not _IN_EXON.search(text)
        if "transcript_ablation" in terms or in_intron or "fusion" in text:
            return terms
        return ("exon_loss_variant" if change == "DEL" else "partial_duplication",)


def _genes(ids: str, symbols: str) -> Iterator[tuple[str, str]]:
    """SnpEff joins the genes of a large variant with "&"."""
    genes, names = ids.split("&"), symbols.split("&")
    if len(genes) != len(names):
        genes, names = (names, names) if symbols else (genes, [""] * len(genes))
    return ((gene or name, name) for gene, name in zip(genes, names, strict=True) if gene or name)
