"""`standout report`."""

from pathlib import Path

import click

import standout as so
from standout.cli import options
from standout.cli.command import Command
from standout.cli.outputs import REPORT
from standout.errors import require


@click.command(cls=Command)
@click.argument("results", metavar="RESULTS.h5ad", type=options.FILE)
@click.option(
    "--output", "-o", type=options.FILE, help="File or folder.  [default: report.html beside RESULTS]"
)
@click.option("--key", help="The result to lead with.  [default: the recommended test]")
def report(results: Path, output: Path | None, key: str | None) -> None:
    """Write the HTML report from a results file."""
    from standout.cli.inputs import is_large

    output = output or results.parent
    page = output if output.suffix and not output.is_dir() else output / REPORT
    require(
        page.suffix.lower() in (".html", ".htm"), f"The report's name must end in .html, unlike {page.name}."
    )
    so.report.write(so.read(results, backed=is_large(results)), page, key=key)
    click.echo(f"Wrote {page}")
