"""Which samples the tissue test counts, and whose they are."""

import copy
import dataclasses
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import listing, option
from standout.methods.tissue_test import mislabelled, zeros
from standout.model.expression import Expression
from standout.model.labels import Grouping, grouping
from standout.tl._tissue_values import Values

NO_DONOR = {"unknown", "pool", "pooled", "mixed", "na", "n/a", "none", "not available", "not applicable"}
MOST_GENES, FEWEST_GENES, MOST_VALUES = 4000, 1000, 2**21
CLEAR_READS = 8.0  # In limits of detection.
# With a larger share, in half of the tissues, the labels are in doubt as a whole.
MOST_MISLABELLED = 0.25


def donors_of(adata: AnnData, subject: str | None, units: Grouping) -> Grouping | None:
    """The donors. The default column may be absent, and is not needed without replicates.

    Samples whose label names nobody are each taken as another donor's.
    """
    if subject is None or (subject == "subject" and (subject not in adata.obs or len(units) == adata.n_obs)):
        return None
    donors = grouping(adata, subject, "subject")
    is_unknown = donors.labels.str.strip().str.casefold().isin(NO_DONOR)[donors.codes]
    if is_unknown.all():
        return None
    if is_unknown.any():
        codes = pd.factorize(np.where(is_unknown, -1 - np.arange(adata.n_obs), donors.codes))[0]
        first = np.unique(codes, return_index=True)[1]
        return dataclasses.replace(donors, labels=donors.labels[donors.codes[first]], codes=codes)
    if len(np.unique(units.codes * len(donors) + donors.codes)) == len(units) < adata.n_obs:
        log.info(
            f"Each tissue's samples have one {subject!r}, so they are averaged, and count as no replicates. "
            f"If they are independent, pass {option('subject', None)}."
        )
    return donors


def without(expression: Expression, samples: NDArray[np.bool_]) -> Expression:
    """The same matrix, with these samples missing."""
    if not samples.any():
        return expression
    scale, fewer = expression.scale, copy.copy(expression)
    factors = 1.0 if scale.size_factors is None else scale.size_factors
    fewer.scale = dataclasses.replace(scale, size_factors=np.where(samples, np.nan, factors))
    return fewer


def check_labels(
    adata: AnnData, expression: Expression, units: Grouping, donors: Grouping | None, exclude: bool
) -> tuple[Expression, dict[str, Any]]:
    """The matrix without the replicates that look like another tissue, and the columns that tell of them."""
    if len(units) == adata.n_obs:
        return expression, {}
    n_genes = min(max(MOST_VALUES // adata.n_obs, FEWEST_GENES), MOST_GENES)
    read, genes = Values.of(expression), np.arange(0, adata.n_vars, -(-adata.n_vars // n_genes))
    compared, found, is_its_own = mislabelled.compare(
        read.logs(expression.take(genes)),
        zeros.log2(CLEAR_READS * read.limits.general),
        units.codes,
        np.arange(adata.n_obs) if donors is None else donors.codes,
    )
    flagged = found >= 0
    are_few = flagged.mean() <= MOST_MISLABELLED or len(np.unique(units.codes[flagged])) < len(units) / 2
    is_sure = is_its_own & are_few
    if is_sure.any():
        log.warning(
            f"Samples that look like another tissue are {'left out' if exclude else 'kept'}: "
            f"{listing(adata.obs_names[is_sure])}, which resemble {listing(units.labels[found[is_sure]])}."
        )
    if (in_doubt := np.isin(units.codes, units.codes[flagged & ~is_sure])).any():
        log.warning(
            f"Replicates disagree, which costs many calls: {listing(adata.obs_names[in_doubt])}. Nothing "
            "says which are sound, so all are kept. Check their labels and quality."
        )
    left_out = is_sure & exclude
    return without(expression, left_out), {
        "compared": compared,
        "resembles": pd.Categorical(np.append(units.labels, "")[found]),
        "left_out": pd.Categorical(np.where(left_out, "it looks like another tissue", "")),
    }
