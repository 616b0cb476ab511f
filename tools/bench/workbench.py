"""What the parts of the benchmark share."""

import json
import shutil
import statistics
import sys
from functools import cached_property
from pathlib import Path

from peers import Peers, Tree, same
from timing import Command, median, medians, output

HERE = Path(__file__).resolve().parent
CATALOGUE = HERE.parents[1] / "recipes.d"
TYPICAL = "deepseek_v3_pretrain_256gpu_gb300_fp8mx"
SIBLING = "deepseek_v3_pretrain_256gpu_gb200_fp8mx"
LOOP_MILLISECONDS = "700"


def seeded(base: str, seed: int) -> str:
    return f'base = "{base}"\n\n[overrides]\nrng.seed = {seed}\n'


def root_rules(count: int) -> str:
    return "".join(
        f'[rules.limit_{n}]\nrequire = "num_gpus <= {n} * 1024"\nmessage = "{{num_gpus}} GPUs"\nfix = ["num_gpus"]\n'
        for n in range(1, count + 1)
    )


class Bench:
    """Each piece is made when a part first needs it."""

    def __init__(self, build: Path, other_commands: dict[str, Path], peer_programs: Path | None, scratch: Path) -> None:
        self.build = build
        self.roux = build / "roux"
        self.other_commands = other_commands
        self.peer_programs = peer_programs
        self.scratch = scratch

    @cached_property
    def resolved(self) -> Path:
        """A JSON file for each recipe that passes the rules."""
        output([self.roux, "resolve", "--all", "--out-dir", self.scratch / "resolved"])
        return self.scratch / "resolved"

    @cached_property
    def configs(self) -> dict[str, Tree]:
        return {path.stem: json.loads(path.read_text()) for path in sorted(self.resolved.iterdir())}

    @cached_property
    def users_recipe(self) -> Path:
        path = self.scratch / "mine" / "mine.toml"
        path.parent.mkdir()
        path.write_text(seeded(TYPICAL, 7))
        return path

    @cached_property
    def with_edited_catalogue(self) -> Path:
        """The command in a prefix of its own, where no shipped file is as the build has parsed it."""
        prefix = self.scratch / "edited"
        for path in shutil.copytree(CATALOGUE, prefix / "share/roux/recipes.d").rglob("*.toml"):
            path.write_text(path.read_text() + "\n")
        return Path(shutil.copy(self.roux, prefix))

    @cached_property
    def peers(self) -> Peers:
        cue = str(self.peer_programs / "cue") if self.peer_programs else shutil.which("cue") or "cue"
        # The Python of cue's conda environment is the one that has Hydra.
        python = Path(cue).with_name("python")
        return Peers(self.scratch / "peers", self.configs, cue, str(python) if python.exists() else sys.executable)

    def confirm(self, peer: str, recipe: str, text: str) -> None:
        if not same(json.loads(text), self.configs[recipe]):
            sys.exit(f"{peer} gives another config than roux for {recipe}")

    @cached_property
    def jsonnet_seconds(self) -> float:
        """One run of the typical recipe, as a new process."""
        return median(self.peers.commands(TYPICAL)["Jsonnet"], 20)

    def loops(
        self, work: str, recipe: str = TYPICAL, setting: str = "", milliseconds: str = LOOP_MILLISECONDS
    ) -> dict[str, Command]:
        """For each language, a command that prints the seconds for one call. `setting` is KEY=VALUE, or empty."""
        python: Command = ["env", f"PYTHONPATH={self.build / 'tools/python'}", sys.executable, HERE / "embedded.py"]
        return {
            "C++": [self.build / "tools/bench/embedded-cpp", work, CATALOGUE, recipe, milliseconds, setting],
            "C": [self.build / "tools/bench/embedded-c", work, CATALOGUE, recipe, milliseconds, setting],
            "Python": [*python, work, recipe, milliseconds, setting],
        }

    def slowest(self) -> str:
        def by_time(names: list[str], runs: int) -> list[str]:
            times = medians([[self.roux, "resolve", name] for name in names], runs)
            return [name for _, name in sorted(zip(times, names, strict=True))]

        # A second, longer round, so that a hiccup of the machine does not choose.
        return by_time(by_time(list(self.configs), 3)[-20:], 30)[-1]


def per_call(command: Command) -> float:
    return statistics.median(float(output(command)) for _ in range(3))
