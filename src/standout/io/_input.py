"""What every reader checks first, and how it reports a failure."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from standout.errors import StandoutError, option, require
from standout.io._stores.reading import is_store


@contextmanager
def reading(path: str | os.PathLike[str], role: str = "") -> Iterator[Path]:
    """Check that there is something to read, and name the file in whatever goes wrong."""
    file = Path(path).expanduser()
    try:
        require(file.exists(), "there is no such file.")
        require(file.is_dir() or file.is_file(), "it is not a regular file. Save it to disk first.")
        require(file.is_dir() or file.stat().st_size, "it is empty.")
        yield file
    except StandoutError as error:
        raise StandoutError(f"Cannot read {role}{file}: {error}") from error.__cause__
    except UnicodeError as error:
        other = f", or pass its encoding, as in {option('encoding', 'cp1252')}"
        advice = f"Save it as UTF-8{'' if role else other}."
        raise StandoutError(f"Cannot read {role}{file}: {error}. {advice}") from error
    except OSError as error:
        raise StandoutError(f"Cannot read {role}{file}: {error.strerror or error}.") from error
    except MemoryError as error:
        advice = f" Pass {option('backed', True)} to leave the matrices on disk." if is_store(file) else ""
        raise StandoutError(f"Cannot read {role}{file}: there is not enough memory.{advice}") from error
