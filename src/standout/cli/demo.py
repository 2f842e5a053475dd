"""`standout demo`."""

from pathlib import Path

import click

import standout as so
from standout.cli import options, subjects, tissues
from standout.cli.command import Command


@click.command(cls=Command)
@click.option("--output", "-o", default="standout-demo", show_default=True, type=options.FILE, metavar="DIR")
@click.option("--top", default=8, show_default=True, type=click.IntRange(0), help="Hits to print.")
def demo(output: Path, top: int) -> None:
    """Run both analyses on the real data that come with standout.

    The subject results go into DIR, and the tissue results into DIR/tissues.
    """
    from standout.cli.pipeline import analyse
    from standout.cli.plan import plan

    click.secho(
        "Subjects: blood of 17 volunteers during an influenza challenge (Huang et al. 2011)", bold=True
    )
    analyse(so.datasets.flu(), plan(subjects.METHODS, (), {"scale": "log2"}), output, report=True, top=top)
    click.secho("\nTissues: 500 genes in seven human tissues (Irizarry's dslabs)", bold=True)
    steps = plan(tissues.METHODS[:2], (), {"scale": "log2"})
    analyse(so.datasets.tissues(), steps, output / "tissues", report=True, top=top)
