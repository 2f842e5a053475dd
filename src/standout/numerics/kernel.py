"""How loops are compiled: serial, without the GIL, on first use, and cached on disk."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from standout._settings import log
from standout.numerics.source_digest import source_digest

STRIP = 256  # Genes whose running values fit the fastest cache together.
REORDERED_SUMS = {"reassoc", "contract", "nsz"}

Loop = TypeVar("Loop", bound=Callable[..., Any])


def _compiled(loop: Loop, **options: Any) -> Loop:
    # numba names its cache files after the function, and notices no change outside the function's own file.
    loop.__qualname__ += f"_{source_digest(loop.__module__)}"
    jit = functools.partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return cast(Loop, jit(cache=True)(loop))
    except RuntimeError:  # Neither the installation nor the user's cache folder is writable.
        return cast(Loop, jit()(loop))


def kernel(loop: Loop) -> Loop:
    """Compile a loop with strict IEEE arithmetic. The block runner supplies the threads."""
    return _compiled(loop)


def summing_kernel(loop: Loop) -> Loop:
    """Compile a loop whose sums may be reordered into SIMD lanes. NaN and infinity still work."""
    return _compiled(loop, fastmath=REORDERED_SUMS)


def inlined_kernel(loop: Loop) -> Loop:
    """A summing kernel that is merged into its callers, for when passing its arrays costs as much as it."""
    return _compiled(loop, fastmath=REORDERED_SUMS, forceinline=True)


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("standout."):
            self.said = True
            log.info("Compiling the kernels that this run needs. Later runs reuse them.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
