"""What explains a subject test's hits, in a few lines for the terminal."""

from collections.abc import Iterator

import pandas as pd
from anndata import AnnData

import standout as so
from standout.errors import listing

MOST_PROGRAMMES = 3


def explanations(adata: AnnData, key: str, hits: pd.DataFrame) -> Iterator[str]:
    sexes = so.get.sex(adata, key)
    if sexes["sex"].ne("").any():
        counts = sexes["sex"].replace("", "unknown").value_counts()
        listed = ", ".join(f"{count:,} {sex}" for sex, count in counts.items())
        yield f"Sex: {listed}. Sex-linked genes are judged within it."
    for finding, odd in sexes[sexes["finding"] != ""].groupby("finding"):
        yield f"Sex finding in {listing(odd.index)}: {finding}."
    if len(candidates := so.get.candidates(adata, key)):
        yield f"Candidates: {candidates['called'].sum():,} of {len(candidates):,} called."
    if hits["kind"].ne("private").any():
        kinds = hits["kind"].value_counts(sort=False)
        yield f"Kinds: {', '.join(f'{count:,} {kind}' for kind, count in kinds.items())}."
    if hits["kind"].eq("programme").any():
        programmes = so.get.findings(adata, key).query("kind == 'programme'")
        for row in programmes.nlargest(MOST_PROGRAMMES, "n_genes").itertuples():
            yield f"Programme in {row.subject!r}: {row.n_genes} genes {row.direction}, around {row.name!r}."
        if len(programmes) > MOST_PROGRAMMES:
            yield f"findings.tsv has all {len(programmes):,} programmes."
