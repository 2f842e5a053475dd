"""The few subjects that stand apart from the rest at a gene."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from standout.methods.subject_test.arrays import Values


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
    return log_choose + df / 2 * np.log(np.maximum(rest_share, 1e-30))


def apart(squares: Values, n: Values, df: Values, prior: Values, prior_df: Values, rule: Rule) -> Group:
    """For each gene the largest group of the k largest `squares` that a gap parts from the rest, and that
    is unlikely.

    `squares` are subjects x genes, zero for all but `n` subjects, and have `df` degrees of freedom.
    The rest's variance is drawn towards `prior`.
    """
    most = max(int(len(squares) * rule.share), 1)
    ordered = np.sort(np.ascontiguousarray(squares.T), axis=1)
    largest = np.ascontiguousarray(ordered[:, : -most - 2 : -1].T)
    share = df / np.maximum(n, 1)  # Of a degree of freedom, for each square.
    rest = np.cumsum(largest[:0:-1], axis=0)[::-1] + ordered[:, : -most - 1].sum(axis=1)
    rest = rest * share + prior * prior_df
    k = np.arange(1, len(rest) + 1, dtype=np.float32)[:, None]
    rest_df = df - k + prior_df
    distance = np.sqrt(largest)
    possible = (distance[:-1] - distance[1:]) ** 2 * rest_df > rule.gap**2 * rest
    possible &= largest[:-1] * rest_df > rule.distance**2 * rest
    possible &= (k <= np.maximum(n * rule.share, 1)) & (rest_df > 0)

    genes = np.flatnonzero(possible.any(axis=0))
    size, found = np.zeros((2, squares.shape[1]), np.float32)
    edge = np.full_like(size, np.inf)
    places, columns = np.nonzero(possible[:, genes])
    cells = places, genes[columns]
    chances = np.zeros((len(rest), len(genes)), np.float32)
    rest_share = rest[cells] / (rest[cells] + (places + 1) * largest[cells])
    chances[places, columns] = log_chance(n[cells[1]], places + 1, rest_share, rest_df[cells])
    unlikely = chances < np.log(rule.chance)
    some = unlikely.any(axis=0)
    genes, last = genes[some], len(rest) - 1 - unlikely[::-1, some].argmax(axis=0)
    size[genes], found[genes] = last + 1, chances.min(axis=0)[some]
    edge[genes] = ((distance[last, genes] + distance[last + 1, genes]) / 2) ** 2
    return Group(edge, size, found)
