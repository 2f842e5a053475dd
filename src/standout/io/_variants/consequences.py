"""What a variant does to a gene, in Sequence Ontology terms, and which way that moves its expression."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from standout.errors import listing, require

# Each tuple runs from the most severe term.
TRUNCATING = (
    "transcript_ablation",
    "exon_loss_variant",
    "splice_acceptor_variant",
    "splice_donor_variant",
    "splice_site_variant",
    "stop_gained",
    "frameshift_variant",
    "loss_of_function_variant",
)
# These lower expression through nonsense-mediated decay, which needs a spliced intron after the new stop.
_BY_DECAY = TRUNCATING[2:]
AMPLIFYING = ("transcript_amplification",)
UNCERTAIN = (
    "partial_duplication",
    "gene_fusion",
    "bidirectional_gene_fusion",
    "start_lost",
    "stop_lost",
    "inframe_deletion",
    "inframe_insertion",
    "inframe_indel",
    "missense_variant",
    "protein_altering_variant",
    "splice_donor_5th_base_variant",
    "splice_region_variant",
    "splice_donor_region_variant",
    "coding_sequence_variant",
    "exon_variant",
    "gene_variant",
)
MILD = (
    "splice_polypyrimidine_tract_variant",
    "synonymous_variant",
    "start_retained_variant",
    "stop_retained_variant",
    "5_prime_UTR_premature_start_codon_gain_variant",
    "5_prime_UTR_variant",
    "3_prime_UTR_variant",
    "UTR_variant",
    "mature_miRNA_variant",
    "non_coding_transcript_exon_variant",
    "intron_variant",
    "non_coding_transcript_variant",
    "upstream_gene_variant",
    "downstream_gene_variant",
    "regulatory_region_variant",
    "intergenic_variant",
)
SEVERITY = {term: rank for rank, term in enumerate(TRUNCATING + AMPLIFYING + UNCERTAIN + MILD)}
PRESETS = {"truncating": TRUNCATING + AMPLIFYING, "damaging": TRUNCATING + AMPLIFYING + UNCERTAIN}

# What SnpEff, MAF files, ANNOVAR and people write for a term.
SYNONYMS = {
    "transcript_ablation": "feature_ablation gene_deletion deletion del",
    "exon_loss_variant": "exon_loss exon_deletion",
    "splice_site_variant": "splice_site splicing",
    "stop_gained": "nonsense_mutation nonsense stopgain stop_gain",
    "frameshift_variant": "frame_shift_del frame_shift_ins frameshift_deletion frameshift_insertion",
    "loss_of_function_variant": "lof plof truncating",
    "transcript_amplification": "duplication dup amplification",
    "start_lost": "translation_start_site startloss initiator_codon_variant start_codon_snp",
    "stop_lost": "nonstop_mutation stoploss",
    "inframe_deletion": "in_frame_del disruptive_inframe_deletion conservative_inframe_deletion "
    "nonframeshift_deletion",
    "inframe_insertion": "in_frame_ins disruptive_inframe_insertion conservative_inframe_insertion "
    "nonframeshift_insertion",
    "missense_variant": "missense_mutation nonsynonymous nonsynonymous_snv non_synonymous_coding",
    "synonymous_variant": "silent synonymous_snv synonymous_coding",
    "5_prime_UTR_variant": "5'utr utr5",
    "3_prime_UTR_variant": "3'utr utr3",
    "non_coding_transcript_exon_variant": "rna lincrna non_coding_exon_variant",
    "intron_variant": "intronic intragenic_variant",
    "upstream_gene_variant": "5'flank upstream",
    "downstream_gene_variant": "3'flank downstream",
    "intergenic_variant": "igr intergenic_region targeted_region",
}
_TERM_OF = {
    **{term.lower().removesuffix("_variant"): term for term in SEVERITY},
    **{term.lower(): term for term in SEVERITY},
    **{word: term for term, words in SYNONYMS.items() for word in words.split()},
}


class Effect(NamedTuple):
    """One allele's consequence for one gene."""

    gene: str
    symbol: str
    consequence: str
    direction: str
    transcript: str = ""
    hgvs: str = ""


@functools.cache
def terms_of(text: str) -> tuple[str, ...]:
    """The terms of a cell such as "stop_gained&splice_region_variant", most severe first."""
    words = (word.strip() for word in re.split("[&,;+]", text))
    terms = [_TERM_OF.get(re.sub(r"[\s-]", "_", word.lower()), word) for word in words if word]
    return tuple(sorted(terms, key=severity))


def severity(term: str) -> int:
    return SEVERITY.get(term, len(SEVERITY))


def is_last(*ranks: str) -> bool:
    """Whether an annotator's number of an exon or intron, such as "7/7", is the transcript's last."""
    return any(re.fullmatch(r"(\d+)/\1", rank) for rank in ranks)


def direction(term: str, *, at_end: bool) -> str:
    """The expected change, or "" for either. `at_end` is in the last exon, or splicing the last intron."""
    if at_end and term in _BY_DECAY:
        return ""
    return "down" if term in TRUNCATING else "up" if term in AMPLIFYING else ""


def wanted_terms(consequences: str | Iterable[str]) -> frozenset[str] | None:
    """None stands for every term."""
    names = [consequences] if isinstance(consequences, str) else list(consequences)
    if "all" in names:
        return None
    terms = [term for name in names for term in PRESETS.get(name) or terms_of(name)]
    unknown = [term for term in terms if term not in SEVERITY]
    require(
        terms and not unknown,
        "consequences takes 'damaging', 'truncating', 'all' or Sequence Ontology terms such as "
        f"'stop_gained', not {listing(unknown) or 'nothing'}.",
    )
    return frozenset(terms)


def first_wanted(terms: Iterable[str], wanted: frozenset[str] | None) -> str | None:
    return next((term for term in terms if wanted is None or term in wanted), None)
