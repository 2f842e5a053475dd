"""`read_variants`: files of any format to one table, with samples matched to subjects."""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from xopen import xopen

from standout._settings import log
from standout.errors import StandoutError, counted, listing, option, require
from standout.io._input import reading
from standout.io._sample_sheets.matching import match_names
from standout.io._variants.consequences import severity, wanted_terms
from standout.io._variants.filters import Filters
from standout.io._variants.placing import Placer
from standout.io._variants.tables import Table, is_maf
from standout.io._variants.vcf import Vcf
from standout.model.gtf import read_gtf

COLUMNS = [
    "subject",
    "gene",
    "symbol",
    "direction",
    "variant",
    "consequence",
    "zygosity",
    "frequency",
    "transcript",
    "hgvs",
]
_START_BYTES = 2**16

File = str | os.PathLike[str]


def read_variants(
    path: File | Sequence[File],
    *,
    subjects: Iterable[str] | Mapping[str, str] | None = None,
    gtf: File | None = None,
    consequences: str | Sequence[str] = "damaging",
    max_frequency: float = 0.01,
    frequency_field: str | None = None,
    min_quality: float = 20,
    passing: bool = True,
) -> pd.DataFrame:
    """Read each subject's rare, damaging variants, as `candidates=` of `tl.subject_outliers` takes them.

    VCF and BCF files need the extra `[vcf]`. They are streamed, as are MAF files.

    Parameters
    ----------
    path
        A VCF or BCF file annotated by VEP or SnpEff, a MAF file, or a table of subjects and genes;
        plain or compressed. Or several, such as one for each patient.
    subjects
        The subjects to read, or a mapping from the files' sample names to subjects. Samples and subjects that
        match nothing are named in a note. A file that names no sample needs exactly one subject here.
    gtf
        A GTF or GFF3 file of the VCF's genome build. It places deletions, duplications and the variants that
        have no annotation.
    consequences
        `"damaging"`: truncating, splice-region, missense and in-frame variants, deletions and duplications.
        `"truncating"`: only truncations, deletions and whole duplications. `"all"`. Or Sequence Ontology
        terms, which may be mixed with these.
    max_frequency
        The highest allele frequency in any large population. A variant with no frequency is kept.
    frequency_field
        The one INFO field, VEP field or column that holds it. By default, those of gnomAD, ExAC and
        1000 Genomes are used, and never the cohort's own AF.
    min_quality
        The lowest genotype quality (GQ), where the file gives one.
    passing
        Keep only variants whose FILTER, and genotypes whose FT, is PASS or empty.

    Returns
    -------
    pandas.DataFrame
        A row for each subject, gene and variant, a gene's most severe first. `gene` is the file's gene ID, or
        else its `symbol`. `direction` is the expected change: "down", "up", or "" for either, as for a
        truncation in the last exon. `variant` is as in "chr1:100 C>T", and `consequence` a Sequence Ontology
        term. `zygosity` is "heterozygous", "homozygous", "hemizygous" or "". `frequency`, `transcript` and
        `hgvs` are as far as the file says.
        `attrs["samples"]` lists the subjects that were read, those without a variant too.

    Notes
    -----
    A MAF file needs `Hugo_Symbol`, `Tumor_Sample_Barcode`, and `Consequence` or `Variant_Classification`. It
    gives no zygosity where both tumour alleles are the variant, since many pipelines write that for all. A
    table needs `subject` (or `sample`, `patient`) and `gene` (or `symbol`), and may have `direction`,
    `consequence`, `zygosity`, `variant`, `filter` and a frequency. Its rows are also kept if they state a
    direction, or a consequence in words that are not known.

    Frequencies come from fields named after gnomAD, ExAC, 1000 Genomes, TOPMed or SweGen, and from `MAX_AF`
    and `AF_popmax`. Fields of founder and residual populations, such as FIN and ASJ, are not read, though
    VEP's `MAX_AF` covers them.

    Deletions and duplications are `<DEL>`, `<DUP>`, `<CN0>`, `<CN2>` and up, and spelled-out deletions of 50
    bases or more. For `<CNV>`, and where GT is not called, the sample's `CN` decides. Given `gtf`, they are
    placed by it even in an annotated file, since annotators skip or abridge the large ones. Breakends,
    inversions and repeat expansions count only as their annotator describes them, and SnpEff's former `EFF`
    field is not read.

    A variant without annotation gets what its position shows: a frameshift or in-frame indel, a splice-site
    variant within two bases of an exon, or a `coding_sequence_variant`, which may or may not be a stop. A GTF
    whose genes run past the ends of the VCF's contigs is of another build, and is refused.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("variants.csv").write_text("subject,gene,consequence\\nflu005,GSTT1,stop_gained\\n")
    >>> variants = so.io.read_variants("variants.csv")
    """
    require(0 <= max_frequency <= 1, f"max_frequency must be from 0 to 1, not {max_frequency}.")
    filters = Filters(wanted_terms(consequences), max_frequency, frequency_field, min_quality, passing)
    placer = None if gtf is None else Placer(read_gtf(gtf, parts=True), filters.terms)
    roll = _Roll(subjects)
    rows: list[tuple[Any, ...]] = []
    for source in [path] if isinstance(path, str | os.PathLike) else path:
        with reading(source, "the variants ") as file:
            try:
                rows += (tuple(row[name] for name in COLUMNS) for row in _rows(file, filters, placer, roll))
            except (EOFError, zlib.error) as error:
                raise StandoutError("it is damaged or cut short.") from error
    roll.report()

    table = pd.DataFrame(rows, columns=COLUMNS).astype({**dict.fromkeys(COLUMNS, str), "frequency": float})
    table["symbol"] = table["symbol"].where(table["symbol"] != "", table["gene"])
    table = table.iloc[table["consequence"].map(severity).argsort(kind="stable")]
    table = table.drop_duplicates().sort_values(["subject", "symbol"], kind="stable", ignore_index=True)
    table.attrs["samples"] = list(roll.read)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in filters.left_out.most_common())
    kept = f"{counted(len(table), 'candidate variant')} in {counted(table['subject'].nunique(), 'subject')}"
    log.info(f"Read {kept}." + (f" Left out: {reasons}." if reasons else ""))
    return table


