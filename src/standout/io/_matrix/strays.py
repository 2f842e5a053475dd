"""Columns of numbers under unknown names that describe the genes, and are not samples."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from standout._settings import log
from standout.errors import listing, require
from standout.io import _vocabulary
from standout.io._sheets.sample_sheet import SampleSheet

_FEWEST_GENES = 30
_FEWEST_SAMPLES = 3
_JUDGED_GENES = 1000
_JUDGED_SAMPLES = 50
_AGREEING = 0.6


def find_strays(names: Sequence[str], values: np.ndarray, sheet: SampleSheet | None) -> list[int]:
    """The rows of `values` (columns x genes) that neither their name nor their numbers mark as samples.

    Both signs are needed: a failed array has odd numbers, and "liver" among codes has an odd name. Where most
    names are words, odd numbers may still be a tissue's, as in a panel of its markers, so the user must say.
    """
    doubted = _named_unlike_samples(names)
    if not doubted or len(names) <= _FEWEST_SAMPLES or values.shape[1] < _FEWEST_GENES:
        return []
    some = values[:, :: max(1, values.shape[1] // _JUDGED_GENES)]
    is_odd = _unlike_peers(some[doubted], some[:: max(1, len(some) // _JUDGED_SAMPLES)])
    strays = [place for place, odd in zip(doubted, is_odd, strict=True) if odd]
    strays = [place for place in strays if not (sheet and sheet.share_listed([names[place]]))]
    if found := [names[place] for place in strays]:
        require(
            sheet or 2 * len(doubted) <= len(names),
            f"the numbers under {listing(found)} are unlike the other columns'. If they describe the genes, "
            f"pass annotations={','.join(found)!r}; if they are samples, pass annotations='none'.",
        )
        log.warning(
            f"Not taken as samples, since neither names nor values are like the others': {listing(found)}. "
            "If they are samples, pass annotations='none'."
        )
    return strays


def mention_odd_names(names: Sequence[str], *, are_samples: bool) -> None:
    """Point out words among codes. Mouse symbols such as Alb are words too."""
    if odd := [name for name in _vocabulary.unlike_the_rest(names) if are_samples or name.islower()]:
        log.warning(f"Read as expression, though named unlike the rest: {listing(odd)}. See annotations=.")


def _named_unlike_samples(names: Sequence[str]) -> list[int]:
    """Names without a digit, and lone patterns among names that nearly all share theirs."""
    stems = [re.sub(r"[\W\d_]+", "", name).casefold() for name in names]
    uses = Counter(stems)
    is_numbered = 2 * sum(uses[stem] == 1 for stem in stems) < len(names)
    return [
        place
        for place, (name, stem) in enumerate(zip(names, stems, strict=True))
        if not any(map(str.isdigit, name)) or (is_numbered and uses[stem] == 1 and len(stem) > 4)
    ]


def _unlike_peers(judged: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """Whether each row is at another level than the samples, and ignores the order of their genes."""
    columns, samples = pd.DataFrame(judged.T), pd.DataFrame(peers.T)
    ranks = samples.rank(pct=True)
    usual = ranks.median(axis=1)
    with np.errstate(all="ignore"):  # A constant column has no correlation, and so stays a sample.
        typical, own = ranks.corrwith(usual).median(), columns.rank().corrwith(usual)
    middle = columns.median()
    outside = (middle > samples.max().median()) | (middle < samples.min().median())
    lower, upper = samples.quantile([0.25, 0.75]).median(axis=1)
    spread = columns.quantile(0.9) - columns.quantile(0.1)
    usual_spread = (samples.quantile(0.9) - samples.quantile(0.1)).median()
    shifted = ~middle.between(lower, upper) | ~spread.between(usual_spread / 3, usual_spread * 3)
    # The consensus includes each sample, which lends it some agreement even in pure noise.
    astray = (typical > _AGREEING + 1 / len(peers)) & (own < typical / 2)
    return ((outside & (own < _AGREEING)) | (shifted & astray)).to_numpy()
