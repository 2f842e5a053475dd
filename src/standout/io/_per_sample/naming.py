"""Names for samples and inputs, from the parts of their paths that tell them apart."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from standout.io import _names
from standout.io._per_sample.formats import NAMED

_PACKING = re.compile(r"(?i)\.(gz|bz2|xz|zst|zip)$")
_ENDING = re.compile(
    rf"[._-]?({'|'.join(known.ending for known in NAMED)})$"
    r"|(?i:\.(txt|tsv|csv|tab|out|counts?|htseq|xlsx?|gct|h5ad|h5|zarr|rds|rda|rdata))$"
)
_PROGRAM_WORD = re.compile(
    r"(?i)(^|[._-])((filtered_|raw_)?(feature|gene)_bc_matri(x|ces)|matrix\.mtx|htseq|featurecounts"
    r"|(gene_?|read_?|raw_?)?counts?|quant|salmon|kallisto|rsem|star|outs?)$"
)


def unpacked_name(path: Path) -> str:
    return _PACKING.sub("", path.name)


def names_of(paths: Sequence[Path], *, of_samples: bool = True) -> tuple[list[str], list[Path]]:
    """A distinct name for each path, and the file or folder that gave it."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  Links keep the names given them.
    for level in range(min(len(path.parts) for path in paths) - 1):
        places = [path.parents[level - 1] if level else path for path in paths]
        names = [_ENDING.sub("", unpacked_name(place)) for place in places]
        while of_samples and all(map(_PROGRAM_WORD.search, names)):
            names = [_PROGRAM_WORD.sub("", name) for name in names]
        if all(names) and len(set(names)) == len(names):
            return names, places
    shared = len(Path(os.path.commonpath(paths)).parts)
    joined = [
        "_".join(filter(None, [*path.parts[shared:-1], _ENDING.sub("", unpacked_name(path))]))
        for path in paths
    ]
    return _names.distinct([name or path.name for name, path in zip(joined, paths, strict=True)]), paths
