"""GEO's series matrix and GDS files, which describe their samples above the table."""

from standout.errors import option, require
from standout.io import _names
from standout.io._formats.geo_samples import GEO_TABLE, sample_facts
from standout.io._parsing.labels import as_labels
from standout.io._parsing.layout import Layout, filled_after, layout_at
from standout.io._parsing.rows import Row, first_cell
from standout.io._parsing.table import Table
from standout.io._tables.hints import Hints
from standout.io._tables.matrix import Matrix, from_columns

NAME = "GEO"


def lay_out(rows: list[Row]) -> Layout | None:
    begin = next((i for i, row in enumerate(rows) if first_cell(row).lower() in GEO_TABLE), None)
    if begin is not None:
        return layout_at(rows, filled_after(rows, begin, 1)[0], [])
    require(
        not any(first_cell(row).startswith(("^SERIES", "^PLATFORM", "^SAMPLE")) for row in rows),
        "it is a GEO family, platform or sample file. Download the series matrix instead.",
    )
    return None


def read(table: Table, hints: Hints) -> Matrix | None:
    if not any(first_cell(row).lower() in GEO_TABLE for row in table.layout.preamble):
        return None
    ids = table.index(0)
    # A spreadsheet pads the last line to a whole row.
    is_remark = ids.str.startswith("!") | (ids == "")
    require(
        any(remark.lower().endswith("_table_end") for remark in [*table.remarks, *ids[is_remark]]),
        "it is cut short: GEO's line that ends the table is missing. Download it again.",
    )
    require(
        not is_remark.all(),
        "it holds no expression values. GEO keeps those of sequencing studies in supplementary files; give "
        f"one of them as the input, and this file as {option('samples')}.",
    )
    samples = [(name, column) for column, name in enumerate(table.names) if name.upper().startswith("GSM")]
    described = [
        column for column, name in enumerate(table.names) if name and not name.upper().startswith("GSM")
    ]
    matrix = from_columns(table, hints, 0, samples, described)
    names = matrix.obs.index.tolist()
    facts = sample_facts(table.layout.preamble, names)
    columns = [(key, as_labels([by.get(name, "") for name in names], key)) for key, by in facts.items()]
    matrix.obs = _names.frame(columns, names)
    return matrix
