"""`standout report`."""

from pathlib import Path
from urllib.parse import quote

import click

import standout as so
from standout.cli import options
from standout.cli.command import Command
from standout.cli.outputs import REPORT
from standout.errors import require


@click.command(cls=Command, short_help="Write the HTML report from a results file.")
@click.argument("results", metavar="RESULTS.h5ad", type=options.FILE)
@click.option(
    "--output", "-o", type=options.FILE, help="File or folder.  [default: report.html beside RESULTS]"
)
@click.option("--key", help="The result to lead with.  [default: the recommended test]")
@click.option("--subject", metavar="ID", help="Report on one subject and name no other, in report-ID.html.")
def report(results: Path, output: Path | None, key: str | None, subject: str | None) -> None:
    """Write the HTML report from a results file, on the whole study or on one subject."""
    from standout.cli.inputs import is_large

    output = output or results.parent
    name = REPORT if subject is None else f"report-{quote(subject, safe='')}.html"
    page = output if output.suffix and not output.is_dir() else output / name
    require(
        page.suffix.lower() in (".html", ".htm"), f"The report's name must end in .html, unlike {page.name}."
    )
    so.report.write(so.read(results, backed=is_large(results)), page, key=key, subject=subject)
    click.echo(f"Wrote {page}")
