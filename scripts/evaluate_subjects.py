"""Measure the subject test with its default settings, and print the tables behind docs/evidence.md.

python scripts/evaluate_subjects.py DATA [--seeds 20] [--first-seed 6000] [--only scrambled null counts ...]

DATA holds the studies that docs/evidence.md lists, as h5ad files under the names that it gives.
"""

import argparse
import inspect
import logging
from pathlib import Path

from subject_evaluation import patients, real, simulated, truth

import standout as so

TABLES = (
    truth.real_truth,
    truth.replication,
    real.scrambled,
    real.with_controls,
    real.unscrambled,
    simulated.null,
    simulated.null_in_regions,
    simulated.counts,
    real.skin,
    real.unequal_depths,
    simulated.hard_cases,
    real.single_regions,
    real.swaps,
    truth.variants,
    patients.held_out,
    patients.other_laboratory,
)


def main() -> None:
    tables = {table.__name__: table for table in TABLES}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=6000)
    parser.add_argument("--only", nargs="+", choices=tables, default=list(tables))
    given = parser.parse_args()
    so.settings.verbose = False
    logging.getLogger("standout").setLevel(logging.ERROR)
    inputs = {"data": given.data, "seeds": range(given.first_seed, given.first_seed + given.seeds)}
    for table in map(tables.get, given.only):
        rows = list(table(*(inputs[name] for name in inspect.signature(table).parameters)))
        print(f"### {table.__doc__}\n")
        for cells in (rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)):
            print(f"| {' | '.join(cells)} |")
        print(flush=True)


if __name__ == "__main__":
    main()
