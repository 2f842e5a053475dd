"""From a command's INPUT to the samples that it analyses."""

from pathlib import Path
from typing import Any

from anndata import AnnData

import standout as so
from standout._settings import log
from standout.cli.options import READING
from standout.errors import counted, listing, option, require
from standout.model.genome import gene_map

STREAM_ABOVE_BYTES = 400_000_000


def is_large(source: Path) -> bool:
    return so.io.stored_bytes(source) > STREAM_ABOVE_BYTES


def load(source: tuple[Path, ...], options: dict[str, Any]) -> AnnData:
    """Read and join the inputs, taking the reader's options out of `options`."""
    reading = {name: value for name in READING if (value := options.pop(name))}
    stream = options.pop("stream")
    adata = so.read(source, backed=is_large(source[0]) if stream is None else stream, **reading)
    where = source[0].name or source[0] if len(source) == 1 else f"{len(source):,} inputs"
    log.info(f"Read {counted(adata.n_obs, 'sample')} x {counted(adata.n_vars, 'gene')} from {where}.")
    return adata


def annotate(adata: AnnData, gtf: Path | None) -> None:
    """Give the genes symbols and positions, if anything places them. An analysis needs neither."""
    if gtf or gene_map(adata.var).source:
        so.pp.annotate(adata, gtf=gtf)


def sum_cells(adata: AnnData, common: dict[str, Any], *, needs_subjects: bool = False) -> AnnData:
    """Pseudobulk if the rows are cells, leaving in `common` the options that suit the sums."""
    labels = {name: common[name] for name in ("subject", "region") if name in common}
    if not needs_subjects and "subject" not in adata.obs:
        labels.setdefault("subject", None)
    if "min_cells" not in common and not so.pp.holds_cells(adata, **labels):
        return adata
    require(
        common.get("scale", "auto") in ("auto", "counts"),
        "The rows are cells, whose counts are summed. "
        f"Leave out {option('scale')}, and name the counts with {option('layer')}.",
    )
    common["scale"] = "counts"
    if labels.get("subject", "subject") is None:
        region = labels.get("region", "region")
        require(
            region and not needs_subjects, f"The rows are cells. Name their donors with {option('subject')}."
        )
        require(
            region in adata.obs,
            f"The rows are cells, and obs has no column {region!r}. "
            f"Its columns are {listing(adata.obs, 12)}; name the cell types with {option('region')}.",
        )
        log.info(
            f"All cells of each {region!r} are summed. "
            f"To keep donors apart, name them with {option('subject')}."
        )
        labels = {"subject": region, "region": None}
    return so.pp.pseudobulk(
        adata, **labels, **{name: common.pop(name) for name in ("layer", "min_cells") if name in common}
    )
