"""Which variants are kept, and the count of those that are not."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

_PANEL = r"gnom_?ad|exac|1000g|1kg|topmed|popmax|grpmax|swegen"
_FREQUENCY = re.compile(
    rf"(?i).*({_PANEL}).*(af|freq(uency)?)(_(popmax|grpmax|max|all|afr|amr|eas|nfe|sas))?|af_(popmax|grpmax|exac|tgp)"
    r"|max_af(_all)?|(pop(ulation)?_?)(freq(uency)?)|population_af"
)
# The 1000 Genomes and ESP fields of VEP. In INFO or a plain table, AF is the cohort's or the tumour's own.
_VEP_FREQUENCY = re.compile(r"((AFR|AMR|EAS|EUR|SAS|AA|EA)_)?AF|GMAF")
# A founder variant can be common in a small or isolated population and still cause disease.
_ISOLATED = re.compile(r"(?i)(^|[_ ])(asj|fin|ami|mid|oth|remaining)([_ ]|$)")


@dataclass
class Filters:
    """`terms` is None to keep every consequence. `left_out` counts variants by the reason."""

    terms: frozenset[str] | None
    max_frequency: float
    frequency_field: str | None
    min_quality: float
    passing: bool
    left_out: Counter[str] = field(default_factory=Counter)

    def frequency_fields(self, names: Iterable[str], *, from_vep: bool = False) -> list[str]:
        """Those of the names that hold a population's allele frequency."""
        if self.frequency_field is not None:
            return [name for name in names if name == self.frequency_field]
        found = [
            n
            for n in names
            if _FREQUENCY.fullmatch(n.replace(" ", "_")) or (from_vep and _VEP_FREQUENCY.fullmatch(n))
        ]
        return [name for name in found if not _ISOLATED.search(name)]

    def is_common(self, frequency: float) -> bool:
        return frequency > self.max_frequency * (1 + 1e-6)  # BCF holds single precision.

    def fails(self, verdict: str | None) -> bool:
        return self.passing and verdict is not None and verdict.strip().upper() not in ("PASS", ".", "")


def highest(cells: Iterable[object]) -> float:
    """The highest frequency in cells such as 0.01, "1e-05&0.2" or "T:0.01"; NaN if there is none."""
    numbers = []
    for cell in cells:
        for text in re.findall(r"(?<![\w.])\d*\.?\d+(?:[eE][-+]?\d+)?%?", "" if cell is None else str(cell)):
            numbers.append(float(text[:-1]) / 100 if text.endswith("%") else float(text))
    return max(numbers, default=math.nan)
