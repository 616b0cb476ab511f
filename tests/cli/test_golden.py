"""Messages are product output, so they are held to the letter."""

import os
import shlex
import tomllib
from pathlib import Path

import pytest

GOLDEN = Path(__file__).resolve().parents[1] / "golden"
CASES = tomllib.loads((GOLDEN / "cases.toml").read_text())


@pytest.mark.parametrize("name", CASES)
def test_output(roux, name):
    roux.write("model.toml", (GOLDEN / "model.toml").read_text())
    for stem, text in CASES[name].get("files", {}).items():
        roux.write(f"{stem}.toml", text)
    done = roux.run(*shlex.split(CASES[name]["run"]), status=None)
    got = f"{done.stderr}{done.stdout}[exit {done.returncode}]\n"
    expected = GOLDEN / f"{name}.txt"
    if os.environ.get("ROUX_REFRESH"):
        expected.write_text(got)
    assert got == expected.read_text()
