"""A VCF or BCF file, a record at a time. cyvcf2 parses it."""

import math
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

from standout.errors import StandoutError, listing, option, require
from standout.io._variants.alleles import copy_change, trimmed, variant_name
from standout.io._variants.annotations import Annotations
from standout.io._variants.consequences import Effect
from standout.io._variants.filters import Filters, highest
from standout.io._variants.genotypes import carriers
from standout.io._variants.placing import Placer

NO_ALLELE = ("*", "<*>", "<NON_REF>")


class Vcf:
    """An open file. `samples` is empty if it lists sites only."""

    def __init__(self, path: Path, filters: Filters, placer: Placer | None) -> None:
        try:
            import cyvcf2
        except ImportError as error:
            advice = "Install the extra [vcf], or `pip install cyvcf2`."
            raise StandoutError(
                f"VCF and BCF files are read by cyvcf2, which is missing. {advice}"
            ) from error
        try:
            self.file = cyvcf2.VCF(str(path))
        except Exception as error:  # cyvcf2 raises the base class.
            raise StandoutError("its header is damaged, or names a sample twice.") from error
        self.name, self.filters, self.placer = path.name, filters, placer
        self.samples: list[str] = list(self.file.samples)
        header = [line.info() for line in self.file.header_iter()]
        info = {line["ID"]: line for line in header if line["HeaderType"] == "INFO"}
        self.annotations = Annotations.of(
            {k: line.get("Description", "") for k, line in info.items()}, filters
        )
        require(
            self.annotations or placer,
            "its header describes no annotation by VEP (CSQ) or SnpEff (ANN). Annotate it, or pass a GTF of "
            f"its genome build with {option('gtf')}, to place the variants by position.",
        )
        self.frequencies = {name: info[name].get("Number") for name in filters.frequency_fields(info)}
        self.has_frequencies = bool(self.frequencies or (self.annotations and self.annotations.frequencies))
        if placer:
            contigs = (line.info(extra=True) for line in self.file.header_iter() if line.type == "CONTIG")
            placer.require_same_build({c["ID"]: int(c[b"length"]) for c in contigs if b"length" in c})

    def rows(self, chosen: Sequence[int], subjects: Sequence[str]) -> Iterator[dict[str, Any]]:
        """The variants of the samples at `chosen`, in rising order, whose names are `subjects`."""
        if len(chosen) < len(self.samples):
            self.file.set_samples([self.samples[place] for place in chosen])
        left_out, chromosomes = self.filters.left_out, set()
        for record in self._records():
            chromosomes.add(record.CHROM)
            if self.filters.fails(record.FILTER):
                left_out["failed FILTER"] += 1
                continue
            for allele, alternative in enumerate(record.ALT, 1):
                if alternative not in NO_ALLELE and (
                    reason := (yield from self._allele(record, allele, subjects))
                ):
                    left_out[reason] += 1
        if self.placer and not self.annotations:
            self.placer.require_shared(chromosomes)

    def _records(self) -> Iterator[Any]:
        record, is_whole = None, True
        try:
            for record in self.file:
                yield record
            # htslib accepts a last line that breaks off before its genotypes.
            is_whole = not (record and self.samples and not record.FORMAT)
        except Exception:  # cyvcf2 raises the base class, and htslib has printed the details.
            is_whole = False
        finally:
            self.file.close()
        place = f"near {record.CHROM}:{record.POS}" if record else "at its first record"
        require(is_whole, f"it is damaged or cut short {place}.")

    def _allele(
        self, record: Any, allele: int, subjects: Sequence[str]
    ) -> Generator[dict[str, Any], None, str | None]:
        """Yield the allele's rows, or return why it has none."""
        change = copy_change(record, record.ALT[allele - 1])
        if self.annotations and not change and self.annotations.has_nothing_wanted(record):
            return "of another consequence"
        kinds = ("DEL", "DUP") if change == "CNV" else (change,)
        entries = self.annotations.entries(record, allele) if self.annotations else []
        # Annotators skip or abridge large variants, so a GTF places those better.
        if self.annotations and entries and not (change and self.placer):
            effects = {kind: self.annotations.effects(entries, kind) for kind in kinds}
        elif self.placer:
            effects = {kind: _placed(self.placer, record, allele, kind) for kind in kinds}
        else:
            return "without annotation"
        if not any(effects.values()):
            return "of another consequence"
        frequency = self._frequency(record, allele, entries)
        if self.filters.is_common(frequency):
            return "common"
        require(
            len(self.samples) < 2 or {"GT", "CN"} & set(record.FORMAT),
            f"{record.CHROM}:{record.POS} has no genotypes (GT), so it could be of any of "
            f"{listing(self.samples)}. Keep one sample, as `bcftools view -s` does.",
        )
        found = list(carriers(record, allele, change, self.filters))
        for sample, zygosity, kind in found:
            for effect in effects[kind]:
                yield {
                    "subject": subjects[sample],
                    **effect._asdict(),
                    "variant": _name(record, allele, kind),
                    "zygosity": zygosity,
                    "frequency": frequency,
                }
        return None if found else "without a confident carrier"

    def _frequency(self, record: Any, allele: int, entries: list[list[str]]) -> float:
        cells: list[object] = []
        for name, number in self.frequencies.items():
            value = record.INFO.get(name)
            values = value if isinstance(value, tuple) else str(value).split(",")
            if len(values) == len(record.ALT) + (number == "R"):
                values = [values[allele - (number != "R")]]
            cells += values
        if self.annotations:
            cells.append(self.annotations.frequency(entries))
        frequency = highest(cells)
        return frequency if math.isnan(frequency) else float(f"{frequency:.6g}")


def _placed(placer: Placer, record: Any, allele: int, change: str) -> list[Effect]:
    reference, alternative = record.REF, record.ALT[allele - 1]
    if change:
        return placer.effects(record.CHROM, record.POS + 1, _end(record, allele), change)
    if not alternative.isalpha():
        return []
    before, lost, gained = trimmed(reference, alternative)
    start = record.POS + before
    return placer.effects(record.CHROM, start, start + len(lost) - 1, len(gained) - len(lost))


def _end(record: Any, allele: int) -> int:
    """VCF 4.4 gives a symbolic allele's extent by SVLEN, one for each allele; earlier versions by END."""
    lengths = record.INFO.get("SVLEN")
    length = lengths[allele - 1] if isinstance(lengths, tuple) and len(lengths) >= allele else lengths
    if isinstance(length, int) and (isinstance(lengths, tuple) or record.INFO.get("END") is None):
        return int(record.POS + abs(length))
    return max(int(record.INFO.get("END") or 0), int(record.end))


def _name(record: Any, allele: int, change: str) -> str:
    if change:
        return f"{record.CHROM}:{record.POS + 1}-{_end(record, allele)} {change.lower()}"
    return variant_name(record.CHROM, record.POS, record.REF, record.ALT[allele - 1])
