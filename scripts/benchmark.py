"""Time whole jobs, and print Markdown tables: python scripts/benchmark.py [--quick] [PART ...]

Needs Linux or macOS, and a byte-compiled environment such as pip makes. A peer that is not installed is left
out; OutSingle is found through PYTHONPATH. The parts gtex and cells run only when named: they need
Linux, the [dask] extra and 30 GB in TMPDIR.
"""

import argparse
import contextlib
import tempfile

from benchmarks import cells, commands, growth, gtex, patient, peers, storage
from benchmarks.timing import Effort

import standout as so

USUAL = {"peers": peers, "commands": commands, "patient": patient, "storage": storage, "growth": growth}
PARTS = USUAL | {"gtex": gtex, "cells": cells}
WORDS = {"Function", "Job", "Data", "Peer", "Reference", "Ten times the", "Costs"}  # Not aligned right.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--quick", action="store_true", help="a tenth of the genes, and no repeats")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    so.settings.verbose = False
    for part in arguments.parts or USUAL:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            print(f"\n## {PARTS[part].TITLE}\n")
            for number, row in enumerate(PARTS[part].rows(Effort(arguments.quick))):
                if not number:
                    rule = "|".join("---" if column in WORDS else "--:" for column in row)
                    print(f"| {' | '.join(row)} |\n|{rule}|")
                print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
