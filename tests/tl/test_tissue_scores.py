import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from tissue_profiles import atlas_of, rough_profiles
from tspex import TissueSpecificity
from tspex.core import specificity_functions

import standout as so
from standout.errors import StandoutError
from standout.methods.comparators.greller_tobin import confidence
from standout.methods.comparators.specificity import SCORES

BY_TISSUE = ("tsi", "zscore", "spm", "js_specificity")
nan = np.nan


def scored(method, *genes, regions=None, scale="linear", **options):
    adata = atlas_of(*genes, regions=regions)
    getattr(so.tl, method)(adata, scale=scale, **options)
    return adata


def scores_of(genes, score, **options):
    adata = scored("specificity", *genes, score=score, **options)
    if score in BY_TISSUE:
        return so.get.values(adata, "specificity", "score").to_numpy().T
    return adata.var["specificity_score"].to_numpy()


class TestSpecificity:
    @pytest.mark.parametrize("options", [{}, {"log": True, "transform": False}], ids=["defaults", "raw"])
    @pytest.mark.parametrize("score", SCORES)
    def test_equals_tspex_to_the_digits_that_it_gives(self, score, options):
        genes = [*rough_profiles(8, 40), [0] * 8, [np.expm1(2)] * 8, [0] * 7 + [3]]
        if score == "tsi":  # tspex fails here on a gene that is zero everywhere.
            genes = list(filter(np.any, genes))
        expected = TissueSpecificity(pd.DataFrame(genes), score, **options).tissue_specificity
        np.testing.assert_allclose(scores_of(genes, score, **options), expected, rtol=0, atol=5.1e-5)

    @pytest.mark.parametrize("score", SCORES)
    def test_gaps_are_left_out(self, score):
        genes = rough_profiles(14, 60, missing=0.2, seed=1)
        for gene, found in zip(genes, scores_of(genes, score), strict=True):
            seen = ~np.isnan(gene)
            expected = getattr(specificity_functions, score)(gene[seen])
            if score in BY_TISSUE:
                assert np.isnan(found[~seen]).all()
                np.testing.assert_allclose(found[seen], np.resize(expected, seen.sum()), atol=1e-7)
            else:
                assert found == pytest.approx(expected, abs=1e-7)

    @pytest.mark.parametrize("score", SCORES)
    def test_degenerate_genes_say_why(self, score):
        genes = [[1, 9, 2], [0.1] * 3, [0] * 3, [1, nan, 9], [nan] * 3]
        found = so.get.genes(scored("specificity", *genes, score=score), "specificity")
        assert found["status"].tolist() == [
            "tested",
            "constant",
            "not expressed",
            "too few values",
            "no values",
        ]
        assert found["score"].isna().tolist() == [False, False, False, True, True]
        assert found["top_tissue"].dropna().to_dict() == {"g0": "t1"}

    def test_counts_takes_a_threshold(self):
        assert scores_of([[0, 1, 2, 3, 4]], "counts", threshold=2).item() == 0.75

    def test_tau_averages_replicates_on_the_linear_scale(self):
        adata = scored("tau", np.log2([2, 30, 4, 8]), regions="aabc", scale="log2")
        assert adata.var["tau_score"].item() == pytest.approx((0 + 0.75 + 0.5) / 2)

    def test_hits_lists_the_most_specific_first(self):
        hits = so.get.hits(scored("tau", [5, 6, 7], [0, 0, 9], [0, 0, 0], [9, 1, 1]), "tau")
        assert hits[["gene", "top_tissue"]].to_numpy().tolist() == [["g1", "t2"], ["g3", "t0"], ["g0", "t2"]]


