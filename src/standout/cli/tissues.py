"""`standout tissues`."""

from pathlib import Path
from typing import Any

import click

from standout.cli import options
from standout.cli.command import Command

METHODS = ("tissue_outliers", "roku", "aic", "sprent")


@click.command(cls=Command)
@options.analysis
@click.option("--min-fold", type=float, help="Smallest fold change to call.  [default: 2]")
@options.reading
def tissues(source: tuple[Path, ...], output: Path, **flags: Any) -> None:
    """Find genes that are selectively up or down in some tissues.

    Runs the recommended test, ROKU, AIC and Sprent's method on INPUT, and writes results.h5ad, hits.tsv and
    report.html. Without a region column, each sample is a tissue.
    """
    from standout.cli.pipeline import analyse_file

    analyse_file(METHODS, source, output, flags)
