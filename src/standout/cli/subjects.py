"""`standout subjects`."""

from pathlib import Path
from typing import Any

import click

import standout as so
from standout.cli import options
from standout.cli.command import Command

METHODS = ("subject_outliers", "region_outliers", "segments", "eva", "mixed_model")


@click.command(cls=Command)
@options.analysis
@options.cohort
@click.option(
    "--against", type=options.FILE, help="Judge every subject by this file from `standout reference`."
)
@click.option("--batch", help="With --against or --group: column that names a laboratory or run.")
@click.option(
    "--candidates",
    type=options.FILE,
    help="Gene list to limit the FDR to; or a table of subject, gene and direction.",
)
@click.option(
    "--variants",
    type=options.FILE,
    multiple=True,
    help="VCF, BCF, MAF or table of each subject's variants; repeatable.",
)
@click.option(
    "--consequences",
    metavar="A,B",
    help="Of the variants to keep: truncating, all or terms.  [default: damaging]",
)
@click.option(
    "--max-frequency", type=float, help="Of the variants to keep, in a population.  [default: 0.01]"
)
@click.option(
    "--frequency-field", help="The variants' field that holds it.  [default: gnomAD's and the like]"
)
@click.option(
    "--gene-sets", type=options.FILE, help="With --group: GMT file of sets to compare the groups in."
)
@click.option("--present", metavar="LAYER", help="Present/absent calls for EVA.  [default: call, if there]")
@options.reading
def subjects(source: tuple[Path, ...], output: Path, **flags: Any) -> None:
    """Find subjects with extreme expression across regions.

    Runs the recommended test, across regions and in each alone, the scan for deletions and duplications, EVA
    and the mixed model on INPUT, and writes results.h5ad, hits.tsv and report.html. Cells are first summed
    for each subject and cell type. With --against, only the recommended test runs.
    """
    from standout.cli.pipeline import analyse_file

    if flags["against"]:
        flags["against"] = so.reference.read(flags["against"])
    analyse_file(METHODS[:2] if flags["against"] else METHODS, source, output, flags)
