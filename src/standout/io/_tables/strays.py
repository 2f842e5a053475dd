"""Columns of numbers under unknown names that describe the genes, and are not samples."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from standout._settings import log
from standout.errors import listing, require
from standout.io import _vocabulary
from standout.io._sample_sheets.sample_sheet import SampleSheet
from standout.io._tables.summaries import find_summaries

_FEWEST_GENES = 30
_FEWEST_SAMPLES = 3
_JUDGED_GENES = 1000
_JUDGED_SAMPLES = 50
_AGREEING = 0.6


def find_strays(names: Sequence[str], values: np.ndarray, sheet: SampleSheet | None) -> list[int]:
    """The rows of `values` (columns x genes) that neither their name nor their numbers mark as samples.

    Both signs are needed: a failed array has odd numbers, and "liver" among codes has an odd name.
    """

    def unlisted(places: list[int]) -> list[int]:
        return [place for place in places if not (sheet and sheet.share_listed([names[place]]))]

    # A summary leaves little doubt, so a name need only be a little odd, as "ave1" and "ave2" are.
    summaries = unlisted(find_summaries(values, _named_unlike_samples(names, most_uses=2, shortest=2)))
    _mention([names[place] for place in summaries], "they were computed from the other columns")
    doubted = [place for place in _named_unlike_samples(names) if place not in summaries]
    if not doubted or len(names) - len(summaries) <= _FEWEST_SAMPLES or values.shape[1] < _FEWEST_GENES:
        return summaries
    some = values[:, :: max(1, values.shape[1] // _JUDGED_GENES)]
    peers = np.delete(some, summaries, axis=0)
    is_odd = _unlike_peers(some[doubted], peers[:: max(1, len(peers) // _JUDGED_SAMPLES)])
    strays = unlisted(np.compress(is_odd, doubted).tolist())
    found = [names[place] for place in strays]
    # Where most names are words, odd numbers may still be a tissue's, as in a panel of its markers.
    require(
        not found or sheet or 2 * len(doubted) <= len(peers),
        f"the numbers under {listing(found)} are unlike the other columns'. If they describe the genes, "
        f"pass annotations={','.join(found)!r}; if they are samples, pass annotations='none'.",
    )
    _mention(found, "neither names nor values are like the others'")
    return sorted(summaries + strays)


def _mention(names: list[str], reason: str) -> None:
    if names:
        log.warning(
            f"Not taken as samples, since {reason}: {listing(names)}. "
            "If they are samples, pass annotations='none'."
        )


def mention_odd_names(names: Sequence[str], *, are_samples: bool) -> None:
    """Point out words among codes. Mouse symbols such as Alb are words too."""
    if odd := [name for name in _vocabulary.unlike_the_rest(names) if are_samples or name.islower()]:
        log.warning(f"Read as expression, though named unlike the rest: {listing(odd)}. See annotations=.")


def _named_unlike_samples(names: Sequence[str], most_uses: int = 1, shortest: int = 5) -> list[int]:
    """Names without a digit, and those with rare letters among names that nearly all share theirs."""
    stems = [re.sub(r"[\W\d_]+", "", name).casefold() for name in names]
    uses = Counter(stems)
    is_numbered = 2 * sum(uses[stem] <= most_uses for stem in stems) < len(names)
    rare = {stem for stem in uses if is_numbered and uses[stem] <= most_uses and len(stem) >= shortest}
    return [
        place for place, name in enumerate(names) if not any(map(str.isdigit, name)) or stems[place] in rare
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
