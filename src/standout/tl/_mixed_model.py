"""The REML fit on its own."""

from typing import Any

from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import SUBJECTS, document
from standout.methods.published import mixed_model as method
from standout.model.design import Cohort
from standout.model.expression import Expression
from standout.model.scale import Block
from standout.model.store import Result, store


@document(SUBJECTS)
def mixed_model(
    adata: AnnData,
    *,
    subject: str = "subject",
    region: str = "region",
    group: str | None = None,
    reference: str | None = None,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "mixed_model",
) -> None:
    """Fit each gene's log2 values as a region mean plus a random subject effect, by REML.

    Parameters
    ----------
    adata
    subject
    region
    group
        The column of `obs` that parts cases from controls. With it, only the controls are fitted.
    reference
    layer
    scale
    key_added

    Notes
    -----
    `var` gains `<key>_subject_var`, `<key>_residual_var`, and `<key>_mean_1`, `<key>_mean_2`, ... for the
    regions in the order of `uns[key]["regions"]`. No calls are made.

    References
    ----------
    ernst2008

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.mixed_model(adata)
    >>> fit = so.get.genes(adata, "mixed_model")
    """
    cohort = Cohort(adata, subject=subject, region=region, group=group, reference=reference)
    cohort.require_regions("The mixed model")
    expression = Expression(adata, layer=layer, scale=scale)
    fitted = slice(None) if cohort.is_reference.all() else cohort.is_reference

    def fit(block: Block) -> tuple[NDArray[Any], ...]:
        model = method.mixed_model(cohort.cube(block.log2())[fitted])
        return model.subject_var[0], model.residual_var[0], model.means[0], model.status[0]

    subject_var, residual_var, means, status = expression.map(fit)
    genes = {"subject_var": subject_var, "residual_var": residual_var}
    genes |= {f"mean_{number}": mean for number, mean in enumerate(means, start=1)}
    store(
        adata,
        key_added,
        Result(status, genes=genes, summary={"regions": cohort.regions.labels}, rank_by=("-subject_var",)),
        method="mixed_model",
        units=cohort.subjects,
        expression=expression,
        parameters=cohort.parameters,
    )
