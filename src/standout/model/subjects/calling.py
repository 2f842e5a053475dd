"""A study's q-values and calls, against itself or against a saved reference."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.methods.subject_test import decide
from standout.methods.subject_test.decide import Precedents
from standout.methods.subject_test.layout import Codes, Values
from standout.methods.subject_test.parameters import select
from standout.model.subjects.saved import Reference
from standout.model.subjects.scoring import Scored
from standout.model.subjects.study import Study
from standout.numerics.fdr import adjust


class Decision(NamedTuple):
    """Subjects x genes, but for `genes`, those with a call, which are the last axis of `recurrent`.

    `threshold` is the p-value that one more call would need. `candidates` gains p- and q-values.
    """

    calls: NDArray[np.int8]
    qvalues: Values
    genes: Codes
    recurrent: NDArray[np.bool_]
    n_tests: int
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
    """Only the `listed` genes get q-values, if there is a list. Each subject's `candidates` are a family
    too.
    """
    pvalues = np.abs(scored.pvalues)
    if listed is not None:
        pvalues[:, np.setdiff1d(np.arange(pvalues.shape[1]), listed)] = np.nan
    if against is None:
        qvalues = adjust(pvalues)
    elif listed is None:
        qvalues = decide.joined_qvalues(pvalues, against.tally)
    else:
        qvalues = np.array([adjust(own) for own in pvalues])
    n_tests = pvalues.size - int(np.count_nonzero(np.isnan(pvalues)))
    found, searched = int(np.count_nonzero(qvalues <= fdr)), n_tests
    if against is not None:
        found, searched = 0, n_tests // len(pvalues)
        if listed is None:
            searched += against.tally[-1]
            found = against.tally[decide.LEVELS * searched <= fdr * against.tally].max(initial=0)

    def known(genes: Codes, among: NDArray[np.bool_] | bool = True) -> Precedents:
        if against is not None:
            return select(against.extras.precedents, study.positions[genes])
        return decide.precedents(
            (qvalues[:, genes] <= fdr) & among, scored.log2fc[:, genes], study.layout.family
        )

    if against is None:
        genes = np.flatnonzero(np.count_nonzero(qvalues <= fdr, axis=0) > 1)
    else:
        genes = np.flatnonzero(against.extras.precedents.change.any(axis=0)[study.positions])
    n_subjects = len(pvalues) if against is None else against.n_subjects + 1
    # Cases share whatever their controls missed, so only members establish a variant.
    established = known(genes, study.cohort.is_reference[:, None])
    alike = decide.among_carriers(pvalues[:, genes], scored.log2fc[:, genes], established, n_subjects)
    qvalues[:, genes] = np.minimum(qvalues[:, genes], alike)
    genome_wide = qvalues <= fdr

    calls = genome_wide.copy()
    if candidates is not None:
        cells = candidates["subject"].to_numpy(), candidates["gene"].to_numpy()
        sided, own = decide.candidate_qvalues(
            scored.pvalues[cells], candidates["direction"].to_numpy(), cells[0]
        )
        candidates = candidates.assign(pvalue=sided, qvalue=own)
        calls[cells] |= own <= fdr
    genes = np.flatnonzero(calls.any(axis=0))
    recurrent = decide.recurrent(
        scored.log2fc[:, genes], known(genes), genome_wide[:, genes] & (against is None)
    )
    if candidates is not None:
        qvalues[cells] = np.fmin(qvalues[cells], own)
    signs = calls.view(np.int8)
    signs[calls] = np.where(np.signbit(scored.pvalues[calls]), -1, 1)
    return Decision(
        signs, qvalues, genes, recurrent, n_tests, fdr * min((found + 1) / max(searched, 1), 1), candidates
    )
