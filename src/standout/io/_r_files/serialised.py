"""R objects as R serialises them, read without R. rdata parses the bytes; this gives them meaning."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from rdata.parser import CharFlags, RObject, RObjectType

from standout.errors import StandoutError, require
from standout.io._r_files.parser import parse
from standout.io.r_objects.value import RValue

# R stores 1:n as three numbers, so the size of a file puts no bound on n.
LONGEST_SEQUENCE = 100_000_000
_UTF8, _LATIN1 = int(CharFlags.UTF8), int(CharFlags.LATIN1)
_ATOMIC = {RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR}


class SerialisedValue(RValue):
    def __init__(self, parsed: RObject, encoding: str) -> None:
        self._parsed = parsed.referenced_object or parsed
        self._type = self._parsed.info.type
        self._encoding = encoding

    @classmethod
    def parse(cls, serialised: memoryview) -> "SerialisedValue":
        parsed = parse(serialised)
        native = parsed.extra.encoding
        return cls(parsed.object, "utf-8" if native in (None, "ANSI_X3.4-1968", "US-ASCII") else str(native))

    @cached_property
    def attributes(self) -> dict[str, RValue]:
        pairs = self._parsed.value[2] if self._type is RObjectType.ALTREP else self._parsed.attributes
        return {name: value for name, value in self._pairs(pairs) if value._type is not RObjectType.SYM}

    @property
    def is_atomic(self) -> bool:
        return self._unwrapped._type in {*_ATOMIC, RObjectType.ALTREP}

    @property
    def is_list(self) -> bool:
        return self._unwrapped._type is RObjectType.VEC

    def elements(self) -> list[RValue]:
        return [self._child(element) for element in self._unwrapped._parsed.value]

    def variables(self) -> dict[str, RValue]:
        table = self._child(self._parsed.value.hash_table)
        chains = [self._parsed.value.frame, *(table._parsed.value if table.is_list else [])]
        return dict(pair for chain in chains for pair in self._pairs(chain))

    def saved_objects(self) -> dict[str, RValue]:
        """What a workspace holds, but for R's hidden objects, such as the random seed."""
        return {name: value for name, value in self._pairs(self._parsed) if not name.startswith(".")}

    def vector(self) -> np.ndarray:
        source = self._unwrapped
        values = source._parsed.value
        if source._type is RObjectType.ALTREP:
            return source._expanded()
        if source._type is RObjectType.STR:
            return np.array([self._text(element) for element in values], dtype=object)
        if source._type is RObjectType.REAL:
            values[np.isnan(values)] = np.nan  # R's NA is a signalling NaN, at which NumPy warns.
        return values

    @cached_property
    def _unwrapped(self) -> "SerialisedValue":
        if self._type is RObjectType.ALTREP and self._compact_form.startswith("wrap_"):
            return self._child(self._parsed.value[1].value[0])._unwrapped
        return self

    @property
    def _compact_form(self) -> str:
        return self._symbol(self._parsed.value[0].value[0])

    def _expanded(self) -> np.ndarray:
        state = self._parsed.value[1].value
        if self._compact_form in ("compact_intseq", "compact_realseq"):
            length, first, step = state
            require(
                length <= LONGEST_SEQUENCE,
                f"it holds a sequence of {length:,.0f} numbers; the limit is {LONGEST_SEQUENCE:,}.",
            )
            dtype = np.int32 if self._compact_form == "compact_intseq" else np.float64
            return np.arange(first, first + step * length, step, dtype=dtype)
        if self._compact_form == "deferred_string":
            numbers, penalty = self._child(state[0]).vector(), int(self._child(state[1]).vector()[0])
            return np.array([_as_character(number, penalty) for number in numbers.tolist()], dtype=object)
        raise StandoutError(f"it holds a vector of kind {self._compact_form!r}, which only R can expand.")

    def _child(self, parsed: RObject) -> "SerialisedValue":
        return SerialisedValue(parsed, self._encoding)

    def _pairs(self, pair: RObject | None) -> Iterator[tuple[str, "SerialisedValue"]]:
        while pair is not None and pair.info.type is RObjectType.LIST and pair.tag is not None:
            yield self._symbol(pair.tag), self._child(pair.value[0])
            pair = pair.value[1]

    def _symbol(self, symbol: RObject) -> str:
        return self._text((symbol.referenced_object or symbol).value) or ""

    def _text(self, string: RObject) -> str | None:
        if string.value is None:
            return None
        flags = string.info.gp
        encoding = "utf-8" if flags & _UTF8 else "latin-1" if flags & _LATIN1 else self._encoding
        return string.value.decode(encoding, errors="backslashreplace")


def _as_character(number: float | None, scientific_penalty: int) -> str | None:
    """What R's `as.character` gives: for a double, 15 digits in the shorter of the two notations."""
    if number is None or np.isnan(number):
        return None
    if isinstance(number, int):
        return str(number)
    fixed = np.format_float_positional(number, precision=15, fractional=False, trim="-")
    scientific = np.format_float_scientific(number, precision=14, trim="-").replace(".e", "e")
    return scientific if len(fixed) > len(scientific) + scientific_penalty else fixed
