"""The option `against`."""

import os
from typing import TypeAlias

from standout.errors import require
from standout.reference import Reference, read

Against: TypeAlias = Reference | str | os.PathLike[str] | None


def opened(against: Against) -> Reference | None:
    if against is None or isinstance(against, Reference):
        return against
    require(
        isinstance(against, str | os.PathLike),
        f"against must be a reference from so.reference, not {type(against).__name__}.",
    )
    return read(against)
