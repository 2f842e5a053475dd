"""Every function of so.tl, found by its signature, and one way to read and compare what each gives."""

import functools
import inspect
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import standout as so
from standout.get._matrices import cell_names
from standout.model.stored import Stored

READ_NO_EXPRESSION = {"compare_methods", "compare_groups", "recurrence", "burden"}
NEED_POSITIONS = {"segments"}  # Tested in tl/test_segments.py.
NEED_GROUPS = {"ppst"}
NEED_REPLICATES = {"anova", "tukey"}
N_REGIONS = 8


@functools.cache
def _cohort():
    """12 subjects x 8 regions that suit every method: 10 subject outliers, and 20 selective genes."""
    adata = so.datasets.simulate(
        n_subjects=12, n_controls=6, n_regions=N_REGIONS, n_genes=240, n_outliers=10, fold=32
    )
    ordinary = np.flatnonzero(~adata.layers["truth"].any(axis=0))
    for turn, gene in enumerate(ordinary[-20:]):
        adata.X[turn % N_REGIONS :: N_REGIONS, gene] += 4 if turn % 3 else -4
    # Whole multiples of 2^-12 above zero, so that shifts and changes of sign are exact.
    adata.X = np.round((adata.X.astype(float) + 4) * 2**12) / 2**12
    return adata


class Method(NamedTuple):
    """A function and the design that it is given: "plain", "groups", or "unreplicated" tissues."""

    name: str
    design: str

    def __str__(self):
        return f"{self.name}-{self.design}"

    def takes(self, option):
        return option in inspect.signature(getattr(so.tl, self.name)).parameters

    @property
    def stores(self):
        return self.takes("key_added")

    @property
    def is_for_subjects(self):
        return self.takes("group")

    def data(self):
        return (_cohort()[:N_REGIONS] if self.design == "unreplicated" else _cohort()).copy()

    def run(self, adata, **options):
        """Run it, check that what it gives is sound, and return that as named tables."""
        groups = {"group": "group", "reference": "control"} if self.design == "groups" else {}
        returned = getattr(so.tl, self.name)(adata, **{"scale": "log2", **groups, **options})
        if not self.stores:
            assert not np.isinf(returned.select_dtypes(float)).any(axis=None)
            return {"table": returned}
        found = read_back(adata, options.get("key_added", self.name))
        assert_sound(found)
        return found


def _discover():
    for name in so.tl.__all__:
        if name in READ_NO_EXPRESSION | NEED_POSITIONS:
            continue
        plain = Method(name, "plain")
        if name not in NEED_GROUPS:
            yield plain
        if plain.is_for_subjects:
            yield Method(name, "groups")
        elif name not in NEED_REPLICATES:
            yield Method(name, "unreplicated")


METHODS = list(_discover())


def each_method(where=lambda method: True):
    return pytest.mark.parametrize("method", list(filter(where, METHODS)), ids=str)


def read_back(adata, key):
    """The result's values for each gene ("genes") and for each unit and gene, all with genes as rows."""
    cells = {name: so.get.values(adata, key, name).T for name in cell_names(Stored(adata, key))}
    return {"genes": so.get.genes(adata, key), **cells}


def numbers_named(found, name):
    """A value for each gene, or for each gene and unit, as a table; with no columns if there is none."""
    return found[name] if name in found else found["genes"].filter([name])


def assert_sound(found):
    untested = (found["genes"]["status"] != "tested").to_numpy()
    calls = numbers_named(found, "calls").to_numpy()
    assert not calls[untested].any(), "a call at an untested gene"
    assert (np.abs(calls) <= 1).all()
    for name in ("pvalues", "qvalues"):
        values = numbers_named(found, name).to_numpy(dtype=float)
        assert np.isnan(values[untested]).all(), f"{name} of an untested gene"
        assert not ((values < 0) | (values > 1)).any(), f"{name} out of range"


def assert_same(found, expected, *, tolerance=1e-6):
    """Equal, in whatever order the genes and units come."""
    assert found.keys() == expected.keys()
    for name, table in expected.items():
        if found[name].equals(table):
            continue
        pd.testing.assert_frame_equal(
            found[name],
            table,
            check_like=True,
            check_dtype=False,
            check_categorical=False,
            check_index_type=False,
            check_column_type=False,
            rtol=tolerance,
            atol=tolerance,
            obj=name,
        )


def contents(adata):
    """The names of everything in the object."""
    slots = ("layers", "obsm", "varm", "obs", "var", "uns")
    return {(slot, name) for slot in slots for name in getattr(adata, slot)}
