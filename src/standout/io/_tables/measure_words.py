"""What tools call the things that they measure in a sample."""

import functools
import re
from collections.abc import Sequence

from standout.errors import StandoutError, listing, option, require
from standout.io._vocabulary import squeezed

_CT = r"c[tq\N{CYRILLIC SMALL LETTER TE}]"  # Applied Biosystems spell it so.
# From the most to the least preferred, each with its scale.
_EXPRESSION = (
    (r"(pg|genes?)?(max)?lfq(intensity)?", "intensity"),
    (r"abundances?normali[sz]ed|norm(ali[sz]ed)?(abundance|intensity)|pgquantity", None),
    (r"(razor)?intensity", "intensity"),  # Counts beside intensities are of spectra.
    (r"ibaq|(total|unique)intensity", "intensity"),
    (r"ntpm|ncpm", "linear"),  # The Human Protein Atlas gives counts only to show the depth.
    (r"(raw|expected|est|estimated)?(read|gene|fragment)?counts?|(raw|num)?reads|unstranded", "counts"),
    (r"tpm(unstranded)?", "linear"),
    (r"ptpm|cpm|rpm|[fr]pkm(unstranded)?", "linear"),
    (r"norm(ali[sz]ed)?(read)?counts?", "linear"),
    (r"npx", "log2"),
    (rf"{_CT}(value)?", "ct"),
    (rf"{_CT}(mean|avg|average)|(mean|avg|average){_CT}", "ct"),
    (rf"(mean)?(d|delta|\N{{GREEK SMALL LETTER DELTA}}){{1,2}}{_CT}(mean|value)?", "ct"),
    (r"(avg)?signal|abundances?|expression|expr|quantity|conc(entration)?|area", None),
    (r"values?|mean|avg|average|median", None),
)
_COMPANION = (
    r"(fpkm|c[tq]|bead|array)?(sd|se|sem|std|stdev|stderr|err|error|cv|var|variance|conf(lo|hi)|(95)?(ci)?(lower|upper)(ci|bound|limit)?(95)?)"
    r"|(detection)?[pq](val|value)?|padj|fdr|z(score)?|ci(lo|hi|low|high)|[ul]?lo[dq]|(avg)?nbeads|narrays"
    r"|(razor)?(unique|total)?(peptides?|psms?|spectra|spectralcount|msmscount)|(sequence)?cov(erage)?"
    r"|stranded(first|second)|fpkmuq(unstranded)?|isopct|eff(ective)?length"
)
_LOGGED = re.compile(r"(log(2|10)?|ln)?(.*)")


@functools.lru_cache(maxsize=2**12)
def preference(measure: str) -> int | None:
    """A measure of expression's rank, from 0, or None for any other word."""
    word = _LOGGED.sub(r"\3", squeezed(measure), count=1)
    return next((rank for rank, (words, _) in enumerate(_EXPRESSION) if re.fullmatch(words, word)), None)


@functools.lru_cache(maxsize=2**12)
def is_measure(word: str) -> bool:
    """Whether a word names expression or something that comes with it, such as its error."""
    return preference(word) is not None or re.fullmatch(_COMPANION, squeezed(word)) is not None


def split_measure(name: str) -> tuple[str, str]:
    """The sample and the measure of S1_TPM or "LFQ intensity S1"; or the whole name, and nothing."""
    splits = [(name[: gap.start()], name[gap.end() :]) for gap in re.finditer(r"[\s_.:]+", name)]
    splits += [(sample, word) for word, sample in reversed(splits)]
    found = (split for split in splits if len(split[1]) > 2 and preference(split[1]) is not None)
    return next(found, (name, ""))


def scale_of(measure: str) -> str | None:
    return next((scale for words, scale in _EXPRESSION if re.fullmatch(words, squeezed(measure))), None)


def choose_measure(measures: Sequence[str], wanted: str | None, default: str | None = None) -> str:
    """The measure that the user wants, else a format's `default`, else the best known. Stops if unclear."""
    if wanted is not None:
        found = [m for m in measures if m == wanted] or [
            m for m in measures if squeezed(m) == squeezed(wanted)
        ]
        require(found, f"it has no measure {wanted!r}. Its measures are {listing(measures, 12)}.")
        return found[0]
    if default is not None or len(measures) == 1:
        return default or measures[0]
    ranks = {measure: rank for measure in measures if (rank := preference(measure)) is not None}
    best = [measure for measure in ranks if ranks[measure] == min(ranks.values())]
    if len(best) != 1:
        raise StandoutError(
            f"it has several measures for each sample: {listing(measures, 12)}. Pass the one to analyse, as "
            f"in {option('measure', (best or measures)[0])}, or {option('measure', 'none')} if each column "
            "is a sample of its own."
        )
    return best[0]
