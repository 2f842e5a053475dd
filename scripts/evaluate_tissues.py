"""Evaluate `tl.tissue_outliers` with its default settings, and print the tables behind docs/evidence.md.

DATA_FOLDER holds gse2361_ge2005.h5ad and hpa_tissueenrich.h5ad; without it the atlases are left out.
Each --panel is a file of counts or log2 values with replicates, and the tissue in `region`. They and the demo
panel are compared with limma, which needs R. The exit status is 1 if a target is missed.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import click
import pandas as pd
from tissue_evaluation import atlases, replicated, unreplicated
from tissue_evaluation.unreplicated import KEY, Row

import standout as so

PARTS = ("replicated", "unreplicated", "atlases")
Targets = dict[str, bool]


def show(title: str, rows: Iterator[Row], by: list[str]) -> pd.DataFrame:
    """Print the means over seeds as a Markdown table."""
    table = pd.DataFrame(rows).groupby(by, sort=False).mean()
    shown = (
        table.round(4 if "mcc" in table else 3)
        .reset_index()
        .astype(object)
        .fillna("")
        .map(lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell))
    )
    print(f"\n## {title}\n")
    for cells in (shown.columns, ["---"] * shown.shape[1], *shown.to_numpy()):
        print("|", " | ".join(cells), "|", flush=True)
    return table


def replicated_targets(seeds: range, files: tuple[Path, ...]) -> Targets:
    found = show("Simulated markers", replicated.marker_rows(seeds), ["design"])
    null = show("No tissue differs", replicated.null_rows(seeds), ["design"])
    panels = {"demo": so.datasets.tissues()} | {file.stem: so.read(file) for file in files}
    real = show("Real panels", replicated.real_rows(panels, seeds), ["panel", "tissues", "replicates"])
    return {
        "90% of simulated markers, from three tissues up": found["markers called"].min() >= 0.9,
        "at most 5% of calls within the margin": found["false among calls"].max() <= 0.05,
        "at most 0.2% of genes called where no tissue differs": null["genes called, %"].max() <= 0.2,
        "as many real markers as limma": (real["ours, specific"] >= real["limma"]).all(),
        "no calls when samples are relabelled": not real["ours, relabelled"].any(),
    }


def unreplicated_targets(seeds: range) -> Targets:
    noise = show("Gaussian noise", unreplicated.noise_rows(seeds), ["tissues", "SD"])
    show("Other designs without selective genes", unreplicated.other_null_rows(seeds), ["design"])
    recall = show("Recall", unreplicated.recall_rows(seeds), ["tissues", "SD", "pattern"])
    show("Hard cases, which have no target", unreplicated.hard_rows(seeds), ["tissues", "SD", "pattern"])
    faint = show("Barely expressed genes", unreplicated.faint_rows(seeds), ["tissues", "median TPM"])
    groups = show("Related tissues", unreplicated.group_rows(seeds), ["related tissues"])
    return {
        "at most 0.2% of noise genes called": noise["without min_fold, %"].max() <= 0.2,
        **{
            f"recall at least {name}'s": (recall[f"ours at {name}'s rate"] >= recall[name]).all()
            for name in ("AIC", "Sprent")
        },
        "barely expressed: at most 10% of calls false": faint["false among calls"].max() <= 0.1,
        "barely expressed: 80% recall in 36 tissues": faint.loc[36, "markers called"].min() >= 0.8,
        "90% of groups with a clear gap, of any size": groups["of those with a 2-fold gap"].min() >= 0.9,
    }


def atlas_targets(folder: Path) -> Targets:
    ge, proteins = (so.read(folder / f"{name}.h5ad") for name in ("gse2361_ge2005", "hpa_tissueenrich"))
    markers = show("Atlas markers", atlases.marker_rows(ge), ["marker", "tissue"])
    brain = show("Brain markers", atlases.brain_rows(ge), ["brain, %"])
    mcc = show("Leave one tissue out of the atlas", atlases.stability_rows(ge), ["method"])["mcc"]
    show("Human Protein Atlas", atlases.protein_atlas_rows(proteins), ["class"])
    logged = show("Pseudocounts", atlases.pseudocount_rows(proteins), ["pseudocount"])
    nudged = show("One zero, and gene order", atlases.nudge_rows(proteins), ["method"])
    show("One atlas against the other", atlases.confirmation_rows(proteins, ge), ["atlas"])
    order = show("Order of hits", atlases.order_rows(proteins, ge), ["order"])["in common"]
    return {
        "markers found": markers.notna().all(axis=None),
        "90% of brain markers, however much is brain": brain["markers called"].min() >= 0.9,
        "MCC above AIC's": mcc[KEY] > mcc["aic"],
        "85% of enriched genes at every pseudocount": logged["enriched genes called"].min() >= 0.85,
        "one zero changes under 2% of calls": (nudged["changed by one zero"] < 0.02 * nudged["calls"]).all(),
        "gene order changes none": not nudged["changed by gene order"].any(),
        "60% of the top hits in common": order["selectivity"] >= 0.6,
    }


@click.command(help=__doc__)
@click.argument("data_folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--panel", "files", multiple=True, type=click.Path(exists=True, path_type=Path))
@click.option("--only", multiple=True, default=PARTS, type=click.Choice(PARTS))
@click.option("--first-seed", default=0)
@click.option("--seeds", "n_seeds", default=5)
def main(
    data_folder: Path | None, files: tuple[Path, ...], only: tuple[str, ...], first_seed: int, n_seeds: int
) -> None:
    so.settings.verbose = False
    seeds, met = range(first_seed, first_seed + n_seeds), {}
    if "replicated" in only:
        met |= replicated_targets(seeds, files)
    if "unreplicated" in only:
        met |= unreplicated_targets(seeds)
    if "atlases" in only and data_folder:
        met |= atlas_targets(data_folder)
    print()
    for target, reached in met.items():
        print("met:   " if reached else "MISSED:", target)
    sys.exit(not all(met.values()))


if __name__ == "__main__":
    main()
