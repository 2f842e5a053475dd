"""A digest of all the source that a module's kernels can have frozen in."""

import functools
import hashlib
import re
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def source_digest(module: str) -> str:
    """Of the module and the modules of standout that it imports at its top level, directly or not."""
    reached, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting.extend(_imports(name))
    return hashlib.sha256("\0".join(_source(name)[0] for name in sorted(reached)).encode()).hexdigest()[:12]


def _imports(module: str) -> Iterator[str]:
    """Names that may be modules: `from a import b` gives both a and a.b."""
    text, package = _source(module)
    for origin, listed in IMPORT.findall(text):
        names = re.findall(r"[\w.]+", listed)
        if origin:
            origin = resolve_name(origin, package)
            names = [origin, *(f"{origin}.{name}" for name in names)]
        yield from (name for name in names if name.startswith("standout."))


@functools.cache
def _source(module: str) -> tuple[str, str]:
    """Its text, which is empty if there is no such module, and its package."""
    path = ROOT.joinpath(*module.split("."))
    for file, package in (path.with_suffix(".py"), module.rpartition(".")[0]), (path / "__init__.py", module):
        if file.is_file():
            return file.read_text(encoding="utf-8"), package
    return "", ""
