"""Every public function has a full numpydoc docstring, whose example runs."""

import doctest
import inspect
import re

import matplotlib.pyplot as plt
import pytest

import standout as so

SPACES = {name: space for name in dir(so) if inspect.ismodule(space := getattr(so, name))}
FUNCTIONS = {
    f"{name}.{function}": member
    for name, space in SPACES.items()
    for function in space.__all__
    if inspect.isfunction(member := getattr(space, function))
}


def sections(function):
    parts = re.split(r"^(\w[\w ]*)\n-+\n", inspect.getdoc(function) or "", flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_describes_every_parameter_and_what_comes_of_it(name):
    found, signature = sections(FUNCTIONS[name]), inspect.signature(FUNCTIONS[name])
    entries = re.findall(r"^([\w*, ]+?)(?: :.*)?\n +\S", found.get("Parameters", ""), re.MULTILINE)
    described = [part.strip("*") for entry in entries if entry[0] != " " for part in entry.split(", ")]
    assert sorted(described) == sorted(signature.parameters)
    if "key_added" in signature.parameters:
        assert {"Notes", "Returns"} & set(found), "say what is stored"
    elif signature.return_annotation not in (None, "None"):
        assert {"Returns", "Yields"} & set(found)
    assert ">>>" in found.get("Examples", "")
    assert not re.search(r"^[a-z]+\d{4}$", found.get("References", ""), re.MULTILINE), (
        "not in references.toml"
    )


@pytest.mark.parametrize("name", FUNCTIONS)
def test_its_example_runs(name, tmp_path, monkeypatch):
    plt.switch_backend("Agg")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(FUNCTIONS[name]), {"so": so}, name, None, 0)
    failures = []
    doctest.DocTestRunner(verbose=False).run(example, out=failures.append)
    plt.close("all")
    assert not failures, "".join(failures)
