"""`standout crosscheck`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import standout as so
from standout.cli import options
from standout.cli.command import Command
from standout.errors import listing, require

if TYPE_CHECKING:
    import pandas as pd

HEADINGS = {"largest_difference": "difference", "known_departures": "departures"}


@click.command(cls=Command)
@click.argument("results", metavar="RESULTS.h5ad", type=options.FILE)
@click.option("--n-genes", type=click.IntRange(0), help="Genes to draw beside the hits.  [default: 200]")
@click.option("--all", "every_gene", is_flag=True, help="Check every gene.")
@click.option("--seed", type=int, help="Seed of the draw.  [default: 0]")
@click.option("--aic-source", type=options.FILE, help="R file with the AIC function, in place of TCC::ROKU.")
@click.option(
    "--output", "-o", type=options.FILE, help="Save the table (.tsv), or the results with the table (.h5ad)."
)
def crosscheck(
    results: Path,
    n_genes: int | None,
    every_gene: bool,
    seed: int | None,
    aic_source: Path | None,
    output: Path | None,
) -> None:
    """Repeat the stored analyses in R. Fails if R disagrees, or if nothing could be checked."""
    from standout.cli.inputs import is_large

    require(n_genes is None or not every_gene, "Pass --n-genes or --all, not both.")
    adata = so.read(results, backed=is_large(results))
    if output:
        require(output.suffix in (".tsv", ".h5ad"), f"The output's name must end in .tsv or .h5ad: {output}.")
        so.io.require_replaceable(output)
    chosen = options.given({"n_genes": n_genes, "seed": seed, "aic_source": aic_source})
    if every_gene:
        chosen["n_genes"] = None
    table = so.r.crosscheck(adata, **chosen)
    _show(table)
    if output:
        if output.suffix == ".tsv":
            so.io.write_table(table, output)
        else:
            so.write(adata, output)
        click.echo(f"Wrote {output}")
    n_checked, n_failed = (table["compared"] > 0).sum(), (table["disagreeing"] > 0).sum()
    require(n_checked, "Nothing could be checked.")
    require(not n_failed, f"R disagrees in {n_failed} of {n_checked} checks.")
    click.echo(f"R agrees in every check that was made: {n_checked} of {len(table)}.")


def _show(table: "pd.DataFrame") -> None:
    from standout.cli.display import show_table

    show_table(table.drop(columns=["disagreeing", "genes", "note"]).rename(columns=HEADINGS))
    click.echo()
    for row in table.to_dict("records"):
        remarks = [f"Disagreeing genes: {listing(row['genes'].split(', '))}."] * bool(row["disagreeing"])
        if remark := " ".join([*remarks, row["note"]]).strip():
            subject = ", ".join(filter(None, (row["result"], row["quantity"], row["reference"])))
            click.echo(f"{subject}: {remark}")
