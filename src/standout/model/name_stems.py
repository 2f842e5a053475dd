"""Replicates that only their names show, as in gut-1, gut-2, lung-1, lung-2."""

import re
from collections import defaultdict
from collections.abc import Iterable

from standout._settings import log
from standout.errors import listing, option, require

NAME_STEM = "name_stem"  # Stands for a column of obs: each sample's name without its replicate's mark.

_REPLICATE = r"(?:(?:bio(?:logical)?)?[-_. ]?rep(?:licate)?|r)[-_. ]?"
_COUNTED = re.compile(rf"(.+?)(?:[-_. #(]+(?:{_REPLICATE})?|[-_. ]*rep[-_. ]?)(\d{{1,3}})\)?", re.IGNORECASE)
# Also gut1, gutA, gut_a and gut_P07, and P07_gut.
_MARK_LAST = re.compile(r"(.+?)(?:[-_.]+(?:[A-Za-z]|[A-Za-z]*\d+[a-z]?)|(?<=[^\W\d_])\d+|(?<=[a-z]{3})[A-Z])")
_MARK_FIRST = re.compile(r"[A-Za-z]*\d+[-_. ]+(\D.*)")
# And gut_1_male.
_MARK_INSIDE = re.compile(rf"(.+?)[-_. ]+(?:{_REPLICATE})?\d{{1,3}}([-_. ]\D+)", re.IGNORECASE)
_ACCESSION = re.compile(r"(?:GSM|[SED]R[RSX]|SAM[NED]A?)\d{3,}")
# What archives, sequencers and pipelines put around the name that a person chose.
_WRAPPED = re.compile(
    rf"(?:{_ACCESSION.pattern}[-_. ]+)?(.+?)(?:[-_. ]+{_ACCESSION.pattern})?(?:_L00\d)?(?:_R[12]_001)?"
    r"(?:[-_. /]+(?:[FR]PKM|[TC]PM|counts?|reads|sorted|aligned|sortedByCoord|out|bam|quant|CEL|txt|gz))*",
    re.IGNORECASE,
)
_SERIAL_NUMBER = re.compile(r"^S?\d+_|_(S\d+|R1)$")
_NUMBERED_WORD = re.compile(r".*[A-Za-z]{3}\d{1,3}")  # control1, but not CA1.


def _chosen_part(name: str) -> str:
    """A sample's serial number goes only if a replicate's number remains."""
    name = found[1] if (found := _WRAPPED.fullmatch(name)) else name
    shorter = _SERIAL_NUMBER.sub("", name)
    is_marked = _COUNTED.fullmatch(shorter) or (
        name.startswith(shorter) and _NUMBERED_WORD.fullmatch(shorter)
    )
    return shorter if is_marked else name


def name_stem(name: str) -> str:
    if _ACCESSION.fullmatch(chosen := _chosen_part(name)):
        return name
    for pattern in (_COUNTED, _MARK_LAST, _MARK_INSIDE, _MARK_FIRST):
        if found := pattern.fullmatch(chosen):
            return found[1] + (found[2] if pattern is _MARK_INSIDE else "")
    return chosen


def are_replicates(names: Iterable[str], fewest_tissues: int) -> bool:
    """Whether the names count off replicates from 1. Stops where they may: CA1 and CA3 are two regions."""
    groups = defaultdict(list)
    for name in names:
        groups[name_stem(name)].append(name)
    repeated = [group for group in groups.values() if len(group) > 1]
    n_samples, n_repeated = (sum(map(len, side)) for side in (groups.values(), repeated))
    if len(repeated) < 2 or 2 * n_repeated <= n_samples:
        return False
    require(
        all(map(_count_from_one, repeated)) and len(groups) >= fewest_tissues,
        f"Samples such as {listing(repeated[0], 3)} may be replicates. Pass {option('region', NAME_STEM)} to "
        f"take them as the tissues {listing(groups, 4)}, name the tissues in a sample sheet, or pass "
        f"{option('region', None)} if each sample is a tissue.",
    )
    log.info(
        f"Samples such as {listing(repeated[0], 3)} are taken as replicates, of {len(groups)} tissues in "
        f"all. If each is a tissue, pass {option('region', None)}."
    )
    return True


def _count_from_one(names: list[str]) -> bool:
    numbers = sorted(int(found[2]) for name in names if (found := _COUNTED.fullmatch(_chosen_part(name))))
    return numbers in (list(range(len(names))), list(range(1, len(names) + 1)))
