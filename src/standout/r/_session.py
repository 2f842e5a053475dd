"""The embedded R: starting it, and calling the functions in `code/`."""

import functools
import importlib.metadata
import importlib.resources
import importlib.util
import os
import re
from typing import Any

import numpy as np

from standout.errors import StandoutError, require

INTEGER_NA = np.iinfo(np.int32).min
DOUBLE_NA = np.uint64(0x7FF8_0000_0000_07A2).view(np.float64)  # The NaN whose low word is 1954.

LIBRARY_PATH = "LD_LIBRARY_PATH"
_BIOCONDUCTOR = 'BiocManager::install("{}")'
_WHERE_TO_GET = {
    "maanova": "it was last released in Bioconductor 3.17: install the source package from "
    "https://bioconductor.org/packages/3.17/bioc/html/maanova.html",
    **{name: f'in R, run install.packages("{name}")' for name in ("Matrix", "mvtnorm", "nlme")},
}


@functools.cache
def start() -> Any:
    """Start R and return `rpy2.rinterface`, or say what to install."""
    require(
        importlib.util.find_spec("rpy2"),
        "This needs R and rpy2. Install R, then run `pip install '.[r]'` in standout's source folder "
        "(with R older than 4.5, add 'rpy2-rinterface<3.6.6').",
    )
    from rpy2 import situation

    require(situation.get_r_home(), "R was not found. Install R and put it on the PATH, or set R_HOME.")
    _require_recent_r(situation.r_version_from_subprocess(), importlib.metadata.version("rpy2-rinterface"))
    library_path = os.environ.get(LIBRARY_PATH)
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except Exception as error:  # cffi's errors have no public class.
        raise StandoutError(
            f"rpy2 could not start R ({error}). `python -m rpy2.situation` shows which R it found; "
            "reinstall rpy2 after upgrading R."
        ) from error
    # rpy2 leaves R's search path behind, by which a child process can load another Python's library.
    os.environ.pop(LIBRARY_PATH, None)
    if library_path is not None:
        os.environ[LIBRARY_PATH] = library_path
    return rinterface


def _require_recent_r(r_banner: str | None, rinterface_version: str) -> None:
    r_version = re.search(r"version (\d+)\.(\d+)", r_banner or "")
    rinterface = tuple(map(int, re.findall(r"\d+", rinterface_version)[:3]))
    if r_version and tuple(map(int, r_version.groups())) < (4, 5) and rinterface >= (3, 6, 6):
        raise StandoutError(
            f"R {'.'.join(r_version.groups())} is too old for rpy2-rinterface {rinterface_version}, which "
            "needs R 4.5. Upgrade R, or run `pip install 'rpy2-rinterface<3.6.6'`."
        )


@functools.cache
def _functions() -> Any:
    """An environment that holds our R functions, so that the user's workspace stays as it is."""
    base = start().baseenv
    functions = base["new.env"](parent=base)
    for script in (importlib.resources.files(__package__) / "code").iterdir():
        base["sys.source"](str(script), envir=functions)
    return functions


def call(function: str, *arguments: Any) -> Any:
    """Call one of our R functions. Arguments are R objects, or Python scalars."""
    outcome = _functions()["attempt"](_functions().find(function), *arguments)
    if len(outcome[1]):
        raise StandoutError(outcome[1][0])
    return outcome[0]


def package_version(package: str) -> str:
    """The version of an R package, or an error that says where to get it."""
    version = call("installed_version", package)
    where = _WHERE_TO_GET.get(package, f"in R, run {_BIOCONDUCTOR.format(package)}")
    require(len(version), f"The R package {package} is not installed; {where}.")
    return version[0]
