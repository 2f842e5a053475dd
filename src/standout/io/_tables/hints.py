"""What the user says about a table. The rest is worked out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from standout.errors import listing, option, require

if TYPE_CHECKING:
    from standout.io._sample_sheets.sample_sheet import SampleSheet


class Hints(NamedTuple):
    """The options of `so.read`. `lone_sample` is the name to give the sample of a file that has only one."""

    genes: str = "auto"
    id_column: str | None = None
    annotations: str | Sequence[str] | None = None
    measure: str | None = None
    blanks: str = "auto"
    sheet: "SampleSheet | None" = None
    lone_sample: str = "sample"

    def require_unused(self, **others: object) -> None:
        """Options for tables are never ignored for other input."""
        options = {"id_column": self.id_column, "annotations": self.annotations, "measure": self.measure}
        options["blanks"] = None if self.blanks == "auto" else self.blanks
        given = ", ".join(option(name) for name, value in (options | others).items() if value)
        require(not given, f"it is not a table, so these options do not apply: {given}.")

    def annotation_names(self, known: Sequence[str]) -> set[str]:
        """Those of the `known` names that the user called annotations. A name may hold commas."""
        if not self.annotations or self.annotations == "none":
            return set()
        wanted = self.annotations
        if isinstance(wanted, str):
            whole = [name for name in known if "," in name and f",{name}," in f",{wanted},"]
            for name in whole:
                wanted = f",{wanted},".replace(f",{name},", ",")
            wanted = [*whole, *filter(None, map(str.strip, wanted.split(",")))]
        absent = sorted(set(wanted).difference(known))
        require(not absent, f"it has no column or row {listing(absent)}. Its columns are {listing(known)}.")
        return set(wanted)

    def id_position(self, names: list[str]) -> int | None:
        """The column that the user chose to name the rows."""
        if self.id_column is None:
            return None
        require(
            self.id_column in names, f"it has no column {self.id_column!r}. Its columns are {listing(names)}."
        )
        return names.index(self.id_column)
