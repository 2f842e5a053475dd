"""Text that many docstrings share: common parameters, and the bibliography."""

import functools
import inspect
import textwrap
import tomllib
from collections import ChainMap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

ANALYSIS = {
    "adata": "Samples x genes. The values, which may be dense, sparse, on disk or in Dask, are not changed.",
    "layer": "The layer to analyse instead of `X`.",
    "scale": (
        'What the values are: `"counts"`, `"linear"` (such as TPM), `"intensity"` (mass spectrometry), '
        '`"ct"` (qPCR), `"log2"`, `"log"` or `"log10"`. `"auto"` decides from the values, records its '
        "choice, and stops if they leave it in doubt."
    ),
    "key_added": "The name under which the results are stored. A rerun replaces all that it held.",
    "fdr": "The false discovery rate at which calls are made.",
    "seed": "The seed of the random draws.",
}
SUBJECTS = ANALYSIS | {
    "subject": "The column of `obs` that names each sample's subject. With `None`, each sample is a subject.",
    "region": (
        "The column of `obs` that names each sample's region: a brain region, tissue or cell type. "
        "Several samples of one subject and region are replicates."
    ),
    "group": "The column of `obs` that parts cases from controls. Without it, all are the reference.",
    "reference": "The controls' label in the column `group`.",
}
TISSUES = ANALYSIS | {
    "region": (
        "The column of `obs` that names each sample's tissue; samples of one tissue are replicates. "
        "Without that column, each sample is a tissue, unless names such as gut-1 and gut-2 count off "
        'replicates. `"name_stem"` groups by such names, and `None` never does.'
    ),
    "subject": "The column of `obs` that names each sample's donor, if there is one.",
}
RESULTS = {
    "adata": "An object that holds results of `so.tl`.",
    "key": "The name of a stored result: its method's name, unless `key_added` gave another.",
}
PLOTS = RESULTS | {
    "key": "The result to show. By default a recommended test, or else the first result that suits the plot.",
    "gene": "Its ID or symbol. Of several probes, one with a call is shown, or else the widest in range.",
    "ax": "The axes to draw on. By default, those of a new figure.",
}


@functools.cache
def bibliography() -> dict[str, dict[str, str]]:
    """Each work's `short` citation and full `entry`, by its name in references.toml."""
    return tomllib.loads(Path(__file__).with_name("references.toml").read_text(encoding="utf-8"))


def document(*shared: Mapping[str, str]) -> Callable[[Function], Function]:
    """Complete a numpydoc docstring.

    A parameter that is listed without a description gets the one in `shared`. Under References, a name from
    references.toml becomes the full entry.
    """

    def complete(function: Function) -> Function:
        if function.__doc__:  # python -OO has none.
            function.__doc__ = _completed(inspect.cleandoc(function.__doc__), ChainMap(*map(dict, shared)))
        return function

    return complete


def _completed(docstring: str, shared: Mapping[str, str]) -> str:
    lines, section, completed = docstring.splitlines(), "", []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if set(following) == {"-"}:
            section = line
        if section == "Parameters" and line in shared and not following.startswith(" "):
            line += "\n" + textwrap.fill(shared[line], 100, initial_indent=" " * 4, subsequent_indent=" " * 4)
        elif section == "References" and line in bibliography():
            entry = bibliography()[line]["entry"]
            line = textwrap.fill(
                entry, 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False
            )
        completed.append(line)
    return "\n".join(completed)
