"""What the reader learnt about a file, kept in `uns["reading"]` as nested scalars, which R can read."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from anndata import AnnData

KEY = "reading"
_SEPARATOR = "\t"


class LeftOut(NamedTuple):
    """Parts of a file that are not in X. `what` is a plural, such as "columns", "rows" or "samples"."""

    what: str
    names: Sequence[str]
    reason: str


def record_facts(adata: AnnData, **facts: str | None) -> None:
    """Keep those that are known of the file's `format`, the `measure` in X, and X's `scale`."""
    if known := {name: fact for name, fact in facts.items() if fact}:
        adata.uns[KEY] = {**_record(adata), **known}


def fact(adata: AnnData, name: str) -> str | None:
    """The `format`, `measure` or `scale`, if the reader knew it."""
    value = _record(adata).get(name)
    return None if value is None else str(value)


def record_left_out(adata: AnnData, parts: Iterable[LeftOut]) -> None:
    """Add to what is already recorded."""
    entries = {
        f"part_{number:04}": {
            "what": part.what,
            "names": _SEPARATOR.join(name.replace(_SEPARATOR, " ") for name in part.names),
            "reason": part.reason,
        }
        for number, part in enumerate([*left_out(adata), *(part for part in parts if len(part.names))], 1)
    }
    if entries:
        adata.uns[KEY] = {**_record(adata), "left_out": entries}


def left_out(adata: AnnData) -> list[LeftOut]:
    """In the order in which they were recorded."""
    entries = sorted(_record(adata).get("left_out", {}).items())
    return [LeftOut(str(e["what"]), str(e["names"]).split(_SEPARATOR), str(e["reason"])) for _, e in entries]


def _record(adata: AnnData) -> dict[str, Any]:
    record = adata.uns.get(KEY)
    return record if isinstance(record, dict) else {}
