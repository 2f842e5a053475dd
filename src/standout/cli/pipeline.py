"""The path that the analysing commands share: load, run, write, print."""

import itertools
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from anndata import AnnData

import standout as so
from standout._settings import log
from standout.cli import candidates, display, groups
from standout.cli.command import METHOD
from standout.cli.inputs import annotate, load, sum_cells
from standout.cli.options import given
from standout.cli.outputs import REPORT, RESULTS, RESULTS_FOR_R, SUMMARIES, earlier_files, hits_files
from standout.cli.plan import Step, options_of, plan
from standout.errors import UnsuitableDesignError, option, require
from standout.model.gene_sets import read_gene_sets
from standout.model.registry import METHODS

TOP_OF_OTHERS = 5  # The hits printed of each result but the headline.


def analyse_file(
    usual: Sequence[str], source: tuple[Path, ...], output: Path, options: dict[str, Any]
) -> None:
    """`usual` are the command's methods, and `options` all that click parsed."""
    methods, changes, report, top = (options.pop(name) for name in ("methods", "changes", "report", "top"))
    if for_r := options.pop("format") == "rds":
        so.r.serialise(AnnData(np.zeros((1, 1))))  # Says what to install before the analysis, not after it.
    gtf, gene_sets = options.pop("gtf"), options.pop("gene_sets", None)
    require(options.get("group") or not gene_sets, f"{option('gene_sets')} needs {option('group')}.")
    gene_sets = gene_sets and read_gene_sets(gene_sets)
    adata = load(source, options)
    annotate(adata, gtf)
    common = given(options)
    adata = sum_cells(adata, common, needs_subjects=METHODS[usual[0]].kind == "subject")
    candidates.read_into(common, adata, gtf)
    methods_run = [name.replace("-", "_") for name in methods or usual]
    if "call" in adata.layers and "present" not in common:
        for method in filter(lambda method: "present" in options_of(method), methods_run):
            log.info(f"{METHODS[method].title} keeps the genes that the layer 'call' marks as present.")
            common["present"] = "call"
    steps = plan(methods_run, changes, common, all_asked_for=bool(methods))
    require(
        not gene_sets or steps[0].traits.is_subject_test,
        f"{option('gene_sets')} has no effect unless the recommended test runs first.",
    )
    analyse(adata, steps, output, report=report, top=top, for_r=for_r, gene_sets=gene_sets)


def analyse(
    adata: AnnData,
    steps: Sequence[Step],
    output: Path,
    *,
    report: bool,
    top: int,
    for_r: bool = False,
    gene_sets: dict[str, list[str]] | None = None,
) -> None:
    """The first step is the headline."""
    files = hits_files([step.key for step in steps])
    summaries = {name: f"{name}.tsv" for name in SUMMARIES} if steps[0].traits.is_subject_test else {}
    names = [RESULTS, *[RESULTS_FOR_R] * for_r, *files.values(), *summaries.values(), *[REPORT] * report]
    with so.io.publishing(output, names, retiring=earlier_files(output)) as drafts:
        done = _run(adata, steps)
        listed = [step for step in done if step.asked_for or so.get.describe(adata, step.key).makes_calls]
        hits = {step.key: so.get.hits(adata, step.key) for step in listed}
        for key, table in hits.items():
            so.io.write_table(table.assign(method=key)[["method", *table]], drafts / files[key])
        tables = {"findings": so.get.findings(adata, done[0].key)} if summaries else {}
        if summaries and done[0].options.get("group"):
            tables |= so.tl.compare_groups(adata, key=done[0].key, gene_sets=gene_sets)
        for name, table in tables.items():
            so.io.write_table(table, drafts / summaries[name])
        so.write(adata, drafts / RESULTS)
        if for_r:
            so.write(adata, drafts / RESULTS_FOR_R)
        if report:
            so.report.write(adata, drafts / REPORT, key=done[0].key)
        written = [name for name in names if (drafts / name).exists()]
    if not for_r and (output.expanduser() / RESULTS_FOR_R).exists():
        log.warning(
            f"{output / RESULTS_FOR_R} is not from this run. Pass {option('format', 'rds')} to renew it."
        )
    _show(adata, listed, hits, top)
    if "burden" in tables:
        groups.show_comparison(tables, so.get.parameters(adata, done[0].key)["fdr"], top)
    click.echo(f"\nWrote {', '.join(written)} in {output}")


def _run(adata: AnnData, steps: Sequence[Step]) -> list[Step]:
    """The steps that could be run."""
    done: list[Step] = []
    with ExitStack() as stack:
        if any(step.traits.reuses_fit_of == before.method for before, step in itertools.pairwise(steps)):
            from standout.model.subjects.fitting import sharing_a_fit

            stack.enter_context(sharing_a_fit())
        for step in steps:
            click.get_current_context().meta[METHOD] = step.method
            options = dict(step.options)
            # A fit is shared only between equal options, and it brings its scale along.
            if done and step.traits.reuses_fit_of != done[0].method and _same_values(step, done[0]):
                options["scale"] = so.get.scale(adata, done[0].key)  # Spares the passes that settle it.
            try:
                getattr(so.tl, step.method)(adata, **options)
            except UnsuitableDesignError as error:
                if step.asked_for:
                    raise
                log.info(f"Skipped: {error.cause}")
            else:
                done.append(step)
    return done


def _same_values(step: Step, other: Step) -> bool:
    return all(step.options.get(name) == other.options.get(name) for name in ("layer", "scale"))


def _show(adata: AnnData, steps: Sequence[Step], hits: dict[str, pd.DataFrame], top: int) -> None:
    """The headline, then segments, which are the likeliest lesions. Two methods of one rule show once."""
    rules: set[str | None] = set()
    for step in [steps[0], *sorted(steps[1:], key=lambda step: not step.traits.finds_segments)]:
        if step.asked_for or step.traits.rule not in rules - {None}:
            most = top if step is steps[0] else min(top, TOP_OF_OTHERS)
            display.show_result(adata, step.key, hits[step.key], most)
        rules.add(step.traits.rule)
