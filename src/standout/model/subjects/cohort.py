"""A study that is its own reference: who can be a member, and who is judged as a newcomer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from anndata import AnnData

from standout._settings import log
from standout.errors import listing, option, require
from standout.methods.subject_test.arrays import Codes, Mask
from standout.methods.subject_test.baseline import Measurement
from standout.methods.subject_test.constants import BATCH_NOISE, FEWEST_REFERENCE
from standout.methods.subject_test.copies import as_relatives, find_copies
from standout.methods.subject_test.eligibility import comparable
from standout.methods.subject_test.fit import Fit
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.model import Model
from standout.methods.subject_test.newcomers import Fitted, place
from standout.methods.subject_test.quality import Quality, check
from standout.methods.subject_test.shallow import too_few_reads
from standout.methods.subject_test.swaps import find_swaps
from standout.methods.subject_test.training import case_of, train
from standout.model import workers
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.scale import Scale
from standout.model.sex import infer_sex
from standout.model.source import LARGE_BLOCK_VALUES
from standout.model.subjects.by_sex import expectations
from standout.model.subjects.covariates import Covariate
from standout.model.subjects.gene_sample import gene_sample
from standout.model.subjects.panels import CohortPanel, Newcomers, Seats, as_reference
from standout.model.subjects.reader import Data, common_offset
from standout.model.subjects.study import NO_VALUES, Study

MOST_FOLDS = 5  # Of cases with relatives among the controls. Each fold needs a fit without those.
SWAPPED, ODD = "it looks like another subject's", "it is odd as a whole"
SHALLOW = "it has too few reads to be judged without its counts"


def cohort_study(
    adata: AnnData,
    cohort: Cohort,
    *,
    covariates: Sequence[str] | None,
    n_factors: int | None,
    family: str | None,
    batch: str | None,
    by_sex: bool,
    exclude_flagged: bool,
    layer: str | None,
    scale: str | Scale,
) -> tuple[Study, Codes]:
    """The study with its trained panels, and the genes that they were trained on."""
    require(
        n_factors is None or (isinstance(n_factors, int | np.integer) and n_factors >= 0),
        f"n_factors must be a whole number from 0, or None to choose it from the data, not {n_factors!r}.",
    )
    require(
        batch is None or not cohort.is_reference.all(),
        f"{option('batch')} is for subjects outside the reference, so it needs {option('group')} or "
        f"{option('against')}. Within a cohort, name the batch in {option('covariates')}.",
    )
    terms = [Covariate.of(adata, column) for column in covariates or []]
    expression = Expression(adata, layer=layer, scale=scale, block_values=LARGE_BLOCK_VALUES)
    genes = gene_sample(expression, cohort)
    sample, sexes = expression.take(genes), infer_sex(adata, cohort, expression) if by_sex else None
    regions = cohort.regions.labels.sort_values()  # So that the order of the categories decides no pool.
    study = Study.of(
        adata,
        cohort,
        expression,
        regions=regions,
        region_codes=regions.get_indexer(cohort.regions.labels)[cohort.regions.codes],
        covariates=terms,
        family=family,
        batch=batch,
        sexes=sexes,
        by_sex=expectations(sexes, cohort, expression),
        offset=common_offset(sample),
    )
    # One thread rounds alike on every run, and is as fast on matrices this small.
    with workers.one_blas_thread():
        _train(study, study.reader.read(sample, study.by_sex[:, genes]), n_factors, exclude_flagged)
    study.announce()
    return study, genes


def _train(study: Study, data: Data, n_factors: int | None, exclude_flagged: bool) -> None:
    measurement = Measurement(study.expression.scale.name == "counts", study.reader.offset)
    study.left_out[np.isnan(data.values).all(axis=1)] = NO_VALUES
    _check_swaps(study, data, measurement, exclude_flagged)

    def trained(members: Mask) -> tuple[Model, Fit]:
        return train(*data.take(np.flatnonzero(members)), study.layout.keep(members), measurement, n_factors)

    members = _comparable(study, study.cohort.is_reference[study.layout.subject])
    model, fitted = trained(members)
    levels = fitted.genes.baseline.level[:, model.clear]
    if exclude_flagged and (is_shallow := too_few_reads(levels, model.layout, measurement)).any():
        study.left_out[np.flatnonzero(members)[is_shallow]] = SHALLOW
        model, fitted = trained(members := _comparable(study, members))
    share = data.values.shape[1] / study.adata.n_vars
    quality = check(case_of(fitted, model), share)
    if _join_copies(study, members, quality, model.layout):
        model, fitted = trained(members := _comparable(study, members))
        quality = check(case_of(fitted, model), share)
    study.note(np.flatnonzero(members), quality)
    layout = study.layout  # Its families are final only now.
    if exclude_flagged and (odd := study.checks["odd_sample"]).any():
        # A subject with nothing else stays in the test, but no longer in the reference.
        study.left_out[odd & np.isin(layout.subject, layout.subject[members & ~odd])] = ODD
        members = _comparable(study, members & ~odd)
        model, fitted = trained(members)
    _warn_of_fewer_factors(study, model, n_factors)

    others, family = study.used & ~members, layout.family[layout.subject]
    mixed = np.intersect1d(family[others], family[members])
    fold = np.where(np.isin(family, mixed), np.searchsorted(mixed, family) % MOST_FOLDS, -1)
    for number in range(-1, min(len(mixed), MOST_FOLDS)):
        own, newcomers = members, others & (fold == number)
        if number >= 0:
            usable = comparable(layout, members & (fold != number))
            study.left_out[newcomers & ~usable] = "too few reference subjects remain without its relatives"
            own, newcomers = members & (fold != number) & usable, newcomers & usable
            if not newcomers.any():
                continue
            model, fitted = trained(own)
        placed = (
            _seat_cases(study, newcomers, data, as_reference(fitted, model), share)
            if newcomers.any()
            else None
        )
        study.panels.append(CohortPanel(model, Seats.of(layout, own), placed, judges_members=number < 0))


def _join_copies(study: Study, members: Mask, quality: Quality, layout: Layout) -> bool:
    """Make relatives of the subjects that share a sample, and say if any do. `layout` is the members'."""
    partners, rows = find_copies(quality.before, layout), np.flatnonzero(members)
    copies = rows[is_copy := (partners >= 0) & ~np.isnan(quality.score)]
    if not len(copies):
        return False
    subjects, others = study.layout.subject[copies], study.layout.subject[rows[partners[is_copy]]]
    study.checks["copy_of"] = np.full(len(members), "", object)
    study.checks["copy_of"][copies] = study.cohort.subjects.labels[others]
    study.layout = replace(study.layout, family=as_relatives(study.layout.family, subjects, others))
    log.warning(
        f"Samples that all but equal another subject's: {study.names(study.checks['copy_of'] != '')}. Their "
        "subjects are taken as relatives. If they are one person, give them one label."
    )
    return True


