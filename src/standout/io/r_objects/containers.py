"""Where each of R's expression containers keeps its values, annotations and metadata."""

from dataclasses import dataclass, field

from standout.errors import StandoutError, listing, require
from standout.io._vocabulary import describes_samples, names_genes, names_samples
from standout.io.r_objects import convert
from standout.io.r_objects.value import RValue

Members = list[tuple[str, RValue]]
_LISTS = {"DGEList", "EList", "EListRaw"}


@dataclass
class Parts:
    """A container taken apart. Its assays are genes x samples."""

    assays: Members
    samples: Members = field(default_factory=list)
    genes: Members = field(default_factory=list)
    sample_names: list[str] | None = None
    gene_names: list[str] | None = None
    metadata: Members = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def is_plain_list(value: RValue) -> bool:
    return value.is_list and not value.classes and "dim" not in value.attributes and not _is_tximport(value)


def could_hold_expression(value: RValue) -> bool:
    """Whether it is a container, or a matrix, or a table of values, unlike a sample sheet."""
    slots = value.attributes
    if {"assayData", "colData", "Dim"} & set(slots) or _LISTS & set(value.classes) or _is_tximport(value):
        return True
    if convert.is_table(value):
        members = convert.table_members(value)
        n_values = sum(convert.is_numeric(each) and not describes_samples(name) for name, each in members)
        is_long = n_values > 0 and _is_long(dict(members))
        return is_long or (n_values >= 3 and 2 * n_values > len(members))
    return "Seurat" in value.classes or ("dim" in slots and convert.matrix(value) is not None)


def _is_long(columns: dict[str, RValue]) -> bool:
    return any(map(names_genes, columns)) and any(map(names_samples, columns))


def _is_tximport(value: RValue) -> bool:
    return value.is_list and {"counts", "abundance", "countsFromAbundance"} <= set(
        value.labels("names") or ()
    )


def parts_of(value: RValue) -> Parts:
    """Containers are known by their slots, so that subclasses such as DESeqDataSet are read too."""
    slots = value.attributes
    if "assayData" in slots and "phenoData" in slots:
        return _expression_set(slots)
    if "colData" in slots and "elementMetadata" in slots:
        return _summarized_experiment(slots)
    if "dim" in slots or "Dim" in slots:
        return Parts([("X", value)])
    if _is_tximport(value):
        return Parts([(name, member) for name, member in value.members() if "dim" in member.attributes])
    if _LISTS & set(value.classes):
        return _limma_list(dict(value.members()))
    require(
        "Seurat" not in value.classes,
        "it holds a Seurat object; convert it in R with Seurat::as.SingleCellExperiment().",
    )
    if convert.is_table(value):
        return _table(value)
    if is_plain_list(value):
        members = value.members()
        require(
            len(members) == 1,
            f"it holds a list of {len(members)} objects ({listing(name for name, _ in members)}); "
            "in R, save the one that you want, as in saveRDS(x[[1]], file).",
        )
        return parts_of(members[0][1])  # What GEOquery::getGEO returns.
    raise StandoutError(
        f"it holds {f'an object of class {value.classes[0]}' if value.classes else 'no matrix'}; expected an "
        "ExpressionSet, SummarizedExperiment, SingleCellExperiment, DGEList, EList, matrix or data.frame."
    )


def _expression_set(slots: dict[str, RValue]) -> Parts:
    samples, genes = (slots[name].attributes["data"] for name in ("phenoData", "featureData"))
    notes = slots["experimentData"].attributes.get("other")
    return Parts(
        assays=slots["assayData"].members(),
        samples=samples.members(),
        genes=genes.members(),
        sample_names=convert.row_names(samples),
        gene_names=convert.row_names(genes),
        metadata=notes.members() if notes else [],
    )


def _summarized_experiment(slots: dict[str, RValue]) -> Parts:
    parts = Parts(
        assays=_assays(slots["assays"]) if "assays" in slots else [],
        samples=convert.table_members(slots["colData"]),
        genes=convert.table_members(slots["elementMetadata"]),
        sample_names=convert.row_names(slots["colData"]),
        gene_names=slots["NAMES"].strings() if "NAMES" in slots else None,
        metadata=slots["metadata"].members(),
    )
    if "rowRanges" in slots:
        ranges = slots["rowRanges"].attributes
        spans = ranges.get("ranges") or ranges["partitioning"]
        parts.gene_names = spans.labels("NAMES")
        if "ranges" in ranges:
            parts.genes += [(name, ranges[name]) for name in ("seqnames", "strand")]
            parts.genes += [(name, spans.attributes[name]) for name in ("start", "width")]
        parts.genes += convert.table_members(ranges["elementMetadata"])
    if "int_colData" in slots:
        inner = dict(convert.table_members(slots["int_colData"]))
        if "reducedDims" in inner:
            parts.samples += convert.table_members(inner["reducedDims"])
        for kind in {"altExps", "colPairs"} & set(inner):
            parts.left_out += [f"{kind}${name}" for name, _ in convert.table_members(inner[kind])]
    return parts


def _assays(assays: RValue) -> Members:
    slots = assays.attributes
    # Before Bioconductor 3.10 the assays were a reference class, whose fields are in an environment.
    data = dict(slots[".xData"].members())[".->data"] if ".xData" in slots else slots["data"]
    return data.attributes["listData"].members()


def _limma_list(items: dict[str, RValue]) -> Parts:
    def columns(*names: str) -> Members:
        members: Members = []
        for name in filter(items.__contains__, names):
            value = items[name]
            members += convert.table_members(value) if convert.is_table(value) else [(name, value)]
        return members

    return Parts(
        assays=[(name, items[name]) for name in ("counts", "E", "weights") if name in items],
        samples=columns("samples", "targets"),
        genes=columns("genes"),
    )


def _table(table: RValue) -> Parts:
    """Genes in rows, named by the row names, and a numeric column a sample."""
    text = [name for name, member in convert.table_members(table) if not convert.is_numeric(member)]
    require(
        not text,
        f"it holds a data.frame whose columns {listing(text)} are not numbers; in R, keep one numeric "
        "column a sample, with the genes as row names.",
    )
    return Parts([("X", table)])
