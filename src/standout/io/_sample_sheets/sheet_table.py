"""The table inside a sample sheet."""

import re
import statistics
from typing import NamedTuple

import pandas as pd

from standout._settings import log
from standout.errors import listing, require
from standout.io import _names, _vocabulary
from standout.io._formats import geo_samples
from standout.io._parsing.labels import as_labels
from standout.io._parsing.numbers import MISSING_NUMBERS, is_number
from standout.io._parsing.rows import Row, first_cell, is_remark, n_filled, trimmed

# What differs between the runs of one library, in the sheets of nf-core, SRA and ENA.
_OF_A_RUN = re.compile(
    r".*(fastq|fq|bam|bai|cram|crai|md5).*|lanes?|flowcell.*|(seq|sequencing)?run(accession|id|alias)?"
    r"|(read|r|file(name)?)[12]?|bases|bytes|avgspotlen|(read|base)count|createdate"
)


class SheetTable(NamedTuple):
    """The same cells as text, for matching names, and typed, for obs."""

    text: pd.DataFrame
    typed: pd.DataFrame

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "SheetTable":
        if frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex):
            frame = frame.reset_index(allow_duplicates=True)
        frame = frame.set_axis(_names.distinct([str(name) for name in frame.columns]), axis=1)
        text = {
            name: trimmed("" if pd.isna(cell) else str(cell) for cell in column.astype(object))
            for name, column in frame.items()
        }
        return cls(pd.DataFrame(text, dtype=object), frame)

    @classmethod
    def from_rows(cls, rows: list[Row], decimal: str) -> "SheetTable | None":
        """Short rows are padded, and exact repeats of a row count once. None if the rows hold no table."""
        if series := geo_samples.as_sheet(rows):
            header, *body = series
        elif _has_table(rows):
            header, body = _header_and_body(rows)
        else:
            return None
        padded = dict.fromkeys(tuple((row + [""] * len(header))[: len(header)]) for row in body)
        columns = [(name, cells) for name, *cells in zip(header, *padded, strict=True) if name or any(cells)]
        headers = _names.distinct([name or "unnamed" for name, _ in columns])
        text = pd.DataFrame(dict(zip(headers, (cells for _, cells in columns), strict=True)), dtype=object)
        typed = pd.DataFrame({name: as_labels(text[name].tolist(), name, decimal) for name in headers})
        for name in headers:
            _mention_spoilt_numbers(name, text[name].tolist())
        return cls(text, typed)

    def with_runs_joined(self, key: str) -> "SheetTable":
        """Rows that name one sample under `key`, and differ only in their files or lanes, become one."""
        runs = [name for name in self.text if name != key and _OF_A_RUN.fullmatch(_vocabulary.squeezed(name))]
        if not runs or self.text[key].is_unique:
            return self
        others = self.text.columns.difference(runs).tolist()
        groups = self.text.groupby(others, sort=False).ngroup().to_numpy()
        first = ~pd.Index(groups).duplicated()
        if first.all() or not self.text[key][first].is_unique:
            return self
        joined = {
            name: self.text[name]
            .groupby(groups)
            .agg(lambda cells: "; ".join(filter(None, dict.fromkeys(cells))))
            .tolist()
            for name in runs
        }
        typed = {name: as_labels(cells, name).array for name, cells in joined.items()}
        return SheetTable(self.text[first].assign(**joined), self.typed[first].assign(**typed))


def _has_table(rows: list[Row]) -> bool:
    """Whether there are a header and a row under it, each of several cells."""
    return sum(n_filled(row) > 1 and not is_remark(first_cell(row)) for row in rows) > 1


def _header_and_body(rows: list[Row]) -> tuple[Row, list[Row]]:
    usual = statistics.median_high(
        n_filled(row) for row in rows if n_filled(row) > 1 and not is_remark(first_cell(row))
    )
    full = [i for i, row in enumerate(rows) if n_filled(row) >= max(1, usual - 1)]
    headers = [i for i in full[:20] if _names_the_samples(rows[i])]
    # cBioPortal explains its columns in comments above the header. QIIME comments out the header itself.
    top = min(headers, key=lambda i: is_remark(first_cell(rows[i])), default=None)
    if top is None:
        top = next((i for i in full if _could_be_header(rows[i], rows[full[-1]], usual)), full[0])
    header = rows[top]
    body = [
        (number, row)
        for number, row in enumerate(rows[top + 1 :], top + 2)
        if any(row) and (not is_remark(first_cell(row)) or n_filled(row) >= usual)
    ]
    require(body, "it has no rows under its header.")
    # R leaves out the header of its row names.
    if all(len(row) == len(header) + 1 for _, row in body) and any(row[-1] for _, row in body):
        header = ["", *header]
    for number, row in body:
        require(
            not any(row[len(header) :]),
            f"row {number} has {len(row)} cells where the header has {len(header)}. Check its separators.",
        )
    return header, [row for _, row in body]


def _names_the_samples(row: Row) -> bool:
    return n_filled(row) > 1 and any(map(_vocabulary.names_samples, row)) and not _has_numbers(row)


def _could_be_header(row: Row, last: Row, usual: int) -> bool:
    lacks_corner = not row[0] or len(row) == len(last) - 1 > 1
    return not is_remark(first_cell(row)) and (n_filled(row) >= usual or lacks_corner)


def _has_numbers(row: Row) -> bool:
    return any(character.isdigit() for character in first_cell(row)) or any(map(is_number, row))


def _mention_spoilt_numbers(name: str, cells: list[str]) -> None:
    """One stray word turns a covariate into categories."""
    filled = [cell for cell in cells if cell not in MISSING_NUMBERS]
    words = [cell for cell in filled if not is_number(cell)]
    if 0 < 4 * len(words) <= len(filled) and not _vocabulary.names_an_axis(name):
        log.warning(f"The sample sheet's column {name!r} is read as text, because of {listing(words)}.")
