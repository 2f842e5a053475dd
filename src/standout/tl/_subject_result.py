"""What the subject test stores."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.methods.subject_test import decide
from standout.methods.subject_test.arrays import Values
from standout.methods.subject_test.training import pools_of
from standout.model import workers
from standout.model.programmes import Programmes, find_programmes
from standout.model.store import Result
from standout.model.subjects.calling import Decision
from standout.model.subjects.panels import SavedPanel
from standout.model.subjects.patients import NO_REGION
from standout.model.subjects.reader import as_given
from standout.model.subjects.scoring import Scored
from standout.model.subjects.study import NO_VALUES, Study
from standout.numerics.slicing import bands
from standout.numerics.status import Status

KINDS = ("private", "segment", "recurrent", "programme")  # In the order of the hits.
BASES = ("candidate", "genome-wide")
EXPRESSED_READS = 16
DIRECTIONS = np.array(["", "up", "down"], object)


def subject_result(study: Study, scored: Scored, decision: Decision, fdr: float) -> Result:
    subjects, genes = study.cohort.subjects, decision.genes
    tested = ~np.isnan(scored.pvalues)
    n_regions = np.bincount(study.layout.subject[study.used], minlength=len(subjects)).astype(np.int16)
    cells = {
        "log2fc": scored.log2fc,
        "score": _deviates(scored.pvalues),
        "pvalues": np.abs(scored.pvalues),
        "qvalues": decision.qvalues,
        "regions_supporting": _smallest(scored.n_supporting * tested, study),
        "regions_observed": _smallest(n_regions[:, None] * tested, study),
    }
    is_called = decision.calls[:, genes] != 0
    observed, expected = (
        np.where(is_called, values, np.nan) for values in _levels(study, scored, np.s_[:, genes])
    )
    kinds = np.where(decision.recurrent, KINDS.index("recurrent"), KINDS.index("private"))
    programmes = Programmes.none(kinds.shape)
    panel = study.panels[0]
    if not isinstance(panel, SavedPanel):  # A patient's result must not depend on the other patients.
        programmes = find_programmes(study.adata.var, study.cohort, study.expression, decision.calls)
    kinds[programmes.codes > 0] = KINDS.index("programme")
    regions, region_texts = _supporting_regions(study, scored.support[:, genes], is_called)
    priority, (rows, columns) = np.full(is_called.shape, np.nan, np.float32), np.nonzero(is_called)
    hits = rows, genes[columns]
    priority[is_called] = decide.priority(cells["pvalues"][hits], scored.df[hits[1]], scored.log2fc[hits])
    called = {
        "observed": observed,
        "expected": expected,
        "kind": np.where(is_called, kinds, -1).astype(np.int8),
        "programme": np.where(is_called, programmes.codes, -1),
        "regions": regions,
        "priority": priority,
    }
    labels = {"kind": KINDS, "programme": programmes.names, "regions": region_texts}

    burden = np.where(tested.any(axis=1), np.count_nonzero(is_called, axis=1), np.nan)
    samples = study.sample_columns(NO_REGION if isinstance(panel, SavedPanel) else NO_VALUES)
    samples["burden"] = burden[subjects.codes].astype(np.float32)
    status = np.where(study.positions < 0, Status.NOT_IN_REFERENCE, scored.status).astype(np.uint8)
    spread = np.where(status == Status.TESTED, scored.error, np.float32(np.nan))
    folds = decide.detectable_fold(spread, scored.df, decision.threshold * decision.weights)
    per_gene: dict[str, Any] = {
        "spread": spread,
        "weight": np.where(np.isnan(spread), spread, decision.weights),
        "detectable_fold": folds,
    }
    pools = panel.reference.pools if isinstance(panel, SavedPanel) else pools_of(panel.model)
    summary: dict[str, Any] = {
        "n_tests": decision.n_tests,
        "detectable_fold": _typical(folds, scored.observed, study),
        "df": _typical(np.where(np.isnan(spread), np.nan, scored.df), scored.observed, study),
        "regions": study.regions,
        "hidden_factors": np.append(np.diff(pools.first), 0)[pools.of_region].astype(np.int32),
    }
    rank_by = ["kind", "-priority", "pvalues", "-score"]
    if (table := decision.candidates) is not None:
        backed = np.zeros(decision.calls.shape, bool)
        found = table[table["qvalue"] <= fdr]
        backed[found["subject"], found["gene"]] = True
        called["basis"] = np.where(is_called, ~backed[:, genes], -1).astype(np.int8)
        labels["basis"], rank_by = BASES, ["basis", *rank_by]
        # Numbers, not names, so that the table survives renaming and subsetting.
        samples["number"], per_gene["number"] = (
            subjects.codes.astype(np.int32),
            np.arange(len(status), dtype=np.int32),
        )
        if len(table):
            summary["candidates"] = _candidate_columns(table, study, scored)
    return Result(
        status,
        decision.calls,
        cells,
        called=called,
        labels=labels,
        genes=per_gene,
        samples=samples,
        summary=summary,
        rank_by=rank_by,
    )


def _deviates(pvalues: Values) -> Values:
    deviates = np.empty_like(pvalues)

    def fill(rows: slice) -> None:
        deviates[rows] = decide.deviates(pvalues[rows])

    list(workers.on_threads(fill, bands(pvalues.shape)))
    return deviates


def _smallest(counts: NDArray[np.int16], study: Study) -> NDArray[Any]:
    return counts.astype(np.int8 if len(study.regions) < 128 else np.int32)


def _levels(study: Study, scored: Scored, cells: Any) -> tuple[Values, Values]:
    """Observed and expected, in the units of the input."""
    observed, scale = scored.observed[cells], study.expression.scale
    observed = np.where(np.isnan(scored.log2fc[cells]), np.nan, observed)
    return as_given(observed, scale, study.reader.offset), as_given(
        observed - scored.log2fc[cells], scale, study.reader.offset
    )


def _supporting_regions(
    study: Study, bits: NDArray[np.uint8], is_called: NDArray[np.bool_]
) -> tuple[NDArray[np.int32], list[str]]:
    """Subjects x called genes of codes, and the lists of regions that they stand for."""
    layout, codes = study.layout, np.full(is_called.shape, -1, np.int32)
    row_of = np.full((len(is_called), len(study.regions)), -1, np.int32)
    row_of[layout.subject, layout.region] = np.arange(len(layout))
    subjects, genes = np.nonzero(is_called)
    rows = row_of[subjects]
    support = (rows >= 0) & (bits[rows // 8, genes[:, None]] >> (7 - rows % 8) & 1 > 0)
    _, first, which = np.unique(np.packbits(support, axis=1), axis=0, return_index=True, return_inverse=True)
    codes[is_called], names = which.ravel(), study.regions.to_numpy(object)
    return codes, [", ".join(names[own]) for own in support[first]] or [""]


def _typical(values: Values, observed: Values, study: Study) -> float:
    """The median over genes, without those near zero in most subjects, which would dominate it in RNA-seq."""
    least = np.log2(
        EXPRESSED_READS if study.expression.scale.name == "counts" else 2 * study.reader.offset or 1e-30
    )
    expressed = np.count_nonzero(observed > least, axis=0) > np.count_nonzero(~np.isnan(observed), axis=0) / 2
    chosen = pd.Series(values[expressed] if expressed.any() else values).dropna()
    return float(chosen.median()) if len(chosen) else np.nan


def _candidate_columns(table: pd.DataFrame, study: Study, scored: Scored) -> dict[str, Any]:
    cells = table["subject"].to_numpy(), table["gene"].to_numpy()
    observed, expected = (np.where(cells[1] < 0, np.nan, part) for part in _levels(study, scored, cells))
    table = table.astype({"subject": np.int32, "gene": np.int32})
    table = table.assign(direction=DIRECTIONS[table["direction"]], observed=observed, expected=expected)
    return {
        name: column.to_numpy(None if column.dtype.kind in "fi" else object) for name, column in table.items()
    }
