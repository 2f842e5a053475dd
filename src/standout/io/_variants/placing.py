"""Consequences that follow from a variant's position among the exons of a GTF."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

import numpy as np
import pandas as pd

from standout.errors import listing, require
from standout.io._variants.consequences import Effect, direction, first_wanted
from standout.model.gtf import Annotation, plain_chromosome

KINDS = ("gene", "CDS", "exon", "last exon", "splice", "last splice")
SPLICE_SITE = 2  # Bases at each end of an intron.


class _Intervals:
    """Intervals of one chromosome. Memory views, because `bisect` on them is quick for a single query."""

    def __init__(self, table: pd.DataFrame) -> None:
        table = table[["start", "end", "gene", "kind"]].drop_duplicates().sort_values("start")
        columns = [table["start"], table["end"], table["end"].cummax(), table["gene"], table["kind"]]
        self.starts, self.ends, self.reach, self.genes, self.kinds = (
            memoryview(np.ascontiguousarray(column, np.uint32)) for column in columns
        )

    def overlapping(self, start: int, end: int) -> list[int]:
        near = range(bisect_left(self.reach, start), bisect_right(self.starts, end))
        return [place for place in near if self.ends[place] >= start]


class Placer:
    """Finds the genes that a variant touches, and the parts of them."""

    def __init__(self, annotation: Annotation, wanted: frozenset[str] | None) -> None:
        genes, self.wanted = annotation.genes, wanted
        self.ids, self.symbols = genes.index.tolist(), genes["symbol"].tolist()
        self.spans = list(zip(genes["start"].tolist(), genes["end"].tolist(), strict=True))
        parts = annotation.parts
        is_coding = (parts["type"] == "CDS").to_numpy()
        gene_of = genes.index.get_indexer(parts["gene"].cat.categories).astype(np.int32)[
            parts["gene"].cat.codes
        ]
        self.with_parts = set(np.unique(gene_of).tolist())
        self.coding = set(np.unique(gene_of[is_coding]).tolist())
        parts = parts.assign(gene=gene_of)
        whole = genes.assign(gene=np.arange(len(genes)), kind=KINDS.index("gene"))
        # Long genes are kept apart from short exons, or a query would pass over every exon within them.
        self.layers = [
            {plain_chromosome(name): _Intervals(rows) for name, rows in whole.groupby("chromosome")},
            {
                plain_chromosome(name): _Intervals(_with_kinds(rows))
                for name, rows in parts.groupby("chromosome", observed=True)
            },
        ]

    def require_same_build(self, lengths: dict[str, int]) -> None:
        """`lengths` are those of the VCF's contigs."""
        for name, length in lengths.items():
            if (genes := self.layers[0].get(plain_chromosome(name))) and plain_chromosome(name) != "MT":
                require(
                    genes.reach[-1] <= length,
                    f"the GTF is of another genome build: it has genes up to {genes.reach[-1]:,} on {name}, "
                    f"which is {length:,} long here.",
                )

    def require_shared(self, chromosomes: set[str]) -> None:
        require(
            not chromosomes or any(plain_chromosome(name) in self.layers[0] for name in chromosomes),
            f"its chromosomes, {listing(sorted(chromosomes), 3)}, are not those of the GTF, "
            f"{listing(self.layers[0], 3)}.",
        )

    def effects(self, chromosome: str, start: int, end: int, change: str | int) -> list[Effect]:
        """`change` is "DEL", "DUP" or the bases gained. An insertion lies between `end` and `start`."""
        touched: dict[int, set[str]] = defaultdict(set)
        for layer in self.layers:
            if intervals := layer.get(plain_chromosome(chromosome)):
                for place in intervals.overlapping(start, end):
                    touched[intervals.genes[place]].add(KINDS[intervals.kinds[place]])
        effects = []
        for gene, kinds in touched.items():
            term = self._term(gene, {kind.removeprefix("last ") for kind in kinds}, start, end, change)
            part = "splice" if term == "splice_site_variant" else "exon"
            at_end = f"last {part}" in kinds and part not in kinds  # In every transcript that it touches.
            if first_wanted([term], self.wanted):
                effects.append(
                    Effect(self.ids[gene], self.symbols[gene], term, direction(term, at_end=at_end))
                )
        return effects

    def _term(self, gene: int, kinds: set[str], start: int, end: int, change: str | int) -> str:
        if kinds == {"gene"} and gene in self.with_parts:
            return "intron_variant"
        if isinstance(change, str):
            is_whole = start <= self.spans[gene][0] and self.spans[gene][1] <= end
            if change == "DEL":
                return "transcript_ablation" if is_whole else "exon_loss_variant"
            return "transcript_amplification" if is_whole else "partial_duplication"
        if "CDS" in kinds and change:
            return "frameshift_variant" if change % 3 else "inframe_indel"
        if "splice" in kinds and "CDS" not in kinds:
            return "splice_site_variant"
        if "CDS" in kinds:
            return "coding_sequence_variant"
        if "exon" in kinds:
            return "UTR_variant" if gene in self.coding else "exon_variant"
        return "gene_variant"


def _with_kinds(parts: pd.DataFrame) -> pd.DataFrame:
    """One chromosome's coding stretches, exons and splice sites, each with its place in `KINDS`."""
    exons = parts[parts["type"] == "exon"].astype({"start": np.int64, "end": np.int64})
    starts = exons.groupby("transcript", observed=True, sort=False, dropna=False)["start"]
    to_left, to_right = (starts.rank("dense", ascending=rising) - 1 for rising in (True, False))
    is_minus = exons["strand"] == "-"
    to_come = to_left.where(is_minus, to_right)  # The exons that are transcribed after this one.
    left = exons.assign(start=exons["start"] - SPLICE_SITE, end=exons["start"] - 1)
    right = exons.assign(start=exons["end"] + 1, end=exons["end"] + SPLICE_SITE)
    # Each "last" kind follows its ordinary one. The last intron lies between the last two exons.
    return pd.concat(
        [
            parts[parts["type"] == "CDS"].assign(kind=KINDS.index("CDS")),
            exons.assign(kind=KINDS.index("exon") + (to_come == 0)),
            left.assign(kind=KINDS.index("splice") + (to_come == is_minus))[to_left > 0],
            right.assign(kind=KINDS.index("splice") + (to_come == ~is_minus))[to_right > 0],
        ]
    )
