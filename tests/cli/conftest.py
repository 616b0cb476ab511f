"""Fixtures for the tests that run the command as a user does."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from fork import FORK, MINE

CHECKOUT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("ROUX", CHECKOUT / "build/roux")).resolve()


class Roux:
    """Runs the command in a scratch folder."""

    binary = BINARY
    checkout = CHECKOUT

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def run(self, *args, status=0, env=None, cwd=None):
        """Asserts the exit status; `status=None` takes any."""
        environment = {name: value for name, value in os.environ.items() if name != "ROUX_PATH"} | (env or {})
        done = subprocess.run(
            [self.binary, *map(str, args)], cwd=cwd or self.folder, env=environment, capture_output=True, timeout=120
        )
        # Not text=True, which would turn a carriage return into a newline.
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert status is None or done.returncode == status, done.stderr
        return done

    def json(self, *args, status=0):
        return json.loads(self.run(*args, status=status).stdout)


@pytest.fixture
def roux(tmp_path):
    return Roux(tmp_path)


@pytest.fixture
def stock():
    """A shipped recipe that passes the rules."""
    return "deepseek_v3_pretrain_256gpu_gb300_fp8cs"


@pytest.fixture
def team(roux):
    roux.write("team/deep/fork.schema.toml", FORK)
    roux.write("team/mine.toml", MINE)
    return roux
