"""Stored analyses, repeated in R."""

import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import StandoutError, require
from standout.model.registry import METHODS
from standout.model.stored import CROSSCHECK, RUN_FIRST, Stored, result_keys
from standout.r._checks.comparison import NOT_CHECKED, Check
from standout.r._checks.fdr import fdr_checks
from standout.r._checks.mixed_model import mixed_model_checks
from standout.r._checks.multivariate_t import eva_checks
from standout.r._checks.rerun import Rerun
from standout.r._checks.tissues import aic_checks, sprent_checks
from standout.r._session import start

_CHECKS: dict[str, Callable[[Rerun], Iterator[Check]]] = {
    "aic": aic_checks,
    "eva": eva_checks,
    "mixed_model": mixed_model_checks,
    "sprent": sprent_checks,
}
_UNCHECKED_ROW = {
    **dict.fromkeys(("result", "quantity", "reference", "version"), ""),
    "verdict": NOT_CHECKED,
    "compared": 0,
    "largest_difference": np.nan,
    "tolerance": np.nan,
    "known_departures": 0,
    "disagreeing": 0,
    "genes": "",
    "note": "",
}


def crosscheck(
    adata: AnnData,
    *,
    n_genes: int | None = 200,
    seed: int = 0,
    aic_source: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Repeat the stored analyses in R, with the stored parameters, and compare the results.

    Parameters
    ----------
    adata
        An object that holds results of `so.tl`.
    n_genes
        How many genes to draw at random, beside all hits. None checks every gene.
    seed
        The seed of that draw, and of mvtnorm.
    aic_source
        An R file that defines the published AIC function, to be used in place of `TCC::ROKU`. R runs it.

    Returns
    -------
    pandas.DataFrame
        A row for each check, also stored in `uns["crosscheck"]`. The verdict is "agrees", "disagrees" or
        "not checked", and `note` gives the reason for the last and for each known departure.

    Notes
    -----
    R starts from the log2 values, with replicates averaged. The table gives each check's `tolerance` and
    `largest_difference`. Differences in variances are relative to the total variance, and those in p- and
    q-values to their own size. Past three regions mvtnorm integrates by Monte Carlo, so three times its
    reported error is allowed on top.

    Nearly all the time is R's, and every hit is checked, so with hundreds of subjects or tissues pass a
    subset of the genes. q-values cannot be checked once genes have been dropped, and nothing once samples
    have.

    `aic_source` must define a function that takes one standardised vector and returns -1, 0 and 1, as in the
    paper's r_code.txt, or one that takes `data` and `upper.limit`, as TCC's `ROKU` does. The first kind has
    its limit on outliers built in; if the stored `n_max` differs, the table names the one to rerun with.
    Neither has a `penalty`, so results with another penalty are not checked.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.mixed_model(adata)
    >>> so.r.crosscheck(adata, n_genes=20)[["quantity", "reference", "verdict"]]  # doctest: +SKIP
    """
    require(n_genes is None or n_genes >= 0, f"n_genes cannot be negative: {n_genes}.")
    require(0 <= seed < 2**31, f"seed must be from 0 to 2**31 - 1, not {seed}.")
    source = None if aic_source is None else Path(aic_source).expanduser()
    require(source is None or source.is_file(), f"aic_source: there is no file {source}.")
    keys = result_keys(adata)
    require(keys, f"The object holds no results to check. {RUN_FIRST}")
    start()
    rerun = functools.partial(Rerun, n_genes=n_genes, seed=seed, aic_source=source, aic_answers={})
    rows = [row for key in keys for row in _rows(rerun(Stored(adata, key)))]
    table = pd.DataFrame([_UNCHECKED_ROW | row for row in rows])
    adata.uns = {**adata.uns, CROSSCHECK: table.copy()}  # Assigning detaches a view from its parent.
    return table


def _rows(rerun: Rerun) -> Iterator[dict[str, Any]]:
    key, method = rerun.stored.key, rerun.stored.record["method"]
    own = METHODS[method].crosscheck if method in METHODS else None
    checks = [*(_CHECKS[own](rerun) if own else ()), *fdr_checks(rerun)]
    if not checks:
        yield {"result": key, "note": f"The cross-check has no R reference for {method}."}
    for check in checks:
        row: dict[str, Any] = {"result": key, "quantity": check.quantity, "reference": check.reference}
        try:
            row["version"] = check.version()
            log.info(f"Checking {key}: {check.quantity} against {check.reference}.")
            row |= check.compare().judge()
        except StandoutError as reason:
            row["note"] = str(reason)
        yield row
