"""An expression matrix as the tissue test reads it: on its own logarithm, whatever the user's was."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.tissue_test import balance, zeros
from standout.model.expression import Expression
from standout.model.labels import Grouping
from standout.model.pseudocount import own_pseudocounts
from standout.model.scale import Block
from standout.numerics.group_mean import group_mean


class Values(NamedTuple):
    """`pseudocounts` is set if each sample has its own. `loading` is the log2 level taken from each."""

    pseudocounts: NDArray[np.float64] | None
    loading: NDArray[np.float64]
    limits: zeros.Limit

    @classmethod
    def of(cls, expression: Expression) -> "Values":
        values = cls(own_pseudocounts(expression), np.zeros(expression.n_samples), zeros.Limit(0.0, 0.0))
        if expression.scale.name == "counts":
            return values._replace(limits=zeros.Limit(1.0, 1.0))
        added = expression.scale.offset if values.pseudocounts is None else values.pseudocounts.max()
        if not added:
            return values
        histogram = expression.sum(lambda block: zeros.histogram(values.linear(block), added))
        return values._replace(limits=zeros.detection_limit(*histogram))

    def linear(self, block: Block) -> NDArray[Any]:
        if self.pseudocounts is None:
            return block.linear()
        return np.maximum(np.exp2(block.log2()) - self.pseudocounts[:, None], 0)

    def logs(self, block: Block) -> NDArray[np.float64]:
        """log2(x + limit), with x rescaled by the loading so that zero stays zero."""
        if not self.limits.general:
            logs = block.log2_at_limits()
            return np.subtract(logs, self.loading[:, None], out=logs)
        return np.log2(self.linear(block) * np.exp2(-self.loading)[:, None] + self.limits.general)

    def evened(self, expression: Expression, units: Grouping) -> "Values":
        """With the replicates of each tissue brought to one level, as depth does for counts."""
        everyone = np.zeros(expression.n_samples, np.intp)
        level = expression.map(lambda block: group_mean(self.logs(block), everyone, 1)[0])
        gauges = balance.strongest(level, expression.n_samples, zeros.log2(4 * self.limits.general))
        if not len(gauges):
            return self
        logs = self.logs(expression.take(gauges))
        return self._replace(loading=balance.loadings(logs - units.mean(logs)[units.codes]))
