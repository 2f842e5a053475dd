"""Genes in genome order, as the loci that a scan for copy-number changes steps through."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from natsort import natsorted
from numpy.typing import NDArray

from standout.model import human_genes
from standout.model.genome import gene_codes
from standout.model.sex_genes import current_names

# Names that unrelated neighbours share, unlike the IFIT, MT or HOX of a cluster of copies.
_NO_FAMILY = r"C(\d+|X|Y)ORF|LOC\d|LINC\d|FAM\d|TMEM\d|CCDC\d|KIAA\d"


class Loci(NamedTuple):
    """Locus i is the columns `genes[firsts[i]:firsts[i + 1]]`.

    Chromosome c is the loci `bounds[c]:bounds[c + 1]`.
    """

    genes: NDArray[np.intp]
    firsts: NDArray[np.intp]
    bounds: NDArray[np.intp]

    def columns(self, start: int, stop: int) -> NDArray[np.intp]:
        return self.genes[self.firsts[start] : self.firsts[stop]]

    def mean(self, values: NDArray[Any]) -> NDArray[Any]:
        """From all genes to loci along the last axis, without NaN."""
        means, sizes = values.take(self.genes[self.firsts[:-1]], axis=-1), np.diff(self.firsts)
        several = sizes > 1  # Most loci are one gene.
        ordered = values.take(self.genes[np.repeat(several, sizes)], axis=-1)
        starts, known = np.cumsum(sizes[several]) - sizes[several], ~np.isnan(ordered)
        sums, counts = (
            np.add.reduceat(v, starts, -1, values.dtype) for v in (np.where(known, ordered, 0), known)
        )
        with np.errstate(invalid="ignore"):
            means[..., several] = sums / counts
        return means


def families(names: pd.Index) -> pd.Index:
    """The stem that each current symbol shares with its paralogues, such as IFIT; NaN for other names."""
    is_family = human_genes.are_symbols(names) & ~names.str.match(_NO_FAMILY)
    return names.str[:4].str.replace("[^A-Z].*", "", regex=True).where(is_family)


def loci(var: pd.DataFrame, places: pd.DataFrame, usable: NDArray[np.bool_]) -> Loci:
    """The probes of a gene are one locus. So are neighbours of one family, which are often co-regulated."""
    names = current_names(var)
    table = places[["chromosome", "start"]].assign(gene=gene_codes(var), name=names, family=families(names))
    table = table[usable].copy()
    table["chromosome"] = pd.Categorical(table["chromosome"], natsorted(set(table["chromosome"]))).codes
    table["start"] = table.groupby(["chromosome", "gene"])["start"].transform("min")
    table = table.sort_values(["chromosome", "start", "name", "gene"])
    chromosome, gene, family = (pd.factorize(table[name])[0] for name in ("chromosome", "gene", "family"))
    is_same = (np.diff(gene) == 0) | ((np.diff(family) == 0) & (family[1:] >= 0))
    firsts = np.flatnonzero(np.r_[True, ~is_same | (np.diff(chromosome) != 0)])
    bounds = np.flatnonzero(np.r_[True, np.diff(chromosome[firsts]) != 0, True])
    return Loci(table.index.to_numpy(np.intp), np.append(firsts, len(table)), bounds)
