"""Build the manual as a site, and fail on any warning: python scripts/build_site.py [FOLDER]

Needs the dependency group docs. The README is the first page, and its table of pages gives the menu. The API
reference and the bibliography are written from the package. FOLDER is by default site/.
"""

import inspect
import re
import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.cmd.build import build_main

import standout as so
from standout._docs import bibliography

ROOT = Path(__file__).resolve().parents[1]
SPACES = ("tl", "get", "pl", "pp", "io")  # Those that are used most come first.
EVERYDAY = {  # Likewise within a page. The other functions follow by name.
    "tl": ["subject_outliers", "tissue_outliers", "region_outliers", "segments"],
    "get": ["hits", "findings", "ranking", "calls", "pvalues", "qvalues", "values", "genes", "samples"],
    "io": ["read", "write", "read_variants"],
}
SETTINGS = {
    "project": "standout",
    "release": so.__version__,
    "extensions": ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"],
    "autosummary_generate": False,
    "html_theme": "furo",
    "html_show_copyright": False,
    "html_copy_source": False,
    "default_role": "literal",
    "myst_heading_anchors": 4,
    "myst_enable_extensions": ["dollarmath"],
    "autodoc_typehints": "none",
    "toc_object_entries_show_parents": "hide",
    "napoleon_google_docstring": False,
    "napoleon_use_rtype": False,
}


def api_page(name: str) -> str:
    space = getattr(so, name)
    members = dict.fromkeys([*EVERYDAY.get(name, []), *space.__all__])
    lines = [title := f"so.{name}", "=" * len(title), "", f".. automodule:: standout.{name}", ""]
    lines += [".. autosummary::", "   :nosignatures:", "", *(f"   {member}" for member in members), ""]
    for member in members:
        directive = "autoclass" if inspect.isclass(getattr(space, member)) else "autofunction"
        lines.append(f".. {directive}:: {member}\n")
    return "\n".join(lines)


def bibliography_page() -> str:
    entries = sorted(work["entry"] for work in bibliography().values())
    linked = (re.sub(r"doi:(\S+)", r"[doi:\1](<https://doi.org/\1>)", entry) for entry in entries)
    return "# Bibliography\n\n" + "".join(f"- {entry}\n" for entry in linked)


def menu(readme: str, api: list[str], pages: list[str]) -> str:
    rows = re.findall(r"^\| ([^|]+) \| (\[.*) \|$", readme.partition("## Documentation")[2], re.MULTILINE)
    topics = {topic: re.findall(r"\]\(([^)#]+\.md)\)", links) for topic, links in rows}
    listed = {page for links in topics.values() for page in links}
    topics |= {"API reference": api, "More": [page for page in pages if page not in listed]}
    blocks = ([f":caption: {topic}", ":hidden:", "", *links] for topic, links in topics.items())
    return "".join("\n".join(["\n```{toctree}", *lines, "```\n"]) for lines in blocks)


def gather(source: Path) -> None:
    """The pages keep their places in the repository, so that their links work in both."""
    shutil.copytree(ROOT / "docs", source / "docs")
    shutil.copytree(ROOT / "data", source / "data", ignore=shutil.ignore_patterns("*.h5ad"))
    shutil.copy(ROOT / "CHANGELOG.md", source)
    (source / "bibliography.md").write_text(bibliography_page(), "utf-8")
    others = [name for name in dir(so) if inspect.ismodule(getattr(so, name)) and name not in SPACES]
    api = {f"api-{name}.rst": api_page(name) for name in (*SPACES, *others)}
    pages = sorted(page.relative_to(source).as_posix() for page in source.rglob("*.md"))
    readme = (ROOT / "README.md").read_text("utf-8")
    settings = "".join(f"{name} = {value!r}\n" for name, value in SETTINGS.items())
    for name, text in {
        **api,
        "index.md": readme + menu(readme, list(api), pages),
        "conf.py": settings,
    }.items():
        (source / name).write_text(text, "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        gather(source := Path(folder, "source"))
        site = sys.argv[1] if sys.argv[1:] else ROOT / "site"
        sys.exit(build_main(["--fail-on-warning", "-q", "-d", f"{folder}/trees", str(source), str(site)]))
