"""The few subjects that stand apart from the rest at a gene."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from standout.methods.subject_test.arrays import Values
from standout.numerics.kernel import kernel

LEAST_SHARE = 1e-30  # Stands in for zero.


class Rule(NamedTuple):
    """A group is less likely than `chance`, and at most `share` of the subjects. In SDs of the rest, it lies
    `gap` beyond the furthest of them, and `distance` from their centre.
    """

    chance: float
    gap: float
    distance: float
    share: float


class Group(NamedTuple):
    """For each gene. Its members are the squares above `edge`, the middle of the gap: infinite if none."""

    edge: Values
    size: Values
    log_chance: Values


def log_chance(n: Values, k: Values, rest_share: Values, df: Values) -> Values:
    """A bound on the chance that some k of n Gaussian values share a shift that leaves `rest_share` of the
    sum of squares, on `df` degrees of freedom: C(n, k) rest_share^(df / 2).
    """
    log_choose = -np.log(n + 1) - betaln(np.maximum(n - k, 0) + 1, k + 1)
    return log_choose + df / 2 * np.log(np.maximum(rest_share, LEAST_SHARE))


def apart(squares: Values, n: Values, df: Values, prior: Values, prior_df: Values, rule: Rule) -> Group:
    """For each gene, the most of its largest `squares` that a gap parts from the rest, beyond chance.

    `squares` are subjects x genes, zero for all but `n` subjects, and have `df` degrees of freedom.
    The rest's variance is drawn towards `prior`.
    """
    ordered = np.array(squares.T, np.float32, order="C")
    ordered.sort(axis=1)
    most = np.maximum(n * rule.share, 1)
    each = df / np.maximum(n, 1)  # Of a degree of freedom, for each square.
    per_gene = np.array(np.broadcast_arrays(most, each, prior * prior_df, df + prior_df), np.float32)
    shares = np.zeros((len(ordered), min(int(per_gene[0].max(initial=1)), len(squares) - 1)), np.float32)
    _rest_shares(ordered, per_gene, np.float32(rule.gap), np.float32(rule.distance), shares)

    genes, k = np.divmod(np.flatnonzero(shares > 0), max(shares.shape[1], 1))
    chances = log_chance(n[genes], k + 1, shares[genes, k], per_gene[3, genes] - k - 1)
    unlikely = chances < np.log(rule.chance)
    size, least = np.zeros((2, len(ordered)), np.float32)
    np.maximum.at(size, genes[unlikely], k[unlikely] + 1)
    np.minimum.at(least, genes[unlikely], chances[unlikely])
    edge, genes = np.full_like(size, np.inf), np.flatnonzero(size)
    nearest = -size[genes].astype(np.intp)
    edge[genes] = ((np.sqrt(ordered[genes, nearest]) + np.sqrt(ordered[genes, nearest - 1])) / 2) ** 2
    return Group(edge, size, least)


@kernel
def _rest_shares(
    ordered: Values, per_gene: Values, gap: np.float32, distance: np.float32, shares: Values
) -> None:
    """Genes x k, from 1: the rest's share of the sum of squares, where the k largest stand apart."""
    for gene in range(len(ordered)):
        most, each, borrowed, df = per_gene[0, gene], per_gene[1, gene], per_gene[2, gene], per_gene[3, gene]
        total = 0.0
        for place in range(1, ordered.shape[1]):
            k, inner, outer = ordered.shape[1] - place, ordered[gene, place - 1], ordered[gene, place]
            total += inner
            if k <= most and k < df:
                rest = total * each + borrowed
                is_far = outer * (df - k) > distance**2 * rest
                if is_far and (np.sqrt(outer) - np.sqrt(inner)) ** 2 * (df - k) > gap**2 * rest:
                    shares[gene, k - 1] = max(rest / (rest + k * outer), LEAST_SHARE)
