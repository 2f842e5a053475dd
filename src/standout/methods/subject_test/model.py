"""The test of a block of genes, given what was learnt from a sample of all genes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.pooling import Pooled, pool
from standout.methods.subject_test.prediction import Predictor
from standout.methods.subject_test.prior import Prior
from standout.methods.subject_test.residuals import held_out_residuals
from standout.methods.subject_test.scores import Noise, score_samples
from standout.methods.subject_test.signal import prepare
from standout.methods.subject_test.statistic import studentise, within_region
from standout.methods.subject_test.sums import Counts, Mask, Values
from standout.methods.subject_test.tails import on_common_df, position
from standout.numerics.status import Status


class Tested(NamedTuple):
    """position (of t among the bins of `tails`, signed), log2fc, supporting, observed: subjects x genes.

    error and floor_share (see `Statistic`), tied (by zeros or by rounding), status: for each gene.
    """

    position: Values
    log2fc: Values
    supporting: Counts
    observed: Counts
    error: Values
    floor_share: Values
    tied: Mask
    status: NDArray[np.uint8]


class Model(NamedTuple):
    """Everything that the test of one gene takes from the other genes.

    df: a typical gene's degrees of freedom. spikes: how often one region stands out alone, by size.
    """

    layout: Layout
    known: Predictor
    full: Predictor
    noise: Noise
    prior: Prior
    df: float
    spikes: Values

    @np.errstate(divide="ignore", invalid="ignore")
    def test(self, values: Values) -> Tested:
        """`values` are rows x genes: log2, or counts divided by depth."""
        signal = prepare(values, self.layout)
        residuals = held_out_residuals(signal, self.layout, self.known, self.full)
        scores = score_samples(residuals, values, signal, self.layout, self.noise)
        pooled = pool(scores, residuals.suspects, signal.level, self.layout, self.noise)
        t, df, error, floor_share = studentise(
            pooled, residuals.suspects, residuals.replaced, self.layout, self.prior, self.full
        )
        size = on_common_df(t, df, self.df)
        self._limit_to_own_region(size, scores.z, pooled)
        status, untested = signal.status, np.isnan(size).all(0)
        status[untested & (status == Status.TESTED)] = Status.TOO_FEW_REFERENCE_VALUES
        error[untested] = np.nan
        tied = signal.tied | (pooled.sd < self.noise.step)
        count = np.min_scalar_type(-self.layout.n_regions - 1)
        regions = pooled.supporting.astype(count), pooled.observed.astype(count)
        return Tested(
            np.copysign(position(size), t), pooled.log2fc, *regions, error, floor_share, tied, status
        )

    def _limit_to_own_region(self, size: Values, z: Values, pooled: Pooled) -> None:
        """A subject with one region must also stand out within it, since a gene may be far noisier there."""
        alone = pooled.observed == 1
        if self.layout.n_regions == 1 or not alone.any():
            return
        by_region = self.layout.by_region(z)
        alone &= np.count_nonzero(by_region.n, axis=0) > 1
        rows, genes = cells = np.divmod(np.flatnonzero(alone[self.layout.subject] & ~np.isnan(z)), z.shape[1])
        limit = on_common_df(*within_region(z, by_region, cells, pooled, self.layout), self.df)
        tests = self.layout.subject[rows], genes
        size[tests] = np.minimum(size[tests], limit)
