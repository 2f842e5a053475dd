"""Named sets of genes, from a GMT file or a mapping."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from xopen import xopen

from standout.errors import StandoutError, listing, require
from standout.model.gene_names import match_genes

GeneSets = str | os.PathLike[str] | Mapping[str, Iterable[str]]


def read_gene_sets(sets: GeneSets) -> dict[str, list[str]]:
    """Each line of a GMT file holds a name, a description and the genes, between tabs."""
    if isinstance(sets, Mapping):
        return {str(name): [genes] if isinstance(genes, str) else list(genes) for name, genes in sets.items()}
    file, found = Path(sets).expanduser(), dict[str, list[str]]()
    try:
        with xopen(file, "rt", encoding="utf-8-sig", threads=0) as lines:
            for number, line in enumerate(lines, 1):
                if line.strip() and not line.startswith("#"):
                    cells = [cell.strip().strip('"') for cell in line.split("\t")]
                    require(
                        len(cells) > 2, f"line {number} needs a name, a description and genes, between tabs."
                    )
                    require(cells[0] not in found, f"it has two sets named {cells[0]!r}.")
                    found[cells[0]] = [gene for gene in cells[2:] if gene]
        require(found, "it is empty.")
    except UnicodeError as error:
        raise StandoutError(f"Cannot read the gene sets {file}: save it as UTF-8 text.") from error
    except (StandoutError, OSError, EOFError) as error:
        cause = getattr(error, "strerror", None) or error
        raise StandoutError(f"Cannot read the gene sets {file}: {cause}") from error
    return found


def membership(sets: Mapping[str, list[str]], var: pd.DataFrame) -> sparse.csr_array:
    """Genes x sets, true where the set names the gene."""
    listed = pd.Series([gene for genes in sets.values() for gene in genes], dtype=object)
    codes, names = pd.factorize(listed.astype(str))
    found = match_genes(names, var)
    require(
        len(found.genes),
        f"None of the sets' genes, such as {listing(names[:3])}, is among the data's, such as "
        f"{listing(var.index[:3])}. Give the data symbols with so.pp.annotate.",
    )
    set_of = np.repeat(np.arange(len(sets)), [len(genes) for genes in sets.values()])
    by_set = sparse.csr_array((np.ones(len(codes)), (codes, set_of)), (len(names), len(sets)))
    by_gene = sparse.csr_array(
        (np.ones(len(found.genes)), (found.genes, found.names)), (len(var), len(names))
    )
    return by_gene @ by_set > 0
