"""Whether new samples suit a saved reference: its tissue and scale, and that they are not its own members."""

import numpy as np
import pandas as pd

from standout._settings import log
from standout.errors import listing, option, require
from standout.methods.subject_test.arrays import Codes, Values
from standout.methods.subject_test.baseline import PER_LN
from standout.methods.subject_test.constants import CLEAR_READS, FEWEST_GENES
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.noise import Noise, robust_sd
from standout.methods.subject_test.reads import linear, with_reads
from standout.methods.subject_test.spikes import Spikes, own_deviates
from standout.model.subjects.panels import Newcomers
from standout.model.subjects.reader import Data
from standout.model.subjects.saved import Reference
from standout.model.subjects.study import Study

LEVELS_TELL = 0.5  # Below this correlation, the values are ratios or z-scores, whose levels say nothing.
LEAST_LIKENESS = 0.8  # Of a member's correlation with the genes' levels. Distant tissues fall below it.
FAR_BETTER = 0.5  # Another region leaves this share of the unexplained variance, or less.
OFF, FAR_OFF = 2.5, 4.0  # A sample's unexplained variance, over a typical member's.
MEMBERS_SD = 4.0  # The limits on likeness and slope give way where members vary this far themselves.
SLOPES = (0.75, 1.33)  # On those levels. A natural logarithm read as log2 gives 0.69.

# A related tissue keeps most levels, but lacks the reference's markers. Another laboratory moves all genes a
# little, and an infection or a tumour mostly switches genes on.
CLOSE_LIKENESS = 0.95  # Cortex and cerebellum, or skin and fibroblasts, have about 0.9.
MARKER_LOG2FC, MARKER_SD, MARKER_OWN_SD = 2.0, 5.0, 3.3
MOST_LOST = 0.0032  # Of the genes. Those tissues lack 0.38% or more; sound samples as far off, 0.25%.
FEWEST_LOST = 20  # Fewer could be one patient's lesions.
OTHER_TISSUE = "it lacks the markers of its region in the reference"

MOST_NOISE = 8.0  # Times a member's.
LEAST_NOISE = 0.65  # New samples stay above 0.7. The hidden factors know a member's own noise.
LEAST_NOISE_OF_ONE = 0.5  # Of a subject's many samples, one may be quiet by chance.


def likeness(logs: Values, level: Values) -> tuple[Values, Values]:
    """Each row's correlation with the genes' levels, and its slope on them. NaN is left out."""
    own, usual = _centred(logs, level)
    with np.errstate(invalid="ignore", divide="ignore"):
        product, spread = np.nansum(own * usual, axis=1), np.nansum(usual**2, axis=1)
        return product / np.sqrt(spread * np.nansum(own**2, axis=1)), product / spread


def of_members(logs: Values, level: Values) -> tuple[float, float, float]:
    """Their typical correlation with the levels, and the SDs of their likeness and of their log stretch."""
    correlations, slopes = np.nan_to_num(likeness(logs, level))
    typical, alike = float(np.median(correlations)), correlations > 0
    if typical <= LEVELS_TELL:
        return typical, 0, 0
    return typical, correlations.std() / typical, np.log(slopes[alike] / correlations[alike]).std()


def _centred(logs: Values, level: Values) -> tuple[Values, Values]:
    seen = ~np.isnan(logs + level)
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    own, usual = (np.where(seen, part, np.nan).astype(float) for part in (logs, level))
    return own - np.nansum(own, 1, keepdims=True) / count, usual - np.nansum(usual, 1, keepdims=True) / count