class _Roll:
    """Matches the files' samples to the subjects, and remembers those that matched."""

    def __init__(self, subjects: Iterable[str] | Mapping[str, str] | None) -> None:
        if subjects is not None and not isinstance(subjects, Mapping):
            subjects = {name: name for name in ([subjects] if isinstance(subjects, str) else subjects)}
        self.subjects = None if subjects is None else {str(k): str(v) for k, v in subjects.items()}
        self.read: dict[str, None] = {}
        self.strangers: list[str] = []

    def match(self, samples: Sequence[str]) -> dict[str, str]:
        """The subject of each sample that has one."""
        found = dict(zip(samples, samples, strict=True))
        if self.subjects is not None:
            places, names = match_names(samples, list(self.subjects)), list(self.subjects.values())
            found = {
                sample: names[place] for sample, place in zip(samples, places, strict=True) if place >= 0
            }
        self.read |= dict.fromkeys(found.values())
        self.strangers += [sample for sample in samples if sample not in found]
        return found

    def only_subject(self) -> str:
        names = list(dict.fromkeys((self.subjects or {}).values()))
        require(
            len(names) == 1,
            f"it names no sample or subject. Say whose variants they are, as in {option('subjects', 'P1')}.",
        )
        self.read[names[0]] = None
        return names[0]

    def report(self) -> None:
        if self.subjects is None:
            return
        require(
            self.read or not self.strangers,
            f"None of the variants' samples, {listing(self.strangers)}, is one of the subjects, "
            f"{listing(self.subjects)}. Rename them, or pass "
            f"{option('subjects')} a mapping from sample to subject.",
        )
        if self.strangers:
            log.warning(f"These samples with variants match no subject: {listing(self.strangers)}.")
        if lacking := [name for name in dict.fromkeys(self.subjects.values()) if name not in self.read]:
            log.info(f"These subjects are not in the variant files: {listing(lacking)}.")


def _rows(file: Path, filters: Filters, placer: Placer | None, roll: _Roll) -> Iterator[dict[str, Any]]:
    require(file.is_file(), "it is a folder. Give a list of its files.")
    with xopen(file, "rb", threads=0) as stream:
        start = stream.read(_START_BYTES)
    if start.startswith((b"##fileformat=VCF", b"BCF")):
        vcf = Vcf(file, filters, placer)
        _check_frequencies(file, filters, vcf.has_frequencies, expected=True)
        found = roll.match(vcf.samples) if vcf.samples else {"": roll.only_subject()}
        if found:
            chosen = [place for place, sample in enumerate(vcf.samples) if sample in found]
            yield from vcf.rows(chosen, list(found.values()))
        return
    require(
        b"#CHROM\tPOS\tID" not in start,
        "a VCF file must start with '##fileformat=VCF', with no byte-order mark or other text before it.",
    )
    table = Table(file, filters, maf=is_maf(start))
    _check_frequencies(file, filters, bool(table.frequencies), expected=False)
    rows = list(table.rows())
    names = roll.match(list(table.samples)) if "subject" in table.at else {None: roll.only_subject()}
    yield from (row | {"subject": names[row["subject"]]} for row in rows if row["subject"] in names)


def _check_frequencies(file: Path, filters: Filters, present: bool, *, expected: bool) -> None:
    require(present or filters.frequency_field is None, f"it has no field {filters.frequency_field!r}.")
    if expected and not present and filters.max_frequency < 1:
        log.warning(
            f"{file.name} has no population frequencies, so common variants are kept. If a field holds them, "
            f"name it with {option('frequency_field')}."
        )
