"""One gene's criterion, and its calls under other settings or leave-outs (Kadota et al. 2007)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import RESULTS, document
from standout.errors import listing, require
from standout.get._genes import expression
from standout.model.registry import METHODS, WITH_CRITERION, WITH_RULE
from standout.model.stored import Stored

USUAL_KS = (2, 3, 4, 5, 6, 7, 8)


@document(RESULTS)
def landscape(adata: AnnData, key: str, gene: str | int) -> pd.DataFrame:
    """Why a gene got its AIC calls: the criterion U for each number of low and of high outliers.

    Rows count the low outliers, and columns the high ones. The first minimum in row order gives the calls.

    Parameters
    ----------
    adata
    key
        The name of a result of aic, bic or roku.
    gene
        The gene's ID, symbol or column position.

    Returns
    -------
    pandas.DataFrame
        U is NaN past `n_max` and where equal values would be parted, and -inf where the values that remain
        are all equal.

    References
    ----------
    kadota2007

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata)
    >>> criterion = so.get.landscape(adata, "aic", "HAMP")
    """
    from standout.methods.published import aic

    stored, levels = _levels(adata, key, gene)
    method = stored.record["method"]
    require(method in WITH_CRITERION, f"{key!r} has no landscape: it is not from {listing(WITH_CRITERION)}.")
    setting = aic.Setting(stored.parameters["n_max"], stored.parameters["penalty"])
    scores = aic.landscape(levels.to_numpy(), aic.CRITERIA[_rule(stored)], setting)
    return pd.DataFrame(scores).rename_axis(index="low", columns="high")


@document(RESULTS)
def calls_by_setting(
    adata: AnnData, key: str, gene: str | int, settings: Sequence[float] | None = None
) -> pd.DataFrame:
    """A gene's calls at each value of `n_max` (aic, bic, roku) or `k` (sprent).

    Parameters
    ----------
    adata
    key
        The name of a result of aic, bic, roku or sprent.
    gene
        The gene's ID, symbol or column position.
    settings
        The values to try. By default `n_max` runs from 1 to three quarters of the tissues, and `k` from 2 to
        8.

    Returns
    -------
    pandas.DataFrame
        Settings x tissues, with the lowest tissue first.

    References
    ----------
    kadota2007

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata)
    >>> calls = so.get.calls_by_setting(adata, "aic", "HAMP", [1, 2, 3])
    """
    stored, levels = _levels(adata, key, gene)
    option = METHODS[_rule(stored)].sweep[0]
    if settings is None:
        settings = USUAL_KS if option == "k" else range(1, len(levels) * 3 // 4 + 1)
    require(len(settings) and min(settings) > 0, f"settings must be positive values of {option}.")
    calls = np.hstack(_calls(stored, levels.to_numpy()[:, None], settings))
    return pd.DataFrame(calls.T, pd.Index(settings, name=option), levels.index)


@document(RESULTS)
def calls_by_leave_out(adata: AnnData, key: str, gene: str | int) -> pd.DataFrame:
    """A gene's calls with each tissue left out in turn.

    Parameters
    ----------
    adata
    key
        The name of a result of aic, bic, roku or sprent.
    gene
        The gene's ID, symbol or column position.

    Returns
    -------
    pandas.DataFrame
        The tissue left out x tissues, with the lowest first. The one left out is NaN.

    References
    ----------
    kadota2007

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata)
    >>> calls = so.get.calls_by_leave_out(adata, "aic", "HAMP")
    """
    stored, levels = _levels(adata, key, gene)
    left_out = np.eye(len(levels), dtype=bool)
    setting = stored.parameters[METHODS[_rule(stored)].sweep[0]]
    (calls,) = _calls(stored, np.where(left_out, np.nan, levels.to_numpy()[:, None]), [setting])
    return pd.DataFrame(np.where(left_out, np.nan, calls.T), levels.index.rename("left_out"), levels.index)


def _rule(stored: Stored) -> str:
    return str(METHODS[stored.record["method"]].rule)


def _levels(adata: AnnData, key: str, gene: str | int) -> tuple[Stored, pd.Series]:
    stored = Stored(adata, key)
    require(stored.record["method"] in WITH_RULE, f"{key!r} is not from one of {listing(WITH_RULE)}.")
    require(adata.n_obs == stored.record["shape"][0], f"Samples were removed since {key!r} ran. Rerun it.")
    probes = expression(adata, key, [gene])
    require(probes.shape[1] == 1, f"{gene!r} has several probes; choose one of {listing(probes.columns)}.")
    units = stored.units
    levels = pd.Series(units.mean(probes.to_numpy())[:, 0], units.labels.rename(units.role)).dropna()
    require(levels.nunique() > 1 and len(levels) > 2, f"{probes.columns[0]!r} has too few distinct values.")
    return stored, levels.sort_values(kind="stable")


def _calls(stored: Stored, values: NDArray[np.float64], settings: Sequence[float]) -> list[NDArray[np.int8]]:
    from standout.methods.published import aic, sprent
    from standout.numerics.order import sort_columns

    values = np.array(values, np.float64, order="C")
    ordered = sort_columns(values)
    if _rule(stored) == "sprent":
        return list(sprent.sweep(values, ordered, settings))
    limits = [aic.Setting(n_max, stored.parameters["penalty"]) for n_max in settings]
    return list(aic.sweep(values, ordered, aic.CRITERIA[_rule(stored)], limits))
