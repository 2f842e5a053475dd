"""The `standout` command. Its modules import the library only once a command runs, so `--help` is quick."""

import io
import sys

import click

from standout._version import __version__
from standout.cli.crosscheck import crosscheck
from standout.cli.demo import demo
from standout.cli.reference import reference
from standout.cli.report import report
from standout.cli.robustness import robustness
from standout.cli.subjects import subjects
from standout.cli.tissues import tissues


@click.group(
    commands=[demo, subjects, reference, tissues, robustness, crosscheck, report],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="standout")
def main() -> None:
    """Find expression outliers: extreme subjects and tissue-selective genes."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A console's code page may lack the letters of a label.
        sys.stdout.reconfigure(errors="backslashreplace")
