"""Which sample is which: subjects by regions in groups, or tissues."""

import re
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from standout._settings import log
from standout.errors import StandoutError, UnsuitableDesignError, listing, option, require
from standout.model.labels import Grouping, grouping, load_annotations, placeholders
from standout.model.name_stems import NAME_STEM, are_replicates

FEWEST_UNITS = 3
SURELY_CELLS = 50  # Rows for each subject and region.
# As GEO, ArrayExpress, GTEx and CELLxGENE name it, without punctuation.
_TISSUE_COLUMN = re.compile(
    r"(sample)?(characteristics?|factorvalue)?"
    r"((tissue|organ|organismpart|(brain|body|anatomic(al)?|tissue)(region|area|site)|cell(type|ontologyclass))s?"
    r"(name|type|id|detail)?|sourcename|smtsd?)(ch1)?"
)


def tissues(adata: AnnData, region: str | None) -> Grouping:
    """The tissues. Without a region column, each sample is one, unless the names show replicates."""
    load_annotations(adata)
    if region == "region" and region not in adata.obs:
        labels = (column for _, column in adata.obs.items() if not is_numeric_dtype(column))
        grouped = [str(column.name) for column in labels if 1 < column.nunique() < adata.n_obs]
        for name in map(str, adata.obs):
            word = re.sub(r"[\W_]", "", name).casefold()
            require(
                word != "region" and not (name in grouped and _TISSUE_COLUMN.fullmatch(word)),
                f"There is no column 'region', but there is {name!r}. Pass {option('region', name)}, or "
                f"{option('region', None)} to take each sample as a tissue.",
            )
        region = NAME_STEM if are_replicates(adata.obs_names, FEWEST_UNITS) else None
        if region is None:
            log.info("There is no column 'region', so each sample is taken as a tissue.")
        if grouped:
            log.info(
                f"If a column such as {listing(grouped)} names the tissues, pass it as {option('region')}."
            )
    found = grouping(adata, region, "tissue", "region")
    require(
        region != NAME_STEM or len(found) < adata.n_obs,
        f"Names such as {listing(adata.obs_names, 3)} show no replicates. Give a sample sheet.",
    )
    if len(found) < FEWEST_UNITS:
        raise StandoutError(
            f"Selective expression needs at least {FEWEST_UNITS} tissues; there are {len(found)}: "
            f"{listing(found.labels)}."
        )
    return found


class Cohort:
    """Subjects by regions. Without `group`, every subject is both tested and part of the reference.

    Without `own_reference`, a saved one judges them, and none is part of it.
    """

    def __init__(
        self,
        adata: AnnData,
        *,
        subject: str | None = "subject",
        region: str | None = "region",
        group: str | None = None,
        reference: Any = None,
        own_reference: bool = True,
    ) -> None:
        self.subjects = grouping(adata, subject, "subject")
        if subject is not None and (nobody := placeholders(self.subjects.labels, "subject")):
            raise StandoutError(
                f"obs[{subject!r}] has the label {listing(nobody)}, which names no one subject. Leave those "
                "samples out, or give each its subject."
            )
        self.regions = self._regions(adata, region)
        self.cells = self.subjects.codes * len(self.regions) + self.regions.codes
        if adata.n_obs >= SURELY_CELLS * len(np.unique(self.cells)):
            log.warning("Rows are averaged as replicates. If they are cells, sum them with so.pp.pseudobulk.")
        nobody_is = np.zeros(len(self.subjects), bool)
        self.is_reference = self._reference(adata, group, reference) if own_reference else nobody_is
        self.is_case = self.is_reference if group is None and own_reference else ~self.is_reference
        self.parameters = {
            "subject": subject,
            "region": self.regions.column,
            "group": group,
            "reference": reference,
        }

    def cube(self, values: NDArray[Any]) -> NDArray[Any]:
        """Samples x genes to subjects x regions x genes: replicates averaged, NaN where missing."""
        from standout.numerics.group_mean import group_mean

        shape = len(self.subjects), len(self.regions), values.shape[1]
        return group_mean(values, self.cells, shape[0] * shape[1]).reshape(shape)

    @property
    def has_regions(self) -> bool:
        """Whether some subjects were sampled in several regions."""
        return len(np.unique(self.cells)) > len(self.subjects)

    def require_regions(self, method: str) -> None:
        """Stop unless some subjects were sampled in several regions."""
        if len(self.regions) == 1:
            raise UnsuitableDesignError(
                f"{method} needs at least two regions, but there is only one. Name the right column "
                f"with {option('region')}, or use subject_outliers, which works on one tissue."
            )
        if not self.has_regions:
            raise UnsuitableDesignError(
                f"{method} needs subjects sampled in at least two regions, but each subject has one. "
                f"Check {option('subject')}, or use subject_outliers."
            )

    def per_subject(self, adata: AnnData, column: str, option: str) -> Grouping:
        """Group the subjects by a column that must not vary within a subject."""
        samples = grouping(adata, column, option)
        codes = samples.codes[self.subjects.first_samples]
        torn = np.unique(self.subjects.codes[codes[self.subjects.codes] != samples.codes])
        require(
            not len(torn),
            f"Each subject needs one value of obs[{column!r}], but these have several: "
            f"{listing(self.subjects.labels[torn])}.",
        )
        return Grouping(option, column, samples.labels, codes)

    def _regions(self, adata: AnnData, region: str | None) -> Grouping:
        one_sample_each = len(self.subjects) == adata.n_obs
        if region is None or (region == "region" and region not in adata.obs and one_sample_each):
            return Grouping("region", None, pd.Index(["all"]), np.zeros(adata.n_obs, np.intp))
        return grouping(adata, region, "region")

    def _reference(self, adata: AnnData, group: str | None, reference: Any) -> NDArray[np.bool_]:
        if group is None:
            require(
                reference is None,
                f"{option('reference', reference)} needs the column that holds it: pass {option('group')}.",
            )
            chosen = np.ones(len(self.subjects), bool)
        else:
            groups = self.per_subject(adata, group, "group")
            require(
                reference is not None,
                "Say which group is the reference: pass "
                f"{option('reference')} one of {listing(groups.labels)}.",
            )
            chosen = np.isin(groups.codes, groups.positions(reference, "reference"))
        if chosen.sum() < FEWEST_UNITS:
            raise StandoutError(
                f"The reference needs at least {FEWEST_UNITS} subjects to show normal variation, but has "
                f"{chosen.sum()}: {listing(self.subjects.labels[chosen])}. "
                + (
                    f"Check {option('subject')}."
                    if group is None
                    else f"Choose a larger reference, or leave out {option('group')}."
                )
            )
        return chosen
