"""What the conversion to AnnData asks of an R object, whether it lies in a file or in a running R."""

from abc import ABC, abstractmethod

import numpy as np


class RValue(ABC):
    """One R object. Only the parts that are asked for are decoded."""

    @property
    @abstractmethod
    def attributes(self) -> dict[str, "RValue"]:
        """Attributes, which are also the slots of an S4 object. Slots that hold NULL are left out."""

    @property
    @abstractmethod
    def is_atomic(self) -> bool:
        """Whether it is a logical, integer, double or character vector."""

    @property
    @abstractmethod
    def is_list(self) -> bool: ...

    @abstractmethod
    def vector(self) -> np.ndarray:
        """An atomic vector. NA is NaN in doubles, None in strings, and masked in integers and logicals."""

    @abstractmethod
    def elements(self) -> list["RValue"]:
        """What a list holds."""

    @abstractmethod
    def variables(self) -> dict[str, "RValue"]:
        """What an environment holds."""

    @property
    def classes(self) -> list[str]:
        return self.labels("class") or []

    def labels(self, attribute: str) -> list[str] | None:
        """An attribute that holds names, if the object has it."""
        return self.attributes[attribute].strings() if attribute in self.attributes else None

    def strings(self) -> list[str] | None:
        return ["NA" if text is None else str(text) for text in self.vector()] if self.is_atomic else None

    def members(self) -> list[tuple[str, "RValue"]]:
        """What a list or an environment holds, by name. Unnamed elements are numbered from 1."""
        if not self.is_list:
            return sorted(self.variables().items())
        elements = self.elements()
        names = self.labels("names") or [""] * len(elements)
        return [
            (name or str(i), value) for i, (name, value) in enumerate(zip(names, elements, strict=True), 1)
        ]
