import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import standout as so
from standout.cli import main
from standout.model.subjects import fitting

KEYS = ("subject_outliers", "region_outliers")


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adata = so.datasets.simulate(
        n_subjects=14, n_regions=3, n_genes=300, n_controls=9, n_outliers=4, fold=16, counts=True
    )
    so.write(adata, "cohort.h5ad")
    so.reference.fit(adata[adata.obs["group"] == "control"].copy()).write("reference.h5ad")
    (tmp_path / "genes.txt").write_text("\n".join(adata.var_names[:40]))
    return adata


@pytest.mark.parametrize(
    ("flags", "of_subjects", "of_regions", "n_passes"),
    [
        ("", {}, {}, 1),
        # Comparing the groups takes a second fit, which is blind to them.
        ("--group group --reference control", *[{"group": "group", "reference": "control"}] * 2, 2),
        ("--against reference.h5ad", *[{"against": "reference.h5ad"}] * 2, 1),
        ("--candidates genes.txt --set region_outliers.fdr=0.2", {"candidates": 40}, {"fdr": 0.2}, 1),
        ("--set region_outliers.n_factors=1", {}, {"n_factors": 1}, 2),
    ],
)
def test_the_command_scores_once_and_gives_what_each_function_gives_alone(
    cohort, monkeypatch, flags, of_subjects, of_regions, n_passes
):
    passes, score, written = [], fitting.score, []
    monkeypatch.setattr(fitting, "score", lambda *args, **kw: passes.append(1) or score(*args, **kw))
    monkeypatch.setattr(so, "write", lambda adata, path: written.append(adata))
    result = CliRunner().invoke(main, f"subjects cohort.h5ad -o out --no-report {flags}".split())
    assert result.exit_code == 0, result.output
    assert len(passes) == n_passes

    if "candidates" in of_subjects:
        of_subjects = {"candidates": list(cohort.var_names[: of_subjects["candidates"]])}
    so.tl.subject_outliers(cohort, **of_subjects)
    so.tl.region_outliers(cohort, **of_regions)
    assert len(passes) == n_passes + 2
    for name in filter(lambda name: str(name).startswith(KEYS), cohort.layers):
        np.testing.assert_array_equal(written[0].layers[name], cohort.layers[name])
    for key in KEYS:
        assert so.get.parameters(written[0], key) == so.get.parameters(cohort, key)
        pd.testing.assert_frame_equal(so.get.hits(written[0], key), so.get.hits(cohort, key))
