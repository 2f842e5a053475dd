"""Process-wide settings, and the log through which standout says what it decided."""

import logging
import os
import sys
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from standout.errors import require


def _allowed_threads() -> int:
    for variable in ("STANDOUT_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        limit = os.environ.get(variable, "")
        if limit.isdigit() and int(limit) > 0:
            return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(slots=True)
class Settings:
    """`threads` limits the cores used; `verbose` prints notes and progress bars to standard error."""

    threads: int = field(default_factory=_allowed_threads)
    verbose: bool = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "threads":
            require(
                isinstance(value, Integral) and int(value) >= 1, f"threads must be 1 or more, not {value!r}."
            )
        object.__setattr__(self, name, value)


class _Notes(logging.Handler):
    """Prints notes, unless the program has set up logging of its own."""

    def emit(self, record: logging.LogRecord) -> None:
        if not logging.root.handlers and (settings.verbose or record.levelno >= logging.WARNING):
            print(record.getMessage(), file=sys.stderr)


settings = Settings()
log = logging.getLogger("standout")
log.setLevel(logging.INFO)
log.addHandler(_Notes())
