"""Numbers and lists as a reader expects them, and the report's fixed texts."""

import contextlib
import functools
import math
import sys
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
import numpy as np

from standout._version import __version__
from standout.errors import counted


@functools.cache
def text(name: str) -> dict[str, Any]:
    """One of the files in text/."""
    return tomllib.loads((resources.files(__package__) / "text" / f"{name}.toml").read_text(encoding="utf-8"))


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Compiling is most of a small report's time. As with Python's own cache, a read-only one is no error."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with contextlib.suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


@functools.cache
def environment() -> jinja2.Environment:
    """Jinja with the filters below. It escapes the pages of templates/, but not plain text.

    Plain text is sentences.jinja, or the name of an entry in methods.toml.
    """
    cache = Path(__file__).with_name("__pycache__")
    found = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [
                *(jinja2.PackageLoader(__package__, folder) for folder in ("templates", "text")),
                jinja2.DictLoader(_method_texts()),
            ]
        ),
        bytecode_cache=_CompiledTemplates(
            str(cache), f"%s.{__version__}.{sys.implementation.cache_tag}.jinja"
        ),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters |= {
        style.__name__: style
        for style in (whole, counted, number, chance, level, percent, ordinal, fold, times, series, view)
    }
    return found


def _method_texts() -> dict[str, str]:
    return {
        name: entry if isinstance(entry, str) else entry["text"] for name, entry in text("methods").items()
    }


def whole(count: int) -> str:
    return f"{count:,}"


def number(value: float, digits: int = 3) -> str:
    return "\N{EN DASH}" if math.isnan(value) else f"{float(f'{value:.{digits}g}'):,g}"


def chance(value: float) -> str:
    """A p- or q-value, as the page's script writes it."""
    if value < 0.001 and value:
        digits, _, exponent = f"{value:.1e}".partition("e")
        return f"{digits}e\N{MINUS SIGN}{-int(exponent)}"
    return f"{value:#.2g}" if 0 < value < 1 else number(value)


def level(value: float) -> str:
    """An expression value, which may be a logarithm or a count."""
    if math.isnan(value):
        return "\N{EN DASH}"
    is_whole = abs(value) >= 100 or abs(value - round(value)) < 1e-4
    return format(value, "z,.0f" if is_whole else "z.2f").replace("-", "\N{MINUS SIGN}")


def percent(share: float) -> str:
    """Two digits, or three where rounding would make most look like all."""
    return number(100 * share, 3 if share >= 0.995 else 2) + "%"


def ordinal(value: float) -> str:
    endings = {} if 10 < value % 100 < 14 else {1.0: "st", 2.0: "nd", 3.0: "rd"}
    return number(value) + endings.get(value % 10, "th")


def fold(log2fc: float) -> str:
    ratio = 2.0 ** min(abs(float(log2fc)), 1000)
    return (f"{ratio:.1f}" if ratio < 9.95 else f"{float(f'{ratio:.3g}'):,.0f}") + "-fold"


def times(log2fc: float) -> str:
    """A change as tables give it, with a triangle for its direction."""
    if math.isnan(log2fc):
        return "\N{EN DASH}"
    return fold(log2fc).replace("-fold", "\N{MULTIPLICATION SIGN} ") + ("▲" if log2fc > 0 else "▼")


def series(names: Any, most: int = 8) -> str:
    """As in "a, b and c", or "a, b and 5 more"."""
    words = [str(name) for name in ([names] if np.isscalar(names) else names)]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def view(settings: dict[str, Any]) -> str:
    """The address of a view of the hits, as static/view.js reads it."""
    return "#" + urlencode(settings)
