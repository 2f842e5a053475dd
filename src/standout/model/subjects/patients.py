"""New subjects against a saved reference: matching them to it, and refusing those that it does not suit."""

import dataclasses

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import StandoutError, listing, option, require
from standout.methods.subject_test.constants import FEWEST_GENES
from standout.methods.subject_test.eligibility import spanned
from standout.methods.subject_test.layout import Codes, Values
from standout.model import workers
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.gene_names import ids_of, match_genes, symbols_of
from standout.model.scale import Block, Scale
from standout.model.sex import infer_sex
from standout.model.subjects.by_sex import levels_when_on
from standout.model.subjects.cohort import seat
from standout.model.subjects.panels import SavedPanel, genes_of
from standout.model.subjects.reader import Data
from standout.model.subjects.saved import Reference, likeness
from standout.model.subjects.study import NO_VALUES, Study

FEWEST_SHARED = 0.25  # Of the genes that place a subject. With fewer, its hidden factors are guesses.
LEAST_LIKENESS = 0.8  # Of a member's correlation with the genes' levels. Other tissues fall below it.
SLOPES = (0.75, 1.33)  # On those levels. A natural logarithm read as log2 gives 0.69.
MOST_NOISE = 8.0  # Times a member's.
LEVELS_TELL = 0.5  # Below this correlation, the values are ratios or z-scores, whose levels say nothing.
FAR_BETTER = 0.5  # Another region leaves this share of the unexplained variance, or less.
NO_REGION = "it has no values, or its region is not in the reference"


def patient_study(
    adata: AnnData,
    cohort: Cohort,
    reference: Reference,
    *,
    family: str | None,
    batch: str | None,
    by_sex: bool,
    layer: str | None,
    scale: str | Scale,
) -> Study:
    positions, region_codes = _match_genes(adata, reference), _match_regions(cohort, reference)
    missing = [covariate.column for covariate in reference.covariates if covariate.column not in adata.obs]
    require(
        not missing,
        f"The reference allows for {listing(missing)}, so the sample table (obs) needs that column too.",
    )
    genes = np.flatnonzero((positions >= 0) & reference.extras.training[positions])
    genes = genes[np.argsort(positions[genes], kind="stable")]
    expression = _expression(adata, reference, genes, positions[genes], region_codes, layer, scale)
    on = levels_when_on(reference.fitted.genes.baseline, reference.extras.by_sex, positions, region_codes)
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
        offset=reference.offset,
    )
    study.positions = positions
    data = study.reader.read(expression.take(genes), study.by_sex[:, genes])
    study.left_out[np.isnan(data.values).all(axis=1)] = NO_VALUES
    _leave_out_other_categories(study, reference)
    require(
        study.used.any(), f"No sample can be tested, since {'; '.join(set(study.left_out)) or NO_VALUES}."
    )
    _check_likeness(study, data, reference, positions[genes])
    with workers.one_blas_thread():
        share = len(genes) / np.count_nonzero(positions >= 0)
        newcomers = seat(study, study.used, data, genes_of(reference.fitted, positions[genes]), share)
    if (unlike := study.checks["odd_score"] > MOST_NOISE).any():
        raise StandoutError(
            f"{study.names(unlike)} cannot be judged by this reference: the noise around the "
            "expected values is "
            f"{np.nanmax(study.checks['odd_score']):.0f} times its members'. Check the tissue, the "
            f"assay and {option('scale')}."
        )
    study.panels.append(SavedPanel(reference.fitted, newcomers))
    study.announce()
    return study


def _match_genes(adata: AnnData, reference: Reference) -> Codes:
    """Each gene's place in the reference, or -1."""
    positions = np.full(adata.n_vars, -1)
    if adata.var_names.equals(reference.genes.index):
        return np.arange(adata.n_vars)
    if reference.genes.index.is_unique:
        positions = reference.genes.index.get_indexer(adata.var_names)
    if (positions >= 0).mean() < 0.9:
        _require_same_species(symbols_of(adata.var), symbols_of(reference.genes))
        for names in (ids_of(adata.var), symbols_of(adata.var)):
            left = np.flatnonzero(positions < 0)
            found = match_genes(names[left], reference.genes).closest(len(left))
            positions[left] = np.where(np.isin(found, positions), -1, found)
    positions[pd.Index(positions).duplicated()] = -1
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


