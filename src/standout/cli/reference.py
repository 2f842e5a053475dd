"""`standout reference`."""

from pathlib import Path
from typing import Any

import click

import standout as so
from standout.cli import options
from standout.cli.command import Command
from standout.errors import require


@click.command(cls=Command, short_help="Fit a reference on a cohort, for later subjects.")
@options.source
@click.option("--output", "-o", required=True, type=options.FILE, metavar="FILE", help="The h5ad to write.")
@options.design
@options.cohort
@click.option(
    "--n-factors", type=click.IntRange(0), help="Hidden factors to remove.  [default: from the data]"
)
@options.reading
def reference(source: tuple[Path, ...], output: Path, **flags: Any) -> None:
    """Fit a reference on a cohort, to score later subjects with `standout subjects --against`.

    The file holds per-gene parameters, and no sample's values or name.
    """
    from standout.cli.inputs import annotate, load, sum_cells

    require(output.suffix.lower() == ".h5ad", f"A reference's name must end in .h5ad, unlike {output.name}.")
    so.io.require_replaceable(output)
    gtf = flags.pop("gtf")
    adata = load(source, flags)
    annotate(adata, gtf)
    common = options.given(flags)
    fitted = so.reference.fit(sum_cells(adata, common, needs_subjects=True), **common)
    fitted.write(output)
    click.echo(f"{fitted}\nWrote {output}")
