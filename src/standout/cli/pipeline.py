"""The path that the analysing commands share: load, run, write, print."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import pandas as pd
from anndata import AnnData

import standout as so
from standout._settings import log
from standout.cli import display
from standout.cli.command import METHOD
from standout.cli.inputs import load, protect_inputs, sum_cells
from standout.cli.options import given
from standout.cli.plan import Step, plan
from standout.errors import UnsuitableDesignError

RESULTS, HITS, REPORT = "results.h5ad", "hits.tsv", "report.html"
STORED_ONLY = ("mixed_model", "aic")  # One makes no calls, and ROKU lists the calls of the other.


def analyse_file(usual: Sequence[str], source: Path, output: Path, options: dict[str, Any]) -> None:
    protect_inputs([source, options["samples"]], [output / name for name in (RESULTS, HITS, REPORT)])
    methods, changes, report, top = (options.pop(name) for name in ("methods", "changes", "report", "top"))
    adata = load(source, options)
    common = given(options)
    adata = sum_cells(adata, common, needs_subjects="subject_outliers" in usual)
    if "call" in adata.layers and "present" not in common and "eva" in (methods or usual):
        log.info("EVA keeps the genes that the layer 'call' marks as present.")
        common["present"] = "call"
    analyse(adata, plan(usual, methods, changes, common), output, report=report, top=top)


def analyse(adata: AnnData, steps: Sequence[Step], output: Path, *, report: bool, top: int) -> None:
    """The first step is the headline."""
    with so.io.publishing(output, [RESULTS, HITS, REPORT]) as drafts:
        done = _run(adata, steps)
        listed = [step.key for step in done if step.asked_for or step.method not in STORED_ONLY]
        hits = {key: so.get.hits(adata, key) for key in listed}
        filled = {key: table for key, table in hits.items() if len(table) or key == listed[0]}
        so.io.write_table(pd.concat(filled, names=["method"]).reset_index("method"), drafts / HITS)
        so.write(adata, drafts / RESULTS)
        if report:
            so.report.write(adata, drafts / REPORT, key=done[0].key)
    for position, (key, table) in enumerate(hits.items()):
        display.show_result(adata, key, table, top if position == 0 else min(top, 5))
    click.echo(f"\nWrote {', '.join([RESULTS, HITS] + [REPORT] * report)} in {output}")


def _run(adata: AnnData, steps: Sequence[Step]) -> list[Step]:
    done: list[Step] = []
    for step in steps:
        click.get_current_context().meta[METHOD] = step.method
        options = dict(step.options)
        if done and all(options.get(name) == done[0].options.get(name) for name in ("layer", "scale")):
            options["scale"] = so.get.scale(adata, done[0].key)  # Spares the passes that settle it.
        try:
            getattr(so.tl, step.method)(adata, **options)
        except UnsuitableDesignError as error:
            if step.asked_for:
                raise
            log.info(f"Skipped {step.method}: {str(error).partition('. ')[0]}.")
        else:
            done.append(step)
    return done
