"""What analysts and their tools call things."""

import functools
import re
from collections.abc import Callable, Sequence

_compiled = functools.cache(re.compile)  # On first use, since that takes longer than reading a small table.


def squeezed(name: str) -> str:
    """In lower case and without spaces or punctuation, which R and spreadsheets change."""
    return (name if name.isalnum() else re.sub(r"[\W_]+", "", name)).lower()


def _test_of(*kinds: str) -> Callable[[str], bool]:
    """A test of whether a header, once squeezed, fits any of these patterns."""

    def fits(header: str) -> bool:
        word = squeezed(header)
        return any(_compiled(kind).fullmatch(word) for kind in kinds)

    return fits


_ID = "(id|ids|name|names|number|no|accession|accessionnumber|identifier)?"
_SYMBOL = r"(gene|hgnc|mgi|hugo|official|prgene)?symbols?|(external|associated)?genenames?|featurename|hgnc"
_GENE_AXIS = (
    rf"(genes?|probes?|probeset|features?|transcript|protein|target|tracking|locus|ensembl|ensemblgene|entrez"
    rf"|entrezgene|ncbigene|genestable|refseq|uniprot|affy|ilmn|mirna|assay|analyte|detector){_ID}"
    rf"|idref|pgproteingroups|{_SYMBOL}"
)
_SAMPLE_AXIS = (
    rf"(samples?|samp|subject|donor|patient|individual|tissue|run|library|cell){_ID}|barcode|rfilename"
)
_EITHER_AXIS = r"x|id|ids|names?|index|rownames?|unnamed0|identifier|accession"
_GENE_FACT = (
    r"(gene|transcript|exon|tx|effective|eff|feature|chromosome|chr|protein|sequence|cds)?"
    r"(length|len|width|size|start|end|stop|strand)(position|pos|bp|kb)?|(gene|exonic|merged)?length.{1,6}"
    r"|chr|chrom|chromosome(name)?|seqnames?|position|tss|(percent(age)?)?(gene)?gc(content|percent)"
    r"|percent(age)?(gene)?gc|(gene)?(description|title|type|biotype|version)|taxid|basemean.?|aveexpr|logcpm"
    r"|(row|grand)?(means?|medians?|sums?|totals?)|rank|score|gweight|probeposition|comments?|notes?"
    r"|(unique|total)?(exon|transcript|isoform|probe|peptide|psm)s?(count)?|mol(ecular)?weight.*|mwkda|coverage"
    r"|(n|num|no|nr|number)(of)?(unique)?(exon|transcript|isoform|probe|peptide|protein|psm|tissue|sample)s.*"
    r"|(n|num|number)(detected|expressed|missing)|tau|gini|entropy|specificity|missingfreq"
    r"|numberpsm|maxpepprob|referenceintensity"
)
# Each is a fact about genes in some tables, and a population of cells or a strain in others.
_EITHER_FACT_OR_SAMPLE = r"gc|pos|stat|min|var|mw|pi|lr|n|x|id|index|level0|unnamed0.?"
_STATISTIC = (
    r"avg|mean|average|median|stdev|stddev|stderr|variance|maximum|minimum|ratio|fold"
    r"|log[\W_]*(2|10)?[\W_]*(fc|fold[\W_]*change|ratio)|foldchange|lfc(se)?|[pq][\W_]*val(ue)?s?|p[\W_]*adj"
    r"|adj[\W_]*p|fdr|[tzf][\W_]*(stat(istic)?|score)"
)
# Also Sprague Dawley rats, the cell line SEM, a standard diet, frontal cortex, a knock-down of MAX.
_STATISTIC_OR_SAMPLE = r"sd|se|sem|std|cv|fc|ave|max"
_SAMPLE_FACT = (
    r"age(years)?|sex|gender|rin|pmi|ph|bmi|batch|lane|plate|group|condition|diagnosis|status|region|celltype|class"
    r"|label|time|timepoint|day|dose|replicate|rep|ncells|treatment|genotype|smok(er|ing).*|ethnicity|race"
    r"|age(at|in).+|.+batch|weight|height|ngenes|ncounts|depth|sizefactors?|normfactors?|visit|year|chip"
    r"|(brain|body)(weight|ph).{0,5}|pmi(h|hrs?|hours|min)|postmortem.+|rin(score|value)|braak.*|cerad.*|purity"
    r"|(plate|batch|well|chip|slide|site|family)(id|no|number)|mmse|moca|education.*|(disease)?duration"
    r"|(tumou?r)?(stage|grade)|dv200|(pct|percent)(counts)?(mt|mito|ribo).*|n(count|feature)rna|pc[1-9]\d?"
    r"|rna(amount|vol(ume)?|conc(entration)?|input|yield)"
)
_SAMPLE_TOTAL = (
    r"(grand|col(umn)?)?(totals?|sums?)|mean|average|median|lib(rary)?size|sequencingdepth"
    r"|(total|n|numberof)?(uniquely|un)?(mapped|aligned|assigned)?(reads|counts|fragments)(total)?|unassigned.*"
    r"|n?(nofeature|ambiguous|toolowaqual|notaligned|alignmentnotunique|unmapped|multimapping)"
)
_ALSO_A_GENE = r"rin|pmi|ph|rep|run|chip|cell|day|pc\d+"  # In flies and bacteria, or by an old name.
_PERSON = rf"(subject|donor|patient|individual|case|fam(ily)?|pedigree|proband|participant|animal|mouse){_ID}"
_AXES = _GENE_AXIS, _SAMPLE_AXIS, _EITHER_AXIS

