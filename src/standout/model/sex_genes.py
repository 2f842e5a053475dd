"""The genes that tell sex, and those whose expression depends on it, in human and mouse."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.model import human_genes
from standout.model.gene_names import human_rows, ids_of, symbols_of
from standout.model.genome import gene_map

# Y genes that most tissues express; the strong ones at least as highly as a typical gene.
STRONG_Y = ("RPS4Y1", "EIF2S3Y", "DDX3Y")
Y_MARKERS = (*STRONG_Y, "KDM5D", "EIF1AY", "UTY", "USP9Y", "ZFY", "TXLNGY", "NLGN4Y", "PRKY")
# X genes that escape inactivation in most tissues, and pseudoautosomal genes, which men express more.
ESCAPING = """
    TSIX JPX FTX KDM6A KDM5C DDX3X EIF1AX EIF2S3 EIF2S3X ZFX RPS4X USP9X PUDP STS PNPLA4 ARSD PRKX TXLNG
    SYAP1 SMC1A UBA1 ZRSR2 OFD1 TRAPPC2 GEMIN8 CA5B CA5BP1 FUNDC1 CDK16 AP1S2 GYG2 NLGN4X MXRA5 ANOS1 CXORF38
    PLCXD1 GTPBP6 PPP2R3B CSF2RA IL3RA SLC25A6 ASMTL P2RY8 AKAP17A DHRSX ZBED1 CD99 CD99P1 XG SHOX
    LINC00685 LINC00106 ASMTL-AS1 CRLF2 ASMT
"""
MOUSE_IDS = {
    "ENSMUSG00000086503": "XIST",
    "ENSMUSG00000069045": "DDX3Y",
    "ENSMUSG00000069049": "EIF2S3Y",
    "ENSMUSG00000056673": "KDM5D",
    "ENSMUSG00000068457": "UTY",
}


class SexGenes(NamedTuple):
    """For each row of `var`. `names` are current symbols in capitals."""

    names: pd.Index
    is_marker: NDArray[np.bool_]
    on_y: NDArray[np.bool_]
    on_x: NDArray[np.bool_]
    is_xist: NDArray[np.bool_]
    escapes: NDArray[np.bool_]


def current_names(var: pd.DataFrame) -> pd.Index:
    """Each gene's current symbol if it is human, else its own symbol, in capitals."""
    rows, names = human_rows(var), symbols_of(var).astype(str)
    if (rows >= 0).any():
        names = names.where(rows < 0, human_genes.take(rows, ["symbol"])["symbol"].array)
    return names.str.upper()


def _sex_linked_part(name: str) -> str:
    """Of a probe of several genes, "A /// B". One that matches an X gene too cannot tell sex."""
    parts = [part.strip() for part in name.split("///")]
    known = [part for part in parts if part in ESCAPING.split()] + [
        part for part in parts if part in (*Y_MARKERS, "XIST")
    ]
    return known[0] if known else name


def sex_genes(var: pd.DataFrame) -> SexGenes:
    names, ids = current_names(var), ids_of(var).astype(str)
    if ids.str.startswith("ENSMUSG").any():
        mouse = human_genes.without_version(ids).map(MOUSE_IDS)
        names = names.where(mouse.isna(), mouse)
    if (is_shared := names.str.contains("///", regex=False)).any():
        names = names.where(
            ~is_shared, names.map({name: _sex_linked_part(name) for name in names[is_shared]})
        )
    chromosomes = gene_map(var).table["chromosome"]
    is_marker, is_xist, escapes = names.isin(Y_MARKERS), names.isin(["XIST"]), names.isin(ESCAPING.split())
    on_y, on_x = (
        is_marker | (chromosomes.isin(["Y"]).to_numpy() & ~escapes),
        is_xist | escapes | chromosomes.isin(["X"]).to_numpy(),
    )
    return SexGenes(names, is_marker, on_y, on_x & ~on_y, is_xist, escapes)
