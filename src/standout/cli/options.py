"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE = click.Path(path_type=Path)
SCALES = click.Choice(["auto", "log2", "log", "log10", "linear", "counts", "intensity", "ct"])

# Each is the option of `so.read` with the same name.
READING: dict[str, dict[str, Any]] = {
    "samples": {"type": FILE, "help": "Sample sheet, matched to the samples by name."},
    "sample_column": {"help": "The sample sheet's column of sample names."},
    "drop_unlisted": {"is_flag": True, "help": "Leave out samples that the sheet does not list."},
    "genes": {"type": click.Choice(["rows", "columns"]), "help": "Where the table has its genes."},
    "id_column": {"help": "The table's column of row names."},
    "annotations": {
        "metavar": "A,B",
        "help": "The table's columns and rows that are not expression, or none.",
    },
    "measure": {"help": "The one to analyse of several for each sample, such as TPM."},
    "tx2gene": {"type": FILE, "help": "GTF, or table of transcripts and genes, to sum transcripts by."},
    "blanks": {"type": click.Choice(["missing", "zero"]), "help": "What the table's empty cells are."},
    "header": {"type": click.IntRange(1), "help": "The table's row of column names, from 1."},
    "decimal": {"type": click.Choice([".", ","]), "help": "The table's decimal mark."},
    "sheet": {"help": "The worksheet that holds the table."},
    "encoding": {"help": "The text encoding, such as cp1252."},
}


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set; the library has the defaults."""
    chosen = {name: value for name, value in options.items() if value is not None and value != ()}
    return chosen | {name: None for name in ("subject", "region") if chosen.get(name) == "none"}


source = click.argument("source", metavar="INPUT...", type=FILE, nargs=-1, required=True)

reading = together(
    click.option("--layer", help="Analyse this layer instead of X."),
    click.option("--scale", type=SCALES, help="The scale of the values.  [default: auto]"),
    *(click.option("--" + name.replace("_", "-"), **attributes) for name, attributes in READING.items()),
    click.option(
        "--stream/--no-stream", default=None, help="Leave an h5ad or Zarr on disk.  [default: if large]"
    ),
)

design = together(
    click.option("--subject", help="Column that names the subject or donor, or none.  [default: subject]"),
    click.option("--region", help="Column of regions, tissues or cell types, or none.  [default: region]"),
    click.option(
        "--gtf", type=FILE, help="GTF or GFF3 that places the genes.  [default: built in, if human]"
    ),
    click.option("--min-cells", type=int, help="Fewest cells for a pseudobulk sample.  [default: 10]"),
)

cohort = together(
    click.option(
        "--group", help="Column of cases and controls. Hits are then judged against the controls alone."
    ),
    click.option("--reference", help="The label of the controls in that column."),
    click.option("--covariate", "covariates", multiple=True, help="Column to adjust for; repeatable."),
    click.option("--family", help="Column that names relatives, who are left out together."),
    click.option(
        "--by-sex/--no-by-sex", default=None, help="Judge X and Y genes within a sex.  [default: yes]"
    ),
)

analysis = together(
    source,
    click.option("--output", "-o", required=True, type=FILE, metavar="DIR", help="Folder for the results."),
    design,
    click.option("--fdr", type=float, help="False discovery rate of the recommended test.  [default: 0.05]"),
    click.option(
        "--method", "methods", multiple=True, help="Run this method instead of the usual ones; repeatable."
    ),
    click.option(
        "--set", "changes", multiple=True, metavar="METHOD.OPTION=VALUE", help="Set any option of a method."
    ),
    click.option(
        "--format", type=click.Choice(["h5ad", "rds"]), help="rds also writes results.rds, for R. It needs R."
    ),
    click.option("--report/--no-report", default=True, help="Write report.html.  [default: yes]"),
    click.option("--top", default=15, show_default=True, type=click.IntRange(0), help="Hits to print."),
)
