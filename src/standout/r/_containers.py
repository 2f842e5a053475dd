"""Where each of R's expression containers keeps its values, annotations and metadata."""

from dataclasses import dataclass, field

from standout.errors import StandoutError, listing, require
from standout.r import _from_r
from standout.r._value import RValue

Members = list[tuple[str, RValue]]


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


def parts_of(value: RValue) -> Parts:
    """Containers are known by their slots, so that subclasses such as DESeqDataSet are read too."""
    slots = value.attributes
    if "assayData" in slots and "phenoData" in slots:
        return _expression_set(slots)
    if "colData" in slots and "elementMetadata" in slots:
        return _summarized_experiment(slots)
    if "dim" in slots or "Dim" in slots:
        return Parts([("X", value)])
    if {"DGEList", "EList", "EListRaw"} & set(value.classes):
        return _limma_list(dict(value.members()))
    require(
        "Seurat" not in value.classes,
        "it holds a Seurat object; convert it in R with Seurat::as.SingleCellExperiment().",
    )
    if _from_r.is_table(value):
        return _table(value)
    if value.is_list and not value.classes:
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
        sample_names=_from_r.row_names(samples),
        gene_names=_from_r.row_names(genes),
        metadata=notes.members() if notes else [],
    )


def _summarized_experiment(slots: dict[str, RValue]) -> Parts:
    parts = Parts(
        assays=_assays(slots["assays"]) if "assays" in slots else [],
        samples=_from_r.table_members(slots["colData"]),
        genes=_from_r.table_members(slots["elementMetadata"]),
        sample_names=_from_r.row_names(slots["colData"]),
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
        parts.genes += _from_r.table_members(ranges["elementMetadata"])
    if "int_colData" in slots:
        inner = dict(_from_r.table_members(slots["int_colData"]))
        if "reducedDims" in inner:
            parts.samples += _from_r.table_members(inner["reducedDims"])
        for kind in {"altExps", "colPairs"} & set(inner):
            parts.left_out += [f"{kind}${name}" for name, _ in _from_r.table_members(inner[kind])]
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
            members += _from_r.table_members(value) if _from_r.is_table(value) else [(name, value)]
        return members

    return Parts(
        assays=[(name, items[name]) for name in ("counts", "E", "weights") if name in items],
        samples=columns("samples", "targets"),
        genes=columns("genes"),
    )


def _table(table: RValue) -> Parts:
    """Genes in rows, named by the row names, and a numeric column a sample."""
    text = [name for name, member in _from_r.table_members(table) if not _from_r.is_numeric(member)]
    require(
        not text,
        f"it holds a data.frame whose columns {listing(text)} are not numbers; in R, keep one numeric "
        "column a sample, with the genes as row names.",
    )
    return Parts([("X", table)])
