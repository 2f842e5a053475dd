"""From the paths, folders and patterns that a user gives to the inputs that are read."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from anndata import AnnData

from standout._settings import log
from standout.errors import StandoutError, listing, require
from standout.io import _names, _tenx
from standout.io._atomic import is_zarr_store
from standout.io._per_sample import formats
from standout.io._per_sample.formats import Format, SampleFile, recognise
from standout.io._per_sample.naming import names_of, unpacked_name

Input: TypeAlias = str | os.PathLike[str] | AnnData
Inputs: TypeAlias = Input | Sequence[Input] | Mapping[str, Input]
Source: TypeAlias = Path | list[SampleFile] | AnnData

DEEPEST_FOLDER = 4
_TEXT = re.compile(r"(?i)\.(txt|tsv|csv|tab|sf|results|counts?|htseq|out|cnt)$")
_LEFT_TO_TABLES = (formats.FEATURECOUNTS, formats.TWO_COLUMNS)


def find_sources(
    inputs: Inputs, *, prefer_transcripts: bool, sheet: Path | None, as_tables: bool
) -> dict[str, Source]:
    """Each input by its label. Per-sample files of one format are one input. `sheet` is not among them.

    `as_tables` leaves the files that are named to the table reader, for a user who has set its options.
    """
    if isinstance(inputs, Mapping):
        labelled: dict[str, Source] = {}
        for label, given in inputs.items():
            found = find_sources(
                given, prefer_transcripts=prefer_transcripts, sheet=sheet, as_tables=as_tables
            )
            labelled |= {f"{label}_{key}" if len(found) > 1 else str(label): found[key] for key in found}
        require(labelled, "There is no input to read.")
        return labelled
    given = [inputs] if isinstance(inputs, str | os.PathLike | AnnData) else list(inputs)
    require(given, "There is no input to read.")
    finder = _Finder(prefer_transcripts, sheet, as_tables)
    sources = list(finder.among(given))
    paths = [path for path, _ in sources if path]
    are_cells = all(isinstance(source, Path) and _tenx.is_tenx(source) for _, source in sources)
    names = iter(names_of(paths, of_samples=are_cells)[0] if paths else [])
    labels = [next(names) if path else f"input{number}" for number, (path, _) in enumerate(sources, 1)]
    return dict(zip(_names.distinct(labels), (source for _, source in sources), strict=True))


class _Finder:
    """Yields each source with the path that it is named after."""

    def __init__(self, prefer_transcripts: bool, sheet: Path | None, as_tables: bool) -> None:
        self._prefer_transcripts, self._as_tables = prefer_transcripts, as_tables
        self._sheet = sheet and sheet.expanduser().resolve()
        self._seen: set[Path] = set()

    def among(self, given: Iterable[Input]) -> Iterator[tuple[Path | None, Source]]:
        """Loose per-sample files are gathered where the first of their format stands."""
        found = [each for item in given for each in self._found(item)]
        loose = _by_format(source for _, source in found if isinstance(source, SampleFile))
        for path, source in found:
            if not isinstance(source, SampleFile):
                yield path, source
            elif len(files := loose[source.format]) == 1 and source.format in _LEFT_TO_TABLES:
                yield source.path, source.path
            elif source is files[0]:
                yield Path(os.path.commonpath([file.path.absolute() for file in files])), files

    def _found(self, item: Input) -> Iterator[tuple[Path | None, Source | SampleFile]]:
        if isinstance(item, AnnData):
            yield None, item
            return
        path = Path(item).expanduser()
        if not path.exists() and re.search(r"[*?\[]", str(path)):
            for match in self._matching(path):
                yield from self._found(match)
        elif path.is_dir() and not is_zarr_store(path):
            files, matrices = self._in_folder(path)
            yield from ((matrix, self._once(matrix)) for matrix in matrices)
            if files:  # A folder with one file is one sample's own, as in salmon/*.
                yield path, files if len(files) > 1 else files[0]
        else:
            yield self._once(path), (None if self._as_tables else self._sample_file(path)) or path

    def _once(self, path: Path) -> Path:
        require(path.resolve() not in self._seen, f"{path} is given twice, so its samples would count twice.")
        self._seen.add(path.resolve())
        return path

    def _matching(self, pattern: Path) -> list[Path]:
        paths = sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207  It may be absolute.
        require(paths, f"Cannot read {pattern}: no file matches it.")
        return [path for path in paths if path.resolve() != self._sheet]

    def _sample_file(self, path: Path) -> SampleFile | None:
        return recognise(path) if path.is_file() and path.resolve() != self._sheet else None

    def _in_folder(self, folder: Path) -> tuple[list[SampleFile], list[Path]]:
        """Its per-sample files of one format, or else its 10x matrices."""
        files = list(_walk(folder, DEEPEST_FOLDER))
        texts = [
            file for file in files if _TEXT.search(unpacked_name(file)) and file.resolve() != self._sheet
        ]
        groups = _by_format(filter(None, map(self._sample_file, texts)))
        if not set(groups) & set(formats.NAMED) and (matrices := _tenx.matrices_among(files)):
            return [], matrices
        require(
            groups,
            f"Cannot read {folder}: it is a folder with no Zarr store, no 10x matrix and no per-sample files "
            "of salmon, kallisto, RSEM, STAR, HTSeq, featureCounts or GDC. Name the tables to read, or join "
            f"them with a pattern such as '{folder / '*.tsv'}'.",
        )
        chosen = groups[self._best(folder, groups)]
        _account_for_others(texts, groups, chosen)
        return [file._replace(path=self._once(file.path)) for file in chosen], []

    def _best(self, folder: Path, groups: dict[Format, list[SampleFile]]) -> Format:
        """A program's own files beat plain tables, and its genes beat its transcripts, unless asked."""
        named = [known for known in groups if known not in (formats.HTSEQ, formats.TWO_COLUMNS)]
        if len(programs := {known.name for known in named}) > 1:
            name = groups[named[0]][0].path.name
            ending = (
                name[match.start() :] if (match := re.search(named[0].ending, name)) else Path(name).suffix
            )
            raise StandoutError(
                f"Cannot read {folder}: it holds files of {listing(sorted(programs))}. Choose with a "
                f"pattern, as in '{folder / '**' / ('*' + ending)}' for {named[0].name}."
            )
        return max(
            named or groups,
            key=lambda known: (len(groups[known]), known.has_transcripts == self._prefer_transcripts),
        )


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    """Through links, which workflow managers leave, but not into hidden folders."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise StandoutError(f"Cannot read {folder}: {error.strerror}.") from error
    for path in paths:
        if not path.is_dir():
            yield path
        elif depth:
            yield from _walk(path, depth - 1)


def _by_format(files: Iterable[SampleFile]) -> dict[Format, list[SampleFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[file.format].append(file)
    return groups


def _account_for_others(
    texts: list[Path], groups: dict[Format, list[SampleFile]], chosen: list[SampleFile]
) -> None:
    """A sample whose file is empty or damaged must not vanish."""
    known = chosen[0].format
    taken = {file.path for other in groups for file in groups[other] if other.name == known.name}
    others = [path for path in texts if path not in taken]
    for path in others:
        require(
            not re.search(f"({known.ending})$", unpacked_name(path)),
            f"Cannot read {path}: it is named like a file of {known.name}, but is empty, damaged or not one. "
            "Make it again, or move it out of the folder.",
        )
    suffixes = {Path(unpacked_name(file.path)).suffix for file in chosen}
    alike = [path.name for path in others if Path(unpacked_name(path)).suffix in suffixes]
    if alike and known not in formats.NAMED:
        log.warning(f"Left out files that are not laid out like the samples' files: {listing(alike)}.")
