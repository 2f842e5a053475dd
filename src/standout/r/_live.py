"""R objects in the embedded R, read from its memory."""

from functools import cached_property
from typing import Any

import numpy as np

from standout.io.r_objects.value import RValue
from standout.r._session import INTEGER_NA, call, start


class LiveValue(RValue):
    def __init__(self, r_object: Any) -> None:
        self._object = r_object
        self._type = r_object.typeof.name

    @cached_property
    def attributes(self) -> dict[str, RValue]:
        if self._type in ("NILSXP", "LISTSXP"):  # rpy2 cannot list the attributes of these.
            return {}
        slots = {name: LiveValue(self._object.do_slot(name)) for name in self._object.list_attrs()}
        if "row.names" in slots:  # As R stores them, which tells names from mere numbering.
            slots["row.names"] = LiveValue(start().baseenv[".row_names_info"](self._object, 0))
        return {name: value for name, value in slots.items() if value._type not in ("NILSXP", "SYMSXP")}

    @property
    def is_atomic(self) -> bool:
        return self._type in ("LGLSXP", "INTSXP", "REALSXP", "STRSXP")

    @property
    def is_list(self) -> bool:
        return self._type == "VECSXP"

    def vector(self) -> np.ndarray:
        if self._type == "STRSXP":
            joined, missing = map(np.asarray, call("joined_strings", self._object))
            texts = np.array(joined.tobytes().decode(errors="backslashreplace").split("\0")[:-1], object)
            texts[missing != 0] = None
            return texts
        held = np.asarray(self._object).ravel(order="F")
        if self._type == "REALSXP":
            with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN, which arithmetic makes quiet.
                return held * 1.0
        values = held.astype(bool if self._type == "LGLSXP" else np.int32)
        return np.ma.array(values, mask=held == INTEGER_NA) if held.min(initial=0) == INTEGER_NA else values

    def elements(self) -> list[RValue]:
        return list(map(LiveValue, self._object))

    def variables(self) -> dict[str, RValue]:
        return dict(LiveValue(start().baseenv["as.list.environment"](self._object, True)).members())
