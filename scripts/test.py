"""Run the tests in an environment that this script makes: python scripts/test.py [pytest arguments]"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / f".venv-test-{sys.version_info.major}.{sys.version_info.minor}"
PYTHON = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"


def bridge_requirements() -> list[str]:
    """rpy2 builds against R, and its newest releases need R 4.5."""
    if not shutil.which("Rscript"):
        return []
    old = subprocess.run(["Rscript", "-e", "quit(status = getRversion() < '4.5')"], check=False).returncode
    return ["--editable", ".[r]", *["rpy2-rinterface<3.6.6"] * bool(old)]


def install(*requirements: str) -> int:
    return subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *requirements], cwd=ROOT).returncode


def main() -> int:
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    if install("pip>=25.1") or install("--editable", ".[dask,vcf]", "--group", "test", "--group", "lint"):
        return 1
    if (bridge := bridge_requirements()) and install(*bridge):
        print("rpy2 did not build against this R, so the bridge cannot be tested.", file=sys.stderr)
    return subprocess.run([PYTHON, "-m", "pytest", *sys.argv[1:]], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
