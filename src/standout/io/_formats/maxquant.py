"""MaxQuant's proteinGroups.txt, also after R has put points in its names."""

import re

import numpy as np

from standout.io._parsing.layout import Layout
from standout.io._parsing.rows import Row
from standout.io._parsing.table import Table
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, from_columns
from standout.io._tables.measure_words import choose_measure
from standout.io._vocabulary import squeezed

NAME = "MaxQuant"
_IDS = ("proteinids", "majorityproteinids")
_DESCRIBING = {
    *(*_IDS, "proteinnames", "genenames", "fastaheaders", "peptides", "razoruniquepeptides"),
    *("uniquepeptides", "sequencecoverage", "molweightkda", "sequencelength", "qvalue", "score"),
}
_FLAGS = {
    "reverse": "decoys",
    "potentialcontaminant": "potential contaminants",
    "contaminant": "potential contaminants",
    "onlyidentifiedbysite": "proteins identified only by a modified site",
}
_PREFERRED = ("LFQ intensity", "Reporter intensity corrected", "Reporter intensity", "Intensity", "iBAQ")
_OTHERS = ("Reporter intensity count", "Reporter intensity not corrected", "Top3", "MS/MS count")
_SILAC = (
    *(f"{measure} {label}" for measure in ("LFQ intensity", "Intensity", "iBAQ") for label in "LMH"),
    *(
        f"Ratio {pair}{kind}"
        for pair in ("H/L", "M/L", "H/M")
        for kind in (" normalized", "", " variability", " count", " iso-count", " type")
    ),
)


def lay_out(rows: list[Row]) -> Layout | None:
    """The lists of identifiers after the column "id" may be left off where they are empty."""
    names = rows[0] if rows else []
    return Layout([], names, [], 1, names.index("id") + 1) if {"Protein IDs", "id"} <= set(names) else None


def read(table: Table, hints: Hints) -> Matrix | None:
    headers = [squeezed(name) for name in table.names]
    ids = [headers.index(header) for header in _IDS if header in headers]
    is_silac = any(header.startswith("ratiohl") for header in headers)
    families = (
        _families(table.names, (*_PREFERRED, *_OTHERS, *_SILAC * is_silac), hints.lone_sample) if ids else {}
    )
    if not families or hints.measure == "none":
        return None
    # With isotope labels, the channels may be samples or a standard, and only the user knows.
    default = None if is_silac else next((measure for measure in _PREFERRED if measure in families), None)
    offered = [m for m in families if hints.measure or not is_silac or re.search(r" [LMH]$|normalized", m)]
    measure = choose_measure(offered or list(families), hints.measure, default)
    described = [column for column, header in enumerate(headers) if header in _DESCRIBING]
    flagged = [
        (_FLAGS[h], np.asarray(table.index(column) == "+")) for column, h in enumerate(headers) if h in _FLAGS
    ]
    matrix = from_columns(table, hints, ids[0], families[measure], described, flagged)
    matrix.measure = measure
    matrix.scale = None if re.search("^Ratio|count", measure) else "intensity"
    return matrix


def _families(
    names: list[str], measures: tuple[str, ...], lone_sample: str
) -> dict[str, list[tuple[str, int]]]:
    """Each measure's samples and their columns."""
    patterns = {
        measure: re.compile(re.sub(r"\W", r"[\\W_]?", measure) + r"(?:[ ._](.+))?", re.IGNORECASE)
        for measure in sorted(measures, key=len, reverse=True)
    }
    found: dict[str, list[tuple[str, int]]] = {measure: [] for measure in measures}
    for column, name in enumerate(names):
        for measure, pattern in patterns.items():
            if match := pattern.fullmatch(name):
                if squeezed(name) != "ibaqpeptides":
                    found[measure].append((match[1] or "", column))
                break
    families = {}
    for measure, members in found.items():
        # A column without an experiment's name sums the experiments, as does a reporter's bare channel.
        named = [(name, column) for name, column in members if name]
        if measure.startswith("Reporter"):
            named = [(name, column) for name, column in named if not name.isdigit()] or named
        if members:
            families[measure] = named or [(lone_sample, members[0][1])]
    return families
