"""The error that users see, and the wording that its messages share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

UNSET = object()
Speller = Callable[[str, object], str | None]
_spellers: list[Speller] = []  # Not a context variable: worker threads write messages too.


class StandoutError(ValueError):
    """Input that cannot be analysed. The message names the cause and what to do."""


class UnsuitableDesignError(StandoutError):
    """The data are sound, but this method cannot use their design. Another may."""

    @property
    def cause(self) -> str:
        """The message's first sentence. The advice after it is for those who asked for the method."""
        return str(self).partition(". ")[0].removesuffix(".") + "."


def option(name: str, value: object = UNSET) -> str:
    """An option as its user gives it: `scale='log2'` in Python, and `--scale log2` to the command."""
    spelt = _spellers[-1](name, value) if _spellers else None
    return spelt or (f"{name}=" if value is UNSET else f"{name}={value!r}")


@contextmanager
def options_spelt_by(speller: Speller) -> Iterator[None]:
    """Within the block `option` asks `speller`, which returns None for an option that it does not have."""
    _spellers.append(speller)
    try:
        yield
    finally:
        _spellers.pop()


def either(words: Iterable[str]) -> str:
    """As in "aic, bic or roku"."""
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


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


def require_count_or_share(name: str, value: float, things: str) -> None:
    require(
        0 <= value < 1 or (value >= 1 and float(value).is_integer()),
        f"{name} must be a whole number of {things} or a share below 1, not {value}.",
    )


def require_choice(name: str, value: object, choices: Iterable[str]) -> None:
    """Raise unless `value` is one of the choices that the option `name` takes."""
    names = list(choices)
    require(value in names, f"{name} must be one of {listing(names, len(names))}, not {value!r}.")
