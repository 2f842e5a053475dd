"""A study's q-values and calls, against itself or against a saved reference."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.methods.subject_test import decide
from standout.methods.subject_test.arrays import Codes, Values
from standout.methods.subject_test.decide import Precedents
from standout.methods.subject_test.parameters import select
from standout.model import scratch, workers
from standout.model.subjects.saved import Reference
from standout.model.subjects.scoring import Scored
from standout.model.subjects.study import Study
from standout.numerics.fdr import adjust


class Decision(NamedTuple):
    """Subjects x genes, but for `genes`, those with a call, which are the last axis of `recurrent`.

    One more call needs a p-value of `threshold` times its gene's weight. `candidates` gains p- and q-values.
    """

    calls: NDArray[np.int8]
    qvalues: Values
    genes: Codes
    recurrent: NDArray[np.bool_]
    n_tests: int
    weights: Values
    threshold: float
    candidates: pd.DataFrame | None


def make_calls(
    study: Study,
    scored: Scored,
    fdr: float,
    *,
    against: Reference | None = None,
    listed: Codes | None = None,
    candidates: pd.DataFrame | None = None,
) -> Decision:
    """Only the `listed` genes get q-values, if any are. Each subject's `candidates` are a family too."""
    pvalues = np.abs(scored.pvalues)
    if listed is not None:
        pvalues[:, np.setdiff1d(np.arange(pvalues.shape[1]), listed)] = np.nan
    n_tests = pvalues.size - int(np.count_nonzero(np.isnan(pvalues)))
    if against is None:
        qvalues, weights, threshold = _in_cohort(pvalues, scored.error, fdr, n_tests)
    else:
        qvalues, weights, threshold = _against(pvalues, against, study.positions, fdr, whole=listed is None)
    np.maximum(qvalues, pvalues, out=qvalues)

    def known(genes: Codes, among: NDArray[np.bool_] | bool = True) -> Precedents:
        if against is not None:
            return select(against.extras.precedents, study.positions[genes])
        return decide.precedents(
            (qvalues[:, genes] <= fdr) & among, scored.log2fc[:, genes], study.layout.family
        )

    if against is None:
        genes, n_subjects = np.flatnonzero(np.count_nonzero(qvalues <= fdr, axis=0) > 1), len(pvalues)
    else:
        genes = np.flatnonzero(against.extras.precedents.change.any(axis=0)[study.positions])
        n_subjects = against.n_subjects + 1
    # Cases share whatever their controls missed, so only members establish a variant.
    established = known(genes, study.cohort.is_reference[:, None])
    alike = decide.among_carriers(pvalues[:, genes], scored.log2fc[:, genes], established, n_subjects)
    qvalues[:, genes] = np.minimum(qvalues[:, genes], alike)

    genome_wide = qvalues <= fdr
    calls = genome_wide.copy()
    if candidates is not None:
        measured = candidates[candidates["gene"] >= 0]
        cells = measured["subject"].to_numpy(), measured["gene"].to_numpy()
        directions, errors = measured["direction"].to_numpy(), scored.error[cells[1]]
        sided, own = decide.candidate_qvalues(scored.pvalues[cells], directions, errors, cells[0])
        candidates = candidates.join(pd.DataFrame({"pvalue": sided, "qvalue": own}, measured.index))
        calls[cells] |= own <= fdr
    genes = np.flatnonzero(calls.any(axis=0))
    recurrent = decide.recurrent(
        scored.log2fc[:, genes], known(genes), genome_wide[:, genes] & (against is None)
    )
    if candidates is not None:
        qvalues[cells] = np.fmin(qvalues[cells], own)
    signs = calls.view(np.int8)
    signs[calls] = np.where(np.signbit(scored.pvalues[calls]), -1, 1)
    return Decision(signs, qvalues, genes, recurrent, n_tests, weights, threshold, candidates)


def call_samples(
    study: Study, scored: Scored, across: NDArray[np.int8], fdr: float, alone: bool
) -> tuple[Values, Values, Values, Values]:
    """Samples x genes: calls, p-values, q-values, and whether `across`, the subjects' calls, confirm a call.

    The FDR holds within each region, or for each row if it is judged `alone`. The last array is -1 where
    there is no call. The p-values are those of `scored`, whose signs are taken off.
    """
    rows, pvalues = study.reader.rows, scored.sample_pvalues
    first, no_row = rows.first_samples, rows.of_sample < 0
    qvalues, calls, confirmed = (
        scratch.empty(pvalues.shape, kind) for kind in (np.float32, np.int8, np.int8)
    )
    qvalues[no_row], calls[no_row], confirmed[no_row] = np.nan, 0, -1

    def call(family: slice) -> None:
        samples = np.flatnonzero((rows.of_sample >= family.start) & (rows.of_sample < family.stop))
        sizes = pvalues[first[family]]
        falls = np.signbit(sizes)
        found = adjust(np.abs(sizes, out=sizes))
        for sample, row in zip(samples, rows.of_sample[samples] - family.start, strict=True):
            genes = np.flatnonzero(found[row] <= fdr)
            pvalues[sample], qvalues[sample], calls[sample], confirmed[sample] = sizes[row], found[row], 0, -1
            calls[sample, genes] = signs = np.where(falls[row, genes], -1, 1)
            confirmed[sample, genes] = across[study.cohort.subjects.codes[sample], genes] == signs

    families = (
        [slice(row, row + 1) for row in range(len(first))] if alone else study.layout.region_rows.values()
    )
    list(workers.on_threads(call, list(families)))
    return calls, pvalues, qvalues, confirmed


def _in_cohort(pvalues: Values, error: Values, fdr: float, n_tests: int) -> tuple[Values, Values, float]:
    """q-values, the genes' weights, and the weighted p-value that one more call would need."""
    weights = decide.gene_weights(error, pvalues)
    qvalues = adjust(decide.weighted(pvalues, weights))
    return qvalues, weights, fdr * (int(np.count_nonzero(qvalues <= fdr)) + 1) / max(n_tests, 1)


def _against(
    pvalues: Values, reference: Reference, positions: Codes, fdr: float, whole: bool
) -> tuple[Values, Values, float]:
    """The same for subjects that are each judged alone: at the `whole` genome, or at a list of genes."""
    tally, tested = reference.tally * whole, ~np.isnan(pvalues).all(axis=0)
    weights = reference.extras.weights[positions] if whole else np.ones(len(positions), np.float32)
    searched = max(tally[-1] + np.count_nonzero(tested), 1)
    found = tally[decide.LEVELS * searched <= fdr * tally].max(initial=0)
    return (
        decide.joined_qvalues(decide.weighted(pvalues, weights), tally),
        weights,
        fdr * (found + 1) / searched,
    )
