"""A file's bytes, unpacked, as UTF-8."""

import codecs
import math
import zipfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

import charset_normalizer
from xopen import xopen

from standout.errors import StandoutError, listing, option, require
from standout.io import _limits

_PACKED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_utf8(path: Path, encoding: str | None = None, limit: int = _limits.TEXT_BYTES) -> memoryview:
    """The text of a plain or compressed file, without its byte-order mark."""
    data = unpacked(path, limit)
    try:
        codec = codecs.lookup(encoding or _encoding(data)).name
        text = memoryview(data if codec == "utf-8" else str(data, codec).encode())
    except LookupError as error:
        raise StandoutError(f"{option('encoding', encoding)} is not a known text encoding.") from error
    return text[len(codecs.BOM_UTF8) :] if text[: len(codecs.BOM_UTF8)] == codecs.BOM_UTF8 else text


def _encoding(data: bytes | bytearray) -> str:
    """The first encoding that fits. A table is no prose, so the library is given none of it to rank."""
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise StandoutError("it is in no known format. If it is text, save it as UTF-8.")
    return match.encoding


def unpacked(path: Path, limit: int = _limits.TEXT_BYTES) -> bytes | bytearray:
    """The bytes of a plain or compressed file. Unpacking stops as soon as it passes a limit."""
    size = path.stat().st_size
    _limits.require_unpackable(size, size, limit)
    with path.open("rb") as file:
        if not file.read(8).startswith(_PACKED):
            return path.read_bytes()
        data = bytearray()
        try:
            with _unpacking(file) as stream:
                while piece := stream.read(2**22):
                    data += piece
                    _limits.require_unpackable(len(data), file.tell(), limit)
        except (StandoutError, MemoryError):
            raise
        except Exception as error:  # Each decompressor has error classes of its own.
            raise StandoutError(f"it is damaged or cut short ({error}).") from error
        return data


def _unpacking(file: IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    file.seek(0)
    is_zip = file.read(2) == b"PK"
    file.seek(0)
    if not is_zip:
        return xopen(file, "rb", threads=0)
    archive = zipfile.ZipFile(file)
    names = [
        name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")
    ]
    require(len(names) == 1, f"the archive must hold one table, but holds {listing(names) or 'none'}.")
    return archive.open(names[0])
