"""New subjects against a saved reference: matching them to it, and refusing those that it does not suit."""

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import listing, option, require
from standout.methods.subject_test.arrays import Codes
from standout.methods.subject_test.constants import FEWEST_GENES
from standout.methods.subject_test.eligibility import spanned
from standout.model import workers
from standout.model.design import Cohort
from standout.model.gene_names import ids_of, match_genes, symbols_of
from standout.model.sex import infer_sex
from standout.model.subjects.by_sex import levels_when_on
from standout.model.subjects.cohort import seat
from standout.model.subjects.panels import SavedPanel, genes_of
from standout.model.subjects.patient_scale import patient_expression
from standout.model.subjects.resemblance import check_levels, check_noise
from standout.model.subjects.saved import Reference
from standout.model.subjects.study import NO_VALUES, Study

FEWEST_SHARED = 0.25  # Of the genes that place a subject. With fewer, its hidden factors are guesses.
MOSTLY_SAME = 0.9  # With this share of identical names, the species is the same.
NO_REGION = "it has no values, or its region is not in the reference"


def patient_study(
    adata: AnnData,
    cohort: Cohort,
    reference: Reference,
    *,
    family: str | None,
    batch: str | None,
    by_sex: bool,
    exclude_flagged: bool,
    layer: str | None,
    scale: str,
) -> Study:
    positions, region_codes = _match_genes(adata, reference), _match_regions(cohort, reference)
    missing = [covariate.column for covariate in reference.covariates if covariate.column not in adata.obs]
    require(
        not missing,
        f"The reference allows for {listing(missing)}, so the sample table (obs) needs that column too.",
    )
    genes = np.flatnonzero((positions >= 0) & reference.extras.training[positions])
    genes = genes[np.argsort(positions[genes], kind="stable")]
    expression = patient_expression(adata, reference, genes, positions[genes], region_codes, layer, scale)
    on = levels_when_on(reference, positions, region_codes)
    study = Study.of(
        adata,
        cohort,
        expression,
        regions=reference.regions,
        region_codes=region_codes,
        covariates=reference.covariates,
        family=family,
        batch=batch,
        sexes=infer_sex(adata, cohort, expression, on) if by_sex else None,
        by_sex=np.where(positions >= 0, reference.extras.by_sex[:, positions], np.float32(np.nan)),
        offset=reference.offset or expression.scale.offset,
    )
    study.positions = positions
    data = study.reader.read(expression.take(genes), study.by_sex[:, genes])
    study.left_out[np.isnan(data.values).all(axis=1)] = NO_VALUES
    _leave_out_other_categories(study, reference)
    require(
        study.used.any(), f"No sample can be tested, since {'; '.join(set(study.left_out)) or NO_VALUES}."
    )
    check_levels(study, data, reference, positions[genes], exclude_flagged)
    with workers.one_blas_thread():
        share = len(genes) / np.count_nonzero(positions >= 0)
        newcomers = seat(
            study, study.used, data, genes_of(reference.fitted, positions[genes]), share, alone=True
        )
    newcomers = check_noise(study, newcomers, reference)
    study.panels.append(SavedPanel(reference.fitted, newcomers))
    study.announce()
    return study


