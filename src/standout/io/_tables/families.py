"""Reading headers as a sample and a word, such as S1 and count, and finding the words that samples share."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from standout.io._parsing.layout import Layout
from standout.io._tables.measure_words import is_measure
from standout.io._vocabulary import squeezed

Families = dict[str, dict[str, int]]  # The column of each word and sample.

BARE = "unlabelled"  # The word of a column that has only its sample's name.
_SEPARATOR = re.compile(r"[\s_.:|/(\[-]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=\d)(?=[a-z])")
_TURNS = ("first", "second", "third", "fourth")
_MOST_MEASURES = 20


def full_headers(layout: Layout, columns: list[int]) -> dict[int, str]:
    """Each column's header, joined with another row's measure, or with its turn if the samples repeat."""
    names = layout.names
    rows = [row + [""] * len(names) for row in (names, *layout.column_labels[:2], *layout.preamble[-1:])]
    for measures, samples in itertools.permutations(rows, 2):
        words = {measures[column] for column in columns} - {""}
        if 1 < len(words) < min(len(columns), _MOST_MEASURES) and all(map(is_measure, words)):
            # A merged cell is written once, and empty ones follow.
            parts = (
                pd.Series([row[c] or None for c in columns], dtype=object) for row in (samples, measures)
            )
            joined = [
                f"{sample} {word}" for sample, word in zip(*(part.ffill() for part in parts), strict=True)
            ]
            if len(set(joined)) == len(columns):
                return dict(zip(columns, joined, strict=True))
    uses, seen, headers = Counter(names[column] for column in columns), Counter[str](), {}
    are_blocks = len(uses) < 0.7 * len(columns) and max(uses.values()) <= len(_TURNS)
    for column in columns:
        name = names[column]
        headers[column] = f"{name} {_TURNS[seen[name]]}" if are_blocks and uses[name] > 1 else name
        seen[name] += 1
    return headers


def grids(headers: dict[int, str]) -> Iterator[Families]:
    """The largest sets of words that several samples all have, each as families."""
    for split in _SPLITS:
        families: Families = defaultdict(dict)
        measures_of = defaultdict(list)
        for column, header in headers.items():
            for measure, sample in [(BARE, header), *split(header)]:
                families[measure][sample] = column
                measures_of[sample].append(measure)
        samples_of = defaultdict(list)
        for sample, measures in measures_of.items():
            if 1 < len(set(measures)) <= _MOST_MEASURES:
                samples_of[frozenset(measures)].append(sample)
        sizes = {words: len(words) * len(samples) for words, samples in samples_of.items()}
        for words in sorted(sizes, key=lambda words: -sizes[words])[:8]:
            samples = samples_of[words]
            grid = {
                word: {name: families[word][name] for name in samples} for word in measures_of[samples[0]]
            }
            taken = {column for family in grid.values() for column in family.values()}
            # A sample may lack some of the measures.
            for word in sorted(words - {BARE}, key=len, reverse=True):
                grid[word] |= {name: column for name, column in families[word].items() if column not in taken}
                taken.update(grid[word].values())
            yield grid


def family_of(word: str, headers: dict[int, str]) -> dict[str, int]:
    """The samples and columns that have this word, in any case or punctuation."""
    return {
        sample: column
        for column, header in headers.items()
        for split in _SPLITS
        for found, sample in split(header)
        if squeezed(found) == squeezed(word)
    }


def _word_last(header: str) -> Iterator[tuple[str, str]]:
    for gap in _SEPARATOR.finditer(header):
        sample, word = header[: gap.start()], header[gap.end() :]
        if sample and word:
            yield word.rstrip(")]") if re.search(r"[(\[]", gap[0]) else word, sample
    for hump in _CAMEL_HUMP.finditer(header):
        if len(word := header[hump.end() :]) > 2 and word.isalpha() and is_measure(word):
            yield word, header[: hump.start()]


def _word_first(header: str) -> Iterator[tuple[str, str]]:
    for gap in _SEPARATOR.finditer(header):
        if gap.start() and gap.end() < len(header):
            yield header[: gap.start()], header[gap.end() :]


def _word_inside(header: str) -> Iterator[tuple[str, str]]:
    for before, after in itertools.pairwise(_SEPARATOR.finditer(header)):
        if len(word := header[before.end() : after.start()]) > 2 and word.isalpha() and is_measure(word):
            yield word, header[: before.start()] + header[after.start() :]


_SPLITS = (_word_last, _word_first, _word_inside)
