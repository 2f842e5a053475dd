"""Every method that stores a result, and what the getters, plots, report and command need to know of it."""

from collections.abc import Callable
from typing import Literal, NamedTuple


class Method(NamedTuple):
    """One function of `so.tl`.

    title: its name in figures and prose.
    kind: whether it judges subjects or tissues.
    recommended: whether its result is shown first.
    finds_segments: whether its hits are runs of genes, not single ones.
    reuses_fit_of: the method whose fit it can take over, if it runs next with the same options.
    sweep: the options that `tl.robustness` can vary, the main one first.
    rule: the published rule that makes its calls from one gene's values alone, so that one gene can be rerun.
    crosscheck: the set of checks that repeats it in R.
    """

    title: str
    kind: Literal["subject", "tissue"]
    recommended: bool = False
    finds_segments: bool = False
    reuses_fit_of: str | None = None
    sweep: tuple[str, ...] = ()
    rule: Literal["aic", "bic", "sprent"] | None = None
    crosscheck: str | None = None

    @property
    def is_subject_test(self) -> bool:
        return self.recommended and self.kind == "subject"


_CRITERION = ("n_max", "penalty")

METHODS = {
    "subject_outliers": Method("Subject test", "subject", recommended=True),
    "region_outliers": Method("Single regions", "subject", reuses_fit_of="subject_outliers"),
    "segments": Method("Segments", "subject", finds_segments=True),
    "eva": Method("EVA", "subject", crosscheck="eva"),
    "mixed_model": Method("Mixed model", "subject", crosscheck="mixed_model"),
    "median_z": Method("Median Z", "subject"),
    "copa": Method("COPA", "subject"),
    "outlier_sum": Method("Outlier sum", "subject"),
    "ppst": Method("PPST", "subject"),
    "tissue_outliers": Method("Tissue test", "tissue", recommended=True, sweep=("fdr", "min_fold")),
    "aic": Method("AIC", "tissue", sweep=_CRITERION, rule="aic", crosscheck="aic"),
    "bic": Method("BIC", "tissue", sweep=_CRITERION, rule="bic"),
    "roku": Method("ROKU", "tissue", rule="aic", crosscheck="aic"),
    "sprent": Method("Sprent", "tissue", sweep=("k",), rule="sprent", crosscheck="sprent"),
    "tau": Method("Tau", "tissue"),
    "specificity": Method("Specificity", "tissue"),
    "schug": Method("Schug's entropy", "tissue"),
    "template_matching": Method("Template matching", "tissue"),
    "greller_tobin": Method("Greller\N{EN DASH}Tobin", "tissue"),
    "hpa": Method("HPA categories", "tissue"),
    "anova": Method("ANOVA", "tissue"),
    "tukey": Method("Tukey\N{EN DASH}Kramer", "tissue"),
}


def method_names(wanted: Callable[[Method], object]) -> list[str]:
    return [name for name, method in METHODS.items() if wanted(method)]


def traits(name: str) -> Method:
    """A result that a later version stored may name a method which is not here. It gets no special traits."""
    return METHODS.get(name, Method(name, "subject"))


def title(name: str) -> str:
    return traits(name).title


WITH_SWEEP = method_names(lambda method: method.sweep)
WITH_RULE = method_names(lambda method: method.rule)
WITH_CRITERION = method_names(lambda method: method.rule in ("aic", "bic"))
