"""Time and weigh whole commands, and print Markdown tables: python scripts/time_commands.py [PART ...]

The parts are help, papers, others and growth. Needs Linux or macOS, and a byte-compiled environment such as
pip makes.
"""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

STANDOUT = [sys.executable, "-m", "standout"]
ROUND_TRIP = "import anndata, sys; anndata.read_h5ad(sys.argv[1]).write_h5ad('copy.h5ad')"
NEEDS_R = "from standout.r._session import package_version; package_version('nlme')"
RESULTS = "out/results.h5ad"
ENOUGH_SECONDS = 6
PAPERS = {
    "14 x 2 x 55,000": ("subjects", "simulate(n_subjects=14, n_regions=2, n_genes=55_000)"),
    "9 x 20 x 55,000": ("subjects", "simulate('spike_in')"),
    "36 tissues x 22,283": ("tissues", "simulate_tissues(n_tissues=36, n_genes=22_283, n_selective=5000)"),
}
SMALL_COHORT = "14 x 2 x 15,000", "simulate(n_subjects=14, n_regions=2, n_genes=15_000, n_outliers=20)"
LARGE_COHORT = "500 x 10 x 5,000", "simulate(n_subjects=500, n_regions=10, n_genes=5_000, n_outliers=20)"
SMALL_PANEL = "10 tissues x 20,000", "simulate_tissues(n_tissues=10, n_genes=20_000)"
LARGE_PANEL = "1,000 tissues x 4,000", "simulate_tissues(n_tissues=1000, n_genes=4_000)"
GROWTH = (
    (50, 5, 5_000),
    (50, 5, 50_000),
    (500, 5, 5_000),
    (500, 5, 50_000),
    (1_000, 2, 50_000),
    (2_000, 1, 50_000),
)


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def cost(command: list[str], runs: int = 5, **variables: str) -> Cost:
    """The best of up to `runs`. This process stays small, since a child inherits its peak memory."""
    costs: list[Cost] = []
    while len(costs) < runs and sum(spent.seconds for spent in costs) < ENOUGH_SECONDS:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | variables)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        if status:
            sys.exit(f"{command} failed")
        costs.append(
            Cost(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
        )
    return min(costs)


def python(code: str, *arguments: str) -> list[str]:
    return [sys.executable, "-c", code, *arguments]


def simulate(dataset: str) -> None:
    subprocess.run(
        python(f"import standout as so; so.write(so.datasets.{dataset}, 'input.h5ad')"), check=True
    )


def analyse(command: str, *options: str) -> list[str]:
    return [*STANDOUT, command, "input.h5ad", "-o", "out", "--quiet", *options]


def time_help() -> None:
    asking, importing = cost([*STANDOUT, "--help"]).seconds, cost(python("import anndata")).seconds
    print(f"`standout --help` takes {asking:.2f} s, {asking / importing:.0%} of importing anndata.")


def time_papers() -> None:
    print("\n| Command | Data | Time | Read and write | Ratio (goal 2) | Report adds | First run adds |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, (command, simulation) in PAPERS.items():
        simulate(simulation)
        cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=".")}
        first = cost(analyse(command), 1, **cache).seconds
        whole = cost(analyse(command), 3, **cache).seconds
        ours = cost(analyse(command, "--no-report"), 5, **cache).seconds
        floor = cost(python(ROUND_TRIP, "input.h5ad")).seconds
        print(
            f"| `{command}` | {name} | {ours:.2f} s | {floor:.2f} s | {ours / floor:.1f} "
            f"| {whole - ours:.1f} s | {first - whole:.0f} s |",
            flush=True,
        )


def time_others() -> None:
    """Every command on a small and a large input, beside a script that reads and writes the same file."""
    print("\n| Command | Data | Time | Read and write | Ratio |\n|---|---|--:|--:|--:|")
    has_r = not subprocess.run(python(NEEDS_R), stderr=subprocess.DEVNULL).returncode
    for command, (name, simulation) in (
        ("subjects", SMALL_COHORT),
        ("subjects", LARGE_COHORT),
        ("tissues", SMALL_PANEL),
        ("tissues", LARGE_PANEL),
    ):
        simulate(simulation)
        compare(analyse(command, "--no-report"), name, "input.h5ad")
        compare([*STANDOUT, "report", RESULTS], name, RESULTS)
        if command == "tissues":
            compare([*STANDOUT, "robustness", "input.h5ad", "--max-subsets=10", "-q"], name, "input.h5ad")
        if has_r:
            # On the large inputs, R takes seconds over each gene for EVA and for AIC.
            if method := {LARGE_COHORT[0]: "mixed_model", LARGE_PANEL[0]: "sprent"}.get(name):
                cost(analyse(command, "--method", method), 1)
                name += f", {method} alone"
            compare([*STANDOUT, "crosscheck", RESULTS, "-q"], name, RESULTS)
    simulate("flu()")
    compare([*STANDOUT, "demo", "-q"], "its own", "input.h5ad")


def compare(command: list[str], name: str, file: str) -> None:
    ours, floor = cost(command, 3).seconds, cost(python(ROUND_TRIP, file), 3).seconds
    cells = f"`{command[len(STANDOUT)]}`", name, f"{ours:.2f} s", f"{floor:.2f} s", f"{ours / floor:.1f}"
    print("| " + " | ".join(cells) + " |", flush=True)


def time_growth() -> None:
    print("\n| Subjects x regions x genes | Matrix | Time | Peak memory | Goal: 7 x matrix + 0.5 GB |")
    print("|---|--:|--:|--:|--:|")
    for subjects, regions, genes in GROWTH:
        simulation = f"simulate(n_subjects={subjects}, n_regions={regions}, n_genes={genes})"
        simulate(simulation)
        spent, matrix = cost(analyse("subjects", "--no-stream"), 2), 4 * subjects * regions * genes / 1e9
        print(
            f"| {subjects:,} x {regions} x {genes:,} | {matrix:.3f} GB | {spent.seconds:.1f} s "
            f"| {spent.peak_bytes / 1e9:.2f} GB | {7 * matrix + 0.5:.2f} GB |",
            flush=True,
        )


PARTS = {"help": time_help, "papers": time_papers, "others": time_others, "growth": time_growth}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
