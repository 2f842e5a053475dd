"""New subjects against a saved reference."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from subject_evaluation.real import KEY, Row, cohorts
from subject_evaluation.truth import known_sets

import standout as so

MOST_HELD_OUT = 20


def held_out(data: Path) -> Iterator[Row]:
    """One subject at a time, held out"""
    known = known_sets(data)
    studies = {name: (adata, "log2") for name, adata in cohorts(data).items() if "complete" not in name}
    studies |= {
        name: (known[name].adata, known[name].scale)
        for name in ("Colon RNA as counts", "shRNA plate, 4 wells")
    }
    for name, (adata, scale) in studies.items():
        so.tl.subject_outliers(adata, scale=scale)
        scores, calls = so.get.values(adata, KEY, "score"), so.get.calls(adata, KEY)
        correlations, counts = [], np.zeros(3, int)
        for subject in scores.index[:: -(-len(scores) // MOST_HELD_OUT)]:
            is_new = adata.obs["subject"] == subject
            patient = adata[is_new].copy()
            so.tl.subject_outliers(patient, against=so.reference.fit(adata[~is_new], scale=scale))
            correlations.append(so.get.values(patient, KEY, "score").iloc[0].corr(scores.loc[subject]))
            inside, outside = calls.loc[subject] != 0, so.get.calls(patient, KEY).iloc[0] != 0
            counts += inside.sum(), outside.sum(), (inside & outside).sum()
        yield {
            "Cohort": name,
            "Median correlation": f"{np.median(correlations):.3f}",
            "Lowest": f"{min(correlations):.3f}",
            "Calls inside": f"{counts[0]}",
            "Calls held out": f"{counts[1]}",
            "Kept": f"{counts[2] / counts[0]:.0%}",
        }


def other_laboratory(data: Path) -> Iterator[Row]:
    """One batch of bladder tumours against the others"""
    adata = so.read(data / "bladderbatch.h5ad")
    adata = adata[adata.obs["cancer"] == "Cancer"]
    for batch, size in adata.obs["batch"].value_counts().sort_index().items():
        is_new = adata.obs["batch"] == batch
        reference, row = (
            so.reference.fit(adata[~is_new], subject=None, scale="log2"),
            {"Batch": f"{batch}", "Patients": f"{size}"},
        )
        for name, column in (("alone", None), ("as a batch", "batch")):
            patients = adata[is_new].copy()
            so.tl.subject_outliers(patients, against=reference, batch=column)
            samples = so.get.samples(patients, KEY)
            row[f"Noise {name}"] = f"{samples['odd_score'].median():.2f}"
            row[f"Calls {name}, median and most"] = (
                f"{samples['burden'].median():.0f}, {samples['burden'].max():.0f}"
            )
        yield row
