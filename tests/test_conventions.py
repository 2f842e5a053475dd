"""Rules that the source keeps everywhere."""

import ast
import re
from pathlib import Path

import standout
from standout.model.registry import METHODS

SOURCE = Path(standout.__file__).parent
TREES = {
    path.relative_to(SOURCE): ast.parse(path.read_text("utf-8")) for path in sorted(SOURCE.rglob("*.py"))
}
PACKAGES = {path.parts[0] for path in TREES if len(path.parts) > 1}
# A package may import those of its own level and of the levels before it.
LEVELS = ("numerics", "methods", "model", "pp tl get reference", "io datasets r", "pl report", "cli")
LEVEL_OF = {package: level for level, packages in enumerate(LEVELS) for package in packages.split()}
TYPED_OPTION = re.compile(r"(?<![\w.'#-])[a-z_]{2,}=")


def names_used(tree):
    """Each dotted name that is imported, or reached through `so`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in ("so", "standout"):
            yield f"standout.{node.attr}"


def imports_across_packages():
    for path, tree in TREES.items():
        for name in names_used(tree):
            top, package, *rest = [*name.split("."), ""]
            if top == "standout" and package in PACKAGES and package != path.parts[0]:
                yield path, package, rest


def test_no_package_imports_what_another_keeps_private():
    found = [
        (str(path), rest)
        for path, _, rest in imports_across_packages()
        if any(part.startswith("_") for part in rest)
    ]
    assert found == []


def test_imports_point_one_way():
    assert set(LEVEL_OF) == PACKAGES
    found = [
        (str(path), package)
        for path, package, _ in imports_across_packages()
        if LEVEL_OF[package] > LEVEL_OF.get(path.parts[0], len(LEVELS))
        and (path.parts[0], package) != ("reference", "io")  # A reference is written like any other file.
    ]
    assert found == []


def test_plots_report_and_command_ask_the_registry_and_compare_no_method_names():
    found = [
        f"{path}:{node.lineno}"
        for path, tree in TREES.items()
        if path.parts[0] in ("pl", "report", "cli")
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        and any(isinstance(part, ast.Constant) and part.value in METHODS for part in ast.walk(node))
    ]
    assert found == []


def typed_options():
    for path, tree in TREES.items():
        if path.parts[0] in ("report", "pl", "_settings.py"):  # These write HTML, or no command prints them.
            continue
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if (
                isinstance(node, ast.Constant)
                and node not in docstrings
                and TYPED_OPTION.search(str(node.value))
            ):
                yield f"{path}:{node.lineno}: {node.value}"


def test_messages_name_options_in_a_way_that_the_command_can_respell():
    assert list(typed_options()) == [], "use errors.option"