def _match_genes(adata: AnnData, reference: Reference) -> Codes:
    """Each gene's place in the reference, or -1."""
    known = reference.genes.index
    if adata.var_names.equals(known):
        return np.arange(adata.n_vars)
    positions = np.full(adata.n_vars, -1)
    _pair(positions, *_same_names(adata.var_names, known))
    if (positions >= 0).mean() < MOSTLY_SAME:
        _require_same_species(symbols_of(adata.var), symbols_of(reference.genes))
    for names_of in (ids_of, symbols_of):
        left = np.flatnonzero(positions < 0)
        if len(left) and np.count_nonzero(positions >= 0) < len(known):
            found = match_genes(names_of(adata.var)[left], reference.genes)
            _pair(positions, left[found.names], found.genes)
    needed = reference.extras.training
    shared = np.count_nonzero(needed[positions[positions >= 0]])
    require(
        shared >= max(FEWEST_SHARED * needed.sum(), min(FEWEST_GENES, 0.8 * needed.sum())),
        f"Only {np.count_nonzero(positions >= 0):,} of the reference's {len(reference.genes):,} "
        "genes are shared, "
        f"which is too few. It names genes like {listing(reference.genes.index[:2])}, and the data like "
        f"{listing(adata.var_names[:2])}. Check the species and the kind of ID.",
    )
    log.info(f"{np.count_nonzero(positions >= 0):,} of {adata.n_vars:,} genes are in the reference.")
    return positions


def _same_names(names: pd.Index, known: pd.Index) -> tuple[Codes, Codes]:
    ours, theirs = (pd.DataFrame({"name": own, "place": np.arange(len(own))}) for own in (names, known))
    pairs = ours.merge(theirs, on="name")
    return pairs["place_x"].to_numpy(), pairs["place_y"].to_numpy()


def _pair(positions: Codes, genes: Codes, places: Codes) -> None:
    """Enter the free pairs that are one to one. A gene judged by another probe's level would be a hit."""
    free = ~np.isin(places, positions)
    genes, places = genes[free], places[free]
    alone = (np.bincount(genes)[genes] == 1) & (np.bincount(places)[places] == 1)
    positions[genes[alone]] = places[alone]


def _require_same_species(ours: pd.Index, theirs: pd.Index) -> None:
    """Mouse symbols differ from human ones only in case."""
    spelled = [
        np.mean(symbols.astype(str).str.fullmatch(r"[A-Z][a-z][a-z0-9]+")) > 0.5 for symbols in (ours, theirs)
    ]
    require(
        spelled[0] == spelled[1]
        or not ours.astype(str).str.upper().isin(theirs.astype(str).str.upper()).any(),
        f"The data's genes are spelt like {listing(ours[:2])} and the reference's like "
        f"{listing(theirs[:2])}, "
        "as those of mouse and human are. A reference serves only its own species.",
    )


def _match_regions(cohort: Cohort, reference: Reference) -> Codes:
    """Each sample's region in the reference, or -1."""
    labels, known = cohort.regions.labels, reference.regions
    if len(known) == 1 and len(labels) == 1 and (cohort.regions.column is None or known[0] == "all"):
        return cohort.regions.codes
    require(
        cohort.regions.column,
        f"The reference has the regions {listing(known, 12)}. Name each sample's with {option('region')}.",
    )
    places = np.where(reference.fitted.pools.of_region >= 0, np.arange(len(known)), -1)
    found = np.append(places, -1)[
        known.str.strip().str.casefold().get_indexer(labels.str.strip().str.casefold())
    ]
    absent = (
        f"The reference has no region {listing(labels[found < 0])}. It has {listing(known[places >= 0], 12)}."
    )
    require((found >= 0).any(), absent)
    if (found < 0).any():
        log.warning(f"{absent} Those samples are left out.")
    return found[cohort.regions.codes]


def _leave_out_other_categories(study: Study, reference: Reference) -> None:
    layout, samples = study.layout, study.reader.rows.first_samples
    for region, rows in layout.region_rows.items():
        for row in rows.start + np.flatnonzero(~spanned(layout.design[rows], reference.projection[region])):
            labels = {
                own.column: own.labels(study.adata)[samples[row]]
                for own in reference.covariates
                if own.levels
            }
            unknown = [
                own.column
                for own in reference.covariates
                if own.levels and labels[own.column] not in own.levels
            ]
            which = (
                ", ".join(f"{column} = {labels[column]!r}" for column in unknown or labels)
                or "such covariates"
            )
            study.left_out[row] = f"no subject of the reference has {which}"
