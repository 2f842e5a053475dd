"""Olink's exports: the long table of every platform, and the wide one of Target, Flex and Focus."""

import re

import numpy as np
import pandas as pd

from standout.errors import require
from standout.io._parsing.layout import Layout
from standout.io._parsing.rows import Row
from standout.io._parsing.table import Table
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, column_facts, row_facts
from standout.io._tables.measure_words import choose_measure
from standout.io._tables.pivot import pivot
from standout.io._vocabulary import squeezed

NAME = "Olink"
_SCALES = {
    **dict.fromkeys(("npx", "pcnormalizednpx", "extnpx"), "log2"),
    **{"quantifiedvalue": "linear", "ct": "ct", "count": "counts"},
}
# Older exports have no column for the type of a sample. "Control 1" may be a healthy donor.
_CONTROL = re.compile(r"control.sample|sample.control|(neg(ative)?|plate).?(ctrl|control)|ipc(?![a-z])", re.I)
_FOOTER = re.compile(
    r"(max|plate)?lod|missingdatafreq|normalization|[lu]loq|lowestquantifiable.*|assaywarning"
)
_CONTROLS = "Olink's control samples"
_TOP_ROWS = 12


def lay_out(rows: list[Row]) -> Layout | None:
    """A wide export has the rows Panel, Assay, Uniprot ID and OlinkID, and at times Unit, on top."""
    corners = [squeezed(row[0]) if row else "" for row in rows[:_TOP_ROWS]]
    if "assay" not in corners or "olinkid" not in corners:
        return None
    top = corners.index("assay")
    labels = [i for i, corner in enumerate(corners) if corner in ("panel", "uniprotid", "olinkid", "unit")]
    width = max(map(len, rows))
    names, *padded = (rows[i] + [""] * (width - len(rows[i])) for i in (top, *labels))
    return Layout(rows[: min(top, *labels)], names, padded, max(top, *labels) + 1, fewest_cells=1)


def read(table: Table, hints: Hints) -> Matrix | None:
    headers = {squeezed(name): column for column, name in reversed(list(enumerate(table.names)))}
    if {"sampleid", "olinkid"} <= headers.keys() and headers.keys() & _SCALES:
        matrix = _read_long(table, headers, hints)
    elif ids := next((row for row in table.layout.column_labels if squeezed(row[0]) == "olinkid"), None):
        matrix = _read_wide(table, ids, hints)
    else:
        return None
    if "Assay" in matrix.var:
        assays = matrix.var["Assay"]
        matrix.var = matrix.var.assign(OlinkID=matrix.var.index, symbol=assays.array)
        if assays.is_unique and assays.notna().all():  # Several panels may have an assay for one protein.
            matrix.var = matrix.var.set_axis(pd.Index(assays.array, dtype=str))
    return matrix


def _read_long(table: Table, headers: dict[str, int], hints: Hints) -> Matrix:
    def cells(header: str) -> pd.Index:
        return (
            table.index(headers[header]).str.upper() if header in headers else pd.Index([""] * table.n_rows)
        )

    offered = [table.names[headers[header]] for header in _SCALES if header in headers]
    measure = choose_measure(offered, hints.measure, offered[0])
    value, samples = table.names.index(measure), table.index(headers["sampleid"])
    typed = cells("sampletype").str.contains("CONTROL") if "sampletype" in headers else None
    is_control = _are_controls(samples, hints, typed)
    is_control_assay = np.asarray(cells("assaytype").str.endswith("_CTRL"))
    table.parse([value])
    table.numbers[value, np.asarray(cells("sampleqc") == "FAIL")] = np.nan
    require(not is_control.all(), f"it holds only {_CONTROLS}.")
    kept = ~is_control & ~is_control_assay
    matrix = pivot(table, headers["olinkid"], [headers["sampleid"]], value, kept, apart=True)
    matrix.leave_out("samples", samples[is_control].unique(), _CONTROLS)
    assays = table.index(headers.get("assay", headers["olinkid"]))
    matrix.leave_out("rows", assays[is_control_assay].unique(), "Olink's control assays")
    matrix.scale = _SCALES[squeezed(measure)]
    return matrix


def _read_wide(table: Table, ids: Row, hints: Hints) -> Matrix:
    names, samples = table.names, table.index(0)
    assays = [column for column, cell in enumerate(ids) if cell.startswith("OID")]
    is_footer = np.array(
        [not name or _FOOTER.fullmatch(squeezed(name)) is not None for name in samples], bool
    )
    is_control = _are_controls(samples, hints, None)
    kept = ~is_footer & ~is_control
    require(assays and kept.any(), "it holds no expression values.")
    others = sorted(column for column in set(range(1, len(names))) - set(assays) if names[column])
    obs = row_facts(table, others, samples[kept], np.flatnonzero(kept))
    var = column_facts(table, 0, assays, [ids[column] for column in assays])
    title = " ".join(cell for row in table.layout.preamble for cell in row[:1])
    measure = next(
        (word for word in ("Quantified", "Ct") if re.search(rf"\b{word} data", title, re.I)), "NPX"
    )
    matrix = Matrix(
        table.values(assays, 0, kept).T,
        obs,
        var.assign(Assay=[names[column] for column in assays]),
        measure=choose_measure([measure], hints.measure),
        scale=_SCALES.get(measure.lower(), "linear"),
    )
    matrix.leave_out(
        "columns", (names[column] for column in others), "plates and quality control; kept in obs"
    )
    matrix.leave_out("rows", samples[is_footer], "limits and details of the assays")
    matrix.leave_out("samples", samples[is_control], _CONTROLS)
    return matrix


def _are_controls(samples: pd.Index, hints: Hints, typed: np.ndarray | None) -> np.ndarray:
    """By their type if the file gives it, else by name; but never a sample that the sheet lists."""
    names = samples.unique().tolist()
    named = samples.isin([name for name in names if _CONTROL.match(name)])
    listed = np.compress(hints.sheet.lists(names), names).tolist() if hints.sheet else []
    return np.asarray(named if typed is None else typed, bool) & ~samples.isin(listed)
