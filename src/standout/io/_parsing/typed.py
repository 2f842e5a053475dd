"""Tables whose columns already have types, from R or Parquet, as a Table."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from standout.errors import StandoutError
from standout.io import _limits
from standout.io._parsing.layout import Layout
from standout.io._parsing.rows import trimmed
from standout.io._parsing.table import Table


def frame_table(frame: pd.DataFrame) -> Table:
    """The row names come first and have no header, as when R writes the frame as text."""
    numbered = isinstance(frame.index, pd.RangeIndex)
    rows = pd.RangeIndex(1, len(frame) + 1) if numbered else frame.index
    columns = [pa.array(column, from_pandas=True) for column in (rows, *(c for _, c in frame.items()))]
    return _table(["", *map(str, frame.columns)], columns)


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1" and path.suffix.lower() not in (".csv", ".tsv", ".txt")


def parquet_table(path: Path) -> Table:
    """As DIA-NN and Olink's software write their long tables."""
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            _limits.require_room(file.metadata.num_columns, file.metadata.num_rows)
            cells = file.read()
        names = ["" if name.startswith("__index_level_") else name for name in cells.column_names]
        order = sorted(range(len(names)), key=lambda column: names[column] != "")
        return _table([names[column] for column in order], [cells[column] for column in order])
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise StandoutError(f"it is damaged, or is no plain table ({error}).") from error


def _table(names: list[str], columns: list[pa.Array]) -> Table:
    plain = [
        column.cast(pa.float64(), safe=False)
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        else pc.fill_null(column.cast(pa.string()), "")
        for column in columns
    ]
    cells = pa.table(plain, list(map(str, range(len(plain)))))
    return Table.from_arrow(Layout([], trimmed(names), [], 1), cells, [], ",", None)
