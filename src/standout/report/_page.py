"""One HTML file that needs nothing else: a template, with the style and scripts inside it."""

import base64
import hashlib
import platform
from collections.abc import Sequence
from importlib import metadata, resources
from typing import Any

from markupsafe import Markup

from standout._version import __version__
from standout.report import _wording

SHARED_SCRIPTS = ("dom", "words", "data", "search", "files")
LIBRARIES = ("anndata", "numpy", "numba")


def render(template: str, scripts: Sequence[str], **values: Any) -> str:
    """`scripts` name files of static/, which are joined into one module. They read `values["data"]`."""
    environment = _wording.environment()
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    script = "\n".join(_static(f"{name}.js") for name in (*SHARED_SCRIPTS, *scripts))
    return environment.get_template(template).render(
        versions={"standout": __version__, "Python": platform.python_version()}
        | {name: metadata.version(name) for name in LIBRARIES},
        terms=_wording.text("terms"),
        style=Markup(_static("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )


def _static(name: str) -> str:
    return (resources.files(__package__) / "static" / name).read_text(encoding="utf-8")
