"""`standout subjects`."""

from pathlib import Path
from typing import Any

import click

import standout as so
from standout.cli import options
from standout.cli.command import Command

METHODS = ("subject_outliers", "segments", "eva", "mixed_model")


@click.command(cls=Command)
@options.analysis
@click.option("--group", help="Column that separates cases from controls.")
@click.option("--reference", help="The label of the controls in that column.")
@click.option("--covariate", "covariates", multiple=True, help="Column to adjust for; repeatable.")
@click.option("--family", help="Column that names relatives, who are left out together.")
@click.option(
    "--candidates", type=options.FILE, help="Gene list to limit the FDR to, one ID or symbol a line."
)
@click.option("--present", metavar="LAYER", help="Present/absent calls for EVA.  [default: call, if there]")
@options.reading
def subjects(source: tuple[Path, ...], output: Path, candidates: Path | None, **flags: Any) -> None:
    """Find subjects with extreme expression across regions.

    Runs the recommended test, the scan for deletions and duplications, EVA and the mixed model on INPUT, and
    writes results.h5ad, hits.tsv and report.html. Cells are first summed for each subject and cell type.
    """
    from standout.cli.pipeline import analyse_file

    flags["candidates"] = so.io.read_names(candidates) if candidates else None
    analyse_file(METHODS, source, output, flags)
