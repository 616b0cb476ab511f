"""Runs and times commands, and lays the results out."""

import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

Command = Sequence[str | Path]


def output(command: Command, status: int = 0) -> str:
    """Ends the benchmark at any other status: a command that fails is no measurement."""
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except FileNotFoundError:
        sys.exit(f"cannot find {command[0]}; tools/bench/run builds and installs all that the benchmark needs")
    if done.returncode != status:
        sys.exit(f"{shlex.join(map(str, command))[:500]} ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def medians(commands: Sequence[Command], runs: int, *options: str) -> list[float]:
    """The seconds of each command as a new process, without a shell."""
    with tempfile.NamedTemporaryFile() as report:
        lines = [shlex.join(map(str, command)) for command in commands]
        output(["hyperfine", "-N", f"--runs={runs}", "--export-json", report.name, *options, *lines])
        return [result["median"] for result in json.loads(Path(report.name).read_text())["results"]]


def median(command: Command, runs: int, status: int = 0) -> float:
    """A first run checks the status and warms the caches."""
    output(command, status)
    return medians([command], runs, *(["--ignore-failure"] if status else []))[0]


def medians_in_turn(commands: Sequence[Command], rounds: int, runs: int, *options: str) -> list[float]:
    """The commands take turns, so that a change in the machine's speed meets all alike."""
    by_round = [medians(commands, runs, "--warmup=1", *options) for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*by_round, strict=True)]


def peak_bytes(command: Command) -> int:
    # A child of this process would start with this process's peak.
    with tempfile.NamedTemporaryFile() as report:
        output(["time", "--format=%M", "--output", report.name, *command])
        return int(Path(report.name).read_text()) * 1024


def duration(seconds: float) -> str:
    scale, unit = (1.0, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def at_least(ratio: float, target: float) -> str:
    return f"≥ {target}×: {verdict(ratio >= target)}"


def at_most(ratio: float, target: float) -> str:
    return f"≤ {target}×: {verdict(ratio <= target)}"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


@dataclass
class Row:
    what: str
    result: str
    ratio: str = ""
    required: str = ""
    goal: str = ""

    def markdown(self) -> str:
        return "| " + " | ".join(astuple(self)) + " |"


TABLE_HEAD = "| Measured | Result | Ratio | Required | Goal |\n|---|--:|---|---|---|"
