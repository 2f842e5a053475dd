"""Process-wide settings, and the log through which standout says what it decided."""

import logging
import os
import sys
from numbers import Integral

from standout.errors import require


def _allowed_threads() -> int:
    for variable in ("STANDOUT_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        limit = os.environ.get(variable, "")
        if limit.isdigit() and int(limit) > 0:
            return int(limit)
    import joblib

    return joblib.cpu_count()  # This heeds the process's affinity and a container's CPU quota.


class Settings:
    """`threads` limits the cores used; `verbose` prints notes and progress bars to standard error."""

    __slots__ = ("_threads", "verbose")

    def __init__(self) -> None:
        self._threads: int | None = None
        self.verbose = True

    def __repr__(self) -> str:
        return f"Settings(threads={self.threads}, verbose={self.verbose})"

    @property
    def threads(self) -> int:
        self._threads = self._threads or _allowed_threads()
        return self._threads

    @threads.setter
    def threads(self, value: int) -> None:
        require(isinstance(value, Integral) and value >= 1, f"threads must be 1 or more, not {value!r}.")
        self._threads = int(value)


class _Notes(logging.Handler):
    """Prints notes, unless the program has set up logging of its own."""

    def emit(self, record: logging.LogRecord) -> None:
        if not logging.root.handlers and (settings.verbose or record.levelno >= logging.WARNING):
            print(record.getMessage(), file=sys.stderr)


settings = Settings()
log = logging.getLogger("standout")
log.setLevel(logging.INFO)
log.addHandler(_Notes())
