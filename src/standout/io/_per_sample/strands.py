"""Which of STAR's three columns of counts suits the libraries."""

import numpy as np
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import option

STRANDS = ("unstranded", "forward", "reverse")
STRANDED_SHARE = 0.8  # An unstranded library has half its reads on each strand, a stranded one over 90%.


def library_strands(counts: dict[str, NDArray[np.float64]]) -> list[str]:
    """Each sample's kind of library, from its totals on the two strands."""
    forward, reverse = (counts[strand].sum(axis=1) for strand in STRANDS[1:])
    most = STRANDED_SHARE * (forward + reverse)
    return np.select([forward > most, reverse > most], STRANDS[1:], STRANDS[0]).tolist()


def suited_counts(counts: dict[str, NDArray[np.float64]], strands: list[str]) -> NDArray[np.float64]:
    """Each sample's own strand if all are stranded. Else unstranded, which counts all libraries alike."""
    kinds = ", ".join(f"{strands.count(kind):,} {kind}" for kind in STRANDS if kind in strands)
    is_stranded = "unstranded" not in strands
    log.info(
        f"Libraries: {kinds}. The {'stranded' if is_stranded else 'unstranded'} counts are used. "
        f"{option('measure')} chooses another column."
    )
    if not is_stranded:
        return counts["unstranded"]
    return np.where((np.array(strands) == "forward")[:, None], counts["forward"], counts["reverse"])