def _expression(
    adata: AnnData,
    reference: Reference,
    genes: Codes,
    positions: Codes,
    regions: Codes,
    layer: str | None,
    scale: str | Scale,
) -> Expression:
    """On the reference's scale unless told otherwise, with each sample's depth relative to the reference."""
    name = reference.scale if scale == "auto" else scale.name if isinstance(scale, Scale) else scale
    require(
        (name == "counts") == (reference.scale == "counts"),
        f"The reference was fitted on the scale {reference.scale!r}, and these values are {name!r}. "
        "Counts can be compared only with counts.",
    )
    expression = Expression(adata, layer=layer, scale=name)
    own = expression.scale
    logged_offset = own.offset if own.offset or not reference.offset else 0.0
    settled = dataclasses.replace(
        own,
        offset=logged_offset if own.is_logarithmic else reference.offset,
        reason="as the reference" if scale == "auto" else own.reason,
    )
    if own.is_logarithmic and not own.offset:
        settled = dataclasses.replace(settled, offset=reference.offset)
    if reference.detected and name == reference.scale and not own.detected:
        settled = dataclasses.replace(settled, detected=reference.detected)
    if name in ("counts", "intensity") and own.size_factors is not None:
        sample = Block(expression.take(genes).raw, dataclasses.replace(settled, size_factors=None))
        depth = _depth(sample, reference, positions, regions) * np.sign(own.size_factors)
        limits = None if own.limits is None else own.limits + np.log2(own.size_factors / depth)
        settled = dataclasses.replace(settled, size_factors=depth, limits=limits)
    expression.scale = settled
    return expression


def _depth(sample: Block, reference: Reference, positions: Codes, regions: Codes) -> Values:
    """The median ratio to the reference's levels, in the better-expressed half of the genes."""
    level, measurement = (
        reference.fitted.genes.baseline.level[:, positions],
        reference.fitted.shared.measurement,
    )
    usual = measurement.reads(level) if measurement.counts else np.exp2(level)
    depth = np.ones(len(regions))
    for row, (values, region) in enumerate(zip(sample.linear(), regions, strict=True)):
        genes = (values > 0) & (usual[region] > 0) & (usual[region] >= np.median(usual[region]))
        depth[row] = np.median(values[genes] / usual[region, genes]) if genes.any() else np.nan
    return depth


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


def _check_likeness(study: Study, data: Data, reference: Reference, positions: Codes) -> None:
    """Notes each row's `likeness`: its correlation with the genes' levels, over a typical member's."""
    baseline, region = reference.fitted.genes.baseline, study.layout.region
    levels = np.where(baseline.n[:, positions] > 0, baseline.level[:, positions], np.nan)
    logs = reference.fitted.shared.measurement.to_log(data.values)
    correlations, slopes = np.transpose([likeness(logs, level) for level in levels], (1, 2, 0))
    rows = np.arange(len(region))
    own, slope, tells = (
        correlations[rows, region],
        slopes[rows, region],
        reference.likeness[region] > LEVELS_TELL,
    )
    study.checks["likeness"] = np.where(tells, own / reference.likeness[region], np.nan).astype(np.float32)
    if len(positions) < FEWEST_GENES:
        return
    best = np.nan_to_num(correlations).argmax(axis=1)
    for row in np.flatnonzero(tells & study.used):
        name, label = study.names(rows == row), reference.regions[region[row]]
        as_scale = (
            f"The values were read as {study.expression.scale.name!r}; if they are not, pass "
            f"{option('scale')}."
        )
        require(
            1 - correlations[row, best[row]] ** 2 >= FAR_BETTER * (1 - own[row] ** 2),
            f"{name} is labelled {label!r}, but resembles the reference's "
            f"{reference.regions[best[row]]!r} far more. "
            "Check its tissue.",
        )
        require(
            study.checks["likeness"][row] >= LEAST_LIKENESS,
            f"{name} does not resemble the reference: its correlation with the genes' levels is "
            f"{own[row]:.2f}, "
            f"and a member's {reference.likeness[region[row]]:.2f}. Is it of another tissue or "
            f"species? {as_scale}",
        )
        stretch = slope[row] / study.checks["likeness"][row]
        require(
            SLOPES[0] <= stretch <= SLOPES[1],
            f"{name} seems to be on another scale than the reference: its values span {stretch:.2g} "
            f"times as much. {as_scale}",
        )
