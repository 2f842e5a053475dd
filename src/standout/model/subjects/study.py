"""An object's samples as rows of the subject test, and what is known about each."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import listing, option, require
from standout.methods.subject_test.arrays import Codes, Mask, Values
from standout.methods.subject_test.constants import FEWEST_REFERENCE
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.quality import Quality
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.labels import column_of
from standout.model.rows import Rows
from standout.model.sex import LABELS, Sexes
from standout.model.subjects.by_sex import sex_places
from standout.model.subjects.covariates import Covariate, design_matrix
from standout.model.subjects.panels import CohortPanel, SavedPanel
from standout.model.subjects.reader import Reader

NO_VALUES = "it has no values"


@dataclass
class Study:
    """`regions` are the reference's. `by_sex` and `positions`, a gene's place in the reference, go by gene.

    `left_out` has for each row the reason why it is not tested, or "". `checks` has other values for rows.
    """

    adata: AnnData
    cohort: Cohort
    expression: Expression
    regions: pd.Index
    covariates: list[Covariate]
    sexes: Sexes | None
    reader: Reader
    layout: Layout
    by_sex: Values
    positions: Codes
    left_out: np.ndarray
    checks: dict[str, np.ndarray] = field(default_factory=dict)
    panels: list[CohortPanel | SavedPanel] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        adata: AnnData,
        cohort: Cohort,
        expression: Expression,
        *,
        regions: pd.Index,
        region_codes: Codes,
        covariates: list[Covariate],
        family: str | None,
        batch: str | None,
        sexes: Sexes | None,
        by_sex: Values,
        offset: float,
    ) -> "Study":
        scale = expression.scale
        rows = Rows.of(cohort.subjects.codes, region_codes, scale)
        layout = Layout(
            rows.subject,
            rows.region,
            rows.mean(design_matrix(adata, covariates)[rows.samples]).astype(float),
            rows.depth(scale),
            rows.limit(scale),
            family_codes(adata, cohort, family),
            _codes(adata, batch, "batch")[rows.first_samples],
            len(regions),
        )
        sex = np.zeros(adata.n_obs, np.int8) if sexes is None else sexes.samples
        reader = Reader(rows, offset, sex_places(sex[rows.first_samples]))
        positions, left_out = np.arange(adata.n_vars), np.full(len(layout), "", object)
        return cls(
            adata, cohort, expression, regions, covariates, sexes, reader, layout, by_sex, positions, left_out
        )

    @property
    def used(self) -> Mask:
        return self.left_out == ""

    def names(self, rows: Mask) -> str:
        """Of the samples in these rows, for a message."""
        return listing(self.adata.obs_names[self.reader.rows.on_samples(rows, False)])

    def note(self, rows: Codes, quality: Quality) -> None:
        for name, values in zip(("odd_sample", "odd_score", "before", "after"), quality, strict=True):
            blank = np.full(
                (len(self.layout), *values.shape[1:]), values.dtype != bool and np.nan, values.dtype
            )
            self.checks.setdefault(name, blank)[rows] = values

    def announce(self) -> None:
        """Name the samples that are not tested, and the subjects that this leaves with nothing."""
        labels, subject = self.cohort.subjects.labels, self.layout.subject
        for cause in dict.fromkeys(self.left_out[~self.used]):
            rows = self.left_out == cause
            untested = np.setdiff1d(subject[rows], subject[self.used])
            whole = (
                f" Subjects that are not tested at all: {listing(labels[untested])}." if len(untested) else ""
            )
            log.warning(f"Left out, since {cause}: {self.names(rows)}.{whole}")
        if (kept := self.checks["odd_sample"] & self.used).any():
            log.warning(f"Odd as a whole, and tested with their own noise: {self.names(kept)}.")

    def sample_columns(self, no_row: Any = NO_VALUES) -> dict[str, Any]:
        """What goes into obs and obsm."""
        on_samples = self.reader.rows.on_samples
        columns: dict[str, Any] = {"left_out": pd.Categorical(on_samples(self.left_out, no_row))}
        checks = {
            "swap_with": np.full(len(self.layout), "", object),
            "swap_score": np.full(len(self.layout), np.nan),
        }
        for name, values in (checks | self.checks).items():
            columns[name] = on_samples(values, {"b": False, "O": ""}.get(values.dtype.kind, np.nan))
        columns |= {
            name: pd.Categorical(columns[name]) for name in ("swap_with", "copy_of") if name in columns
        }
        if self.sexes is not None and self.sexes.subjects.any():
            columns["sex"] = pd.Categorical(
                [LABELS[sex] for sex in self.sexes.subjects[self.cohort.subjects.codes]]
            )
            columns["sex_finding"] = pd.Categorical(self.sexes.findings)
            columns["sex_checked"] = self.sexes.checked
        return columns


def _codes(adata: AnnData, column: str | None, name: str) -> Codes:
    """A code for each sample's label, and -1 for a blank."""
    if column is None:
        return np.full(adata.n_obs, -1)
    labels = column_of(adata, column, name).astype(object)
    return pd.factorize(
        labels.astype(str).str.strip().where(labels.notna(), "").replace("", None), sort=True
    )[0]


def family_codes(adata: AnnData, cohort: Cohort, column: str | None) -> Codes:
    """One for each subject."""
    if column is None:
        return np.arange(len(cohort.subjects))
    codes = _codes(adata, column, "family")
    labels = pd.DataFrame({column: np.where(codes < 0, -1 - cohort.subjects.codes, codes)}, adata.obs_names)
    families = cohort.per_subject(AnnData(obs=labels), column, "family").codes
    sizes = np.bincount(families[cohort.is_reference], minlength=1)
    require(
        not sizes.any() or sizes.sum() - sizes.max() >= FEWEST_REFERENCE - 1,
        f"The largest family of obs[{column!r}] leaves no reference to compare it with. Check "
        f"{option('family')}.",
    )
    return families
