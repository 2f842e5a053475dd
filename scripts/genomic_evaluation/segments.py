"""Segments: real findings, planted changes, shuffled genes, and confirmation in protein and DNA."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from anndata import AnnData

import standout as so

Load = Callable[[str], AnnData]
ONE_COPY = {"loss": -1.0, "gain": float(np.log2(1.5))}
SEEDS = 5
CHANGED_DNA = 0.1  # log2 ratio; a tumour's normal cells dilute one copy to a fraction of its 0.58.


def scan(adata: AnnData) -> pd.DataFrame:
    so.tl.segments(adata, scale="log2")
    return so.get.hits(adata, "segments")


def in_genome_order(adata: AnnData) -> pd.DataFrame:
    genes = adata.var[adata.var["segments_status"] == "tested"]
    return genes[genes["chromosome"] != "X"].sort_values(["chromosome", "start"]).drop_duplicates("symbol")


def planted(adata: AnnData, n_genes: int = 10) -> dict[str, str]:
    """One change on each of 20 chromosomes, each in a random subject."""
    scan(adata)
    found: dict[str, list[bool]] = {kind: [] for kind in ONE_COPY}
    for seed in range(SEEDS):
        rng, changed, truth = np.random.default_rng(seed), adata.copy(), []
        for number, (_, genes) in enumerate(
            list(in_genome_order(adata).groupby("chromosome", observed=True))[:20]
        ):
            run = genes["symbol"][(start := rng.integers(len(genes) - n_genes)) : start + n_genes]
            subject, kind = rng.choice(adata.obs["subject"].unique()), list(ONE_COPY)[(number + seed) % 2]
            changed.X[np.ix_(adata.obs["subject"] == subject, adata.var["symbol"].isin(run))] += ONE_COPY[
                kind
            ]
            truth.append((subject, run.index, kind))
        scan(changed)
        calls = so.get.calls(changed, "segments")
        for subject, genes, kind in truth:
            found[kind].append((calls.loc[subject, genes] == np.sign(ONE_COPY[kind])).mean() >= 0.5)
    return {kind: f"{sum(hits)} of {len(hits)}" for kind, hits in found.items()}


def trisomy(adata: AnnData, n_carriers: int = 5) -> str:
    """Carriers with a gain over most of chromosome 21, and other subjects with any segment on it."""
    found = false = 0
    on_21 = (adata.var["chromosome"] == "21").to_numpy()
    for seed in range(SEEDS):
        carriers = np.random.default_rng(seed).choice(
            adata.obs["subject"].unique(), n_carriers, replace=False
        )
        changed = adata.copy()
        changed.X[np.ix_(adata.obs["subject"].isin(carriers), on_21)] += ONE_COPY["gain"]
        scan(changed)
        calls = so.get.calls(changed, "segments").loc[:, on_21 & (changed.var["segments_status"] == "tested")]
        found += (calls.loc[carriers].mean(axis=1) > 0.8).sum()
        false += calls.drop(carriers).any(axis=1).sum()
    return f"{found} of {SEEDS * n_carriers} carriers, {false} others"


def shuffled(adata: AnnData, n_shuffles: int = 20) -> str:
    """The genes trade places, and keep their names."""
    counts = []
    for seed in range(n_shuffles):
        changed, order = adata.copy(), np.random.default_rng(seed).permutation(adata.n_vars)
        for column in ("chromosome", "start", "end"):
            changed.var[column] = adata.var[column].to_numpy()[order]
        counts.append(len(scan(changed)))
    return f"{sum(counts)} segments in {n_shuffles} shuffles"


def in_other_measure(segments: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Each segment's mean in subjects x symbols of `values`, signed so that agreement is positive."""
    rows = []
    for segment in segments[segments["subject"].isin(values.index)].itertuples():
        if len(genes := values.columns.intersection(segment.genes.split(","))) >= 3:
            means = values[genes].mean(axis=1)
            change = np.sign(segment.log2fc) * (means[segment.subject] - means.median())
            rows.append({"change": change, "z": change / means.std()})
    return pd.DataFrame(rows)


def in_protein(load: Load) -> str:
    both = load("colon_rna_protein")
    protein = both[both.obs["region"].str.lower() == "protein"]
    values = pd.DataFrame(protein.X, protein.obs["subject"], protein.var["symbol"])
    values = (values - values.median()) / values.std()
    z = in_other_measure(scan(load("colon_rna")), values.sub(values.mean(axis=1), axis=0))["z"]
    return f"of {len(z)} segments, {(z > 0).mean():.0%} have the same sign, {(z > 1).mean():.0%} by over 1 SD"


def in_dna(adata: AnnData) -> str:
    """`layers["dna"]` holds log2 copy-number ratios."""
    dna = pd.DataFrame(adata.layers["dna"], adata.obs["subject"], adata.var["symbol"]).dropna(
        axis=1, how="all"
    )
    change = in_other_measure(scan(adata), dna.loc[:, ~dna.columns.duplicated()])["change"]
    return f"{(change > CHANGED_DNA).mean():.0%} of {len(change)} segments confirmed"


def report(load: Load) -> None:
    print(scan(load("gse28521_autism")).drop(columns="genes").to_string())
    autism = load("gse28521_autism")
    cohorts = {
        "autism": autism,
        "autism, 12 subjects": autism[autism.obs["subject"].isin(autism.obs["subject"].unique()[:12])].copy(),
        "flu": load("gse30550_flu"),
        "GTEx skin": load("gtex_skin_yarn"),
    }
    for name, adata in cohorts.items():
        print(f"{name}: planted {planted(adata)}; trisomy 21: {trisomy(adata)}; {shuffled(adata)}")
    print("colon, shuffled:", shuffled(load("colon_rna"), 5))
    print("colon RNA in protein:", in_protein(load))
