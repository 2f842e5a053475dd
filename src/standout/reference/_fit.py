"""Fitting a reference on a cohort."""

import functools
from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._docs import SUBJECTS, document
from standout.errors import require, require_fdr
from standout.methods.subject_test import decide
from standout.methods.subject_test.arrays import Codes, Values
from standout.methods.subject_test.eligibility import projection_onto
from standout.methods.subject_test.fit import loadings
from standout.methods.subject_test.newcomers import Fitted
from standout.methods.subject_test.parameters import Genes, Loadings, joined
from standout.methods.subject_test.score import Scores, score_subjects
from standout.methods.subject_test.training import case_of, pools_of
from standout.model.design import Cohort
from standout.model.gene_names import symbols_of
from standout.model.scale import Block
from standout.model.subjects.by_sex import mute_markers
from standout.model.subjects.cohort import cohort_study
from standout.model.subjects.options import PARAMETERS, as_list
from standout.model.subjects.panels import CohortPanel
from standout.model.subjects.reader import Reader
from standout.model.subjects.resemblance import of_members
from standout.model.subjects.saved import Extras
from standout.model.subjects.study import Study
from standout.numerics.fdr import adjust
from standout.reference._file import Reference

FEWEST_SUBJECTS = 6  # The parameters of fewer would nearly give their values away.


@document(PARAMETERS, SUBJECTS)
def fit(
    adata: AnnData,
    *,
    subject: str | None = "subject",
    region: str | None = "region",
    group: str | None = None,
    reference: str | None = None,
    covariates: Sequence[str] | None = None,
    n_factors: int | None = None,
    family: str | None = None,
    by_sex: bool = True,
    fdr: float = 0.05,
    exclude_flagged: bool = True,
    layer: str | None = None,
    scale: str = "auto",
) -> Reference:
    """Fit the subject test's reference, so that later subjects can be scored without the cohort.

    Parameters
    ----------
    adata
    subject
    region
    group
        A column of `obs`. With `reference`, only that group is fitted.
    reference
    covariates
    n_factors
    family
    by_sex
    fdr
        The level at which the members' own outliers are counted, for the `kind` of a later hit.
    exclude_flagged
    layer
    scale

    Returns
    -------
    Reference
        Pass it to `so.tl.subject_outliers` as `against=`, or keep it with its method `write`.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> is_new = adata.obs["subject"] == "flu005"
    >>> reference = so.reference.fit(adata[~is_new])
    >>> patient = adata[is_new].copy()
    >>> so.tl.subject_outliers(patient, against=reference)
    """
    require_fdr(fdr)
    cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
    if not cohort.is_reference.all():  # Not even the depth or a category's name should come from the cases.
        controls = adata[cohort.is_reference[cohort.subjects.codes]]
        adata = controls.to_memory() if adata.isbacked else controls
        cohort = Cohort(adata, subject=subject, region=region)
    study, training = cohort_study(
        adata,
        cohort,
        covariates=as_list(covariates),
        n_factors=n_factors,
        family=family,
        batch=None,
        by_sex=by_sex,
        exclude_flagged=exclude_flagged,
        layer=layer,
        scale=scale,
    )
    panel = cast(CohortPanel, study.panels[0])
    model, n_subjects = panel.model, len(panel.members.subjects)
    require(
        n_subjects >= FEWEST_SUBJECTS,
        f"A saved reference needs at least {FEWEST_SUBJECTS} subjects, but there are {n_subjects}.",
    )
    genes, weights, scores = joined(
        list(study.expression.each(functools.partial(_fit_block, study.reader, panel), study.by_sex))
    )
    pools = pools_of(model)
    gene_weight = np.zeros((len(pools.ridge), adata.n_vars), np.float32)
    gene_weight[:, training] = pools.gene_weight
    pvalues = np.abs(scores.pvalues)
    fdr_weights = decide.gene_weights(genes.between.error()[0], pvalues)
    pvalues = decide.weighted(pvalues, fdr_weights)
    precedents = decide.precedents(adjust(pvalues) <= fdr, scores.log2fc, model.layout.family)
    projection = np.zeros((len(study.regions), *model.layout.design.shape[1:] * 2))
    for place, rows in model.layout.region_rows.items():
        projection[place] = projection_onto(model.layout.design[rows])
    resemblance = _resemblance(study, panel, genes, training)
    return Reference(
        genes=pd.DataFrame({"symbol": symbols_of(adata.var).to_numpy(object)}, adata.var_names.rename(None)),
        regions=study.regions,
        n_subjects=n_subjects,
        scale=study.expression.scale.name,
        covariates=study.covariates,
        offset=study.reader.offset,
        pseudocount=study.expression.scale.offset,
        detected=study.expression.scale.detected,
        likeness=resemblance[:, 0],
        variety=resemblance[:, 1:],
        projection=projection,
        tally=decide.tally(pvalues),
        fitted=Fitted(genes, weights, model.shared, pools._replace(gene_weight=gene_weight)),
        extras=Extras(
            study.by_sex,
            mute_markers(study.sexes, study.expression),
            np.isin(np.arange(adata.n_vars), training),
            fdr_weights,
            precedents,
        ),
    )


def _fit_block(
    reader: Reader, panel: CohortPanel, block: Block, by_sex: Values
) -> tuple[Genes, Loadings, Scores]:
    fitted = panel.fit(reader.read(block, by_sex))
    return fitted.genes, loadings(fitted, panel.model), score_subjects(case_of(fitted, panel.model))


def _resemblance(study: Study, panel: CohortPanel, genes: Genes, training: Codes) -> Values:
    """Regions x the values of `of_members`."""
    data = study.reader.read(study.expression.take(training), study.by_sex[:, training])
    logs = panel.model.shared.measurement.to_log(data.values[panel.members.rows])
    found = np.zeros((len(study.regions), 3), np.float32)
    for region, rows in panel.model.layout.region_rows.items():
        found[region] = of_members(logs[rows], genes.baseline.level[region, training])
    return found
