"""A subject's hits that are co-regulated in the other subjects, and so are one finding."""

import statistics
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FEWEST_GENES = 2
LEAST_CORRELATION = 0.5
MOST_PARTNERS = 8
NEAR_BEST = 0.85  # A partner's correlation, as a share of the best partner's.
EXPLAINED = 0.33  # The share of a hit's change that its partners must predict.


class Kinship(NamedTuple):
    """Codes for each gene's identity, chromosome and family. A code of -1 is equal to no other."""

    gene: NDArray[np.intp]
    chromosome: NDArray[np.intp]
    family: NDArray[np.intp]

    def may_explain(self, genes: NDArray[np.intp], others: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Genes x others. Not a gene's probes; nor, but for its family, what one lesion could move too."""
        gene, chromosome, family = (
            np.where(codes[genes] < 0, -2, codes[genes])[:, None] == codes[others] for codes in self
        )
        return ~gene & (~chromosome | family)


class Samples:
    """Samples x all genes of log2 deviations from each region's mean, zero where missing."""

    def __init__(self, values: NDArray[np.float32]) -> None:
        self.values = values
        self.sums, self.squares = values.sum(axis=0), np.einsum("sg,sg->g", values, values)

    def scaled(self, genes: NDArray[np.intp], is_other: NDArray[np.bool_]) -> NDArray[Any]:
        """These genes, centred and of unit length over the other samples, and zero in the rest."""
        values = self.values[:, genes]
        centred = (values - values[is_other].mean(axis=0)) * is_other[:, None]
        norms = np.linalg.norm(centred, axis=0)
        return centred / np.where(norms > 0, norms, np.inf)

    def norms(self, is_other: NDArray[np.bool_]) -> NDArray[np.float32]:
        """Every gene's length over the other samples, without a pass over them; infinite if constant."""
        own = self.values[~is_other]
        squares = self.squares - (own**2).sum(axis=0) - (self.sums - own.sum(axis=0)) ** 2 / is_other.sum()
        return np.sqrt(np.where(squares > 1e-4 * self.squares, squares, np.inf)).astype(np.float32)


def programmes(
    samples: Samples,
    is_other: NDArray[np.bool_],
    own: NDArray[Any],
    hits: NDArray[np.intp],
    signs: NDArray[Any],
    kinship: Kinship,
) -> list[NDArray[np.intp]]:
    """Groups among one subject's `hits`, each with its most central gene first.

    `own` has the subject's deviation in every gene. Hits join by average linkage on their correlation in the
    other subjects' samples, counted as positive where it agrees with their `signs`. A hit stays in its group
    only if the genes that best follow it in the others, hits or not, have moved with it here.
    """
    scaled = samples.scaled(hits, is_other)
    correlations = (scaled.T @ scaled).astype(float) * np.outer(signs, signs)
    if not (np.triu(correlations, 1) >= LEAST_CORRELATION).any():
        return []
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    tree = linkage(squareform(np.maximum(1 - correlations, 0), checks=False), "average")
    clusters = fcluster(tree, 1 - LEAST_CORRELATION, "distance")
    has_mate = (np.equal.outer(clusters, clusters) & kinship.may_explain(hits, hits)).any(axis=1)
    if not len(joined := np.flatnonzero(has_mate)):
        return []
    norms, groups = samples.norms(is_other), []
    with_all, moved = scaled[:, joined].T @ samples.values / norms, own / norms
    is_explained = [
        _is_explained(hit, row, moved, samples, is_other, kinship)
        for hit, row in zip(hits[joined].tolist(), with_all, strict=True)
    ]
    explained = joined[is_explained]
    for cluster in np.unique(clusters[explained]):
        members = explained[clusters[explained] == cluster]
        if len(np.unique(kinship.gene[hits[members]])) >= FEWEST_GENES:
            # Rounded, so that a pair's order is that of their changes, not of rounding errors.
            centrality = correlations[np.ix_(members, members)].mean(axis=1).round(4)
            groups.append(hits[members[np.argsort(-centrality, kind="stable")]])
    return groups


def _is_explained(
    hit: int,
    correlations: NDArray[Any],
    moved: NDArray[Any],
    samples: Samples,
    is_other: NDArray[np.bool_],
    kinship: Kinship,
) -> bool:
    """Regress the gene on the sum of its partners; here their median counts, as one may be an outlier."""
    strengths = np.abs(correlations)
    partners = np.flatnonzero(strengths >= LEAST_CORRELATION)
    partners = partners[kinship.may_explain(np.array([hit]), partners)[0]]
    if not len(partners) or not moved[hit]:
        return False
    partners = partners[np.argsort(-strengths[partners])[:MOST_PARTNERS]]
    partners = partners[strengths[partners] >= NEAR_BEST * strengths[partners[0]]]
    signs = np.sign(correlations[partners])
    together = samples.scaled(partners, is_other) @ signs
    slope = strengths[partners].sum() / (together @ together)
    return bool(slope * len(signs) * statistics.median(moved[partners] * signs) / moved[hit] >= EXPLAINED)
