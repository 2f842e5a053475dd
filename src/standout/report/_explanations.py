"""What explains a subject test's hits: programmes of genes, and sex."""

from typing import Any, NamedTuple

import pandas as pd
from anndata import AnnData

from standout import get
from standout.report._findings import Finding


class Explanations(NamedTuple):
    """`programmes` are rows of `get.findings`, largest first; `sexes` those of `get.sex` with a finding."""

    programmes: list[dict[Any, Any]]
    sexes: list[dict[Any, Any]]


def explanations(adata: AnnData, finding: Finding, subject: str | None = None) -> Explanations:
    """Those of one subject or of all."""
    if not finding.about.traits.is_subject_test:
        return Explanations([], [])

    def own(table: pd.DataFrame) -> list[dict[Any, Any]]:
        return [row for row in table.to_dict("records") if subject in (None, row["subject"])]

    programmes = []
    if "programme" in set(finding.rows.get("kind", [])):
        found = own(get.findings(adata, finding.key).query("kind == 'programme'"))
        found.sort(key=lambda row: -row["n_genes"])
        programmes = [row | {"genes": row["genes"].split(",")} for row in found]
    return Explanations(programmes, own(get.sex(adata, finding.key).reset_index().query("finding != ''")))
