"""Creating an HDF5 file in a way that survives a full disk and Ctrl-C."""

import io
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

_BULK_BYTES = 2**18


class _Sink(io.FileIO):
    """Keeps a failed write from HDF5, which crashes the process if it cannot flush or reread its metadata."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.failure: BaseException | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def check(self) -> None:
        if self.failure:
            raise self.failure

    def write(self, data: Any) -> int:
        start, rest = self.tell(), memoryview(data)
        size = rest.nbytes
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        if self.failure:
            if size > _BULK_BYTES:  # Values, not metadata: safe to stop here.
                raise self.failure
            self._unwritten.append((start, bytes(data)))
        return size

    def readinto(self, buffer: Any) -> int:
        start, view = self.tell(), memoryview(buffer).cast("B")
        found = super().readinto(view) or 0
        view[found:] = bytes(len(view) - found)
        for offset, data in self._unwritten:
            low, high = max(offset, start), min(offset + len(data), start + len(view))
            if low < high:
                view[low - start : high - start] = data[low - offset : high - offset]
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return 0


@contextmanager
def _interruptions_sent_to(sink: _Sink) -> Iterator[None]:
    """h5py ignores an error raised while it releases an object, which would lose both Ctrl-C and a write."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    interrupting = [
        number
        for number in (signal.SIGINT, signal.SIGTERM)
        if in_main_thread and signal.getsignal(number) is signal.default_int_handler
    ]

    def note(*arguments: Any) -> None:
        if sink.failure:  # A second Ctrl-C does not wait.
            raise KeyboardInterrupt
        sink.failure = KeyboardInterrupt()

    for number in interrupting:
        signal.signal(number, note)
    try:
        yield
    finally:
        for number in interrupting:
            signal.signal(number, signal.default_int_handler)


@contextmanager
def new_hdf5(path: Path) -> Iterator[tuple[h5py.Group, Callable[[], None]]]:
    """The root of a new file, and a check that raises at once what would otherwise be raised at the end."""
    with _Sink(path) as sink:
        try:
            # Without a chunk cache no values are left to flush on closing.
            with _interruptions_sent_to(sink), h5py.File(sink, "w", rdcc_nbytes=0) as file:
                yield file["/"], sink.check
        finally:
            sink.check()
