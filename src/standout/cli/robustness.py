"""`standout robustness`."""

import math
from pathlib import Path
from typing import Any

import click

import standout as so
from standout.cli import options
from standout.cli.command import Command
from standout.errors import listing, option, require
from standout.model.registry import METHODS, WITH_SWEEP

SWEEPS = {
    "n_max": "Most outliers a gene may have, for aic and bic.",
    "penalty": "Weight of each outlier, for aic and bic.",
    "k": "Threshold in MADs, for sprent.",
    "fdr": "False discovery rate, for tissue_outliers.",
    "min_fold": "Smallest fold change, for tissue_outliers.",
    "leave_out": "Tissues left out at a time.  [default: 1]",
}
TABLE = "robustness.tsv"
LONGEST_RANGE = 1000


def sweep_values(text: str) -> list[float]:
    """Numbers and ranges with both ends included: "4,5,6", "9:27" or "4:6:0.5"."""
    found: list[float] = []
    for part in text.split(","):
        try:
            numbers = [float(number) for number in part.split(":")]
            first, last, step = numbers if len(numbers) > 2 else (numbers[0], numbers[-1], 1)
            count = math.floor((last - first) / step + 1e-9) + 1
        except (ValueError, ArithmeticError):
            count = 0
        if not 0 < count <= LONGEST_RANGE:
            raise click.BadParameter(
                f"{part!r} is not a number or a range of at most {LONGEST_RANGE}, such as 9:27 or 4:6:0.5."
            )
        found += [round(first + step * number, 12) for number in range(count)]
    return [int(value) if value.is_integer() else value for value in found]


@click.command(cls=Command, short_help="Test tissue calls under other settings and fewer tissues.")
@options.source
@click.option("--output", "-o", type=options.FILE, metavar="DIR", help=f"Also write {TABLE} in this folder.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=("aic", "sprent"),
    type=click.Choice(WITH_SWEEP),
    help="Method to evaluate; repeatable.  [default: aic and sprent]",
)
@options.together(
    *(
        click.option("--" + name.replace("_", "-"), type=sweep_values, metavar="VALUES", help=text)
        for name, text in SWEEPS.items()
    )
)
@click.option("--max-subsets", type=int, help="Most ways of leaving tissues out.  [default: 100]")
@click.option("--seed", type=int, help="Seed for drawing them when there are more.  [default: 0]")
@click.option("--region", help="Column that names the tissue.  [default: region]")
@click.option("--subject", help="Column that names the donor.  [default: subject]")
@options.reading
def robustness(source: tuple[Path, ...], output: Path | None, methods: tuple[str, ...], **flags: Any) -> None:
    """Test how well tissue calls survive other settings and fewer tissues.

    Compares the calls on INPUT with the calls when tissues are left out, for every combination of the
    settings. VALUES are numbers and ranges: 4,5,6 or 9:27 or 4:6:0.5.
    """
    import pandas as pd

    from standout.cli import display, inputs

    if output:
        so.io.require_replaceable(output / TABLE)
    foreign = {method: SWEEPS.keys() - {*METHODS[method].sweep, "leave_out"} for method in methods}
    for name in set.intersection(*foreign.values()):
        require(
            flags[name] is None,
            f"{option(name)} has no effect on {listing(foreign)}. Add a --method that takes it.",
        )
    adata = inputs.load(source, flags)
    common = options.given(flags)
    adata = inputs.sum_cells(adata, common)

    tables = [
        so.tl.robustness(adata, method=method, **{name: common[name] for name in common.keys() - unused})
        for method, unused in foreign.items()
    ]
    for table in tables:
        click.secho(f"\n{table['method'].iloc[0]}", bold=True)
        shares = {name: table[name].map("{:.4f}".format) for name in ("outlier_share", "accuracy", "mcc")}
        display.show_table(table.drop(columns="method").assign(**shares))
    if output:
        joined = pd.concat(tables, ignore_index=True)
        first = [name for name in ("method", *SWEEPS) if name in joined]
        with so.io.publishing(output, [TABLE]) as drafts:
            so.io.write_table(joined[first + [name for name in joined if name not in first]], drafts / TABLE)
        click.echo(f"\nWrote {TABLE} in {output}")
