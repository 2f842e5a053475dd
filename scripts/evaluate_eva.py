"""Print how often EVA's two p-values fall below each level on null data."""

import numpy as np

from standout.methods.published.eva_pvalues import eva_pvalues

LEVELS = (0.05, 0.01, 0.001)
TESTS = {"weakest": 100_000, "joint": 10_000}


def null_rates(n_reference: int, n_regions: int, correlation: float, kind: str) -> list[float]:
    rng = np.random.default_rng([n_reference, n_regions, round(100 * correlation)])
    # "weakest" tests each subject against the others; "joint" needs a subject outside the reference.
    n_genes = TESTS[kind] // (n_reference + 1) if kind == "weakest" else TESTS[kind]
    cube = np.sqrt(correlation) * rng.normal(size=(n_reference + 1, 1, n_genes))
    cube = cube + np.sqrt(1 - correlation) * rng.normal(size=(n_reference + 1, n_regions, n_genes))
    is_reference = np.arange(n_reference + 1) >= (kind == "joint")
    pvalues = eva_pvalues(cube, is_reference, kind)[: 1 if kind == "joint" else None]
    return [(pvalues < level).mean() for level in LEVELS]


def main() -> None:
    print(
        "| Reference x regions | "
        + " | ".join(f"{kind}, {level}" for kind in TESTS for level in LEVELS)
        + " |"
    )
    print("|---|" + "--:|" * 6)
    for shape in ((6, 2), (9, 3), (9, 20)):
        worst = [np.max([null_rates(*shape, rho, kind) for rho in (0, 0.3, 0.7)], axis=0) for kind in TESTS]
        print(f"| {shape[0]} x {shape[1]} | " + " | ".join(f"{rate:.2g}" for rate in np.ravel(worst)) + " |")


if __name__ == "__main__":
    main()
