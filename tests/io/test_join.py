import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from click.testing import CliRunner
from scipy import sparse

import standout as so
from standout.cli import main
from standout.model import reading

RNG = np.random.default_rng(8)
IDS = [f"ENSG9{number:010}" for number in range(120)]
COUNTS = pd.DataFrame(RNG.poisson(np.geomspace(5, 9e4, 120), (10, 120)).T, IDS, [f"S{i}" for i in range(10)])
OURS, PUBLIC = COUNTS.iloc[:110, :4], COUNTS.iloc[:4:-1, 4:]
SHARED = COUNTS.iloc[5:110]


@pytest.fixture
def saved(tmp_path):
    def save(**tables):
        for name, table in tables.items():
            table.to_csv(tmp_path / f"{name}.tsv", sep="\t", index_label="gene_id")
        return [tmp_path / f"{name}.tsv" for name in tables]

    return save


@pytest.mark.parametrize(("ours", "theirs"), [("", ""), (".3", ""), ("", ".7"), (".3", ".7")])
def test_tables_are_joined_by_gene_whatever_its_version(saved, ours, theirs):
    adata = so.read(saved(ours=OURS.add_suffix(ours, axis=0), public=PUBLIC.add_suffix(theirs, axis=0)))
    assert list(adata.var_names) == [name + ours for name in SHARED.index]
    assert list(adata.obs["source"]) == ["ours"] * 4 + ["public"] * 6
    np.testing.assert_array_equal(adata.X, SHARED.T)
    lost = {part.what: len(part.names) for part in reading.left_out(adata)}
    assert lost == {"genes of ours": 5, "genes of public": 10}


@pytest.mark.parametrize("order", [1, -1])
def test_symbols_meet_ids_unless_two_genes_share_one(order):
    symbols = ["TWICE", "TWICE", *(f"ABC{i}" for i in range(2, 120))]
    by_id = AnnData(sparse.csr_matrix(COUNTS.T[:4]), var=pd.DataFrame({"symbol": symbols}, index=IDS))
    by_symbol = AnnData(COUNTS.set_axis(symbols).iloc[:0:-1, 4:].T)
    adata = so.read(dict([("ids", by_id), ("symbols", by_symbol)][::order]))
    adata = adata[np.argsort(adata.obs["source"] == "symbols", kind="stable")]
    np.testing.assert_array_equal(sparse.csr_matrix(adata.X).toarray()[:, ::order], COUNTS[2:].T)
    assert "source" not in by_id.obs


def test_one_sheet_describes_all_inputs(saved):
    sheet = pd.DataFrame({"sample": COUNTS.columns[::-1], "subject": list("jihgfedcba")})
    assert list(so.read(saved(a=OURS, b=PUBLIC), samples=sheet).obs["subject"]) == list("abcdefghij")


def test_a_table_for_each_region_keeps_the_subjects_names(saved):
    obs = so.read(saved(cortex=OURS, cerebellum=OURS + 1)).obs
    assert list(obs.index[[0, 4]]) == ["S0_cortex", "S0_cerebellum"]
    assert list(obs["sample"]) == list(OURS) * 2


@pytest.mark.parametrize(
    "other", [PUBLIC / PUBLIC.sum() * 1e6, np.log2(PUBLIC + 1), np.log10(PUBLIC * 0.77 + 0.3)]
)
def test_inputs_on_different_scales_stop(saved, other):
    with pytest.raises(so.StandoutError, match="different scales: 'ours' is counts"):
        so.read(saved(ours=OURS, public=other))


def test_inputs_without_a_shared_gene_stop(saved):
    with pytest.raises(so.StandoutError, match="share no gene"):
        so.read(saved(ours=OURS, public=PUBLIC.add_prefix("x", axis=0)))


def test_an_input_given_twice_stops(saved):
    with pytest.raises(so.StandoutError, match="given twice"):
        so.read(saved(ours=OURS) * 2)


def test_the_command_joins_its_inputs(saved, tmp_path):
    arguments = [
        *saved(ours=OURS, public=PUBLIC),
        "-o",
        tmp_path / "out",
        "--method",
        "sprent",
        "--no-report",
    ]
    outcome = CliRunner().invoke(main, ["tissues", *map(str, arguments)])
    assert outcome.exit_code == 0, outcome.output
    results = so.read(tmp_path / "out" / "results.h5ad")
    assert results.shape == (10, 105)
    assert set(results.obs["source"]) == {"ours", "public"}


def two_studies(n_ours):
    """One gene in 50 is 4-fold apart between the laboratories, and our first subject has lost gene 1."""
    rng = np.random.default_rng(n_ours)
    values = rng.uniform(5, 14, 1500) + rng.normal(0, 0.25, (n_ours + 30, 1500))
    values[:n_ours, ::50] += rng.choice([-2, 2], 30)
    values[0, 1] -= 3
    adata = AnnData(values)
    return so.read({"ours": adata[:n_ours].copy(), "public": adata[n_ours:].copy()})


def test_a_small_studys_shift_is_no_outlier_of_its_subjects():
    def called(**options):
        so.tl.subject_outliers(adata := two_studies(3), subject=None, **options)
        return so.get.hits(adata, "subject_outliers")["gene"].astype(int)

    assert 1 in set(genes := called()) and not (genes % 50 == 0).any()
    assert (called(covariates=[]) % 50 == 0).sum() > 10


def test_one_patient_joined_to_controls_is_still_tested(caplog):
    so.tl.subject_outliers(adata := two_studies(1), subject=None)
    assert so.get.calls(adata, "subject_outliers").loc["0", "1"] == -1
    assert "too few to tell their laboratory's shifts" in caplog.text
