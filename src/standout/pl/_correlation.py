"""How alike the samples are, before and after correction."""

import numpy as np
from anndata import AnnData
from matplotlib import colormaps
from matplotlib.axes import Axes

from standout import get
from standout._docs import PLOTS, document
from standout.errors import listing, require, require_choice
from standout.pl import _choose, _style

MOST_SAMPLES = 3000
MOST_NAMED = 45
TITLES = {
    "both": "Before (below) and after correction",
    "before": "Before correction",
    "after": "After correction",
}


@document(PLOTS)
def correlation(
    adata: AnnData,
    *,
    key: str | None = None,
    stage: str = "both",
    region: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the correlation of samples before and after covariates and hidden factors are removed.

    Samples are in order of region. Within a region, those that were alike before correction stand together.

    Parameters
    ----------
    adata
    key
    stage
        "before", "after", or "both", which has before below the diagonal and after above it.
    region
        Show this region alone.
    ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> ax = so.pl.correlation(adata)
    """
    require_choice("stage", stage, TITLES)
    about = _choose.result(
        adata, key, lambda about: about.traits.is_subject_test, "a result of so.tl.subject_outliers"
    )
    samples, sketches = get.samples(adata, about.key), get.sketches(adata, about.key)
    before, after = (sketches[name].to_numpy() for name in ("before", "after"))
    regions = samples["region"].cat
    require(
        region is None or str(region) in regions.categories,
        f"There is no region {region!r}; choose from {listing(regions.categories, 12)}.",
    )
    wanted = region is None or (samples["region"] == str(region)).to_numpy()
    kept = np.flatnonzero(wanted & (before.std(axis=1) > 0) & (after.std(axis=1) > 0))
    require(len(kept) > 1, "Fewer than two of these samples were tested.")
    require(len(kept) <= MOST_SAMPLES, f"{len(kept):,} samples are too many to see. Choose one with region=.")
    codes = regions.codes.to_numpy()[kept]
    blocks = {regions.categories[code]: kept[codes == code] for code in np.unique(codes)}
    order = np.concatenate([rows[np.argsort(_main_axis(before[rows]))] for rows in blocks.values()])
    stages = ("before", "after") if stage == "both" else (stage,)
    found = [np.corrcoef(sketches[name].to_numpy()[order], dtype=np.float32) for name in stages]
    shown = np.where(np.tri(len(order), dtype=bool), found[0], found[-1])
    np.fill_diagonal(shown, np.nan)

    ax = _style.prepared(ax, 6.2, 4.9)
    colours = colormaps["RdBu_r"].with_extremes(bad=_style.GREY)
    image = ax.imshow(shown, colours, vmin=-1, vmax=1, aspect="auto", interpolation_stage="data")
    _style.colour_bar(ax, image, "correlation")
    _name_samples(
        ax, samples["subject"].iloc[order].tolist(), {name: len(rows) for name, rows in blocks.items()}
    )
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    _style.entitle(ax, TITLES[stage])
    return ax


def _main_axis(rows: np.ndarray) -> np.ndarray:
    return np.linalg.svd(rows - rows.mean(axis=1, keepdims=True), full_matrices=False)[0][:, 0]


def _name_samples(ax: Axes, subjects: list[str], sizes: dict[str, int]) -> None:
    """Columns by region, and rows by subject where there is room."""
    edges = np.cumsum([0, *sizes.values()]) - 0.5
    for edge in edges[1:-1]:
        ax.axhline(edge, color=_style.INK, lw=0.4)
        ax.axvline(edge, color=_style.INK, lw=0.4)
    if len(sizes) > 1:
        for axis in (ax.xaxis, ax.yaxis):
            _style.name_ticks(ax, axis, sizes, (edges[:-1] + edges[1:]) / 2)
    else:
        ax.set(xticks=[], yticks=[], xlabel=f"{len(subjects):,} samples")
    if len(subjects) <= MOST_NAMED:
        _style.name_ticks(ax, ax.yaxis, subjects)