def seat(
    study: Study, rows: Mask, data: Data, reference: Fitted, share_of_genes: float, alone: bool = False
) -> Newcomers:
    """Place these rows as newcomers, by the genes in `data`, and note their quality."""
    seats = Seats.of(study.layout, rows)
    placement = place(*data.take(seats.rows), study.layout.keep(rows), reference, share_of_genes, alone)
    newcomers = Newcomers(seats, placement)
    quality = check(newcomers.judged(data, reference)[1], share_of_genes)
    was_odd = study.checks["odd_sample"][seats.rows] if "odd_sample" in study.checks else False
    study.note(seats.rows, quality._replace(odd=quality.odd | was_odd))
    return newcomers


def _seat_cases(study: Study, rows: Mask, data: Data, reference: Fitted, share_of_genes: float) -> Newcomers:
    """Cases that differ from the controls alike in most genes are a batch, whether or not it was named."""
    placed, layout = seat(study, rows, data, reference, share_of_genes), study.layout
    cases = rows & ~study.cohort.is_reference[layout.subject]
    noise = np.median(study.checks["odd_score"][cases]) if cases.any() else 0
    if (layout.batch[rows] >= 0).any() or not noise > BATCH_NOISE:
        return placed
    trial = replace(study, layout=replace(layout, batch=np.where(cases, 0, -1)), checks={})
    together = seat(trial, rows, data, reference, share_of_genes)
    if noise < BATCH_NOISE * np.median(trial.checks["odd_score"][cases]):
        return placed
    log.info("The cases differ from the controls alike in most genes, so they are taken as one batch.")
    for name, values in trial.checks.items():
        study.checks[name][cases] = values[cases]
    return together


