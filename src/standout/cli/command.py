"""What every command does around its job: resources, notes, and errors without a traceback."""

import contextlib
import functools
import importlib.util
import shlex
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import standout as so
from standout._settings import log, settings
from standout.cli.plan import options_of
from standout.errors import UNSET, StandoutError, options_spelt_by, require

METHOD = "standout.method"  # Where click's context holds the name of the method that is running.
FLAG_OF = {"backed": "stream"}


class Command(click.Command):
    """Adds `--threads`, `--scheduler` and `--quiet`, and words the library's errors for the command line."""

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params += [
            click.Option(["--threads"], type=click.IntRange(1), help="Most cores to use.  [default: all]"),
            click.Option(["--scheduler"], metavar="ADDRESS", help="Run on this Dask scheduler's cluster."),
            click.Option(["--quiet", "-q"], is_flag=True, help="Print no notes or progress bars."),
        ]

    def invoke(self, ctx: click.Context) -> Any:
        settings.threads = ctx.params.pop("threads") or settings.threads
        settings.verbose = not ctx.params.pop("quiet")
        try:
            with (
                options_spelt_by(functools.partial(self.flag, ctx)),
                so.io.protecting(_inputs(ctx.params)),
                _each_note_once(),
                _interrupt_on_terminate(),
                _cluster(ctx.params.pop("scheduler")),
            ):
                return super().invoke(ctx)
        except StandoutError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(
                "Out of memory. An h5ad or Zarr file can be run with --stream."
            ) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(str(error)) from error

    def flag(self, ctx: click.Context, name: str, value: object) -> str | None:
        """How the library's option `name` is given to this command, or None if it cannot be."""
        own = {param.name: param for param in self.params if isinstance(param, click.Option)}
        text = "" if value is UNSET else _typed(value)
        if param := own.get(FLAG_OF.get(name, name)):
            if param.is_flag:
                return max(
                    param.secondary_opts if value is False and param.secondary_opts else param.opts, key=len
                )
            return f"{max(param.opts, key=len)} {text}".rstrip()
        method = ctx.meta.get(METHOD) if "changes" in own else None
        return f"--set {method}.{name}={text}" if method and name in options_of(method) else None


def _inputs(arguments: dict[str, Any]) -> Iterator[Path]:
    """Every path that the command was given, but its output."""
    for name, given in arguments.items():
        if name != "output":
            yield from (
                path for path in (given if isinstance(given, tuple) else [given]) if isinstance(path, Path)
            )


def _typed(value: object) -> str:
    """A value as it is typed in a shell."""
    if isinstance(value, list | tuple):
        value = ",".join(map(str, value)) or None
    return str(value).lower() if value is None or isinstance(value, bool) else shlex.quote(str(value))


@contextlib.contextmanager
def _each_note_once() -> Iterator[None]:
    """Several methods run on the same data, and would each say the same of it."""
    said: set[str] = set()

    def is_new(record: Any) -> bool:
        note = record.getMessage()
        new = note not in said
        said.add(note)
        return new

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


@contextlib.contextmanager
def _interrupt_on_terminate() -> Iterator[None]:
    """A job scheduler's SIGTERM then clears away partial output, as Ctrl-C does."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(
                signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
            )
        yield


def _cluster(address: str | None) -> contextlib.AbstractContextManager[Any]:
    if address is None:
        return contextlib.nullcontext()
    require(
        importlib.util.find_spec("distributed"),
        "--scheduler needs Dask: install standout with the [dask] extra.",
    )
    from distributed import Client

    try:
        return Client(address)
    except (OSError, ValueError) as error:
        raise StandoutError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
