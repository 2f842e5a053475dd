"""The tissue test on reads that were rescaled and filtered, so that nothing says what one read is worth."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import standout as so

N_GENES, N_MARKERS = 4000, 200


def sequenced(tissues, typical, seed):
    """Reads of samples whose depths differ 16-fold. The first genes are 30-fold up in the last tissue."""
    rng = np.random.default_rng(seed)
    level = typical * rng.lognormal(0, 2.2, N_GENES) * rng.lognormal(0, 0.25, (len(tissues), N_GENES))
    level[tissues == tissues[-1], :N_MARKERS] *= 30
    reads = rng.poisson(level * np.geomspace(0.25, 4, tissues[-1] + 1)[tissues, None])
    return reads, rng.lognormal(0, 0.8, N_GENES)


def per_million(values):
    return 1e6 * values / values.sum(axis=1, keepdims=True)


def in_form(form, reads, lengths):
    """The values, their scale, and the genes that pass the filter."""
    cpm, tpm = per_million(reads), per_million(reads / lengths)
    enough = (reads >= 5).mean(axis=0) >= 0.5
    return {
        "filtered CPM": (cpm, "linear", np.median(cpm, axis=0) > 3),
        "filtered TPM": (tpm, "linear", np.median(tpm, axis=0) > 3),
        "TPM": (tpm, "linear", np.ones(N_GENES, bool)),
        "TPM of genes with reads": (tpm, "linear", enough),
        "filtered voom": (np.log2(1e6 * (reads + 0.5) / reads.sum(axis=1, keepdims=True)), "log2", enough),
    }[form]


def calls_of(values, tissues, scale):
    obs = pd.DataFrame({"region": [f"t{code:02}" for code in tissues]}).rename(index=str)
    adata = AnnData(values.astype(np.float32), obs=obs)
    so.tl.tissue_outliers(adata, scale=scale)
    return adata.layers["tissue_outliers_calls"]


@pytest.mark.parametrize(
    ("form", "typical", "n_tissues", "n_replicates"),
    [
        ("filtered CPM", 60, 36, 1),
        ("filtered TPM", 60, 36, 1),
        ("filtered voom", 60, 36, 1),
        ("filtered voom", 2, 15, 1),
        ("TPM", 2, 8, 1),
        ("TPM of genes with reads", 2, 15, 1),
        ("TPM", 1, 4, 2),
    ],
)
def test_chance_in_a_few_reads_is_not_called(form, typical, n_tissues, n_replicates):
    tissues = np.repeat(np.arange(n_tissues), n_replicates)
    true = false = planted = 0
    for seed in range(3):
        values, scale, kept = in_form(form, *sequenced(tissues, typical, seed))
        calls, n_markers = calls_of(values[:, kept], tissues, scale)[::n_replicates], kept[:N_MARKERS].sum()
        found = np.count_nonzero(calls[-1, :n_markers] > 0)
        true, false, planted = true + found, false + np.count_nonzero(calls) - found, planted + n_markers
    assert false <= 0.08 * (true + false)
    assert true >= (0.4 if typical > 1 else 0.15) * planted


def test_single_reads_of_small_rnas_are_not_called():
    tissues = np.arange(36)
    reads, lengths = sequenced(tissues, 2, 0)
    small = N_MARKERS + np.flatnonzero(np.abs((reads[:, N_MARKERS:] > 0).mean(axis=0) - 0.4) < 0.05)[:50]
    lengths[small] = 1 / 25
    assert calls_of(per_million(reads / lengths), tissues, "linear")[:, small].any(axis=0).sum() <= 2


def test_a_library_that_one_gene_has_taken_is_not_down_in_the_others():
    tissues = np.arange(5)
    reads = sequenced(tissues, 60, 0)[0]
    reads[1, -1] = 500 * reads[1].sum()
    assert np.count_nonzero(calls_of(np.log1p(per_million(reads) / 100), tissues, "log")[1] < 0) <= 3


@pytest.mark.parametrize("n_replicates", [1, 6])
def test_the_zeros_of_a_shallow_tissue_are_never_up(n_replicates):
    rng, tissues = np.random.default_rng(0), np.repeat(np.arange(6), n_replicates)
    depth = np.where(tissues == 0, 0.01, 1)[:, None]
    level = rng.lognormal(3, 2, N_GENES) * rng.lognormal(0, 0.2, (len(tissues), N_GENES))
    cpm = per_million(rng.poisson(depth * level))
    assert not (calls_of(cpm, tissues, "linear")[0, ~cpm[tissues == 0].any(axis=0)] > 0).any()


def test_zeros_are_called_down_unless_strong_genes_have_them_at_random(caplog):
    tissues, rng = np.arange(16), np.random.default_rng(1)
    tpm = in_form("TPM", *sequenced(tissues, 60, 0))[0]
    lost = N_MARKERS + np.argsort(tpm[0, N_MARKERS:])[-100:]
    tpm[5, lost] = 0
    assert (calls_of(tpm, tissues, "linear")[5, lost] < 0).all()

    tpm[rng.random(tpm.shape) < 0.03] = 0
    with caplog.at_level("INFO", "standout"):
        calls = calls_of(tpm, tissues, "linear")
    assert not calls[tpm == 0].any()
    assert (calls[-1, :N_MARKERS] > 0).mean() > 0.7
    assert "may be gaps" in caplog.text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_replicates", [1, 2])
def test_missing_values_and_an_empty_tissue_leave_the_markers(n_replicates):
    tissues = np.repeat(np.arange(12), n_replicates)
    tpm = in_form("TPM", *sequenced(tissues, 20, 0))[0]
    tpm[:-n_replicates][np.random.default_rng(1).random(tpm[:-n_replicates].shape) < 0.1] = np.nan
    tpm[tissues == 3] = tpm[:, -5:] = np.nan
    calls = calls_of(tpm, tissues, "linear")
    assert (calls[-1, :N_MARKERS] > 0).mean() > 0.7
    assert np.count_nonzero(calls[:, N_MARKERS:]) <= 0.1 * N_MARKERS


def test_falls_are_called_in_values_centred_on_each_gene():
    values = np.random.default_rng(0).normal(0, 0.3, (20, N_GENES))
    values[0, :N_MARKERS] -= 2.5
    values -= values.mean(axis=0)
    assert (calls_of(values, np.arange(20), "log2")[0, :N_MARKERS] < 0).mean() > 0.95
