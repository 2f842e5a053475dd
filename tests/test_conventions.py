"""Rules that the source keeps everywhere."""

import ast
import re
from pathlib import Path

import standout

SOURCE = Path(standout.__file__).parent
TREES = {
    path.relative_to(SOURCE): ast.parse(path.read_text("utf-8")) for path in sorted(SOURCE.rglob("*.py"))
}
PACKAGES = {path.parts[0] for path in TREES if len(path.parts) > 1}
TYPED_OPTION = re.compile(r"(?<![\w.'#-])[a-z_]{2,}=")


def imports_across_packages():
    for path, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "standout":
                for alias in node.names:
                    package, *rest = f"{node.module}.{alias.name}".split(".")[1:]
                    if package in PACKAGES and package != path.parts[0]:
                        yield path, rest


def test_no_package_imports_what_another_keeps_private():
    found = [
        (str(path), rest) for path, rest in imports_across_packages() if any(part[0] == "_" for part in rest)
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
