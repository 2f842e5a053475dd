"""Finding names in a list that may spell them differently."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from standout.io import _vocabulary
from standout.io._tables.measure_words import split_measure

_ACCESSION = re.compile(r"^(GSM|[SED]R[RX])\d+")
_remembered = functools.lru_cache(2**14)  # The same names are tried against each column of a sheet.


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@_remembered
def _as_r_spells(name: str) -> str:
    return re.sub(r"^x(?=[\d._])", "", re.sub(r"\W", ".", _folded(name)))


@_remembered
def _without_padding(name: str) -> str:
    return re.sub(r"^0*(\d+)$", r"\1", _as_r_spells(re.sub(r"^(\d+)\.0$", r"\1", name)))


@_remembered
def _without_file_parts(name: str) -> str:
    file = _vocabulary.DATA_FILE.fullmatch(name)
    return _without_padding(file[1] if file else name).replace("_", ".")


@_remembered
def _without_measure(name: str) -> str:
    return _without_file_parts(split_measure(name)[0])


def _accession(name: str) -> str:
    return found[0] if (found := _ACCESSION.match(name)) else name


def _submitters_name(name: str) -> str:
    """GEO puts its accession before a file's name, and a title often ends in the sample's own, bracketed."""
    bracketed = re.fullmatch(r".+\[(.+)\]", name)
    return _without_file_parts(bracketed[1] if bracketed else _ACCESSION.sub("", name).lstrip("_-."))


# From strict to loose. A looser spelling is tried only on the names that are still unmatched.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    _folded,
    _as_r_spells,
    _without_padding,
    _without_file_parts,
    _without_measure,
    _accession,
    _submitters_name,
)


def match_names(names: Sequence[str], listed: Sequence[str]) -> np.ndarray:
    """For each name, its position in `listed`, or -1. A spelling that two names share matches neither."""
    found = np.full(len(names), -1)
    unmatched, free = list(range(len(names))), {i for i, name in enumerate(listed) if name}
    if 1 not in Counter(listed).values():
        return found
    for spelling in _SPELLINGS:
        if not unmatched or not free:
            break
        ours, theirs = {i: spelling(names[i]) for i in unmatched}, {i: spelling(listed[i]) for i in free}
        our_uses, their_uses = Counter(ours.values()), Counter(theirs.values())
        places = {key: i for i, key in theirs.items() if key and our_uses[key] == their_uses[key] == 1}
        found[unmatched] = [places.get(key, -1) for key in ours.values()]
        unmatched, free = [i for i in unmatched if found[i] < 0], free - set(places.values())
    return found
