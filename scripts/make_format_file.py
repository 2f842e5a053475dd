"""Freeze a results file of today's format version for the tests: python scripts/make_format_file.py

Later releases must read it whole, so an existing file is never replaced.
"""

import json
import sys
from pathlib import Path

import standout as so
from standout.model.stored import FORMAT_VERSION

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "reference" / f"format-{FORMAT_VERSION}"
GROUPS = {"group": "group", "reference": "control"}

# Between them, these store every kind of entry.
METHODS = {
    "subject_outliers": GROUPS,
    "region_outliers": {},
    "eva": {"top_sd": 0.3},
    "mixed_model": {},
    "outlier_sum": GROUPS,
    "tissue_outliers": {},
    "roku": {},
    "hpa": {"fold": 1.5},
}


def main() -> None:
    if FOLDER.exists():
        sys.exit(f"{FOLDER} exists. A new layout needs a new FORMAT_VERSION.")
    adata = so.datasets.simulate(n_subjects=8, n_controls=4, n_regions=5, n_genes=60, n_outliers=6, fold=64)
    adata.X[::5, -4:] += 6
    for name, options in METHODS.items():
        getattr(so.tl, name)(adata, scale="log2", **options)
    FOLDER.mkdir()
    so.write(adata, FOLDER / "results.h5ad")
    best = {key: so.get.hits(adata, key).head(5).to_dict("list") for key in METHODS}
    (FOLDER / "hits.json").write_text(json.dumps(best) + "\n")


if __name__ == "__main__":
    main()
