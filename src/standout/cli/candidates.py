"""From `--candidates` and `--variants` to the subject test's `candidates=`."""

from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData

import standout as so
from standout.errors import option, require

FILTERS = ("consequences", "max_frequency", "frequency_field")


def read_into(common: dict[str, Any], adata: AnnData, gtf: Path | None) -> None:
    """Replace the files among the `common` options by what they hold."""
    if "candidates" in common:
        common["candidates"] = so.io.read_candidates(common["candidates"])
    filters = {name: common.pop(name) for name in FILTERS if name in common}
    for name in filters:
        require("variants" in common, f"{option(name)} needs {option('variants')}.")
    if "consequences" in filters:
        filters["consequences"] = [term.strip() for term in filters["consequences"].split(",")]
    if files := common.pop("variants", None):
        listed = common.get("candidates", pd.DataFrame())
        require(
            isinstance(listed, pd.DataFrame),
            f"{option('variants')} gives each subject its own genes, "
            f"so {option('candidates')} needs a column "
            "of subjects too, or must be left out.",
        )
        column = common.get("subject", "subject")
        subjects = adata.obs[column].astype(str).unique() if column in adata.obs else adata.obs_names
        variants = so.io.read_variants(files, subjects=list(subjects), gtf=gtf, **filters)
        common["candidates"] = pd.concat([variants, listed]) if len(listed) else variants
