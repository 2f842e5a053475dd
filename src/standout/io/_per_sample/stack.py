"""Per-sample files of one format, stacked into one matrix."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import StandoutError, counted, listing, option, require
from standout.io import _names
from standout.io._input import reading
from standout.io._per_sample.formats import TEXT_COLUMNS, Format, SampleFile
from standout.io._per_sample.naming import names_of
from standout.io._per_sample.strands import STRANDS, library_strands, suited_counts
from standout.io._per_sample.transcripts import GeneSums, Tx2Gene, gene_sums, length_scaled
from standout.model.reading import record_facts, record_left_out
from standout.model.workers import progress

LENGTH_SCALED = "lengthScaledTPM"
_PER_MILLION = ("tpm", "fpkm", "fpkm_uq")


def read_samples(files: Sequence[SampleFile], measure: str | None, tx2gene: Tx2Gene | None) -> AnnData:
    """Transcripts are summed as each file is read, so that memory holds only genes."""
    known = files[0].format
    with reading(files[0].path):
        first = files[0].read()
    measure = _measure(known, first, measure)
    sums = gene_sums(first, tx2gene) if known.has_transcripts else None
    var = first[first.columns.intersection(list(TEXT_COLUMNS))] if sums is None else sums.var
    by_strand = measure == "counts" and "unstranded" in first
    columns = (
        STRANDS if by_strand else ("counts", "tpm", "length") if measure == LENGTH_SCALED else (measure,)
    )
    values = {name: np.empty((len(files), len(var))) for name in columns}
    for row, file in enumerate(progress(files, len(files), "Reading files")):
        with reading(file.path):
            table = _in_order(file.read(), first.index, files[0].path) if row else first
        for name in columns:
            values[name][row] = _column(table, name, sums)

    obs = _sample_table(files)
    if by_strand:
        obs["strand"] = pd.Categorical(strands := library_strands(values))
        matrix = suited_counts(values, strands)
    else:
        matrix = length_scaled(*values.values()) if measure == LENGTH_SCALED else values[measure]
    _names.mention_dates(var.index)
    adata = AnnData(matrix, obs=obs, var=_names.with_distinct_names(var.copy(), "gene"))
    if measure != "value":
        scale = "linear" if measure in _PER_MILLION else "counts"
        record_facts(adata, format=known.name, measure=measure, scale=scale)
    record_facts(adata, batch="source" if "source" in obs else None)
    record_left_out(adata, [sums.left_out] if sums else [])
    summed = f", with {len(first):,} transcripts summed to genes" if sums else ""
    log.info(f"Read {counted(len(files), 'per-sample file')} of {known.name}{summed}.")
    return adata


def _measure(known: Format, table: pd.DataFrame, wanted: str | None) -> str:
    """Our name for the measure, which the user may give by the file's own header."""
    offered = [name for name in table if name not in (*TEXT_COLUMNS, "length")]
    offered += ["counts"] * ("unstranded" in table) + [LENGTH_SCALED] * ("length" in table)
    if wanted is None:
        return "counts" if "counts" in offered else offered[0]
    spellings = {header.casefold(): name for header, name in known.columns.items() if name in offered}
    spellings |= {name.casefold(): name for name in offered} | (
        {"counts": "value"} if "value" in offered else {}
    )
    require(
        wanted.casefold() in spellings,
        f"The files of {known.name} have no measure {wanted!r}. "
        f"{option('measure')} takes {listing(offered, 9)}.",
    )
    return spellings[wanted.casefold()]


def _column(table: pd.DataFrame, name: str, sums: GeneSums | None) -> NDArray[np.float64]:
    values = table[name].to_numpy()
    if name == "length":  # A gene's length is the mean of its transcripts', weighted by their abundance.
        values = values * table["tpm"].to_numpy()
    return values if sums is None else sums(values)


def _in_order(table: pd.DataFrame, ids: pd.Index, first: Path) -> pd.DataFrame:
    if table.index.equals(ids):
        return table
    lacking, extra = ids.difference(table.index), table.index.difference(ids)
    if len(lacking) or len(extra) or not (ids.is_unique and table.index.is_unique):
        examples = f", such as {listing([*lacking[:2], *extra[:2]])}" if len(lacking) or len(extra) else ""
        raise StandoutError(
            f"its {len(table):,} rows differ from the {len(ids):,} of {first}{examples}. One of them is cut "
            "short, or they come from different annotations. To join two sets on the genes that they share, "
            "give each set's folder as an input."
        )
    return table.loc[ids]


def _sample_table(files: Sequence[SampleFile]) -> pd.DataFrame:
    """`file` lets a sample sheet list either name. Files that lie in a few folders have those as sources."""
    names, places = names_of([file.path for file in files])
    if len(headers := dict.fromkeys(file.sample for file in files if file.sample)) == len(files):
        names = list(headers)
    obs = pd.DataFrame({"file": [place.name for place in places]}, index=pd.Index(names, dtype=str))
    codes, folders = pd.factorize(np.array([place.parent for place in places]))
    if 1 < len(folders) <= len(files) / 2:
        obs["source"] = pd.Categorical.from_codes(codes, names_of(list(folders), of_samples=False)[0])
    return obs