# What a header says that its column identifies.
names_genes = _test_of(_GENE_AXIS)
names_symbols = _test_of(_SYMBOL)
names_samples = _test_of(_SAMPLE_AXIS)  # Or their donors.
names_an_axis = _test_of(*_AXES)  # The rows, whichever they are.
names_people = _test_of(_PERSON, f"(samples?)?{_ID}|initials")
names_regions = _test_of("(brain)?(region|area)|tissue|structure")
names_identifiers = _test_of(*_AXES, _PERSON, "brain|.*id")  # Codes, among which 1.1 and 1.10 differ.
names_labels = _test_of(*_AXES, _SAMPLE_FACT)  # Names or facts of samples, which must keep their spelling.
# What the name of a column or row of numbers says against its being expression.
describes_genes = _test_of(_GENE_AXIS, _GENE_FACT)  # Length is no sample.
may_describe_genes = _test_of(_EITHER_FACT_OR_SAMPLE, _STATISTIC_OR_SAMPLE)  # GC could as well be one.
names_a_total = _test_of(_SAMPLE_TOTAL)
is_also_a_gene = _test_of(_ALSO_A_GENE)
_describes_samples = _test_of(_SAMPLE_AXIS, _SAMPLE_FACT, _SAMPLE_TOTAL)

_GENE_ID = (
    r"ENS[A-Z]*[GTP]\d{6,}.*|.+_[as]t|ILMN_\d+|A_\d\d_P\d+|[NX][MR]_\d+.*|FBgn\d+|WBGene\d+|AT[1-5]G\d+.*"
    r"|XLOC_\d+|[OPQ]\d[A-Z0-9]{3}\d(;.+)+|hsa-.+|(gene|probe|feature|g)[-_ .]?\d+"
)
_SAMPLE_ID = (
    r"GSM\d+.*|[SED]R[RXS]\d+.*|GTEX[-.].+|TCGA[-.].+|.*\.([bs]am|raw|mzml)|.*\.cel(\.gz)?|.*[ACGT]{12,}.*"
    r"|(sample|subject|donor|patient|participant|mouse|rat|animal|cell|control|ctrl|case|s)"
    r"[-_ .]?\d+([-_ .].*)?"
)
_SYMBOL_SHAPE = re.compile(r"[A-Z][A-Z0-9]{1,9}(-[A-Z0-9]+)?|C\d+orf\d+|[A-Z][a-z]{1,5}\d+[a-z]?\d*")

_MONTH = "jan|feb|m[aä]r|mrz|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz]"
_DATE = (
    rf"\d{{1,2}}[-. /]+({_MONTH})[a-z]*\.?([-. /]+\d{{2,4}})?|({_MONTH})[a-z]?[- ]\d\d"
    r"|\d{4}-\d\d-\d\d([ T][\d:]+)?|\d{1,2}[/.]\d{1,2}[/.]\d{2,4}"
)

CALL_COLUMN = re.compile(r"(?i)[-_ .]*(abs[-_ .]?call|detection[-_ .]?call|detection|call)s?([._]\d+)?$")
PVALUE_COLUMN = re.compile(r"(?i)[-_ .]*detection[-_ .]*p[-_ .]*(val|value)?([._]\d+)?$")
SIGNAL_COLUMN = re.compile(r"(?i)(?<=.)[-_ .]+(avg[-_ .])?(signal|value)$")
DATA_FILE = re.compile(
    r"(?i)(?:.*[/\\])?(.+?)(?:[._]?Aligned.*|[._]sort(?:ed)?)?"
    r"\.(?:bam|sam|cram|cel|cel\.gz|raw|d|wiff|mzml|dia)(?:\.dia)?"
)


def ends(length: int, reach: int = 1000) -> list[int]:
    """The places near either end of a header or a column of names, where annotations stand."""
    return [*range(min(reach, length)), *range(max(reach, length - reach), length)]


def statistic_in(header: str, *, or_sample: bool = False) -> str | None:
    """The word by which a header such as "mean controls" names something computed from samples.

    `or_sample` looks instead for the abbreviations that also name samples, such as SD.
    """
    words = _STATISTIC_OR_SAMPLE if or_sample else _STATISTIC
    found = _compiled(rf"(?<![a-z])({words})(?![a-z])").search(header.lower())
    return found[1] if found else None


def names_a_design_factor(header: str) -> bool:
    """Whether a column that identifies the rows is also their subject or tissue."""
    return (
        names_samples(header)
        and re.match("subject|donor|patient|individual|tissue", header, re.I) is not None
    )


def describes_samples(header: str) -> bool:
    """Whether a column or row is about its samples, such as age or total reads, and so is not a gene."""
    without_unit = re.sub(r" [(\[].*[)\]]$", "", header) if " " in header else header
    return _describes_samples(without_unit)


def is_sample_id(name: str) -> bool:
    """Whether a name is an accession, a barcode, a file or the like."""
    return _compiled(_SAMPLE_ID, re.I).fullmatch(name) is not None


def is_date(name: str) -> bool:
    """Whether a name is a date, as a spreadsheet makes of SEPT2 and MARCH1."""
    return _compiled(_DATE, re.I).fullmatch(name) is not None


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
        if 2 * sum(_compiled(pattern, re.I).fullmatch(name) is not None for name in some) > len(some):
            return score
    return int(look_like_symbols(some))


def spread(names: Sequence[str]) -> list[str]:
    """A few hundred names from all over a list, which are enough to judge it by."""
    return list(names[:: max(1, len(names) // 200)])
