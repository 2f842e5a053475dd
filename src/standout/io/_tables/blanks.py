"""Whether empty cells are missing values, or stand for no expression."""

import numpy as np

from standout.errors import option, require

_JUDGED_GENES = 5000
_FEWEST_GENES = 5
_HIGHEST_LOG = 50
_LOWEST_INTENSITY = 5000


def require_missing_at_random(values: np.ndarray) -> None:
    """Stop where a linear matrix (samples x genes) looks as if zeros and low values had been blanked.

    Such a matrix has no zero, and genes that are blank in most samples but not in all. Those would go
    untested, though they are the most selective.
    """
    some = values[:, :: 1 + values.shape[1] // _JUDGED_GENES]
    blank = np.isnan(some)
    if not blank.any() or (some <= 0).any():
        return
    known = some[~blank]
    if not known.size or known.max() < _HIGHEST_LOG or np.median(known) > _LOWEST_INTENSITY:
        return
    from scipy.special import bdtrc

    blank = blank[~blank.all(axis=1)][:, ~blank.all(axis=0)]
    n_samples, n_genes = blank.shape
    n_patchy = np.count_nonzero(blank.sum(axis=0) > n_samples // 2)
    by_chance = n_genes * bdtrc(n_samples // 2, n_samples, blank.mean())
    spread = 3 * np.sqrt(by_chance) + _FEWEST_GENES
    require(
        n_patchy < by_chance + spread,
        "it has no zeros, and many genes are blank in most samples. If blanks mean no expression, or less "
        f"than a cut-off, pass {option('blanks', 'zero')}; if they were not measured, "
        f"{option('blanks', 'missing')}.",
    )
