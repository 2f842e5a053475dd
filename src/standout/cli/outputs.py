"""The files that an analysis writes, and which files of an earlier run it retires."""

from collections.abc import Sequence
from pathlib import Path

from standout.model.registry import METHODS

RESULTS, HITS, REPORT = "results.h5ad", "hits.tsv", "report.html"
RESULTS_FOR_R = "results.rds"
REPORT_MARK = " \N{MIDDLE DOT} standout</title>".encode()
# The other tables of a subject test, and columns by which an earlier run's are known.
SUMMARIES = {
    "findings": b"kind\tname\tdirection\tlog2fc\tqvalue\tn_genes",
    "recurrence": b"case_outliers\tcases\tcontrol_outliers",
    "burden": b"case_findings\tcontrol_findings",
}
OPENING_BYTES = 2**14


def hits_files(keys: Sequence[str]) -> dict[str, str]:
    """The file of each result's hits. The first result is the headline."""
    return {key: f"hits-{key}.tsv" if position else HITS for position, key in enumerate(keys)}


def earlier_files(folder: Path) -> list[str]:
    """Those that standout wrote, which would mislead beside new results. A name alone does not prove it."""
    folder = folder.expanduser()
    tables = [path.name for path in folder.glob("hits-*.tsv") if _is_hits_table(path)]
    for name, columns in SUMMARIES.items():
        tables += [f"{name}.tsv"] * (columns in _opening(folder / f"{name}.tsv").replace(b'"', b""))
    return tables + [REPORT] * (REPORT_MARK in _opening(folder / REPORT))


def _is_hits_table(path: Path) -> bool:
    key = path.stem.removeprefix("hits-")
    first_cells = [line.partition(b"\t")[0].strip(b'"') for line in _opening(path).splitlines()[:2]]
    return first_cells == [b"method", key.encode()] or (first_cells == [b"method"] and key in METHODS)


def _opening(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(OPENING_BYTES)
