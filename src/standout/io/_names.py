"""Names of genes and samples: made usable, with a word about each that was not."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._settings import log
from standout.errors import listing
from standout.io import _vocabulary

ORIGINAL = "original_name"


def frame(columns: Iterable[tuple[str, pd.Series]], index: Sequence[str]) -> pd.DataFrame:
    """Annotations under distinct headers."""
    columns = list(columns)
    headers = distinct([header or "unnamed" for header, _ in columns])
    facts = pd.DataFrame(
        dict(zip(headers, (values for _, values in columns), strict=True)), pd.RangeIndex(len(index))
    )
    return facts.set_axis(pd.Index(index, dtype=str))


def distinct(names: Sequence[str]) -> list[str]:
    """The second and later uses of a name get -1, -2 and so on, as in anndata."""
    taken, uses, result = set(names), dict[str, int](), []
    for name in names:
        new = name
        while name in uses and new in taken:
            uses[name] += 1
            new = f"{name}-{uses[name]}"
        uses.setdefault(name, 0)
        taken.add(new)
        result.append(new)
    return result


def named(values: np.ndarray, obs: pd.DataFrame, var: pd.DataFrame, layers: dict[str, np.ndarray]) -> AnnData:
    """AnnData from a table's parts."""
    files = [_vocabulary.DATA_FILE.fullmatch(name) for name in obs.index]
    stems = [file[1] for file in files if file]
    if len(set(stems)) == len(obs):
        obs = obs.assign(file=obs.index).set_axis(pd.Index(stems, dtype=str))
    mention_dates(var.index)
    var = with_symbols(with_distinct_names(var, "gene"))
    return AnnData(values, obs=with_distinct_names(obs, "sample"), var=var, layers=layers)


def with_distinct_names(facts: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Blank and repeated names made distinct. No row is merged or dropped."""
    names = facts.index
    if names.is_unique and not (names == "").any():
        return facts
    if blank := int((names == "").sum()):
        log.warning(f"{blank:,} {kind}s have no name, and are called 'unnamed', 'unnamed-1' and so on.")
    if repeated := [name for name in names[names.duplicated()].unique() if name]:
        log.warning(
            f"These {kind} names are repeated: {listing(repeated)}. Each is kept apart, as in "
            f"{repeated[0] + '-1'!r}; the column {ORIGINAL!r} has the names as given."
        )
    renamed = pd.Index(distinct([name or "unnamed" for name in names]), dtype=str, name=names.name)
    return facts.assign(**{ORIGINAL: names}).set_axis(renamed)


def with_symbols(var: pd.DataFrame) -> pd.DataFrame:
    """Add the column `symbol`, if another is recognisably one of gene symbols."""
    if "symbol" in var:
        return var
    for header, column in var.items():
        is_described = str(header).lower() in ("description", "identifier", "name", "gene", ORIGINAL)
        if is_described or _vocabulary.names_symbols(str(header)):
            labels = [str(label) for label in _vocabulary.spread(column.dropna().array)]
            is_prose = 2 * sum(" " in label for label in labels) > len(labels)
            if labels and not is_prose and (not is_described or _vocabulary.look_like_symbols(labels)):
                return var.assign(symbol=column)
    return var


def mention_dates(names: pd.Index) -> None:
    """Point out gene names that a spreadsheet has turned into dates."""
    short = names[names.str.contains(r"^(?:\d|...?.?[- ]\d\d$)")].tolist()
    # Excel counts days from 1900, so a date that has lost its format is a number near 40,000.
    serials = [name for name in short if name.isascii() and name.isdigit()]
    dates = [name for name in short if _vocabulary.is_date(name)]
    if 20 * len(serials) < len(names):
        dates += [name for name in serials if len(name) == 5 and 36_000 < int(name) < 50_000]
    if dates:
        log.warning(
            f"These gene names look like dates: {listing(dates)}. Excel does that to symbols such as "
            "SEPT2 and MARCH1. They are kept as they are; restore them from the original file."
        )
