"""What analysts and their tools call things."""

import functools
import re
from collections.abc import Sequence


@functools.cache
def _matcher(*patterns: str) -> re.Pattern[str]:
    """Compiled on first use, since reading an h5ad needs few of them."""
    return re.compile("|".join(patterns), re.IGNORECASE)


def _squeezed(name: str) -> str:
    return name if name.isalnum() else re.sub(r"[\W_]+", "", name)


def _is(header: str, *kinds: str) -> bool:
    """Whether a header, without its spaces and punctuation, fits any of these patterns."""
    return _matcher(*kinds).fullmatch(_squeezed(header)) is not None


_ID = "(id|ids|name|names|number|no|accession|accessionnumber|identifier)?"
_SYMBOL = r"(gene|hgnc|mgi|hugo|official|prgene)?symbols?|(external|associated)?genenames?|featurename|hgnc"
_GENE_AXIS = (
    rf"(genes?|probes?|probeset|features?|transcript|protein|target|tracking|locus|ensembl|ensemblgene|entrez"
    rf"|entrezgene|ncbigene|genestable|refseq|uniprot|affy|ilmn|mirna){_ID}|idref|{_SYMBOL}"
)
_SAMPLE_AXIS = rf"(samples?|samp|subject|donor|patient|individual|tissue|run|library|cell){_ID}|barcode"
_EITHER_AXIS = r"x|id|ids|names?|index|rownames?|unnamed0|identifier|accession"
_GENE_FACT = (
    r"(gene|transcript|exon|tx|effective|eff|feature|chromosome|chr)?(length|len|width|start|end|stop|strand)"
    r"(position|pos|bp|kb)?|chr|chrom|chromosome(name)?|seqnames?|position|pos|tss|(percent(age)?)?(gene)?gc(content|percent)?"
    r"|(gene)?(description|title|type|biotype|version)|taxid|basemean|aveexpr|logcpm|log2?(fc|foldchange)|foldchange"
    r"|lfcse|stat|(adj)?p(val|value)|padj|q(val|value)|fdr|(row)?(mean|median|average|sum|total|sd|stdev|variance)"
    r"|(row)?(max|min)(imum)?|rank|score|gweight|probeposition|comments?|notes?"
    r"|(n|num|numberof)?(exon|transcript|isoform|probe|peptide)s?(count)?|(gene|exonic|merged)?length.{1,6}"
)
_SAMPLE_FACT = (
    r"age(years)?|sex|gender|rin|pmi|ph|bmi|batch|lane|plate|group|condition|diagnosis|status|region|celltype|class"
    r"|label|time|timepoint|day|dose|replicate|rep|ncells|libsize|librarysize|totalcounts|treatment|genotype"
    r"|age(at|in).+|.+batch|weight|height|ngenes|ncounts|depth|sizefactor|visit|year|chip"
    r"|(brain|body)(weight|ph).{0,5}|pmi(h|hrs?|hours|min)|postmortem.+|rin(score|value)|braak.*|cerad.*"
)
_PERSON = r"case|fam(ily)?|pedigree|proband|participant|animal|mouse|brain|.*id"
_SUMMARY = r"(.*[\W_])?(avg|mean|average|median|sd|sem|log2?(fc|foldchange)|pval(ue)?|padj|fdr)([\W_].*)?"
_AXES = _GENE_AXIS, _SAMPLE_AXIS, _EITHER_AXIS

_GENE_ID = (
    r"ENS[A-Z]*[GTP]\d{6,}.*|.+_[as]t|ILMN_\d+|A_\d\d_P\d+|[NX][MR]_\d+.*|FBgn\d+|WBGene\d+|AT[1-5]G\d+.*"
    r"|hsa-.+|(gene|probe|feature|g)[-_ .]?\d+"
)
_SAMPLE_ID = (
    r"GSM\d+.*|[SED]R[RXS]\d+.*|GTEX[-.].+|TCGA[-.].+|.*\.[bs]am|.*\.cel(\.gz)?|.*[ACGT]{12,}.*"
    r"|(sample|subject|donor|patient|cell|control|ctrl|case|s)[-_ .]?\d+([-_ .].*)?"
)
_SYMBOL_SHAPE = re.compile(r"[A-Z][A-Z0-9]{1,9}(-[A-Z0-9]+)?|C\d+orf\d+|[A-Z][a-z]{1,5}\d+[a-z]?\d*")

