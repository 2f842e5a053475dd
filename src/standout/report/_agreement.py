"""Which methods make the same calls."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.report._findings import Finding


class Agreement:
    """Two results agree on a call if they have the same gene, subject or tissue, and direction.

    `peers[key]` lists the results that can be compared with `key`, and `shared[key]` is peers x its calls.
    """

    def __init__(self, findings: Sequence[Finding]) -> None:
        callers = [finding for finding in findings if finding.about.makes_calls]
        codes = {finding.key: pd.Index(_codes(finding)) for finding in callers}
        self.peers = {
            finding.key: [other for other in callers if other is not finding and _comparable(finding, other)]
            for finding in callers
        }
        self.shared = {
            key: np.array([codes[key].isin(codes[other.key]) for other in peers], bool).reshape(
                len(peers), len(codes[key])
            )
            for key, peers in self.peers.items()
        }
        self.groups: list[list[Finding]] = []
        for finding in callers:
            if self.peers[finding.key] and not any(finding in group for group in self.groups):
                self.groups.append([finding, *self.peers[finding.key]])

    def count(self, finding: Finding, other: Finding) -> int:
        """The calls that both make."""
        return int(self.shared[finding.key][self.peers[finding.key].index(other)].sum())

    def supported(self, finding: Finding) -> int:
        """The calls that at least one other method makes too."""
        return int(self.shared[finding.key].any(axis=0).sum())


def _comparable(finding: Finding, other: Finding) -> bool:
    if finding.stands_apart or other.stands_apart:
        return False
    return finding.unit == other.unit and finding.labels.equals(other.labels)


def _codes(finding: Finding) -> NDArray[np.intp]:
    return ((finding.positions * len(finding.labels) + finding.units) * 2 + finding.is_up)[: finding.n_calls]
