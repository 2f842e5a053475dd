"""Whether empty cells are missing values, or stand for no expression."""

import numpy as np

from standout.errors import option, require
from standout.numerics.order import median

_JUDGED_GENES = 5000
_FEWEST_GENES = 5
_FEWEST_LOGGED_GENES = 1000  # A smaller panel may have a limit for each assay.
_HIGHEST_LOG = 50
_LOWEST_INTENSITY = 5000


def fill_with_zeros(values: np.ndarray) -> None:
    """Zero has no logarithm, so among logarithms that go below 0 the lowest stands for it."""
    blank = np.isnan(values)
    low, high = (end.reduce(values, axis=None, initial=0) for end in (np.fmin, np.fmax))
    values[blank] = low if high < _HIGHEST_LOG else 0


def require_missing_at_random(values: np.ndarray) -> None:
    """Stop where a matrix (samples x genes) looks as if zeros and low values had been blanked.

    Such a matrix has genes that are blank in most samples but not in all. Those would go untested, though
    they are the most selective.
    """
    some = values[:, :: 1 + values.shape[1] // _JUDGED_GENES]
    blank = np.isnan(some)
    if not blank.any() or blank.all():
        return
    some = some[~blank.all(axis=1)][:, ~blank.all(axis=0)]
    blank = np.isnan(some)
    n_samples, n_genes = blank.shape
    is_patchy = blank.sum(axis=0) > n_samples // 2
    if not is_patchy.any() or not _lacks_its_zeros(some, is_patchy):
        return
    from scipy.special import bdtrc

    by_chance = n_genes * bdtrc(n_samples // 2, n_samples, blank.mean())
    spread = 3 * np.sqrt(by_chance) + _FEWEST_GENES
    require(
        is_patchy.sum() < by_chance + spread,
        "it has no zeros, and many genes are blank in most samples. If blanks mean no expression, or less "
        f"than a cut-off, pass {option('blanks', 'zero')}; if they were not measured, "
        f"{option('blanks', 'missing')}.",
    )


def _lacks_its_zeros(values: np.ndarray, is_patchy: np.ndarray) -> bool:
    """Linear values without one, or logarithms whose patchy genes are faint, unlike those of ratios."""
    known = values[~np.isnan(values)]
    if known.max() >= _HIGHEST_LOG:
        return bool(known.min() > 0 and np.median(known) <= _LOWEST_INTENSITY)
    if known.min() >= 1 or len(is_patchy) < _FEWEST_LOGGED_GENES or is_patchy.all():
        return False
    levels = median(values)
    return bool(np.median(levels[is_patchy]) < np.quantile(levels[~is_patchy], 0.25))
