"""The recommended subject test."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import listing, require, require_fdr
from standout.get import symbols
from standout.methods.subject_test.decision import decide
from standout.methods.subject_test.layout import FEWEST_REFERENCE
from standout.methods.subject_test.model import Tested
from standout.model import workers
from standout.model.covariates import covariate_matrix
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.labels import column_of
from standout.model.source import LARGE_BLOCK_VALUES
from standout.model.store import Result, store
from standout.tl._subject_training import Trained, train_on_cohort


def subject_outliers(
    adata: AnnData,
    *,
    subject: str | None = "subject",
    region: str | None = "region",
    group: str | None = None,
    reference: str | None = None,
    covariates: Sequence[str] | None = None,
    n_factors: int | None = None,
    family: str | None = None,
    candidates: Sequence[str] | None = None,
    fdr: float = 0.05,
    exclude_flagged: bool = True,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "subject_outliers",
) -> None:
    """Test every subject at every gene for extreme expression across the regions that it has.

    Parameters
    ----------
    group, reference
        Compare each subject with the group `reference` of the column `group`, instead of with everyone else.
        Each member of that group is tested against the rest of it.
    covariates
        Columns of obs to remove in each region: numbers as a straight line, anything else as categories.
    n_factors
        Hidden factors to remove in each region. By default the data decide.
    family
        A column whose label relatives share. They are left out of one another's reference.
        A subject with a blank has none.
    candidates
        IDs or symbols of the only genes to get q-values and calls. The other genes still inform the model.
    fdr
        The false discovery rate of the calls, over all subjects and genes.
    exclude_flagged
        Leave odd samples and likely swaps out of the test. They are flagged either way.
    """
    require_fdr(fdr)
    require(
        n_factors is None or (isinstance(n_factors, int | np.integer) and n_factors >= 0),
        f"n_factors must be a whole number from 0, or None to choose it from the data, not {n_factors!r}.",
    )
    covariates, candidates = _names(covariates), _names(candidates)
    cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
    terms = covariate_matrix(adata, covariates or [])
    families = _families(adata, cohort, family)
    columns = slice(None) if candidates is None else _candidate_columns(adata, candidates)
    expression = Expression(adata, layer=layer, scale=scale, block_values=LARGE_BLOCK_VALUES)
    trained, flags = train_on_cohort(
        adata,
        cohort,
        expression,
        covariates=terms,
        families=families,
        n_factors=n_factors,
        exclude_flagged=exclude_flagged,
    )
    result = _result(expression.map(trained.test), trained, flags, cohort, columns, fdr)
    parameters = cohort.parameters | {
        "covariates": covariates or None,
        "n_factors": n_factors,
        "family": family,
        "candidates": candidates,
        "fdr": fdr,
        "exclude_flagged": exclude_flagged,
    }
    store(
        adata,
        key_added,
        result,
        method="subject_outliers",
        units=cohort.subjects,
        expression=expression,
        parameters=parameters,
    )


def _names(names: Sequence[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)


def _families(adata: AnnData, cohort: Cohort, column: str | None) -> NDArray[np.intp]:
    if column is None:
        return np.arange(len(cohort.subjects))
    labels = column_of(adata, column, "family").astype(object)
    blank = labels.isna() | (labels.astype(str).str.strip() == "")
    labels = labels.mask(blank, np.char.mod("no family %d", cohort.subjects.codes))
    families = cohort.per_subject(AnnData(obs=labels.to_frame()), column, "family").codes
    sizes = np.bincount(families[cohort.is_reference])
    require(
        sizes.sum() - sizes.max() >= FEWEST_REFERENCE - 1,
        f"The largest family of obs[{column!r}] leaves no reference to compare it with. Check family=.",
    )
    return families


def _candidate_columns(adata: AnnData, candidates: list[str]) -> NDArray[np.intp]:
    wanted = pd.Index(candidates).astype(str).str.strip()
    known = pd.Index(symbols(adata)).astype(str).str.casefold()
    chosen = adata.var_names.isin(wanted) | known.isin(wanted.str.casefold())
    absent = wanted[~(wanted.isin(adata.var_names) | wanted.str.casefold().isin(known))]
    require(
        chosen.any(), f"None of the candidates is a gene's ID or symbol: {listing(absent) or 'none given'}."
    )
    if len(absent):
        log.warning(f"These candidates are not among the genes: {listing(absent)}.")
    return np.flatnonzero(chosen)


def _result(
    tested: Tested,
    trained: Trained,
    flags: dict[str, Any],
    cohort: Cohort,
    candidates: slice | NDArray[np.intp],
    fdr: float,
) -> Result:
    decision = decide(tested, trained.model, candidates, fdr, workers.on_threads)
    cells = {
        "log2fc": tested.log2fc,
        "score": decision.score,
        "pvalues": decision.pvalues,
        "qvalues": decision.qvalues,
        "regions_supporting": tested.supporting,
        "regions_observed": tested.observed,
    }
    summary = {
        "n_tests": decision.n_tests,
        "detectable_fold": decision.typical_fold,
        "df": trained.model.df,
        "tail_width": [float(tail.width) for tail in decision.tails],
        "tail_df": [tail.df for tail in decision.tails],
        "regions": cohort.regions.labels,
        "hidden_factors": trained.n_factors,
    }
    genes = {"detectable_fold": decision.detectable_fold}
    return Result(tested.status, decision.calls, cells, genes=genes, samples=flags, summary=summary)
