"""Each subject's sex, from expression and the sample sheet, and where those disagree."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout.methods.genomic.profiles import median, weighted_mean
from standout.methods.genomic.sex import FEMALE, MALE, UNKNOWN, presence, sample_sexes
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.gene_names import find_column
from standout.model.sex_genes import STRONG_Y, SexGenes, sex_genes

LABELS = {MALE: "male", FEMALE: "female", UNKNOWN: ""}
WORDS = dict.fromkeys(["m", "male", "man", "men", "boy", "xy"], MALE)
WORDS |= dict.fromkeys(["f", "female", "woman", "women", "girl", "xx", "w"], FEMALE)
EXPRESSED_GENES = 12_000  # About as many as a tissue expresses.
LEVEL_GENES = 1000
FEWEST_LEVEL_GENES = 50

BOTH = "XIST together with Y genes"
NEITHER = "neither XIST nor Y genes"
MISMATCH = "differs from the recorded sex"
DISCORDANT = "differs from the subject's other samples"


class Sexes(NamedTuple):
    """`subjects` has each subject's code. The rest are for samples: what expression and the sheet say.

    `findings` are short phrases, joined by "; ", and empty where all agrees.
    """

    genes: SexGenes
    subjects: NDArray[np.int8]
    samples: NDArray[np.int8]
    recorded: NDArray[np.int8]
    findings: NDArray[np.object_]


def infer_sex(adata: AnnData, cohort: Cohort, expression: Expression) -> Sexes:
    """Expression decides where it is clear, and the sample sheet's column `sex` or `gender` elsewhere."""
    genes, recorded = sex_genes(adata.var), _recorded(adata.obs)
    subjects, n_subjects = cohort.subjects.codes, len(cohort.subjects)

    def vote(ballots: NDArray[Any]) -> NDArray[np.int8]:
        return np.sign(np.bincount(subjects, ballots, n_subjects)).astype(np.int8)

    findings = np.full(adata.n_obs, "", object)
    if not (chosen := np.flatnonzero(genes.is_marker | genes.is_xist)).size:
        return Sexes(genes, vote(recorded), np.zeros_like(recorded), recorded, findings)
    spaced = np.unique(np.linspace(0, adata.n_vars - 1, LEVEL_GENES).astype(np.intp))
    values = expression.take(np.concatenate([chosen, spaced])).log2_at_limits(np.float32)
    regions = cohort.regions.codes
    typical = np.array(
        [_typical(values[regions == r, len(chosen) :], adata.n_vars) for r in range(regions.max() + 1)]
    )
    names = genes.names[chosen]
    by_gene = {
        name: weighted_mean(values[:, np.flatnonzero(names == name)], 1, 1) for name in sorted(set(names))
    }
    markers = pd.DataFrame(by_gene)
    on_y, of_xist = markers.drop(columns="XIST", errors="ignore"), markers.filter(["XIST"])
    samples, y, xist = sample_sexes(
        presence(on_y.to_numpy(float), on_y.columns.isin(STRONG_Y), regions, typical),
        presence(of_xist.to_numpy(float), np.ones(of_xist.shape[1], bool), regions, typical),
    )

    # XIST alone does not overrule the sheet by its absence: tumours and cell lines of women often lose it.
    is_sure = (y.is_sure | (xist.is_sure & (xist.state == 1))) & (samples != UNKNOWN)
    inferred = np.where(vote(is_sure) > 0, vote(samples), UNKNOWN)
    sexes = np.select(
        [inferred != UNKNOWN, vote(recorded) != UNKNOWN], [inferred, vote(recorded)], vote(samples)
    )
    has_split = vote(is_sure) > 0
    has_several = (vote(samples == MALE) > 0) & (vote(samples == FEMALE) > 0) & has_split
    either = y.is_sure | xist.is_sure
    lacks_both = either & (y.state == 0) & (xist.state == 0)
    flags = {
        BOTH: either & (y.state == 1) & (xist.state == 1),
        NEITHER: lacks_both & (vote(np.where(lacks_both, 1, -1)) > 0)[subjects],
        MISMATCH: is_sure & (recorded == -samples),
        DISCORDANT: has_several[subjects] & (samples != UNKNOWN) & (samples != inferred[subjects]),
    }
    findings[:] = ["; ".join(np.compress(row, list(flags))) for row in np.transpose(list(flags.values()))]
    return Sexes(genes, sexes.astype(np.int8), samples, recorded, findings)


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
