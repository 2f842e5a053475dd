"""Cases against controls, for a command that was given groups."""

from typing import Any

import click
import pandas as pd
from anndata import AnnData

import standout as so
from standout._settings import log
from standout.cli.display import show_table
from standout.errors import counted
from standout.model.related import UNLABELLED, equal_options
from standout.model.store import remove
from standout.model.stored import COMPARISON, Stored

MOST_SHOWN = 5


def compare(adata: AnnData, key: str, gene_sets: dict[str, list[str]] | None) -> dict[str, pd.DataFrame]:
    """The tables of recurrence and burden by name. The object keeps their substance, for the report."""
    groups = {name: so.get.parameters(adata, key)[name] for name in ("group", "reference")}
    log.info("Calling outliers among all subjects alike, so that the groups can be compared.")
    options: dict[str, Any] = equal_options(Stored(adata, key)) | {"scale": so.get.scale(adata, key)}
    so.tl.subject_outliers(adata, **options, key_added=UNLABELLED)
    recurrence = so.tl.recurrence(adata, **groups, key=UNLABELLED)
    burden = so.tl.burden(adata, **groups, key=UNLABELLED, gene_sets=gene_sets)
    remove(adata, UNLABELLED)
    adata.uns[COMPARISON] = {
        **groups,
        "result": key,
        "shape": list(adata.shape),
        "burden": burden.reset_index(),
    }
    if len(with_outliers := recurrence[recurrence["case_outliers"] > 0]):
        adata.uns[COMPARISON]["recurrence"] = with_outliers.reset_index()
    return {"recurrence": recurrence.reset_index(), "burden": burden.reset_index()}


def show_comparison(tables: dict[str, pd.DataFrame], fdr: float, top: int) -> None:
    burden, recurrence = tables["burden"], tables["recurrence"]
    overall = burden.iloc[0]
    click.echo(
        f"\n{click.style('burden', bold=True)}: {overall['case_mean']:.1f} findings in a case and "
        f"{overall['control_mean']:.1f} in a control (p = {overall['pvalue']:.2g}), called without the groups"
    )
    if top:
        names = {"case_mean": "in a case", "control_mean": "in a control", "pvalue": "p", "qvalue": "q"}
        show_table(burden.iloc[1 : 3 + min(top, MOST_SHOWN)][["calls", *names]].rename(columns=names))
    found = counted(int((recurrence["qvalue"] <= fdr).sum()), "gene")
    click.echo(f"\n{click.style('recurrence', bold=True)}: {found} with more outliers among the cases")
    best = recurrence[recurrence["case_outliers"] > 1].head(min(top, MOST_SHOWN))
    if len(best):
        columns = {"gene": best["symbol"]}
        for group in ("case", "control"):
            columns[f"{group}s"] = best[f"{group}_outliers"].astype(str) + "/" + best[f"{group}s"].astype(str)
        show_table(pd.DataFrame(columns | {"p": best["pvalue"], "q": best["qvalue"]}))
