import h5py
import numpy as np
import pytest
from scipy import sparse

from standout.model import matrix


@pytest.mark.parametrize("kind", ["dense", "sparse", "disk"])
def test_reading_in_bands_gives_the_cells_of_the_whole(kind, monkeypatch, tmp_path):
    monkeypatch.setattr(matrix, "BAND_VALUES", 30)
    rng = np.random.default_rng(0)
    values, rows = rng.integers(-1, 2, (20, 9)).astype(np.int8), rng.permutation(20)[:17]
    with h5py.File(tmp_path / "values.h5", "w") as file:
        held = {"dense": values, "sparse": sparse.csr_array(values)}.get(kind)
        held = file.create_dataset("values", data=values) if held is None else held
        places, columns, found = matrix.nonzero_cells(held, rows)
        np.testing.assert_array_equal([places, columns], np.nonzero(values[rows]))
        np.testing.assert_array_equal(found, values[rows[places], columns])
        np.testing.assert_array_equal(matrix.read_points(held, rows[places], columns), found)
        assert matrix.read_points(held, rows[:0], columns[:0]).size == 0
