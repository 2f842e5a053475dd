"""The one rule for which columns and rows of numbers are expression.

A sample sheet decides. Otherwise one is left out only if its name and its values agree that it is something
else, and taken only if neither speaks against it. The rest are asked about, all at once.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from standout.errors import StandoutError, listing, option
from standout.io._tables.hints import Hints
from standout.io._tables.name_signs import Name, gene_name_signs, sample_name_signs
from standout.io._tables.value_signs import Values, gene_value_signs, sample_value_signs

_JUDGED_GENES = 2000
_FEWEST_SAMPLES = 12
_JUDGED_CELLS = 2_000_000

OUT, ASK, TAKE = "out", "ask", "take"
# For values that are computed, unlike, unclear and alike, as `Values` numbers them.
_VERDICTS = {
    Name.FOREIGN: (OUT, OUT, OUT, ASK),
    Name.AMBIGUOUS: (OUT, OUT, ASK, TAKE),
    Name.ODD: (OUT, ASK, ASK, TAKE),
    Name.RARE: (OUT, ASK, TAKE, TAKE),
    Name.SERIAL: (ASK, ASK, TAKE, TAKE),
    Name.PLAIN: (ASK, ASK, TAKE, TAKE),
}


class Lines(NamedTuple):
    """The columns or the rows of numbers: where each stands in the table, its name, and its header.

    Those at the places `apart` lack the measure that the others have in their headers.
    """

    positions: np.ndarray
    names: Sequence[str]
    headers: Sequence[str]
    apart: Sequence[int] = ()


def sort_out(
    numbers: np.ndarray, samples: Lines, genes: Lines, hints: Hints, named: Collection[str]
) -> tuple[dict[int, str], dict[int, str]]:
    """The positions of the would-be samples, and of the would-be genes, that are left out, and why.

    `numbers` is samples x genes. The user called the `named` annotations.
    """
    gene_signs = gene_name_signs(genes.names) | dict.fromkeys(genes.apart, Name.FOREIGN)
    sample_signs = sample_name_signs(samples.names) | dict.fromkeys(samples.apart, Name.FOREIGN)
    given_samples, given_genes = (_places(lines.headers, named) for lines in (samples, genes))
    sample_signs |= dict.fromkeys(given_samples, Name.FOREIGN)
    listed = hints.sheet.lists(samples.names) if hints.sheet else np.zeros(len(samples.names), bool)
    sample_signs = {place: sign for place, sign in sample_signs.items() if not listed[place]}

    suspect_genes = [place for place, sign in gene_signs.items() if sign is not Name.PLAIN]
    some_genes = _spread(np.delete(genes.positions, [*suspect_genes, *given_genes]), _JUDGED_GENES)
    values = numbers[np.ix_(samples.positions, some_genes)] if sample_signs else np.empty((0, 0))
    seen = sample_value_signs(values, samples.names, sample_signs)
    not_samples, doubted = _verdicts(sample_signs, seen, "sample", hints)
    if listed.any():
        not_samples |= dict.fromkeys(doubted, "not in the sample sheet")
        doubted = []
    not_samples |= dict.fromkeys(given_samples, "named as annotations")

    n_judged = max(_FEWEST_SAMPLES, _JUDGED_CELLS // len(genes.positions))
    some_samples = _spread(np.delete(samples.positions, [*not_samples, *doubted]), n_judged)
    seen = gene_value_signs(numbers[np.ix_(some_samples, genes.positions)].T, gene_signs)
    not_genes, doubted_genes = _verdicts(gene_signs, seen, "gene", hints)
    not_genes |= dict.fromkeys(given_genes, "named as annotations")
    if doubted or doubted_genes:
        settled = [samples.headers[p] for p in not_samples if sample_signs.get(p) is not Name.FOREIGN]
        raise _question(
            [samples.headers[p] for p in doubted], [genes.headers[p] for p in doubted_genes], settled
        )
    return _by_position(not_samples, samples), _by_position(not_genes, genes)


def _verdicts(
    names: dict[int, Name], values: dict[int, Values], kind: str, hints: Hints
) -> tuple[dict[int, str], list[int]]:
    """Those left out, with the reason, and those in doubt. Any use of `annotations` settles every doubt."""
    out, doubted = {}, []
    for place in sorted(names):
        verdict = _VERDICTS[names[place]][values[place]]
        if verdict == OUT and (hints.annotations != "none" or names[place] is Name.FOREIGN):
            is_computed = values[place] is Values.COMPUTED
            out[place] = "computed from the samples" if is_computed else f"not {kind}s by name or values"
        elif verdict == ASK and not hints.annotations:
            doubted.append(place)
    return out, doubted


def _question(samples: list[str], genes: list[str], settled: list[str]) -> StandoutError:
    samples, genes = list(dict.fromkeys(samples)), list(dict.fromkeys(genes))
    doubts = [
        f"{listing(names, 12)} may not be {kind}"
        for names, kind in ((samples, "samples"), (genes, "genes"))
        if names
    ]
    return StandoutError(
        f"by name or by values, {', and '.join(doubts)}. Name those that are not, as in "
        f"{option('annotations', ','.join(samples + genes))}, or pass "
        f"{option('annotations', ','.join(settled) or 'none')} if they all are."
    )


def _by_position(reasons: dict[int, str], lines: Lines) -> dict[int, str]:
    return {int(lines.positions[place]): reason for place, reason in reasons.items()}


def _places(headers: Sequence[str], named: Collection[str]) -> list[int]:
    return [place for place, header in enumerate(headers) if header in named] if named else []


def _spread(positions: np.ndarray, most: int) -> np.ndarray:
    return positions[:: 1 + len(positions) // most]
