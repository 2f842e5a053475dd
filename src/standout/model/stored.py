"""The one definition of the stored format: the names a result takes, and the record in `uns[key]`."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from anndata import AnnData

from standout.errors import StandoutError, listing, require
from standout.model.labels import Grouping, grouping, load_annotations
from standout.model.name_stems import NAME_STEM
from standout.model.scale import Scale

FORMAT_VERSION = 2
CROSSCHECK = "crosscheck"
COMPARISON = "cases_and_controls"
RUN_FIRST = "Run a function of so.tl first, or use the results.h5ad that a command wrote."
RUN = "run"
SLOTS = ("layers", "obsm", "var", "obs")


def full_name(key: str, name: str) -> str:
    return f"{key}_{name}"


def is_record(entry: object) -> bool:
    return isinstance(entry, Mapping) and "standout_format" in entry


def result_keys(adata: AnnData) -> list[str]:
    load_annotations(adata)
    return [key for key, entry in adata.uns.items() if is_record(entry)]


def encode(value: Any) -> Any:
    """A value in a form that h5ad and its R readers keep. None becomes the empty string."""
    if value is None:
        return ""
    if isinstance(value, Mapping):
        return {name: encode(entry) for name, entry in value.items()}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float):
        return value
    array = value if isinstance(value, np.ndarray) else np.array(list(value))
    return array.astype(object) if array.dtype.kind == "U" else array


def decode(value: Any) -> Any:
    """Undo `encode` for a parameter."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return None if isinstance(value, str) and not value else value


@dataclass(frozen=True)
class Stored:
    """A result that is in an object."""

    adata: AnnData
    key: str

    def __post_init__(self) -> None:
        load_annotations(self.adata)
        if not is_record(self.adata.uns.get(self.key)):
            keys = result_keys(self.adata)
            have = f"It holds {listing(keys, 12)}." if keys else RUN_FIRST
            raise StandoutError(f"The object has no result {self.key!r}. {have}")
        require(
            self.record["standout_format"] <= FORMAT_VERSION,
            f"{self.key!r} was stored by standout {self.record['standout_version']}. Upgrade to read it.",
        )

    @property
    def record(self) -> Mapping[str, Any]:
        return self.adata.uns[self.key]

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: decode(value) for name, value in self.record["parameters"].items()}

    @property
    def units(self) -> Grouping:
        """The subjects or tissues that the object holds now."""
        self._require_one_run()
        column = decode(self.record["unit_column"])
        require(
            column in (None, NAME_STEM) or column in self.adata.obs,
            f"{self.key!r} was computed on obs[{column!r}], which is gone. Restore that column or rerun.",
        )
        units = grouping(self.adata, column, self.record["unit"])
        if (name := full_name(self.key, "burden")) in self.adata.obs:
            burden = self.adata.obs[name].to_numpy()
            require(
                np.array_equal(burden, burden[units.first_samples][units.codes], equal_nan=True),
                f"Samples have been regrouped in obs[{column!r}] since {self.key!r} ran. Rerun it.",
            )
        return units

    @property
    def scale(self) -> Scale:
        """The scale as it was settled for the analysis, whatever has been subset since."""
        self._require_one_run()
        factors, limits = (
            np.asarray(self.read("obs", name)) if name in self.names("obs") else None
            for name in ("size_factor", "detection_limit")
        )
        record = self.record
        detected = tuple(record["scale_detected"]) if "scale_detected" in record else None
        return Scale(
            record["scale"], float(record["scale_offset"]), factors, record["scale_reason"], detected, limits
        )

    @property
    def labels(self) -> dict[str, list[str]]:
        """The texts of each value that is stored as codes."""
        return {name: np.atleast_1d(texts).tolist() for name, texts in self.record.get("labels", {}).items()}

    def names(self, slot: str) -> list[str]:
        """What the result put in a slot, without the key; "called" lists what only obsm has for each gene."""
        return self.record["stored"][slot].split()

    def holdings(self) -> set[tuple[str, str]]:
        """The slot and full name of all that the result has put in the object, but its record."""
        names = {(slot, name) for slot in SLOTS for name in self.names(slot)}
        names |= {("obs", RUN), ("var", RUN)} if RUN in self.record else set()
        return {(slot, full_name(self.key, name)) for slot, name in names}

    @functools.cached_property
    def _is_of_one_run(self) -> bool:
        adata, record, name = self.adata, self.record, full_name(self.key, RUN)
        marks = [
            table[name].to_numpy(float, na_value=np.nan) for table in (adata.obs, adata.var) if name in table
        ]
        if not marks:  # Format 1 has none.
            return bool(np.less_equal(adata.shape, record.get("shape", 0)).all())
        return all((mark == record.get(RUN)).all() for mark in marks)

    def _require_one_run(self) -> None:
        require(
            self._is_of_one_run,
            f"The object joins samples or genes that {self.key!r} did not analyse together, as after "
            "anndata.concat. Rerun it on the whole, or read the results from each part.",
        )

    def read(self, slot: str, name: str) -> Any:
        self._require_one_run()
        held, name = getattr(self.adata, slot), full_name(self.key, name)
        require(name in held, f"{slot}[{name!r}] has been removed from the object. Rerun {self.key!r}.")
        return held[name]