class TestSchug:
    def test_a_worked_example(self):
        adata = scored("schug", [4, 2, 2, 0, nan], [0, 0, 7, 0, 0], [3] * 5, [0] * 5)
        np.testing.assert_allclose(adata.var["schug_entropy"], [1.5, 0, np.log2(5), nan], atol=1e-12)
        q = so.get.values(adata, "schug", "q")
        np.testing.assert_allclose(q["g0"], [2.5, 3.5, 3.5, np.inf, nan])
        np.testing.assert_allclose(q["g2"], 2 * np.log2(5))
        assert q["g3"].isna().all()
        assert so.get.hits(adata, "schug")["gene"].tolist() == ["g1", "g0"]

    def test_entropy_of_replicates_equals_scipys(self):
        genes = rough_profiles(20, 100, missing=0.1) + 0.01
        adata = scored("schug", *genes, regions="abcdefghij" * 2)
        means = adata.to_df().groupby(adata.obs["region"]).mean()
        np.testing.assert_allclose(adata.var["schug_entropy"], stats.entropy(means.fillna(0), base=2))


class TestTemplateMatching:
    @pytest.mark.parametrize("template", [None, ["t1", "t4", "t5"]])
    def test_equals_scipy(self, template):
        rng = np.random.default_rng(0)
        genes = rng.standard_t(2, (40, 12))
        genes[:5, [1, 4, 5]] += 40
        genes[5:10, 2] -= 500
        genes[rng.random(genes.shape) < 0.1] = nan
        adata = scored("template_matching", *genes, template=template, scale="log2")
        templates = np.eye(12) if template is None else [adata.obs_names.isin(template).astype(float)]
        rows = slice(None) if template is None else [4]
        r, p = np.full((2, len(templates), len(genes)), nan)
        for column, gene in enumerate(genes):
            seen = ~np.isnan(gene)
            for row, ones in enumerate(templates):
                if ones[seen].any():
                    r[row, column], p[row, column] = stats.pearsonr(gene[seen], ones[seen])
        q = np.full_like(p, nan)
        q[p == p] = stats.false_discovery_control(p[p == p])
        found = {
            name: adata.layers[f"template_matching_{name}"][rows] for name in ("score", "pvalues", "calls")
        }
        np.testing.assert_allclose(found["score"], r, rtol=1e-6)
        np.testing.assert_allclose(found["pvalues"], p, rtol=5e-3)
        np.testing.assert_allclose(found["pvalues"][p < 0.09], p[p < 0.09], rtol=1e-6)
        np.testing.assert_array_equal(found["calls"], np.where(q <= 0.05, np.sign(r), 0))
        assert found["calls"].any()

    def test_a_perfect_match_and_genes_that_cannot_match(self):
        genes = [1, 7, 7, 1, 1, 1], [3] * 6, [1, nan, nan, 2, 3, 4]
        adata = scored("template_matching", *genes, regions="abcdee", template=["b", "c"], scale="log2")
        assert adata.var["template_matching_status"].tolist() == ["tested", "constant", "too few values"]
        hits = so.get.hits(adata, "template_matching")
        assert hits[["tissue", "score"]].to_numpy().tolist() == [["b", 1], ["c", 1]]
        assert so.get.pvalues(adata, "template_matching")[["g1", "g2"]].isna().all(axis=None)


class TestGrellerTobin:
    def test_the_decision_function_gives_the_papers_table_4(self):
        found = confidence(np.array([0.55, 0.28, 0.28]), np.array([-6.26, -6.28, -4.90]))
        assert np.round(found, 2).tolist() == [0.33, 0.24, 0]

    def test_a_worked_example(self):
        high = [18, 45] + [30] * 12 + [100]
        adata = scored("greller_tobin", [*high, nan], [nan, *np.subtract(100, high)], ceiling=100)
        found = so.get.genes(adata, "greller_tobin")
        baseline = (18 + 45 + 12 * 30) / 14 / 100
        pvalue = (1 - 55 / 82 / (1 + (baseline / 0.8) ** 10)) ** 13
        np.testing.assert_allclose(found[["gap", "ratio", "pvalues"]], [[0.55, 55 / 82, pvalue]] * 2)
        assert found["score"].round(2).tolist() == [0.33, 0.33]
        assert adata.layers["greller_tobin_calls"].T.tolist() == [[0] * 14 + [1, 0], [0] * 15 + [-1]]

    def test_a_baseline_near_the_ceiling_cancels_a_call(self):
        gene = np.array([58.2, 72] + [67] * 12 + [100])
        adata = scored("greller_tobin", gene, gene - 40, ceiling=100)
        assert adata.layers["greller_tobin_calls"][-1].tolist() == [0, 1]

    def test_two_high_tissues_are_not_selective_and_one_alone_scores_1(self):
        adata = scored("greller_tobin", [0] * 10 + [9, 9], [0] * 11 + [9], [4] * 12, [0] * 12)
        np.testing.assert_array_equal(adata.var["greller_tobin_score"], [0, 1, nan, nan])
        assert so.get.hits(adata, "greller_tobin")["gene"].tolist() == ["g1"]


