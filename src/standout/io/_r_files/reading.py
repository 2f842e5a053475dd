"""R's .rds, .RData and .rda files. Reading needs no R, and runs nothing that the file holds."""

import re
from pathlib import Path

import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import StandoutError, listing, option, require
from standout.io._parsing.text import unpacked
from standout.io._r_files.serialised import SerialisedValue
from standout.io.r_objects import containers, convert
from standout.io.r_objects.assembly import to_anndata, to_frame
from standout.io.r_objects.value import RValue

_WORKSPACE = re.compile(rb"RD[XAB][23]\r?\n")
_FORMATS = (b"X\n", b"A\n", b"A\r", b"B\n")


def read_r_file(path: Path, name: str | None = None) -> AnnData | pd.DataFrame:
    """A data.frame or a named matrix comes back as a frame, for the rules of tables. `name` picks an object.

    Messages complete "Cannot read FILE: ".
    """
    serialised = memoryview(unpacked(path))
    workspace = _WORKSPACE.match(serialised[:6])
    serialised = serialised[workspace.end() if workspace else 0 :]
    require(serialised[:2] in _FORMATS, "it is not a file as R's saveRDS() or save() writes them.")
    try:
        root = SerialisedValue.parse(serialised)
        value = _chosen(root.saved_objects(), name) if workspace else _within(root, name)
        if convert.is_table(value):
            return to_frame(value)
        adata = to_anndata(value)
        is_named_matrix = "dim" in value.attributes and all(convert.dimnames(value))
        return adata.to_df().T if is_named_matrix else adata
    except (StandoutError, MemoryError):
        raise
    except Exception as error:  # rdata has no error class: damaged input stops it wherever the damage shows.
        raise StandoutError(
            "it is truncated or damaged. If R does open it, it holds something that cannot be decoded here: "
            "save a copy without its metadata."
        ) from error


def _within(value: RValue, name: str | None) -> RValue:
    """A plain list is searched like a workspace. GEOquery::getGEO returns one."""
    if containers.is_plain_list(value):
        return _chosen(dict(value.members()), name)
    require(name is None, f"it holds a single object, so {option('sheet')} does not apply.")
    return value


def _chosen(objects: dict[str, RValue], name: str | None) -> RValue:
    """The object named, or the only one that can hold expression."""
    offered = _with_members(objects)
    if name is None:
        usable = [key for key, value in offered.items() if containers.could_hold_expression(value)]
        # A long table, with a row for each sample and gene, is mostly text.
        usable = usable or [key for key, value in offered.items() if convert.is_table(value)]
        require(usable, f"it holds no matrix of numbers, only {listing(objects, 12) or 'nothing'}.")
        require(
            len(usable) == 1,
            f"it holds several objects that could be the expression values: {listing(usable, 12)}. "
            f"Name one, as in {option('sheet', usable[0])}.",
        )
        name = usable[0]
        if others := [key for key in offered if key != name]:
            log.info(f"Read the object {name!r}. Left out: {listing(others)}.")
    require(name in offered, f"it has no object {name!r}, only {listing(offered, 12)}.")
    return offered[name]


def _with_members(objects: dict[str, RValue]) -> dict[str, RValue]:
    """Plain lists give way to their members, named as in R: `txi$counts`."""
    offered: dict[str, RValue] = {}
    for name, value in objects.items():
        is_list = containers.is_plain_list(value)
        offered |= {f"{name}${key}": member for key, member in value.members()} if is_list else {name: value}
    return offered
