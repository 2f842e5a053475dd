"""What the columns of the matrix are called, and whether they are genes or an array's probes."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout import get
from standout.errors import counted
from standout.report._packing import text_bytes

# Illumina, Affymetrix and Agilent.
PROBE_ID = r"ILMN_\d+|.+_(?:at|st)|A_\d+_P\d+"
SHARED_SYMBOLS = 0.1


class GeneNames:
    """`symbols` is empty where it would repeat the ID, and `current` where it would repeat either.

    `current` is today's symbol, by which a gene can be found too. `noun` is "gene" or "probe".
    """

    def __init__(self, adata: AnnData) -> None:
        self.ids = adata.var_names.to_numpy(object)
        self.symbols = get.symbols(adata).astype(str).astype(object)
        current = get.symbols(adata, current=True)
        self.current = np.where(current == self.symbols, "", current)
        self.symbols[self.symbols == self.ids] = ""
        ids, symbols = pd.Series(self.ids, dtype="string[pyarrow]"), pd.Series(self.symbols)
        numbered_probes = (
            ids.str.isdigit().all() and symbols[symbols != ""].duplicated().mean() > SHARED_SYMBOLS
        )
        self.noun = "probe" if numbered_probes or ids.str.fullmatch(PROBE_ID).mean() > 0.5 else "gene"

    def count(self, positions: NDArray[np.intp] | None = None) -> str:
        """As in "200 genes", or "208 probes (200 genes)"."""
        symbols = self.symbols if positions is None else self.symbols[positions]
        n_genes, n_unnamed = len(set(symbols) - {""}), int(np.count_nonzero(symbols == ""))
        if self.noun == "gene" or not n_genes:
            return counted(len(symbols), self.noun)
        unnamed = f"; {n_unnamed:,} without a symbol" if n_unnamed else ""
        return f"{counted(len(symbols), 'probe')} ({counted(n_genes, 'gene')}{unnamed})"

    def data(self, positions: NDArray[np.intp]) -> dict[str, Any]:
        """For the page's script."""
        names = {part: getattr(self, part)[positions].tolist() for part in ("ids", "symbols", "current")}
        return names | {
            "noun": self.noun,
            "total": len(self.ids),
            "complete": len(positions) == len(self.ids),
        }

    def json_bytes(self) -> NDArray[np.intp]:
        return text_bytes(self.ids) + text_bytes(self.symbols) + text_bytes(self.current)
