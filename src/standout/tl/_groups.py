"""Cases against controls: genes with more outliers among the cases, and the groups' numbers of outliers."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray
from scipy import sparse

from standout import get
from standout._docs import SUBJECTS, document
from standout.errors import option, require
from standout.methods.genomic import groups as method
from standout.model.design import Cohort
from standout.model.gene_sets import GeneSets, membership, read_gene_sets
from standout.model.genome import gene_codes
from standout.model.stored import COMPARISON
from standout.numerics.fdr import adjust
from standout.tl._unlabelled import unlabelled

SHARED = SUBJECTS | {
    "group": "The column of `obs` that parts cases from controls.",
    "reference": "The controls' label in that column. All others are cases.",
    "key": (
        "A stored result of `subject_outliers`, whose options apply unless others are given here. Its "
        "calls are used if it judged all subjects alike. Otherwise the test is run so, and not stored."
    ),
}
FEWEST_WITH_FINDINGS = 2  # One subject alone tells nothing about the groups.


@document(SHARED)
def recurrence(
    adata: AnnData,
    *,
    group: str,
    reference: str,
    key: str = "subject_outliers",
    subject: str | None = "subject",
    region: str | None = "region",
    layer: str | None = None,
    scale: str = "auto",
) -> pd.DataFrame:
    """Find genes with more outliers among the cases than among the controls.

    Outliers are called without the groups: calls made against the controls would favour any set of cases.
    Each gene then gets Fisher's one-sided exact test, and an FDR that allows for its discrete p-values.

    Parameters
    ----------
    adata
    group
    reference
    key
    subject
    region
    layer
    scale

    Returns
    -------
    pandas.DataFrame
        A row for each tested gene, best first, indexed by the ID of its probe with the most calls: `symbol`,
        `case_outliers` and `control_outliers` among the `cases` and `controls` tested, `up` and `down` among
        the cases, `subjects` (the cases with a call), `pvalue` and `qvalue`.

    References
    ----------
    ernst2008

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> genes = so.tl.recurrence(adata, group="group", reference="asymptomatic")
    """
    options = {"subject": subject, "region": region, "layer": layer, "scale": scale}
    _cases(adata, key, options, group, reference)
    with unlabelled(adata, key, options, group, reference, with_segments=False) as used:
        calls, is_tested = get.calls(adata, used), get.pvalues(adata, used).notna().to_numpy()
        is_case = _cases(adata, used, {}, group, reference)
    codes, signs = gene_codes(adata.var), calls.to_numpy()
    of_gene = sparse.csr_array((np.ones(len(codes), np.int16), (np.arange(len(codes)), codes)))
    up, down, tested = (flags.astype(np.int16) @ of_gene > 0 for flags in (signs > 0, signs < 0, is_tested))
    outlying = up | down
    by_calls = np.lexsort((-np.count_nonzero(signs, axis=0), codes))
    probes = by_calls[np.unique(codes[by_calls], return_index=True)[1]]
    names = np.full(len(probes), "", object)
    for gene in np.flatnonzero(outlying[is_case].any(axis=0)):
        names[gene] = ",".join(calls.index[outlying[:, gene] & is_case])
    columns = {
        "symbol": get.symbols(adata)[probes],
        "case_outliers": outlying[is_case].sum(axis=0),
        "cases": tested[is_case].sum(axis=0),
        "control_outliers": outlying[~is_case].sum(axis=0),
        "controls": tested[~is_case].sum(axis=0),
        "up": up[is_case].sum(axis=0),
        "down": down[is_case].sum(axis=0),
        "subjects": names,
    }
    table = pd.DataFrame(columns, adata.var_names[probes].rename("gene"))
    table = table[(table["cases"] > 0) & (table["controls"] > 0)]
    found = method.recurrence(
        table["case_outliers"].to_numpy(),
        (table["case_outliers"] + table["control_outliers"]).to_numpy(),
        table["cases"].to_numpy(),
        (table["cases"] + table["controls"]).to_numpy(),
    )
    table = table.assign(pvalue=found.pvalues, qvalue=found.qvalues)
    return table.sort_values(["pvalue", "case_outliers", "symbol"], ascending=[True, False, True])


@document(SHARED)
def burden(
    adata: AnnData,
    *,
    group: str,
    reference: str,
    gene_sets: GeneSets | None = None,
    n_permutations: int = 20_000,
    seed: int = 0,
    key: str = "subject_outliers",
    subject: str | None = "subject",
    region: str | None = "region",
    layer: str | None = None,
    scale: str = "auto",
) -> pd.DataFrame:
    """Compare the groups' numbers of outliers: overall, by direction and in gene sets.

    Outliers are called without the groups, and a segment, a programme or a gene's probes count once. The
    statistic is the groups' difference in mean log(1 + count), so that no one subject decides. It is adjusted
    for the subjects' numbers of regions and, in a gene set, for their findings outside it.

    Parameters
    ----------
    adata
    group
    reference
    gene_sets
        A GMT file, or a mapping from each set's name to its genes' IDs or symbols.
    n_permutations
        The permutations of the groups behind each two-sided p-value.
    seed
    key
    subject
    region
    layer
    scale

    Returns
    -------
    pandas.DataFrame
        The rows "all", "up" and "down", and then the gene sets, best first. `n_genes` counts the genes
        measured, `case_findings` and `control_findings` are totals, and `case_mean` and `control_mean` are
        for each subject. `pvalue` is NaN for a set in which under two subjects have a finding. `qvalue` is
        the FDR among the first three rows, or among the sets.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> sets = {"interferon": ["IFIT1", "MX1", "ISG15"]}
    >>> table = so.tl.burden(adata, group="group", reference="asymptomatic", gene_sets=sets)
    """
    require(n_permutations >= 1, f"n_permutations must be 1 or more, not {n_permutations}.")
    options = {"subject": subject, "region": region, "layer": layer, "scale": scale}
    _cases(adata, key, options, group, reference)
    sets = {} if gene_sets is None else read_gene_sets(gene_sets)
    members = membership(sets, adata.var) if sets else sparse.csr_array((adata.n_vars, 0))
    with unlabelled(adata, key, options, group, reference) as used:
        findings, samples = get.findings(adata, used, positions=True), get.samples(adata, used)
        is_case = _cases(adata, used, {}, group, reference)
    subjects = samples["subject"].cat.categories
    n_regions = (
        samples[samples["left_out"] == ""].groupby("subject", observed=False)["region"].nunique().to_numpy()
    )
    is_case, judged = is_case[n_regions > 0], n_regions > 0
    require(is_case.any() and not is_case.all(), "The test left out every sample of one of the groups.")

    genes = findings["positions"].explode()
    spans = sparse.csr_array(
        (np.ones(len(genes)), (genes.index, genes.astype(int))), (len(findings), adata.n_vars)
    )
    is_up = (findings["direction"] == "up").to_numpy()
    overall = sparse.csr_array(np.stack([np.ones_like(is_up), is_up, ~is_up], axis=1))
    owners = np.equal.outer(np.flatnonzero(judged), subjects.get_indexer(findings["subject"])).astype(float)
    counts = owners @ sparse.hstack([overall, spans @ members > 0], format="csr").astype(float)

    effort = np.log(n_regions[judged])[:, None]
    values, outside = (
        method.without(np.log1p(part), effort) for part in (counts, counts[:, :1] - counts[:, 3:])
    )
    values[:, 3:] = method.without(values[:, 3:], outside)
    pvalues = np.full(counts.shape[1], np.nan)
    testable = np.count_nonzero(counts, axis=0) >= FEWEST_WITH_FINDINGS
    testable[:3] = True
    pvalues[testable] = method.permutation_pvalues(values[:, testable], is_case, n_permutations, seed)

    codes = gene_codes(adata.var)
    of_gene = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    columns = {
        "n_genes": np.r_[[of_gene.shape[0]] * 3, (of_gene @ members > 0).sum(axis=0)].astype(int),
        "case_findings": counts[is_case].sum(axis=0).astype(int),
        "control_findings": counts[~is_case].sum(axis=0).astype(int),
        "case_mean": counts[is_case].mean(axis=0),
        "control_mean": counts[~is_case].mean(axis=0),
        "pvalue": pvalues,
        "qvalue": np.r_[adjust(pvalues[:3]), adjust(pvalues[3:])],
    }
    table = pd.DataFrame(columns, pd.Index(["all", "up", "down", *sets], name="calls"))
    return table.iloc[np.r_[:3, 3 + np.argsort(pvalues[3:], kind="stable")]]


@document(SHARED)
def compare_groups(
    adata: AnnData, *, key: str = "subject_outliers", gene_sets: GeneSets | None = None
) -> dict[str, pd.DataFrame]:
    """Run `recurrence` and `burden` on the groups of a stored subject test, and keep them for the report.

    The outliers are called without the groups once, for both.

    Parameters
    ----------
    adata
    key
        A stored result of `subject_outliers` that was given `group` and `reference`.
    gene_sets
        As in `burden`.

    Returns
    -------
    dict of pandas.DataFrame
        The tables "recurrence" and "burden". `so.get.comparison` reads them back, without the genes that
        have no outlier among the cases.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata, group="group", reference="asymptomatic")
    >>> tables = so.tl.compare_groups(adata)
    """
    groups: dict[str, Any] = {name: get.parameters(adata, key).get(name) for name in ("group", "reference")}
    require(groups["group"], f"{key!r} compared no groups. Run it with {option('group')}.")
    with unlabelled(adata, key, {}, **groups) as blind:
        genes = recurrence(adata, **groups, key=blind)
        totals = burden(adata, **groups, key=blind, gene_sets=gene_sets)
    record = {**groups, "result": key, "shape": list(adata.shape), "burden": totals.reset_index()}
    if len(in_cases := genes[genes["case_outliers"] > 0]):  # R's readers fail on an empty table.
        record["recurrence"] = in_cases.reset_index()
    adata.uns[COMPARISON] = record
    return {"recurrence": genes, "burden": totals}


def _cases(
    adata: AnnData, key: str, options: dict[str, Any], group: str, reference: str
) -> NDArray[np.bool_]:
    """Which subjects are cases. Called before the test too, so that a wrong label stops at once."""
    require(group is not None, f"Name the column that parts cases from controls with {option('group')}.")
    subject = options.get("subject", "subject")
    if key in get.results(adata) and subject == "subject":
        subject = get.parameters(adata, key).get("subject")
    is_case = Cohort(adata, subject=subject, region=None, group=group, reference=reference).is_case
    require(is_case.any(), f"Every subject is of the reference {reference!r}, so there are no cases.")
    return is_case
