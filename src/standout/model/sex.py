"""Each subject's sex, from expression and the sample sheet, and where those disagree."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout.methods.genomic import sex as method
from standout.methods.genomic.profiles import weighted_mean
from standout.methods.genomic.sex import FEMALE, MALE, UNKNOWN
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.gene_names import find_column
from standout.model.sex_genes import STRONG_Y, SexGenes, sex_genes
from standout.numerics.order import median

LABELS = {MALE: "male", FEMALE: "female", UNKNOWN: ""}
WORDS = dict.fromkeys(["m", "male", "man", "men", "boy", "xy"], MALE)
WORDS |= dict.fromkeys(["f", "female", "woman", "women", "girl", "xx", "w"], FEMALE)
EXPRESSED_GENES = 12_000  # About as many as a tissue expresses.
LEVEL_GENES = 1000
FEWEST_LEVEL_GENES = 50
FEWEST_READS = 20  # Expected of a marker that is on, for none to mean that it is off.

# From markers, and which are XIST, to samples x markers of their log2 level when on; NaN where unknown.
Levels = Callable[[NDArray[np.intp], NDArray[np.bool_]], NDArray[Any]]

BOTH = "XIST together with Y genes"
NEITHER = "neither XIST nor Y genes"
DOUBLED = "twice the usual expression of Y genes"
MISMATCH = "differs from the recorded sex"
DISCORDANT = "differs from the subject's other samples"


class Sexes(NamedTuple):
    """`subjects` has each subject's code, and the rest are for samples.

    `samples` is the sex to judge each by: its subject's, MALE_WITH_XIST, or UNKNOWN if it shows the other.
    `findings` are short phrases, joined by "; ", and empty where all agrees.
    """

    genes: SexGenes
    subjects: NDArray[np.int8]
    samples: NDArray[np.int8]
    findings: NDArray[np.object_]
    checked: NDArray[np.bool_]  # The samples whose expression is clear enough to overrule the sheet.


class _Evidence(NamedTuple):
    y: method.Presence
    xist: method.Presence
    y_genes: pd.DataFrame
    typical: NDArray[np.float64]


def infer_sex(adata: AnnData, cohort: Cohort, expression: Expression, on: Levels | None = None) -> Sexes:
    """Expression decides where it is clear, and the sample sheet's column `sex` or `gender` elsewhere.

    With `on`, from a saved reference, each sample is judged alone.
    """
    genes, recorded = sex_genes(adata.var), _recorded(adata.obs)
    subjects, n_subjects = cohort.subjects.codes, len(cohort.subjects)

    def vote(ballots: NDArray[Any]) -> NDArray[np.int8]:
        return np.sign(np.bincount(subjects, ballots, n_subjects)).astype(np.int8)

    if not (genes.is_marker | genes.is_xist).any():
        nothing, unchecked = np.full(adata.n_obs, "", object), np.zeros(adata.n_obs, bool)
        return Sexes(genes, vote(recorded), vote(recorded)[subjects], nothing, unchecked)
    y, xist, y_genes, typical = _evidence(genes, cohort.regions.codes, expression, on)
    shown = method.sample_sexes(y, xist)
    # XIST alone does not overrule the sheet by its absence: tumours and cell lines of women often lose it.
    is_sure = (y.is_sure | (xist.is_sure & (xist.state == 1))) & (shown != UNKNOWN)
    inferred = np.where(vote(is_sure) > 0, vote(shown), UNKNOWN)
    sexes = np.select(
        [inferred != UNKNOWN, vote(recorded) != UNKNOWN], [inferred, vote(recorded)], vote(shown)
    )

    has_several = (vote(shown == MALE) > 0) & (vote(shown == FEMALE) > 0) & (vote(is_sure) > 0)
    either = y.is_sure | xist.is_sure
    lacks_both = either & (y.state == 0) & (xist.state == 0)
    flags = {
        BOTH: either & (y.state == 1) & (xist.state == 1),
        NEITHER: lacks_both & (vote(np.where(lacks_both, 1, -1)) > 0)[subjects],
        MISMATCH: is_sure & (recorded == -shown),
        DISCORDANT: has_several[subjects] & (shown != UNKNOWN) & (shown != inferred[subjects]),
    }
    if on is None:
        twice = method.doubled(y_genes.to_numpy(float), shown, cohort.regions.codes)
        flags[DOUBLED] = twice & (vote(np.where(twice, 1, -1)) > 0)[subjects]
        lacking = method.lacking(y_genes.to_numpy(float), shown, cohort.regions.codes, typical)
        for name, lacks in zip(y_genes, lacking.T, strict=True):
            flags[f"lacks {name}"] = (lacks == 1) & (vote(lacks == 0) == 0)[subjects]
    findings = ["; ".join(np.compress(row, list(flags))) for row in np.transpose(list(flags.values()))]
    is_stray = flags[DISCORDANT] & (shown != sexes[subjects])
    samples = np.select([is_stray, flags[BOTH]], [UNKNOWN, method.MALE_WITH_XIST], sexes[subjects])
    return Sexes(genes, sexes.astype(np.int8), samples.astype(np.int8), np.array(findings, object), is_sure)


def _evidence(
    genes: SexGenes, regions: NDArray[np.intp], expression: Expression, on: Levels | None
) -> _Evidence:
    chosen = np.flatnonzero(genes.is_marker | genes.is_xist)
    spaced = np.unique(np.linspace(0, expression.n_genes - 1, LEVEL_GENES).astype(np.intp))
    block = expression.take(np.concatenate([chosen, spaced]))
    values = block.log2_at_limits(np.float32)
    regions = regions if on is None else np.arange(len(regions))
    typical = np.array(
        [_typical(values[regions == r, len(chosen) :], expression.n_genes) for r in range(regions.max() + 1)]
    )

    if block.scale.name == "counts" and block.scale.size_factors is not None:
        # In a shallow sample, such as a few cells' sum, a marker that is on may have no reads; and
        # one read may be a stray.
        level, markers = typical[regions, None], values[:, : len(chosen)]
        if on is None:
            level = np.clip(np.fmax.reduce(markers) - 1, level - method.FAINTEST, level)
        is_shallow = np.exp2(level) * block.scale.size_factors[:, None] < FEWEST_READS
        markers[is_shallow & (block.raw[:, : len(chosen)] < 2)] = np.nan

    def by_gene(of_probes: NDArray[Any], is_xist: bool) -> pd.DataFrame:
        names = genes.names[chosen]
        wanted = sorted(set(names[genes.is_xist[chosen] == is_xist]))
        means = {name: weighted_mean(of_probes[:, np.flatnonzero(names == name)], 1, 1) for name in wanted}
        return pd.DataFrame(means, range(len(of_probes)), dtype=float)

    def judged(markers: pd.DataFrame, is_xist: bool) -> method.Presence:
        is_strong = markers.columns.isin(STRONG_Y) | is_xist
        found = method.presence(markers.to_numpy(), is_strong, regions, typical)
        if on is None:
            return found
        levels = by_gene(on(chosen, genes.is_xist[chosen]), is_xist).to_numpy()
        levels = np.where(levels < typical[:, None] - method.FAINTEST, np.nan, levels)
        if is_xist:  # Some pipelines count no XIST in anyone, so it is off only if the reference has it on.
            found.state[found.state == 0] = np.nan
        return method.against_levels(markers.to_numpy(), levels, found)

    xist, y_genes = judged(by_gene(values, True), True), by_gene(values, False)
    if on is not None:
        return _Evidence(judged(y_genes, False), xist, y_genes, typical)
    is_mute = method.fails_to_part(y_genes.to_numpy(float), xist.state == 0, xist.state == 1)
    y, xist = method.reconciled(judged(y_genes if is_mute.all() else y_genes.loc[:, ~is_mute], False), xist)
    return _Evidence(y, xist, y_genes, typical)


def _recorded(obs: pd.DataFrame) -> NDArray[np.int8]:
    if (column := find_column(obs, ("sex", "gender"))) is None:
        return np.zeros(len(obs), np.int8)
    return np.array([WORDS.get(str(label).strip().casefold(), UNKNOWN) for label in column], np.int8)


def _typical(values: NDArray[Any], n_genes: int) -> float:
    """The median level of the expressed genes; NaN for a small panel, or where every gene is centred."""
    levels = np.sort(median(values))
    levels = levels[~np.isnan(levels)]
    if len(levels) < FEWEST_LEVEL_GENES or levels.std() < 0.5:
        return np.nan
    levels = levels[levels > levels[0]]
    return float(np.median(levels[-max(round(values.shape[1] * EXPRESSED_GENES / n_genes), 1) :]))