class TestHpa:
    @pytest.mark.parametrize(
        ("gene", "category", "n_called"),
        [
            ([0.9] + [0] * 11, "not expressed", 0),
            ([5.5] + [1.1] * 11, "tissue enriched", 1),
            ([3, nan] + [0] * 10, "tissue enriched", 1),
            ([60, 40, 10] + [1] * 9, "group enriched", 2),
            ([9] * 7 + [0] * 5, "group enriched", 7),
            ([9] * 8 + [0] * 4, "mixed", 0),
            ([100, 21, 19, 18] + [1] * 8, "expressed in all", 0),
            ([100, 21, 19, 18] + [0.5] * 8, "tissue enhanced", 1),
            ([4] * 12, "expressed in all", 0),
            ([4, 5, 6] + [nan] * 9, "expressed in all", 0),
        ],
    )
    def test_each_category(self, gene, category, n_called):
        adata = scored("hpa", np.float32(gene))
        assert adata.var["hpa_category"].item() == category
        assert adata.layers["hpa_calls"][:, 0].tolist() == [1] * n_called + [0] * (12 - n_called)

    def test_hits_with_an_infinite_lead_are_ordered_by_expression(self):
        hits = so.get.hits(scored("hpa", [2, 0, 0], [1, 900, 1], [0, 0, 50]), "hpa")
        assert hits["gene"].tolist() == ["g2", "g0", "g1"]

    def test_options_and_replicates(self):
        genes = [0, 1.2, 0.2, 0.1], [6, 6, 6, 1], [1, 1, nan, nan]
        adata = scored("hpa", *genes, regions="aabc", fold=2, max_group=1, min_expression=0.5)
        assert adata.var["hpa_category"].dropna().tolist() == ["tissue enriched", "expressed in all"]

    def test_equals_tissueenrich(self, shared):
        adata = anndata.read_h5ad(shared / "data/hpa_tissueenrich.h5ad")
        so.tl.hpa(adata)
        assert (
            adata.var["hpa_category"].tolist()
            == adata.var["class"].str.lower().str.replace("-", " ").tolist()
        )
        listed = adata.var["class_tissues"].astype(str).str.split(";").explode()
        hits = so.get.hits(adata, "hpa")
        ours = set(zip(hits["gene"], hits["tissue"], strict=True))
        # COL4A6 is at exactly five times its mean there, a tie that TissueEnrich calls in other genes.
        assert ours ^ set(listed[listed != "All"].items()) == {("ENSG00000197565", "Endometrium")}


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("specificity", {"score": "gene"}, "score must be one of"),
        ("specificity", {"threshold": 1}, "applies to the score 'counts'"),
        ("template_matching", {"template": ["liver"]}, "there is no 'liver'"),
        ("template_matching", {"template": ["t0", "t1", "t2"]}, "but not all"),
        ("template_matching", {"fdr": 5}, "fdr must be"),
        ("greller_tobin", {"ceiling": 0}, "ceiling must be"),
        ("hpa", {"fold": 1}, "fold must be"),
        ("hpa", {"max_group": 0}, "max_group must be"),
        ("hpa", {"min_expression": 0}, "min_expression must be"),
    ],
)
def test_bad_options_are_refused(method, options, message):
    with pytest.raises(StandoutError, match=message):
        scored(method, [1, 2, 3], **options)
