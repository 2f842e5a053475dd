"""The comparison of cases with controls, for the terminal."""

import click
import pandas as pd

from standout.cli.display import show_table
from standout.errors import counted

MOST_SHOWN = 5


def show_comparison(tables: dict[str, pd.DataFrame], fdr: float, top: int) -> None:
    burden, recurrence = tables["burden"].reset_index(), tables["recurrence"]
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
