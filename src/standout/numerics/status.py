"""Why a gene was or was not tested."""

from enum import IntEnum

FEWEST_VALUES = 3  # Of two values, neither can stand out.


class Status(IntEnum):
    """Stored in `var["<key>_status"]` as lower-case words. The numbers never leave the process."""

    TESTED = 0
    NO_VALUES = 1
    TOO_FEW_VALUES = 2
    CONSTANT = 3
    NOT_EXPRESSED = 4
    TOO_FEW_REGIONS = 5
    TOO_FEW_REFERENCE_VALUES = 6
    ZERO_MAD = 7
    IDENTICAL_REPLICATES = 8
    NOT_PRESENT = 9
    SD_NOT_IN_TOP = 10
    FAILS_FOLD_RULE = 11
    FAILS_SD_RULE = 12
    NOT_CONFIRMED = 13
    NOT_IN_REFERENCE = 14
    NO_POSITION = 30
    NOT_DIPLOID = 31

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")
