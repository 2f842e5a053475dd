"""The samples as a result saw them."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._docs import RESULTS, document
from standout.errors import require
from standout.model.labels import Grouping, grouping
from standout.model.matrix import dense
from standout.model.registry import traits
from standout.model.stored import RUN, Stored, result_keys

STAGES = ("before", "after")


@document(RESULTS)
def samples(adata: AnnData, key: str) -> pd.DataFrame:
    """One row for each sample: its subject or tissue, and the result's values for it, such as quality flags.

    A subject result also gives the `region` and, if it compared groups, whether the sample is a `reference`.
    `flagged` joins the subject test's two flags, for odd and for swapped samples, and `left_out` says why
    either test did not use a sample; it is empty where it did.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    pandas.DataFrame
        Indexed by sample.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> samples = so.get.samples(adata, "subject_outliers")
    """
    stored = Stored(adata, key)
    units, parameters = stored.units, stored.parameters
    columns: dict[str, Any] = {units.role: _categories(units)}
    if units.role == "sample":
        columns = {"subject": _categories(grouping(adata, parameters["subject"], "subject"))}
    if units.role != "tissue":
        region = parameters.get("region")
        columns["region"] = (
            _categories(grouping(adata, region, "region"))
            if region
            else pd.Categorical(["all"] * adata.n_obs)
        )
        if parameters.get("group"):
            groups = _categories(grouping(adata, parameters["group"], "group"))
            columns["reference"] = groups.isin(np.atleast_1d(parameters["reference"]).astype(str))
    columns |= {name: stored.read("obs", name).array for name in stored.names("obs")}
    if "odd_sample" in columns:
        columns["flagged"] = columns["odd_sample"] | (columns["swap_with"] != "")
        columns.setdefault("left_out", _left_out(columns, parameters["exclude_flagged"]))
    return pd.DataFrame(columns, adata.obs_names.rename("sample"))


@document(RESULTS)
def sketches(adata: AnnData, key: str) -> dict[str, pd.DataFrame]:
    """Each sample in a few hundred numbers, "before" and "after" covariates and hidden factors are removed.

    Two rows correlate about as their samples do over all genes.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    dict of pandas.DataFrame
        A table of samples x numbers for each of the two stages.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> correlations = so.get.sketches(adata, "subject_outliers")["after"].T.corr()
    """
    stored = Stored(adata, key)
    require(
        set(STAGES) <= set(stored.names("obsm")), f"{key!r} corrects nothing. Run so.tl.subject_outliers."
    )
    return {stage: pd.DataFrame(dense(stored.read("obsm", stage)), adata.obs_names) for stage in STAGES}


def groups_of(stored: Stored) -> pd.Series | None:
    """Each subject's group, if the result compared groups. Segments take those of any result that did."""
    adata = stored.adata
    if RUN not in stored.record:  # Results of format 1 give the tables that they gave.
        return None
    keys = result_keys(adata) if traits(stored.record["method"]).finds_segments else [stored.key]
    for parameters in (Stored(adata, key).parameters for key in keys):
        if parameters.get("group") in adata.obs and parameters["subject"] == stored.parameters["subject"]:
            subjects, groups = (grouping(adata, parameters[role], role) for role in ("subject", "group"))
            return pd.Series(groups.labels[groups.codes[subjects.first_samples]], subjects.labels)
    return None


def _left_out(columns: dict[str, Any], excluded: bool) -> pd.Categorical:
    """For results that store only the flags and scores."""
    causes = {
        "it looks like another subject's": excluded & np.asarray(columns["swap_with"] != ""),
        "it is odd as a whole": excluded & np.asarray(columns["odd_sample"]),
        "it has no values, or too few samples are like it in region and covariates": np.isnan(
            np.asarray(columns["odd_score"])
        ),
    }
    return pd.Categorical(np.select(list(causes.values()), list(causes), ""))


def _categories(found: Grouping) -> pd.Categorical:
    return pd.Categorical.from_codes(found.codes, found.labels)