_MONTH = "jan|feb|m[aä]r|mrz|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz]"
_DATE = (
    rf"\d{{1,2}}[-. /]+({_MONTH})[a-z]*\.?([-. /]+\d{{2,4}})?|({_MONTH})[a-z]?[- ]\d\d"
    r"|\d{4}-\d\d-\d\d([ T][\d:]+)?|\d{1,2}[/.]\d{1,2}[/.]\d{2,4}"
)

CALL_COLUMN = _matcher(r"[-_ .]*(abs[-_ .]?call|detection[-_ .]?call|detection|call)s?([._]\d+)?$")
PVALUE_COLUMN = _matcher(r"[-_ .]*detection[-_ .]*p[-_ .]*(val|value)?([._]\d+)?$")
SIGNAL_COLUMN = _matcher(r"(?<=.)[-_ .]+(avg[-_ .])?(signal|value)$")
ALIGNMENT_FILE = _matcher(
    r"(?:.*[/\\])?(.+?)(?:[._]?Aligned.*|[._]sort(?:ed)?)?\.(?:bam|sam|cram|cel|cel\.gz)"
)
TOTALS = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?|sum|mean|average|median):?"
)


def names_genes(header: str) -> bool:
    """Whether a column's header says that it identifies genes."""
    return _is(header, _GENE_AXIS)


def names_samples(header: str) -> bool:
    """Whether a column's header says that it identifies samples or their donors."""
    return _is(header, _SAMPLE_AXIS)


def names_an_axis(header: str) -> bool:
    """Whether a column's header says that it identifies the rows."""
    return _is(header, *_AXES)


def names_identifiers(header: str) -> bool:
    """Whether a column's numbers are codes, in which 1.1 and 1.10 differ."""
    return _is(header, *_AXES, _PERSON)


def names_a_summary(header: str) -> bool:
    """Whether a header, such as "mean controls", names something computed from samples."""
    return _matcher(_SUMMARY).fullmatch(header) is not None


def names_a_design_factor(header: str) -> bool:
    """Whether a column that identifies the rows is also their subject or tissue."""
    return (
        names_samples(header)
        and re.match("subject|donor|patient|individual|tissue", header, re.I) is not None
    )


def names_labels(header: str) -> bool:
    """Whether a column holds names or facts of samples, which must keep their spelling."""
    return _is(header, *_AXES, _SAMPLE_FACT)


def names_symbols(header: str) -> bool:
    """Whether a column's header says that it holds gene symbols."""
    return _is(header, _SYMBOL)


def describes_genes(header: str) -> bool:
    """Whether a column is about its genes, such as Length, and so is not a sample."""
    return _is(header, _GENE_AXIS, _GENE_FACT)


def describes_samples(header: str) -> bool:
    """Whether a column is about its samples, such as age, and so is not a gene."""
    return _is(header, _SAMPLE_AXIS, _SAMPLE_FACT)


def unlike_the_rest(names: Sequence[str]) -> list[str]:
    """The few plain words among names that are nearly all codes, such as S12 or TP53."""
    words = [name for name in names if name[1:].islower() and _squeezed(name).isalpha()]
    return words if 5 * len(words) <= len(names) and len(words) <= 10 else []


def is_date(name: str) -> bool:
    """Whether a name is a date, as a spreadsheet makes of SEPT2 and MARCH1."""
    return _matcher(_DATE).fullmatch(name) is not None


def look_like_symbols(names: Sequence[str]) -> bool:
    """Gene symbols are short codes with many different stems; sample names share a few."""
    some = spread(names)
    shaped = [name for name in some if _SYMBOL_SHAPE.fullmatch(name)]
    stems = {stem for name in shaped if len(stem := re.split(r"[\d-]", name)[0]) > 1}
    return 2 * len(shaped) > len(some) and len(stems) > max(2, len(shaped) / 4)


def gene_likeness(names: Sequence[str]) -> int:
    """2 for known gene identifiers, 1 for what may be symbols, -2 for known sample identifiers, else 0."""
    some = spread(names)
    for pattern, score in ((_GENE_ID, 2), (_SAMPLE_ID, -2)):
        if 2 * sum(_matcher(pattern).fullmatch(name) is not None for name in some) > len(some):
            return score
    return int(look_like_symbols(some))


def spread(names: Sequence[str]) -> list[str]:
    """A few hundred names from all over a list, which are enough to judge it by."""
    return list(names[:: max(1, len(names) // 200)])
