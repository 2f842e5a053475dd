"""Output that appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from standout.errors import StandoutError, require


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path to write to, which replaces `path` if the block ends without an error."""
    target = Path(path).expanduser().resolve()
    with publishing(target.parent, [target.name]) as drafts:
        yield drafts / target.name


@contextmanager
def publishing(folder: str | os.PathLike[str], names: Iterable[str] = ()) -> Iterator[Path]:
    """Give a temporary folder whose files move into `folder` together if the block ends without an error.

    `names` lists the whole set. These are checked before the block runs, and one that the block does not
    write is removed from `folder`, so that old and new never stand side by side. Other files are left alone.
    """
    folder, names = Path(folder).expanduser(), list(names)
    created: list[Path] = []
    try:
        created = [parent for parent in (folder, *folder.parents) if not parent.exists()]
        for name in names:
            _require_replaceable(folder / name)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder, ignore_cleanup_errors=True) as work:
            drafts, retired = Path(work, "new"), Path(work, "old")
            drafts.mkdir()
            retired.mkdir()
            yield drafts
            _swap(sorted({*names, *(draft.name for draft in drafts.iterdir())}), drafts, folder, retired)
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


def _require_replaceable(target: Path) -> None:
    if target.exists():
        ours = target.is_file() or is_zarr_store(target) or (target.is_dir() and not any(target.iterdir()))
        require(ours, f"{target} exists and is neither a file nor a Zarr store. Choose another name.")
        require(os.access(target, os.W_OK), f"{target} is read-only. Choose another name.")


def _swap(names: list[str], drafts: Path, folder: Path, retired: Path) -> None:
    written = [name for name in names if (drafts / name).exists()]
    previous = [name for name in names if (folder / name).exists()]
    for name in previous:
        _require_replaceable(folder / name)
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
