"""The error that users see, and the wording that its messages share."""

from collections.abc import Iterable


class StandoutError(ValueError):
    """Input that cannot be analysed. The message names the cause and what to do."""


class UnsuitableDesignError(StandoutError):
    """The data are sound, but this method cannot use their design. Another may."""


def listing(names: Iterable[object], most: int = 6) -> str:
    """Quote the first few names for a message, and count the rest."""
    quoted = [repr(str(name)) for name in names]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    """As in "1 gene" and "2,000 genes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def require(condition: object, message: str) -> None:
    """Raise `message` unless `condition` holds."""
    if not condition:
        raise StandoutError(message)


def require_fdr(fdr: float) -> None:
    require(0 < fdr <= 1, f"fdr must be above 0 and at most 1, not {fdr}.")


def require_choice(option: str, value: object, choices: Iterable[str]) -> None:
    """Raise unless `value` is one of the choices that `option` takes."""
    names = list(choices)
    require(value in names, f"{option} must be one of {listing(names, len(names))}, not {value!r}.")
