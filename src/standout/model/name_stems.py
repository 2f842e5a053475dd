"""Replicates that only their names show, as in gut-1, gut-2, lung-1, lung-2."""

import re
from collections import defaultdict
from collections.abc import Iterable

from standout._settings import log
from standout.errors import listing, option, require

NAME_STEM = "name_stem"  # Stands for a column of obs: each sample's name without its replicate's mark.

_REPLICATE = r"(?:(?:bio(?:logical)?)?[-_. ]?rep(?:licate)?|r)[-_. ]?"
_COUNTED = re.compile(rf"(.+?)(?:[-_. ]+(?:{_REPLICATE})?|[-_. ]*rep[-_. ]?)(\d{{1,3}})", re.IGNORECASE)
# Also gut1, gut_a and gut_P07, and P07_gut.
_MARK_LAST = re.compile(r"(.+?)(?:[-_.]+(?:[A-Za-z]|[A-Za-z]*\d+[a-z]?)|(?<=[^\W\d_])\d+)")
_MARK_FIRST = re.compile(r"[A-Za-z]*\d+[-_. ]+(\D.*)")


def name_stem(name: str) -> str:
    found = _COUNTED.fullmatch(name) or _MARK_LAST.fullmatch(name) or _MARK_FIRST.fullmatch(name)
    return found[1] if found else name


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
    numbers = sorted(int(found[2]) for name in names if (found := _COUNTED.fullmatch(name)))
    return numbers in (list(range(len(names))), list(range(1, len(names) + 1)))
