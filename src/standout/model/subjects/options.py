"""From the subject test's options to a study that is ready to be scored."""

from collections.abc import Sequence
from typing import Any

from anndata import AnnData

from standout.errors import option, require
from standout.model.design import Cohort
from standout.model.labels import load_annotations
from standout.model.subjects.cohort import cohort_study
from standout.model.subjects.joined import with_source
from standout.model.subjects.patients import patient_study
from standout.model.subjects.saved import Reference
from standout.model.subjects.study import Study

PARAMETERS = {
    "group": (
        "A column of `obs`. With `reference`, judge everyone against a control group instead of all others."
    ),
    "covariates": (
        "Columns of `obs` to allow for in each region: numbers as a line, anything else as categories. "
        "The `source` of joined inputs is added in a cohort's own test, unless this is an empty list."
    ),
    "n_factors": "The hidden factors to remove. By default the data decide.",
    "family": (
        "A column whose label relatives share. They are left out of one another's "
        "reference; a blank has none."
    ),
    "by_sex": "Infer each subject's sex, and judge the genes of X and Y within it.",
    "exclude_flagged": (
        "Leave likely swaps and odd samples out, and stop at a patient who lacks the reference's markers. "
        "They are named either way."
    ),
    "against": (
        "A saved reference, or its file, to judge every subject by. It brings its own covariates and scale."
    ),
    "batch": "With `against` or `group`, a column whose label the subjects of one laboratory or run share.",
}


def as_list(names: Sequence[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)


def prepare(
    adata: AnnData,
    against: Reference | None,
    *,
    subject: str | None,
    region: str | None,
    group: str | None,
    reference: str | None,
    covariates: Sequence[str] | None,
    n_factors: int | None,
    exclude_flagged: bool,
    layer: str | None,
    scale: str,
    needs_regions: bool = False,
    **shared: Any,
) -> tuple[Study, dict[str, Any]]:
    """The study, and its parameters for the record. `shared` are `family`, `batch` and `by_sex`."""
    fitting: dict[str, Any] = {"covariates": as_list(covariates) or None, "n_factors": n_factors}
    if against is not None:
        for name, value in (fitting | {"group": group, "reference": reference}).items():
            require(
                value is None,
                f"{option(name)} belongs to fitting a reference, so it cannot go with {option('against')}.",
            )
        load_annotations(adata)
        if (
            subject == "subject"
            and subject not in adata.obs
            and (len(against.regions) == 1 or adata.n_obs == 1)
        ):
            subject = None
    cohort = Cohort(
        adata, subject=subject, region=region, group=group, reference=reference, own_reference=against is None
    )
    if needs_regions:
        cohort.require_regions("region_outliers")
    if against is None:
        if as_list(covariates) != []:
            fitting["covariates"] = with_source(adata, cohort, fitting["covariates"], shared["family"])
        study, _ = cohort_study(
            adata, cohort, exclude_flagged=exclude_flagged, layer=layer, scale=scale, **fitting, **shared
        )
    else:
        study = patient_study(
            adata, cohort, against, exclude_flagged=exclude_flagged, layer=layer, scale=scale, **shared
        )
        fitting["covariates"] = [covariate.column for covariate in against.covariates] or None
    described = {"exclude_flagged": exclude_flagged, "against": None if against is None else repr(against)}
    return study, cohort.parameters | fitting | shared | described
