import inspect

import standout as so
from standout.model.registry import METHODS


def options(name):
    return inspect.signature(getattr(so.tl, name)).parameters


def test_the_registry_holds_just_the_functions_that_store_a_result():
    assert set(METHODS) == {name for name in so.tl.__all__ if "key_added" in options(name)}


def test_sweep_options_exist():
    for name, method in METHODS.items():
        assert set(method.sweep) <= set(options(name))
