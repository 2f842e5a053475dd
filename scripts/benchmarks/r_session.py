"""Peers that run in R."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import standout as so
from standout.r._session import call, package_version, start
from standout.r._to_r import to_r


@functools.cache
def installed(*packages: str) -> bool:
    """Says what is missing, if anything is."""
    try:
        return all(map(package_version, packages))
    except so.StandoutError as reason:
        print(f"Left out: {reason}", file=sys.stderr)
        return False


def in_r(source: str, *arguments: Any) -> Callable[[], Any]:
    """A call of the function that `source` ends with. The data moves to R now, so that is not timed."""
    return functools.partial(
        call, "do.call", start().evalr(source), start().ListSexpVector(list(map(to_r, arguments)))
    )