def check_levels(study: Study, data: Data, reference: Reference, positions: Codes, exclude: bool) -> None:
    """Stop at another tissue or scale, and note each row's `likeness`: its correlation over a member's."""
    baseline, regions, subjects = reference.fitted.genes.baseline, study.layout.region, study.layout.subject
    levels = np.where(baseline.n[:, positions] > 0, baseline.level[:, positions], np.nan)
    logs = reference.fitted.shared.measurement.to_log(data.values)
    correlations, slopes = np.transpose([likeness(logs, level) for level in levels], (1, 2, 0))
    rows, typical = np.arange(len(regions)), reference.likeness[regions]
    own, tells = correlations[rows, regions], typical > LEVELS_TELL
    study.checks["likeness"] = (own / np.where(tells, typical, np.nan)).astype(np.float32)
    if len(positions) < FEWEST_GENES:
        return
    as_scale = (
        f"The values were read as {study.expression.scale.name!r}; if they are not, pass {option('scale')}."
    )
    for row in np.flatnonzero(tells & study.used):
        name, region, best = study.names(rows == row), regions[row], np.nan_to_num(correlations[row]).argmax()
        leeway = MEMBERS_SD * reference.variety[region]
        unexplained = 1 - own[row] ** 2
        off = unexplained / max(1 - typical[row] ** 2, 1e-6)
        require(
            not (off > FAR_OFF and 1 - correlations[row, best] ** 2 < FAR_BETTER * unexplained),
            f"{name} is labelled {reference.regions[region]!r}, but resembles the reference's "
            f"{reference.regions[best]!r} far more. Check its tissue.",
        )
        require(
            study.checks["likeness"][row] >= min(LEAST_LIKENESS, 1 - leeway[0]),
            f"{name} does not resemble the reference: its correlation with the genes' levels is "
            f"{own[row]:.2f}, and a member's {typical[row]:.2f}. Is it of another tissue or species? "
            f"{as_scale}",
        )
        stretch = slopes[row, region] / study.checks["likeness"][row]
        require(
            SLOPES[0] <= stretch <= SLOPES[1] or abs(np.log(abs(stretch))) <= leeway[1],
            f"{name} seems to be on another scale than the reference: its values span {stretch:.2g} "
            f"times as much. {as_scale}",
        )
        if off > OFF and study.checks["likeness"][row] < CLOSE_LIKENESS:
            layout = with_reads(study.layout, logs, reference.fitted.shared.measurement)
            lost = _lost_markers(logs[row], levels[region], _variance(layout, reference, int(row), positions))
            if lost < max(FEWEST_LOST, MOST_LOST * len(positions)):
                continue
            doubt = (
                f"{name} seems to be of another tissue than the reference: {lost:,} of the "
                f"{len(positions):,} genes compared are over {2**MARKER_LOG2FC:.0f}-fold below its levels, "
                "and far outside its members' range. Check the tissue and the assay."
            )
            if not exclude:
                log.warning(doubt)
                continue
            study.left_out[row] = OTHER_TISSUE  # As in a cohort, a subject's other regions can still be used.
            require(
                study.used[subjects == subjects[row]].any(),
                f"{doubt} If they are right, pass {option('exclude_flagged', False)}.",
            )


def _variance(layout: Layout, reference: Reference, row: int, positions: Codes) -> Values:
    """Of the members about each gene's level, had they this row's depth. Few reads show no loss."""
    baseline, measurement = reference.fitted.genes.baseline, reference.fitted.shared.measurement
    cells = layout.region[row], positions
    level, variance = baseline.level[cells], baseline.rough[cells] + baseline.moved[cells]
    if layout.depth is not None:
        mean, one_read = measurement.reads(level), 1 / layout.depth[row]
    elif layout.one_read is not None:
        mean, one_read = linear(level, measurement.offset), layout.one_read[row]
    else:
        return variance
    counting = PER_LN**2 * mean * one_read / np.exp2(2 * level)
    return np.where(mean < CLEAR_READS * one_read, np.inf, variance + counting)


def _lost_markers(logs: Values, level: Values, variance: Values) -> int:
    """How many genes stand far below their level, by the members' spread and by the sample's own."""
    seen = ~np.isnan(logs + level)
    (own,), (usual,) = _centred(logs[None, seen], level[seen])
    distance = usual - own * usual.std() / own.std()
    least = max(MARKER_LOG2FC, MARKER_OWN_SD * robust_sd(distance)[0])
    return int(np.count_nonzero(distance > np.maximum(least, MARKER_SD * np.sqrt(variance[seen]))))


def check_noise(study: Study, newcomers: Newcomers, reference: Reference) -> Newcomers:
    """Stop at too much noise. A subject with too little gets a member's, and is noted as `seems_member`.

    The reference predicts its own members almost exactly, but for the extreme values that it left out.
    Against so little noise, all of those would be called.
    """
    scores, subject = study.checks["odd_score"], study.layout.subject
    require(
        not (scores > MOST_NOISE).any(),
        f"{study.names(scores > MOST_NOISE)} cannot be judged by this reference: the noise around the "
        f"expected values is {np.fmax.reduce(scores):.0f} times its members'. Check the tissue, the "
        f"assay and {option('scale')}.",
    )
    of_subject = pd.Series(scores).groupby(subject).transform("median").to_numpy()
    is_alone = study.layout.batch < 0  # The others of a batch may rightly predict a sample well.
    quiet = np.unique(subject[(of_subject < LEAST_NOISE) & is_alone | (scores < LEAST_NOISE_OF_ONE)])
    study.checks["seems_member"] = is_member = np.isin(subject, quiet)
    if not len(quiet):
        return newcomers
    log.warning(
        f"The reference predicts {listing(study.cohort.subjects.labels[quiet])} too well: it seems "
        "to hold the same samples. They get a typical member's noise, and their p-values are not calibrated. "
        "Test a member within its cohort, or against a reference without it."
    )
    study.checks["odd_sample"] &= ~is_member
    (seats, placement), shared = newcomers, reference.fitted.shared
    layout, noise, rows = placement.layout, placement.noise, is_member[seats.rows, None]
    spikes = noise.spikes
    if shared.spikes.size:
        none = Spikes(np.zeros_like(spikes), np.ones_like(spikes[:, :1]))
        spikes = np.where(rows, own_deviates(none, shared.spikes, layout), spikes)
    usual = Noise(
        np.where(rows, shared.usual_noise[layout.region], noise.sample),
        np.where(np.isin(seats.subjects, quiet)[:, None], np.float32(shared.usual_subject), noise.subject),
        spikes,
    )
    return Newcomers(seats, placement._replace(noise=usual))
