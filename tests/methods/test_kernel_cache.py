"""An upgrade replaces the package's source and leaves numba's cache in place."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import standout

FILES = {
    "origin": "LEVEL = 1\n",
    "relay": "from .origin import (\n    LEVEL,\n)\n",
    "user": "from standout.numerics import relay\nfrom standout.numerics.kernel import kernel\n\n"
    "@kernel\ndef level():\n    return relay.LEVEL\n",
    "unrelated": "",
}
PROGRAM = "from standout.numerics.user import level; print(level(), len(level.stats.cache_hits))"


def test_a_kernel_is_compiled_anew_just_when_what_it_imports_has_changed(tmp_path):
    shutil.copytree(Path(standout.__file__).parent, tmp_path / "standout", ignore=lambda *_: ["__pycache__"])
    folder = tmp_path / "standout" / "numerics"
    for name, text in FILES.items():
        (folder / f"{name}.py").write_text(text)

    def value_and_cache_hits():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-B", "-c", PROGRAM], env=environment).split()

    assert value_and_cache_hits() == [b"1", b"0"]
    (folder / "unrelated.py").write_text("LEVEL = 3\n")
    assert value_and_cache_hits() == [b"1", b"1"]
    (folder / "origin.py").write_text("LEVEL = 2\n")
    assert value_and_cache_hits() == [b"2", b"0"]
