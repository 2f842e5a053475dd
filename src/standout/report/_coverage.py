"""What a result tested, and why it left out the rest."""

import functools

import numpy as np
import pandas as pd

from standout.report._wording import text


class Coverage:
    """A pair is one subject or tissue at one gene.

    `by_gene` and `by_unit` count the tested pairs, or are None for a method without their p-values.
    `left_out` says for each sample why the method did not use it, and is empty where it did.
    """

    def __init__(
        self, unit: str, samples: pd.DataFrame, genes: pd.DataFrame, pvalues: pd.DataFrame | None
    ) -> None:
        self._samples, self._genes, self._unit = samples, genes, unit
        self.left_out = samples.get("left_out", pd.Series("", samples.index)).astype(str)
        self.by_gene = self.by_unit = None
        if pvalues is not None:
            tested = pvalues.notna()
            self.by_gene = np.count_nonzero(tested.to_numpy(), axis=0)
            self.by_unit = pd.Series(np.count_nonzero(tested.to_numpy(), axis=1), tested.index)

    @property
    def n_pairs(self) -> int | None:
        return None if self.by_unit is None else int(self.by_unit.sum())

    @property
    def scattered(self) -> int:
        """The untested pairs whose gene and whose subject or tissue were both tested elsewhere."""
        if self.by_gene is None or self.by_unit is None:
            return 0
        return int(np.count_nonzero(self.by_gene) * np.count_nonzero(self.by_unit) - self.by_unit.sum())

    @functools.cached_property
    def untested_units(self) -> dict[str, str]:
        """The subjects or tissues in which no gene could be called, each with the cause."""
        if "dropped" in self._samples:
            dropped = self._samples.loc[self._samples["dropped"], self._unit]
            return dict.fromkeys(dropped, "it has so many outliers that this method's rule sets it aside")
        if self.by_unit is None:
            return {}
        units = self._samples[self._unit].array
        return {
            label: "; ".join(filter(None, self.left_out[units == label].unique()))
            or "it has no value that the test could use"
            for label in self.by_unit.index[self.by_unit == 0]
        }

    @property
    def untested_genes(self) -> list[tuple[str, int, pd.Series]]:
        """Each reason, commonest first, with the number of its genes and the symbols of a few."""
        status, symbols = self._genes["status"], self._genes["symbol"]
        return [
            (text("terms")["status"].get(reason, reason), count, symbols[status == reason].head(4))
            for reason, count in status.value_counts().items()
            if count and reason != "tested"
        ]

    @property
    def missing_regions(self) -> dict[str, list[str]]:
        """The regions that each subject lacks, for the subjects that lack any."""
        if self._unit != "subject":
            return {}
        subjects, regions = (self._samples[role].cat for role in ("subject", "region"))
        lacks = np.ones((len(subjects.categories), len(regions.categories)), bool)
        lacks[subjects.codes, regions.codes] = False
        names = regions.categories.to_numpy()
        return {
            subjects.categories[row]: names[lacks[row]].tolist() for row in np.flatnonzero(lacks.any(axis=1))
        }
