"""Sex, programmes, and the comparison of groups."""

from collections.abc import Callable

import numpy as np
from anndata import AnnData

import standout as so

Load = Callable[[str], AnnData]
KEY = "subject_outliers"
SHUFFLES = 200


def tested(adata: AnnData) -> AnnData:
    so.tl.subject_outliers(adata, scale="log2")
    so.tl.segments(adata, scale="log2")
    return adata


def sex(load: Load) -> None:
    for name in ("gse28521_autism", "gse30550_flu", "gtex_skin_yarn"):
        adata = load(name)
        recorded = adata.obs.groupby("subject", observed=True)["sex"].first().astype(str)
        del adata.obs["sex"]
        sexes, hits = so.get.sex(tested(adata)), so.get.hits(adata, KEY)
        agree = (sexes["sex"].str[:1].str.upper() == recorded[sexes.index]).sum()
        on_y = hits[hits["gene"].map(adata.var["chromosome"]) == "Y"]
        women = (on_y["subject"].map(recorded) == "F").sum()
        print(f"{name}: {agree} of {len(sexes)} as recorded; {women} hits in women's Y genes")
        print(sexes[sexes["finding"] != ""].to_string(header=False) if sexes["finding"].any() else "")


def programmes(load: Load) -> None:
    """The real programmes; and how often 20 unrelated genes, changed in one subject, are taken for one."""
    for name in ("gse28521_autism", "gse30550_flu", "colon_rna"):
        adata = tested(load(name))
        findings = so.get.findings(adata)
        print(f"{name}: hits {so.get.hits(adata, KEY)['kind'].value_counts().to_dict()}")
        print(findings[findings["kind"] == "programme"][["subject", "name", "direction", "n_genes"]].head(12))
        rng, planted = np.random.default_rng(0), set()
        for subject in rng.choice(adata.obs["subject"].unique(), 10, replace=False):
            genes = rng.choice(adata.n_vars, 20, replace=False)
            adata.X[np.ix_(adata.obs["subject"] == subject, genes)] += rng.choice([-2, 2], 20)
            planted |= {(subject, gene) for gene in adata.var_names[genes]}
        hits = so.get.hits(tested(adata), KEY)
        kinds = hits["kind"][[pair in planted for pair in zip(hits["subject"], hits["gene"], strict=True)]]
        print(f"  of {len(kinds)} planted hits, {(kinds == 'programme').sum()} are put in a programme")


def groups(load: Load) -> None:
    """The real groups; and the share of random ones with a burden at p < 0.05, or a gene at q < 0.05."""
    for name, reference in (
        ("gse28521_autism", "control"),
        ("gse30550_flu", "asymptomatic"),
        ("colon_rna", None),
    ):
        adata = tested(load(name))
        if reference:
            print(so.tl.burden(adata, group="group", reference=reference))
            print(so.tl.recurrence(adata, group="group", reference=reference).head(3).to_string())
        subjects, rng, alarms = adata.obs["subject"].unique(), np.random.default_rng(0), []
        for _ in range(SHUFFLES):
            adata.obs["random"] = adata.obs["subject"].isin(rng.permutation(subjects)[::2]).astype(str)
            labels = {"group": "random", "reference": "False"}
            burden = so.tl.burden(adata, **labels, n_permutations=999)
            genes = so.tl.recurrence(adata, **labels)
            alarms.append([burden["pvalue"].iloc[0] <= 0.05, genes["qvalue"].min() <= 0.05])
        print(f"{name}, {SHUFFLES} random groups: burden, recurrence = {np.mean(alarms, axis=0)}")