def _check_swaps(study: Study, data: Data, measurement: Measurement, exclude: bool) -> None:
    layout = study.layout
    sizes = np.bincount(layout.region[study.used], minlength=layout.n_regions)
    checked = study.used & (sizes[layout.region] >= FEWEST_REFERENCE)
    if not checked.any():
        return
    seats = Seats.of(layout, checked)
    swaps = find_swaps(data.take(seats.rows).values, layout.keep(checked), measurement)
    partner, score = np.full(len(layout), "", object), np.full(len(layout), np.nan, np.float32)
    labels = np.append(study.cohort.subjects.labels[seats.subjects].to_numpy(object), "")
    partner[seats.rows], score[seats.rows] = labels[swaps.partner], swaps.score
    study.checks |= {"swap_with": partner, "swap_score": score}
    if exclude:
        study.left_out[partner != ""] = SWAPPED
    elif (partner != "").any():
        log.warning(
            f"Samples that look like another subject, kept in the test: {study.names(partner != '')}."
        )


def _comparable(study: Study, members: Mask) -> Mask:
    """Leave out the rows that have nothing to be compared with, and give the members that remain."""
    members = members & study.used
    usable = comparable(study.layout, members)
    for row in np.flatnonzero(study.used & ~usable):
        study.left_out[row] = _cause(study, int(row), members)
    causes = "; ".join(list(dict.fromkeys(study.left_out[~study.used]))[:3])
    advice = ", ".join(map(option, ("subject", "region", "group", "covariates")))
    require(study.used.any(), f"No sample can be tested, since {causes}. Check {advice}.")
    is_case = study.cohort.is_case[study.layout.subject]
    require(
        (study.used & is_case).any(),
        f"No sample outside the reference can be tested, since {causes}. Check {advice}.",
    )
    return members & usable


def _cause(study: Study, row: int, members: Mask) -> str:
    layout, samples = study.layout, study.reader.rows.first_samples
    family = layout.family[layout.subject]
    peers = members & (layout.region == layout.region[row]) & (family != family[row])
    where = f" in region {study.regions[layout.region[row]]!r}" if len(study.regions) > 1 else ""
    if peers.sum() < FEWEST_REFERENCE - members[row] or not study.covariates:
        return f"there are fewer than {FEWEST_REFERENCE} reference subjects{where}"
    for covariate in filter(lambda covariate: covariate.levels, study.covariates):
        labels = covariate.labels(study.adata)[samples]
        if (count := np.count_nonzero(labels[peers] == labels[row])) < 2 - members[row]:
            which = "only one reference subject" if count else "no other subject of the reference"
            return f"{which}{where} has {covariate.column} = {labels[row]!r}"
    return f"the reference{where} has too few subjects for the covariates"


def _warn_of_fewer_factors(study: Study, model: Model, n_factors: int | None) -> None:
    short = [pool.rows for pool in model.factors.pools if pool.n_factors < (n_factors or 0)]
    if short:
        regions = np.unique(np.concatenate([model.layout.region[rows] for rows in short]))
        log.warning(
            f"There are too few subjects or genes for {option('n_factors', n_factors)} in "
            f"{listing(study.regions[regions])}. As many as possible were removed, which leaves little "
            "to test: give fewer, or let the data decide."
        )
