"""Who carries an allele of a VCF record, and in how many copies."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.io._variants.filters import Filters
from standout.model.gtf import plain_chromosome

_ABSENT = -2  # cyvcf2 pads the shorter genotypes of a record with this; -1 is an allele that was not called.


def carriers(record: Any, allele: int, change: str, filters: Filters) -> Iterator[tuple[int, str, str]]:
    """Each carrier's place among the samples, its zygosity, and its `change`, with CNV settled."""
    fields = record.FORMAT
    calls = record.genotype.array()[:, :-1] if "GT" in fields else None
    copies = _numbers(record, "CN") if change and "CN" in fields else None
    if calls is None and copies is None:  # The record itself is the statement.
        if change != "CNV":
            yield 0, "", change
        return
    found = list(_by_genotype(calls, allele, change) if calls is not None and change != "CNV" else ())
    if copies is not None:
        uncalled = np.ones(len(copies), bool) if calls is None or change == "CNV" else (calls < 0).all(axis=1)
        found += _by_copies(record, copies, uncalled, calls, change)
    quality = _numbers(record, "GQ") if found and "GQ" in fields else None
    verdicts = record.format("FT") if found and "FT" in fields else None
    for carrier in found:
        is_weak = quality is not None and quality[carrier[0]] < filters.min_quality
        if not is_weak and not (verdicts is not None and filters.fails(str(verdicts[carrier[0]]))):
            yield carrier


def _numbers(record: Any, name: str) -> NDArray[np.float64]:
    values = record.format(name)
    if values.dtype.kind in "US":  # A field that the header does not declare.
        return np.array([float(text) if re.fullmatch(r"\d+\.?\d*", text) else np.nan for text in values])
    return np.where(values[:, 0] >= 0, values[:, 0], np.nan)


def _by_genotype(calls: NDArray[np.int16], allele: int, change: str) -> Iterator[tuple[int, str, str]]:
    matches = calls == allele
    for sample in np.flatnonzero(matches.any(axis=1)).tolist():
        ploidy = np.count_nonzero(calls[sample] != _ABSENT)
        is_only = np.count_nonzero(matches[sample]) == ploidy
        yield sample, "hemizygous" if ploidy == 1 else "homozygous" if is_only else "heterozygous", change


def _by_copies(
    record: Any, copies: NDArray[np.float64], among: NDArray[np.bool_], calls: Any, change: str
) -> Iterator[tuple[int, str, str]]:
    # Without a person's sex, one copy of X or Y is no loss, nor is the lack of a Y.
    lowest_normal = {"X": 1, "Y": 0}.get(plain_chromosome(record.CHROM), 2)
    for sample in np.flatnonzero(among & ~np.isnan(copies)).tolist():
        count = round(copies[sample])
        has_two = calls is not None and np.count_nonzero(calls[sample] >= 0) == 2 and calls[sample].any()
        settled = "DUP" if count > 2 else "DEL" if count < (2 if has_two else lowest_normal) else ""
        if settled and change in (settled, "CNV"):
            yield sample, {0: "homozygous", 1: "heterozygous", 3: "heterozygous"}.get(count, ""), settled
