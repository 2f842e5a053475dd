"""The examples in the README and docs/ run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import matplotlib
import pytest
from click.testing import CliRunner

import standout as so
from standout.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for command in re.findall(r"^\$ standout (.*)", code.replace("\\\n", ""), re.MULTILINE):
            result = CliRunner().invoke(main, shlex.split(command, comments=True))
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_names_every_method_and_plot():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    names = [f"{space}.{name}" for space in ("tl", "pl") for name in getattr(so, space).__all__]
    assert [name for name in names if not re.search(rf"\b{name}\b", manual)] == []
