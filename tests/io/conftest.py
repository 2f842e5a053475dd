import numpy as np
import pandas as pd
import pytest

import standout as so


@pytest.fixture
def save(tmp_path):
    """Write text or bytes exactly as given, and return the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """Read a table, and a sample sheet, that are given as text or bytes."""

    def read(content, samples=None, **options):
        if isinstance(samples, str | bytes):
            samples = save(samples, "samples.csv")
        return so.read(save(content), samples=samples, **options)

    return read


@pytest.fixture
def counts():
    """Make a table of counts, with 200 genes in rows and the named samples in columns."""

    def counts(names):
        rng = np.random.default_rng(0)
        values = rng.poisson(rng.lognormal(4, 1.5, (200, 1)) * rng.lognormal(0, 0.5, (200, len(names))))
        return pd.DataFrame(values, pd.Index([f"g{i}" for i in range(200)], name="gene"), list(names))

    return counts
