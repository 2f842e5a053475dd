"""Cuffdiff's tracking files: a value for each condition, or in read_group_tracking for each replicate."""

import numpy as np

from standout._settings import log
from standout.errors import require
from standout.io._parsing.table import Table
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, from_columns
from standout.io._tables.measure_words import choose_measure
from standout.io._tables.pivot import pivot

NAME = "Cuffdiff"
_DESCRIBING = ("class_code", "nearest_ref_id", "gene_id", "gene_short_name", "tss_id", "locus", "length")
_OF_CONDITIONS = ("FPKM", "count", "conf_lo", "conf_hi")
_OF_REPLICATES = ("FPKM", "raw_frags", "internal_scaled_frags", "external_scaled_frags")
_SCALES = {"FPKM": "linear", "count": "counts", "raw_frags": "counts"}
_FAILED = ["FAIL", "HIDATA"]  # Cuffdiff then writes a value, often 0, that it did not estimate.


def read(table: Table, hints: Hints) -> Matrix | None:
    names = table.names
    require(
        not {"test_id", "sample_1", "sample_2", "value_1", "value_2"} <= set(names),
        "it holds Cuffdiff's tests. Read genes.read_group_tracking or genes.fpkm_tracking instead.",
    )
    if "tracking_id" not in names:
        return None
    ids = names.index("tracking_id")
    if {"condition", "replicate", "FPKM"} <= set(names):
        measure = choose_measure([name for name in _OF_REPLICATES if name in names], hints.measure, "FPKM")
        _blank_failures(table, names.index(measure), "status")
        matrix = pivot(table, ids, [names.index("condition"), names.index("replicate")], names.index(measure))
    else:
        # Cufflinks itself writes one sample, with FPKM and FPKM_status.
        prefixes = [name.removesuffix("status") for name in names if name.endswith("_status")]
        columns = {
            m: ["FPKM" if p == "FPKM_" == f"{m}_" else p + m for p in prefixes] for m in _OF_CONDITIONS
        }
        offered = [measure for measure in columns if prefixes and set(columns[measure]) <= set(names)]
        if not offered:
            return None
        measure = choose_measure(offered, hints.measure, offered[0])
        samples = []
        for prefix, name in zip(prefixes, columns[measure], strict=True):
            _blank_failures(table, names.index(name), f"{prefix}status")
            samples.append((hints.lone_sample if prefix == "FPKM_" else prefix[:-1], names.index(name)))
        matrix = from_columns(table, hints, ids, samples, [names.index(n) for n in _DESCRIBING if n in names])
        if "gene_short_name" in matrix.var:
            symbols = matrix.var["gene_short_name"]
            matrix.var = matrix.var.assign(symbol=symbols.mask(symbols == "-").array)
    matrix.measure, matrix.scale = measure, _SCALES.get(measure)
    return matrix


def _blank_failures(table: Table, column: int, status: str) -> None:
    if status in table.names and (failed := table.index(table.names.index(status)).isin(_FAILED)).any():
        table.parse([column])
        table.numbers[column, failed] = np.nan
        log.info(
            f"{failed.sum():,} values of {table.names[column]!r} have the status FAIL or HIDATA: now missing."
        )
