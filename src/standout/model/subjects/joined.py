"""Joined inputs, whose laboratories may differ."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import listing, option
from standout.model import reading
from standout.model.design import FEWEST_UNITS, Cohort
from standout.model.subjects.study import family_codes


def source_column(adata: AnnData) -> str | None:
    """The column of obs that names each sample's input."""
    column = reading.fact(adata, "batch")
    return column if column in adata.obs and adata.obs[column].notna().all() else None


def with_source(
    adata: AnnData, cohort: Cohort, covariates: Sequence[str] | None, family: str | None
) -> list[str] | None:
    """The covariates, and the column that tells joined inputs apart if each can be judged within itself.

    Hidden factors learn a large study's shift, but would leave a small one's as an outlier of each member.
    """
    column, chosen = source_column(adata), list(covariates or [])
    if column is None or column in chosen:
        return chosen or None
    subjects = cohort.subjects.codes
    samples = pd.DataFrame(
        {
            "source": adata.obs[column].to_numpy(),
            "family": family_codes(adata, cohort, family)[subjects],
            "region": cohort.regions.codes,
        }
    )
    sizes = samples["family"].where(cohort.is_reference[subjects]).groupby(samples["source"]).nunique()
    # Inputs may instead be the regions, the single subjects, or cases beside their controls.
    if (
        samples.groupby("region")["source"].nunique().max() == 1
        or sizes.max() < FEWEST_UNITS
        or not sizes.all()
    ):
        return chosen or None
    if sizes.min() < FEWEST_UNITS:
        log.warning(
            f"The inputs {listing(sizes.index[sizes < FEWEST_UNITS])} have under {FEWEST_UNITS} unrelated "
            "subjects, too few to tell their laboratory's shifts from their own outliers. No input is "
            "adjusted for."
        )
        return chosen or None
    log.warning(
        f"Adjusting for {column!r}, so a change that all subjects of an input share is taken for its "
        f"laboratory's. If the inputs are cases and controls, pass {option('group')}."
    )
    return [*chosen, column]


def are_the_groups(adata: AnnData, group: str, reference: str) -> bool:
    """Whether no input has both cases and controls, so that adjusting for it would erase their difference."""
    if (column := source_column(adata)) is None:
        return False
    cohort = Cohort(adata, subject=None, region=None, group=group, reference=reference)
    inputs = adata.obs[column].to_numpy()
    return not set(inputs[cohort.is_case]) & set(inputs[cohort.is_reference])


@contextmanager
def as_one_input(adata: AnnData) -> Iterator[None]:
    record = adata.uns[reading.KEY]
    adata.uns[reading.KEY] = {name: fact for name, fact in record.items() if name != "batch"}
    try:
        yield
    finally:
        adata.uns[reading.KEY] = record
