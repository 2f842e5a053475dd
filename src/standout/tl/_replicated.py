"""The tissue tests that need replicates."""

import numpy as np
from anndata import AnnData

from standout._docs import TISSUES, document
from standout.errors import UnsuitableDesignError, option, require, require_count_or_share, require_fdr
from standout.methods.comparators import anova as anova_method
from standout.methods.comparators import tukey as tukey_method
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.labels import Grouping
from standout.model.scale import Block
from standout.model.store import Result, store
from standout.numerics.fdr import adjust
from standout.numerics.replicates import Replicates, summarise


@document(TISSUES)
def anova(
    adata: AnnData,
    *,
    region: str | None = "region",
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "anova",
) -> None:
    """Test whether each gene differs between tissues at all. It ranks genes, and names no tissue.

    Parameters
    ----------
    adata
    region
        The column of `obs` that names each sample's tissue. Some tissues must have replicates.
    layer
    scale
    key_added

    Notes
    -----
    `var` gains `<key>_score` (F), `<key>_r_squared`, `<key>_pvalues` and `<key>_qvalues`.

    References
    ----------
    benjamini1995

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.anova(adata)
    >>> hits = so.get.hits(adata, "anova")
    """
    units = _replicated_tissues(adata, region, "ANOVA")
    expression = Expression(adata, layer=layer, scale=scale)
    found = expression.map(lambda block: anova_method.anova(_replicates(block, units).pooled()))
    genes = {"score": found.score, "r_squared": found.r_squared, "pvalues": found.pvalues}
    result = Result(found.status, genes={**genes, "qvalues": adjust(found.pvalues)})
    parameters = {"region": units.column}
    store(adata, key_added, result, method="anova", units=units, expression=expression, parameters=parameters)


@document(TISSUES)
def tukey(
    adata: AnnData,
    *,
    region: str | None = "region",
    exceptions: float = 0.1,
    fdr: float = 0.05,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "tukey",
) -> None:
    """Call a tissue that differs, in one direction, from all but a few others by the Tukey-Kramer test.

    Parameters
    ----------
    adata
    region
        The column of `obs` that names each sample's tissue. Some tissues must have replicates.
    exceptions
        How many others it need not differ from: a count, or below 1 a share of them, rounded down.
    fdr
        The false discovery rate, over the genes of each tissue.
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls`, `<key>_log2fc`, `<key>_score`, `<key>_pvalues` and `<key>_qvalues`.

    The test is on log2 values, assumes one variance for all tissues, and takes every sample as an independent
    replicate. Two tissues with the means m and m', from n and n' replicates, have q = (m - m') / sqrt(v (1 /
    n + 1 / n') / 2), where v is the variance within tissues. A tissue's score is the weakest q that its call
    needs, and its p-value is that pair's, as in R's `TukeyHSD`. `log2fc` is its distance from the median
    tissue. With k tissues, at most (k - 2) / 2 exceptions apply.

    The rule for a selective tissue is standout's reading of the abstract of Liang et al.

    References
    ----------
    liang2006

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tukey(adata, exceptions=0)
    >>> hits = so.get.hits(adata, "tukey")
    """
    require_fdr(fdr)
    require_count_or_share("exceptions", exceptions, "tissues")
    units = _replicated_tissues(adata, region, "The Tukey-Kramer test")
    allowed = int(exceptions if exceptions >= 1 else round(exceptions * (len(units) - 1), 9))
    most = tukey_method.most_exceptions(len(units))
    require(allowed <= most, f"With {len(units)} tissues, exceptions can be at most {most}, not {allowed}.")
    expression = Expression(adata, layer=layer, scale=scale)

    found = expression.map(lambda block: tukey_method.tukey(_replicates(block, units), allowed))
    qvalues = found.pvalues.copy()
    for row in qvalues:
        candidates = row < 1
        row[candidates] = adjust(row[candidates], n_tests=int((row <= 1).sum()))
    calls = np.where(qvalues <= fdr, np.sign(found.score), 0).astype(np.int8)
    cells = {"log2fc": found.log2fc, "score": found.score, "pvalues": found.pvalues, "qvalues": qvalues}
    result = Result(found.status, calls, cells=cells, summary={"exceptions": allowed})
    parameters = {"region": units.column, "exceptions": exceptions, "fdr": fdr}
    store(adata, key_added, result, method="tukey", units=units, expression=expression, parameters=parameters)


def _replicated_tissues(adata: AnnData, region: str | None, method: str) -> Grouping:
    units = tissues(adata, region)
    if len(units) == adata.n_obs:
        raise UnsuitableDesignError(
            f"{method} needs replicates, but each of the {len(units)} tissues has one sample. "
            f"Name the column of tissues with {option('region')}, or use tissue_outliers."
        )
    return units


def _replicates(block: Block, units: Grouping) -> Replicates:
    exact = np.float32 if block.raw.dtype == np.float32 and block.scale.name == "log2" else np.float64
    return summarise(block.log2(exact), units.codes, len(units))
