"""What the name of a column or row says about whether it is expression."""

import enum
import itertools
import re
from collections import Counter
from collections.abc import Sequence

from standout.io import _vocabulary

_FEWEST_GENES = 20
_MOST_COVARIATES = 20
# As people label a row: "smoker", "pack years", "Dose (mg)". No gene's symbol looks so, but for flies'.
_PHRASE = re.compile(r"(?=.*[a-z]{3})([A-Za-z%#]+([ _.][A-Za-z%]+)+|[A-Za-z ]+ \(.*\))")
_WORD = re.compile(r"[a-z]{3,}")
_CAPITALISED = re.compile(r"[A-Z][a-z]{3,}")
_FEWEST_GENES_FOR_STYLE = 200  # A panel of analytes has Eotaxin beside IL-6.


class Name(enum.Enum):
    FOREIGN = enum.auto()  # Known not to be one: Length among samples, age among genes.
    AMBIGUOUS = enum.auto()  # Known as either: GC.
    ODD = enum.auto()  # An unknown word among codes.
    RARE = enum.auto()  # Numbered, but alone of its kind or under an abbreviation such as SD.
    SERIAL = enum.auto()  # One of a short series before or after the rest: T1vsC, T2vsC.
    PLAIN = enum.auto()  # Says nothing: a word among words.


def stem(name: str) -> str:
    """The letters, which samples of one series share."""
    return re.sub(r"[\W\d_]+", "", name).casefold()


def sample_name_signs(names: Sequence[str]) -> dict[int, Name]:
    """The sign of each name that stands among the samples', but for those numbered like the rest."""
    places = _vocabulary.ends(len(names))
    statistics = {place: _vocabulary.statistic_in(names[place]) for place in places}
    # In a table of tissue means, the means are the samples.
    usual, uses = Counter(statistics.values()).most_common(1)[0]
    usual = usual if uses > 1 and 2 * uses > len(places) else None
    known = {"t", "B", "F"} if {"adj.P.Val", "PValue"}.intersection(names) else set()  # From limma and edgeR.
    known |= {name for name, n in Counter(names).items() if n > 1 and _vocabulary.may_describe_genes(name)}
    signs = {
        place: Name.FOREIGN
        for place in places
        if _vocabulary.describes_genes(names[place])
        or statistics[place] not in (None, usual)
        or names[place] in known
    }
    stems = {place: stem(names[place]) for place in places if place not in signs}
    numbered = {place for place in stems if re.search(r"\d", names[place])}
    stem_uses = Counter(stems[place] for place in numbered)
    are_serial = 2 * sum(stem_uses[stems[place]] > 1 for place in numbered) > len(stems)
    for place in stems:
        name = names[place]
        if _vocabulary.is_sample_id(name) and not _vocabulary.statistic_in(name, or_sample=True):
            continue
        if _vocabulary.statistic_in(name, or_sample=True) and place in numbered:
            signs[place] = Name.RARE  # SD_1 is a rat, or the spread of group 1.
        elif _vocabulary.may_describe_genes(name):
            signs[place] = Name.AMBIGUOUS
        elif _vocabulary.statistic_in(name, or_sample=True):
            signs[place] = Name.FOREIGN if stem_uses else Name.PLAIN
        elif place not in numbered:
            signs[place] = Name.ODD if are_serial and len(numbered) > 2 else Name.PLAIN
        elif stem_uses[stems[place]] == 1 and (are_serial or 2 * len(numbered) <= len(stems)):
            signs[place] = Name.RARE
    # Whatever stands between the other annotations and the samples may be more of them.
    unsigned = [place for place in stems if place not in signs]
    for end in {stems[place] for place in unsigned[:1] + unsigned[-1:]}:
        series = [place for place in unsigned if stems[place] == end]
        if 2 * len(series) < len(stems) and len(series) <= _MOST_COVARIATES:
            signs |= {place: Name.SERIAL for place in series if not _vocabulary.is_sample_id(names[place])}
    return signs


def gene_name_signs(names: Sequence[str]) -> dict[int, Name]:
    """The sign of each name that stands among the genes' and may be something else.

    Covariates and totals come before or after the genes, so a name far from either end is a gene's.
    """
    places = _vocabulary.ends(len(names))
    known = {place for place in places if _vocabulary.describes_samples(names[place])}
    facts = {place for place in known if not _vocabulary.is_also_a_gene(names[place])}
    signs = dict.fromkeys(facts, Name.FOREIGN)
    words = _unlike_genes(names, places) - known
    telling = known | {place for place in words if not names[place].isalpha()}
    reach = min(_MOST_COVARIATES, len(names) // 4)
    for order in (places, places[::-1]):
        # Covariates stand together, so APOE4 between age and sex is one too.
        n_enclosed = max((n for n, place in enumerate(order[:reach], 1) if place in facts), default=0)
        run = [*order[:n_enclosed], *itertools.takewhile((known | words).__contains__, order[n_enclosed:])]
        # A single word after the genes is more often an added gene, such as a reporter, than a covariate.
        if order is places or telling.intersection(run):
            signs |= {place: Name.FOREIGN if place in known else Name.ODD for place in run}
    return dict.fromkeys(_vocabulary.ends(len(names), _MOST_COVARIATES), Name.PLAIN) | signs


def _unlike_genes(names: Sequence[str], places: list[int]) -> set[int]:
    """The words and phrases, where few of the names are such."""
    found = {place for place in places if _PHRASE.fullmatch(names[place]) or _WORD.fullmatch(names[place])}
    n_lower = sum(names[place] != names[place].upper() for place in places)  # All of a mouse's, as Actb.
    if len(names) >= _FEWEST_GENES_FOR_STYLE and 10 * n_lower < len(places):
        found |= {place for place in places if _CAPITALISED.fullmatch(names[place])}
    n_unknown = sum(not _vocabulary.describes_samples(names[place]) for place in found)
    return found if len(names) >= _FEWEST_GENES and 10 * n_unknown <= len(places) else set()
