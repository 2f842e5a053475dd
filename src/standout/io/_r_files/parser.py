"""rdata's parser, extended to what Bioconductor's objects hold."""

import functools
import struct
from typing import Any

from rdata.parser import RData, RObject, RObjectType, parse_data
from rdata.parser._parser import BYTECODE_SPECIAL_SET, parse_r_object_info
from rdata.parser._xdr import ParserXDR

from standout.errors import require

# An object takes four bytes in a file and hundreds in memory. A vector counts as one.
MOST_OBJECTS = 1_000_000
_TOO_MANY = f"it is past the limit of {MOST_OBJECTS:,} R objects. In R, save a copy without its long lists."
_BYTECODE_TYPES = {kind.value for kind in BYTECODE_SPECIAL_SET}
_WEAK_REFERENCE, _PERSISTENT, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 23, 247, 248, 250, 252
_PAIR, _STRINGS, _RAW = RObjectType.LIST.value, RObjectType.STR.value, RObjectType.RAW.value
_HAS_ATTRIBUTES = 1 << 9
_info = functools.lru_cache(parse_r_object_info)


def parse(serialised: memoryview) -> RData:
    """Compact vectors are left as they are: rdata's expansion loses NA and has no size limit."""
    if serialised[:2] != b"X\n":
        return parse_data(bytes(serialised), expand_altrep=False, extension=".rds")
    parser = _Parser(serialised[2:])
    parsed = parser.parse_all()
    parser.check_complete()
    return parsed


class _Parser(ParserXDR):
    def __init__(self, serialised: memoryview) -> None:
        super().__init__(serialised, expand_altrep=False, altrep_constructor_dict={})
        self._serialised = serialised
        self._n_objects = 0
        self._last_strings: dict[int, tuple[bytes, list[RObject]]] = {}

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        reference_list = [] if reference_list is None else reference_list
        self._n_objects += 1
        require(self._n_objects <= MOST_OBJECTS, _TOO_MANY)
        if info_int in _BYTECODE_TYPES:
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        # Anything else inside byte code is an ordinary object, which rdata misreads if it is a closure.
        (flags,) = struct.unpack(">i", self.file.read(4))
        kind = flags & 0xFF
        if kind in (_BASE_NAMESPACE, _UNBOUND):
            return RObject(_info(RObjectType.NILVALUE.value), None, None)
        if kind in (_PERSISTENT, _PACKAGE, _WEAK_REFERENCE):
            return self._opaque(kind, flags, reference_list)
        if kind == _PAIR:
            return self._pairs(flags, reference_list)
        if kind not in (_STRINGS, _RAW):
            self.file.seek(-4, 1)
            return super().parse_R_object(reference_list)
        length = self.parse_int()
        value = self._strings(length) if kind == _STRINGS else self.file.read(length)
        return RObject(
            _info(flags), value, self.parse_R_object(reference_list) if _info(flags).attributes else None
        )

    def _opaque(self, kind: int, flags: int, references: list[RObject]) -> RObject:
        """What has meaning only in a running R. Later objects may refer to it by its number."""
        placeholder = RObject(_info(RObjectType.NILVALUE.value), None, None)
        references.append(placeholder)
        if kind != _WEAK_REFERENCE:
            self.parse_int()  # Always zero, before the strings that name it.
            self._strings(self.parse_int())
        elif flags & _HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return placeholder

    def _pairs(self, flags: int, references: list[RObject]) -> RObject:
        """A pairlist, in a loop: rdata recurses for each item, so a large environment overflows its stack."""
        pairs = []
        while flags & 0xFF == _PAIR:
            info = _info(flags)
            attributes = self.parse_R_object(references) if info.attributes else None
            tag = self.parse_R_object(references) if info.tag else None
            pairs.append(RObject(info, self.parse_R_object(references), attributes, tag))
            (flags,) = struct.unpack(">i", self.file.read(4))
        self.file.seek(-4, 1)
        rest = self.parse_R_object(references)
        for pair in reversed(pairs):
            pair.value, rest = (pair.value, rest), pair
        return rest

    def _strings(self, count: int) -> list[RObject]:
        """Gene annotations are mostly strings, and rdata's general path is several times slower."""
        start = self.file.tell()
        if count in self._last_strings:  # Each assay repeats the names of the genes.
            stored, strings = self._last_strings[count]
            if self.file.read(len(stored)) == stored:
                return strings
            self.file.seek(start)
        strings = []
        for _ in range(count):
            flags, length = struct.unpack(">2i", self.file.read(8))
            text = None if length == -1 else self.file.read(length)
            if text is not None and len(text) != length:
                raise ValueError("A string is cut short.")
            strings.append(RObject(_info(flags), text, None))
        self._last_strings[count] = bytes(self._serialised[start : self.file.tell()]), strings
        return strings
