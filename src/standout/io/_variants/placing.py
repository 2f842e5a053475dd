"""Consequences that follow from a variant's position among the exons of a GTF."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

import numpy as np
import pandas as pd

from standout.errors import listing, require
from standout.io._variants.consequences import Effect, first_wanted
from standout.model.gtf import Annotation, plain_chromosome

KINDS = ("gene", "exon", "CDS", "splice")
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
        self.with_parts, self.coding = (
            set(np.unique(gene_of).tolist()),
            set(np.unique(gene_of[is_coding]).tolist()),
        )
        parts = parts.assign(gene=gene_of, kind=np.where(is_coding, KINDS.index("CDS"), KINDS.index("exon")))
        whole = genes.assign(gene=np.arange(len(genes)), kind=KINDS.index("gene"))
        # Long genes are kept apart from short exons, or a query would pass over every exon within them.
        self.layers = [
            {plain_chromosome(name): _Intervals(rows) for name, rows in whole.groupby("chromosome")},
            {
                plain_chromosome(name): _Intervals(pd.concat([rows, _splice_sites(rows)]))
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
        terms = {gene: self._term(gene, kinds, start, end, change) for gene, kinds in touched.items()}
        return [
            Effect(self.ids[gene], self.symbols[gene], term)
            for gene, term in terms.items()
            if first_wanted([term], self.wanted)
        ]

    def _term(self, gene: int, kinds: set[str], start: int, end: int, change: str | int) -> str:
        in_intron = kinds == {"gene"} and gene in self.with_parts
        if in_intron:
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


def _splice_sites(parts: pd.DataFrame) -> pd.DataFrame:
    exons = parts[parts["type"] == "exon"]
    bounds = exons.groupby("transcript", observed=True, sort=False)
    before = exons[exons["start"] > bounds["start"].transform("min")]
    after = exons[exons["end"] < bounds["end"].transform("max")]
    sites = [
        before.assign(start=before["start"].astype(np.int64) - SPLICE_SITE, end=before["start"] - 1),
        after.assign(start=after["end"] + 1, end=after["end"] + SPLICE_SITE),
    ]
    return pd.concat(sites).assign(kind=KINDS.index("splice"))
