"""Output that appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from standout.errors import StandoutError, require

_inputs: list[Path] = []


@contextmanager
def protecting(inputs: Iterable[str | os.PathLike[str]]) -> Iterator[None]:
    """Within the block, refuse to write any output over one of these files.

    Parameters
    ----------
    inputs
        Files or folders. Links and other spellings of their paths are recognised.

    Yields
    ------
    None

    Examples
    --------
    >>> with so.io.protecting(["cohort.h5ad"]):
    ...     so.write(so.datasets.tissues(), "results.h5ad")
    """
    before = len(_inputs)
    _inputs.extend(Path(path).expanduser() for path in inputs)
    try:
        yield
    finally:
        del _inputs[before:]


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Write one file, whole or not at all.

    Parameters
    ----------
    path
        The file to make or replace.

    Yields
    ------
    pathlib.Path
        A temporary path to write to, which replaces `path` if the block ends without an error.

    Examples
    --------
    >>> with so.io.replacing("notes.txt") as draft:
    ...     _ = draft.write_text("Checked.")
    """
    target = Path(path).expanduser().resolve()
    with publishing(target.parent, [target.name]) as drafts:
        yield drafts / target.name


@contextmanager
def publishing(
    folder: str | os.PathLike[str], names: Iterable[str] = (), *, retiring: Iterable[str] | None = None
) -> Iterator[Path]:
    """Write a set of files, all or none.

    Parameters
    ----------
    folder
        Where the files go. It is made if need be.
    names
        The files that the block may write, which are checked before it runs.
    retiring
        Files of an earlier set, which are removed if the block does not write them, so that old and new never
        stand side by side. By default, `names`. Other files are left alone.

    Yields
    ------
    pathlib.Path
        A temporary folder, whose files move into `folder` together if the block ends without an error.

    Examples
    --------
    >>> with so.io.publishing("out", ["a.txt", "b.txt"]) as drafts:
    ...     _ = (drafts / "a.txt").write_text("new")
    """
    folder, names = Path(folder).expanduser(), list(names)
    created: list[Path] = []
    try:
        created = [parent for parent in (folder, *folder.parents) if not parent.exists()]
        for name in names:
            require_replaceable(folder / name)
        earlier = [name for name in (names if retiring is None else retiring) if not _is_input(folder / name)]
        folder.mkdir(parents=True, exist_ok=True)
        with _workspace(folder) as (drafts, retired):
            yield drafts
            _swap(sorted({*earlier, *(draft.name for draft in drafts.iterdir())}), drafts, folder, retired)
        created = []
    except OSError as error:
        target = folder / names[0] if len(names) == 1 else folder
        reason = os.strerror(error.errno) if error.errno else error
        raise StandoutError(f"Cannot write {target}: {reason}. Nothing was changed.") from error
    finally:
        for parent in created:
            with suppress(OSError):
                parent.rmdir()


def is_zarr_store(path: Path) -> bool:
    """Whether a folder holds a Zarr group, of either version."""
    return (path / "zarr.json").is_file() or (path / ".zgroup").is_file()


def require_replaceable(path: str | os.PathLike[str]) -> None:
    """Check, before a long job, that its output may take the place of what is there.

    Parameters
    ----------
    path
        The output.

    Raises
    ------
    StandoutError
        If it is a protected input, read-only, or a folder of other files.

    Examples
    --------
    >>> so.io.require_replaceable("results.h5ad")
    """
    target = Path(path).expanduser()
    if target.exists():
        require(
            not _is_input(target), f"{target} is an input and would be overwritten. Choose another place."
        )
        ours = target.is_file() or is_zarr_store(target) or (target.is_dir() and not any(target.iterdir()))
        require(ours, f"{target} exists and is neither a file nor a Zarr store. Choose another name.")
        require(os.access(target, os.W_OK), f"{target} is read-only. Choose another name.")


def _is_input(target: Path) -> bool:
    """Whether it is an input, or a folder that holds one."""
    places = (place for path in _inputs if path.exists() for place in (path, *path.resolve().parents))
    return target.exists() and any(map(target.samefile, places))


@contextmanager
def _workspace(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Hidden folders for drafts and for the files that they replace.

    On Windows, a file made under `tempfile.mkdtemp` would stay readable by its owner alone once moved out.
    """
    work = folder / f".partial-{uuid.uuid4().hex[:12]}"
    work.mkdir()
    try:
        for name in ("new", "old"):
            (work / name).mkdir()
        with suppress(PermissionError):  # Some mounted drives have no modes.
            work.chmod(
                0o700
            )  # A draft may replace a private file. Its folder has inherited the group by now.
        yield work / "new", work / "old"
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _swap(names: list[str], drafts: Path, folder: Path, retired: Path) -> None:
    written = [name for name in names if (drafts / name).exists()]
    previous = [name for name in names if (folder / name).exists()]
    for name in previous:
        require_replaceable(folder / name)
        if name in written and (drafts / name).is_dir() == (folder / name).is_dir():
            shutil.copymode(folder / name, drafts / name)
    if len(names) == 1 and (drafts / names[0]).is_file() and not (folder / names[0]).is_dir():
        (drafts / names[0]).replace(folder / names[0])
        return
    try:
        for name in previous:
            (folder / name).rename(retired / name)
        for name in written:
            (drafts / name).rename(folder / name)
    except BaseException:
        for name in written:
            if not (drafts / name).exists():
                (folder / name).rename(drafts / name)
        for old in list(retired.iterdir()):
            old.rename(folder / old.name)
        raise
