"""Each job beside what a user would run instead: as a call on data in memory, and from table to table."""

import functools
import importlib.util
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from anndata import AnnData
from benchmarks.timing import STANDOUT, Effort, Row, launch, ratio, size, without_results

import standout as so
from standout.model.registry import METHODS

TITLE = "Beside other tools"
HERE = Path(__file__).parent
IN_PYTHON = {"tspex": "tspex", "OutSingle": "optht_svd_zs", "formulas": "scipy"}
TITLES = {
    "formulas": "OutSingle's formulas in NumPy",
    "limma::treat": "limma, each tissue against each",
    "limma::duplicateCorrelation": "limma",
}


def _jobs(effort: Effort) -> Iterator[tuple[str, AnnData, dict[str, int | None]]]:
    """A method, its data, and its peers. One that works gene by gene runs on so many, and is scaled up."""
    cohort, panel = so.datasets.simulate, so.datasets.simulate_tissues
    for n_subjects in (30, 100):
        counts = cohort(
            n_subjects=n_subjects, n_regions=1, n_genes=effort.genes(12_000), n_factors=3, counts=True
        )
        yield "subject_outliers", counts, dict.fromkeys(("saseR", "OutSingle", "formulas"))
    counts = cohort(n_subjects=200, n_regions=5, n_genes=effort.genes(15_000), n_factors=3, counts=True)
    yield "subject_outliers", counts, {"formulas": None}
    for n_tissues, n_replicates in ((4, 4), (30, 6)):
        replicated = panel(n_tissues=n_tissues, n_replicates=n_replicates, n_genes=effort.genes(20_000))
        yield "tissue_outliers", replicated, {"limma::treat": None}
    atlas = panel(n_tissues=36, n_genes=effort.genes(22_283))
    yield "roku", atlas, {"TCC": effort.genes(2000)}
    yield "tau", atlas, {"tspex": None}
    for n_subjects, n_regions, peer_genes in ((14, 2, 3000), (9, 20, 200)):
        gaps = cohort(n_subjects=n_subjects, n_regions=n_regions, n_genes=effort.genes(55_000), missing=0.1)
        yield (
            "mixed_model",
            gaps,
            dict.fromkeys(("maanova", "limma::duplicateCorrelation"), effort.genes(peer_genes)),
        )


def rows(effort: Effort) -> Iterator[Row]:
    for method, adata, peers in _jobs(effort):
        if not (peers := {peer: genes for peer, genes in peers.items() if _is_installed(peer)}):
            continue
        scale = "counts" if "depth" in adata.obs else "log2"
        so.io.write_table(adata.to_df().T.round(4).rename_axis("gene"), "values.tsv")
        so.io.write_table(adata.obs[["subject", "region"]].rename_axis("sample"), "samples.tsv")
        call = effort.call(functools.partial(getattr(so.tl, method), scale=scale), without_results(adata))
        options = f"values.tsv --samples samples.tsv -o out --scale {scale} --method {method} --no-report"
        command = effort.process([*STANDOUT, f"{METHODS[method].kind}s", *options.split()]).seconds
        for peer, genes in peers.items():
            peer_call, peer_command = _time_peer(peer, genes or adata.n_vars, adata.n_vars)
            yield {
                "Function": f"`{method}`",
                "Data": size(adata) + (" counts" if scale == "counts" else ""),
                "Peer": TITLES.get(peer, peer),
                "Call": ratio(peer_call / call),
                "Command": ratio(peer_command / command),
            }


def _time_peer(peer: str, genes: int, all_genes: int) -> tuple[float, float]:
    """The seconds of its analysis, and of its whole script."""
    script = (
        [sys.executable, HERE / "python_peers.py"] if peer in IN_PYTHON else ["Rscript", HERE / "peers.R"]
    )
    cost = launch([*script, peer, str(genes)])
    measured = float(cost.output[-1])
    analysis = measured * all_genes / genes
    return analysis, cost.seconds - measured + analysis


@functools.cache
def _is_installed(peer: str) -> bool:
    if peer in IN_PYTHON:
        found = importlib.util.find_spec(IN_PYTHON[peer]) is not None
    else:
        asking = ["Rscript", "-e", f"find.package('{peer.partition('::')[0]}')"]
        found = bool(shutil.which("Rscript")) and not subprocess.run(asking, capture_output=True).returncode
    if not found:
        print(f"Left out, since it is not installed: {peer}", file=sys.stderr)
    return found
