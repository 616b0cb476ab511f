"""Times roux against its peers and its targets, and prints a Markdown table. tools/bench/run sets it up."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from planning import estimates, searches, sweeps
from timing import (
    TABLE_HEAD,
    Command,
    Row,
    at_least,
    at_most,
    duration,
    figure,
    median,
    medians,
    output,
    peak_bytes,
    verdict,
)
from workbench import CATALOGUE, HERE, LOOP_MILLISECONDS, SIBLING, TYPICAL, Bench, per_call


def cold(bench: Bench) -> Iterator[Row]:
    """One recipe in a new process."""
    for kind, recipe in (("typical", TYPICAL), ("slowest", bench.slowest())):
        ours = median([bench.roux, "resolve", recipe], 300)
        yield Row(f"`roux resolve {recipe}` ({kind})", duration(ours))
        floor = median(["cat", bench.resolved / f"{recipe}.json"], 300)
        ratio = ours / floor
        yield Row("`cat` of its result", duration(floor), f"roux takes {figure(ratio)}×", goal=at_most(ratio, 2))
        for peer, command in bench.peers.commands(recipe).items():
            bench.confirm(peer, recipe, output(command))
            theirs = medians([command], {"CUE": 50, "Jsonnet": 20, "Hydra": 5}[peer])[0]
            ratio = theirs / ours
            targets = (at_least(ratio, 7), at_least(ratio, 12)) if peer == "CUE" else ()
            yield Row(f"The same in {peer}", duration(theirs), f"{figure(ratio)}× roux", *targets)


def embedded(bench: Bench) -> Iterator[Row]:
    """Resolve with a new override, check, and emit JSON, in a process that is running."""
    script: Command = [sys.executable, HERE / "embedded.py"]
    bench.confirm("Jsonnet", TYPICAL, output(bench.peers.commands(TYPICAL)["Jsonnet"]))
    theirs = per_call([*script, "jsonnet", bench.peers.jsonnet_file(TYPICAL), LOOP_MILLISECONDS])
    yield Row("Embedded Jsonnet, each call", duration(theirs))
    for language, command in bench.loops("resolve").items():
        ours = per_call(command)
        ratio = theirs / ours
        targets = at_least(ratio, 1000), at_least(ratio, 2000)
        yield Row(f"Embedded roux, through {language}", duration(ours), f"Jsonnet takes {figure(ratio)}×", *targets)
    ours = per_call(bench.loops("rescale")["C++"])
    yield Row("Through C++, with other GPUs too", duration(ours), f"Jsonnet takes {figure(theirs / ours)}×")


def threads(bench: Bench) -> Iterator[Row]:
    """Two threads on one catalogue."""
    one, two = (per_call([*bench.loops("resolve")["C++"], count]) for count in "12")
    yield Row("Embedded, one thread", f"{figure(1 / one)} calls/s")
    yield Row("Embedded, two threads", f"{figure(1 / two)} calls/s", f"{figure(one / two)}× one thread")


def all_recipes(bench: Bench) -> Iterator[Row]:
    """Every recipe that passes the rules, to an empty folder. One Jsonnet process does them all."""
    ours_folder, their_folder = bench.scratch / "all-roux", bench.scratch / "all-jsonnet"
    their_folder.mkdir()
    theirs = medians([["jsonnet", "-m", their_folder, bench.peers.all_recipes]], 1)[0]
    for recipe in bench.configs:
        bench.confirm("Jsonnet", recipe, (their_folder / f"{recipe}.json").read_text())
    command: Command = [bench.roux, "resolve", "--all", "--out-dir", ours_folder]
    ours = medians([command], 10, "--prepare", f"rm -rf '{ours_folder}'")[0]
    ratio = theirs / ours
    yield Row(f"`roux resolve --all` ({len(bench.configs)} recipes)", duration(ours))
    targets = at_least(ratio, 100), at_least(ratio, 250)
    yield Row("The same in Jsonnet", duration(theirs), f"{figure(ratio)}× roux", *targets)


def seeded(base: str, seed: int) -> str:
    return f'base = "{base}"\n\n[overrides]\nrng.seed = {seed}\n'


def scale(bench: Bench) -> Iterator[Row]:
    """`check` of generated recipes."""
    bases = list(bench.configs)
    root = bench.scratch / "generated"
    root.mkdir()
    command: Command = [bench.roux, "check", "--root", root]

    def grow_and_time(numbers: range) -> float:
        for number in numbers:
            folder = root / str(number // 1000)
            folder.mkdir(exist_ok=True)
            (folder / f"generated_{number}.toml").write_text(seeded(bases[number % len(bases)], number + 1))
        return medians([command], 3)[0]

    few, many = grow_and_time(range(5_000)), grow_and_time(range(5_000, 50_000))
    yield Row("`check` of 5,000 recipes", duration(few))
    yield Row("`check` of 50,000 recipes", duration(many), f"{figure(many / few)}× 5,000", at_most(many / few, 12))
    peak = peak_bytes(command)
    yield Row("Its peak memory", f"{figure(peak / 1e6)} MB", required=f"< 1 GB: {verdict(peak < 1e9)}")


def chain(bench: Bench) -> Iterator[Row]:
    """One recipe on a long chain of bases."""

    def time_of(length: int) -> float:
        root = bench.scratch / f"chain-{length}"
        root.mkdir()
        for number in range(1, length + 1):
            base = f"link_{number - 1}" if number > 1 else TYPICAL
            (root / f"link_{number}.toml").write_text('kind = "base"\n' + seeded(base, number))
        (root / "end.toml").write_text(f'base = "link_{length}"\n')
        return median([bench.roux, "resolve", "end", "--root", root], 10)

    short, long = time_of(1_000), time_of(10_000)
    yield Row("A chain of 1,000 bases", duration(short))
    yield Row("A chain of 10,000 bases", duration(long), f"{figure(long / short)}× 1,000; linear is 10×")


def chain_of_recipes(bench: Bench) -> Iterator[Row]:
    """`check` of recipes that each build on the one before."""

    def time_of(length: int) -> float:
        root = bench.scratch / f"recipes-{length}"
        root.mkdir()
        for number in range(length):
            (root / f"link_{number}.toml").write_text(seeded(f"link_{number - 1}" if number else TYPICAL, number + 1))
        return median([bench.roux, "check", "--root", root], 3)

    short, long = time_of(1_000), time_of(10_000)
    yield Row("`check` of a chain of 1,000 recipes", duration(short))
    yield Row(
        "`check` of a chain of 10,000 recipes",
        duration(long),
        f"{figure(long / short)}× 1,000",
        at_most(long / short, 12),
    )


def extended(bench: Bench) -> Iterator[Row]:
    """One recipe in a new process, with a root that has a schema file."""
    rules = "".join(
        f'[rules.limit_{n}]\nrequire = "num_gpus <= {n} * 1024"\nmessage = "{{num_gpus}} GPUs"\nfix = ["num_gpus"]\n'
        for n in range(1, 11)
    )
    keys = 'section = "model"\n[keys.ours]\n' + "".join(
        f'our_{n} = {{ type = "int", default = {n} }}\n' for n in range(10)
    )
    calls: list[Command] = []
    for name, text in ("empty", ""), ("rules", rules), ("keys", keys):
        root = bench.scratch / name
        root.mkdir()
        if text:
            (root / "ours.schema.toml").write_text(text)
        calls.append([bench.roux, "resolve", TYPICAL, *(["--root", str(root)] if text else [])])
    plain, with_rules, with_keys = (median(command, 300) for command in calls)
    ratio = with_rules / plain
    yield Row(
        "One recipe, with a root's 10 rules", duration(with_rules), f"{figure(ratio)}× without", at_most(ratio, 1.5)
    )
    added = with_keys - plain
    yield Row(
        "One recipe, with a root's 10 keys",
        duration(with_keys),
        f"{duration(added)} more",
        f"< 30 ms: {verdict(added < 0.03)}",
    )


def commands(bench: Bench) -> Iterator[Row]:
    """The other commands, each as a new process."""
    yaml = bench.scratch / "run_config.yaml"
    output([bench.roux, "resolve", TYPICAL, "--format", "bridge", "-o", yaml])
    started = bench.scratch / "started.yaml"
    output([bench.roux, "resolve", TYPICAL, "--effective", "--format", "bridge", "-o", started])
    hub_config = bench.scratch / "config.json"
    hub_config.write_text(json.dumps({"architectures": ["DeepseekV3ForCausalLM"], "dtype": "bfloat16"}))
    copy = shutil.copytree(CATALOGUE, bench.scratch / "copy")
    layer = next(copy.rglob("benchmark_run.toml"))
    layer.write_text(layer.read_text().replace("train_iters = 50", "train_iters = 100"))
    output([bench.roux, "lock", "--root", copy])
    cases: list[tuple[str, Command, int]] = [
        ("`diff` of two recipes", ["diff", TYPICAL, SIBLING], 1),
        ("`explain` of one key", ["explain", TYPICAL, "train.global_batch_size"], 0),
        ("`job` of one recipe", ["job", TYPICAL, "--site", CATALOGUE / "sites/nvl72.toml", "--format", "slurm"], 0),
        ("`import` of one YAML file", ["import", yaml], 0),
        ("`import` of a started run", ["import", started], 0),
        ("`import` of a `config.json`", ["import", hub_config], 0),
        ("`check --resume` of a started run", ["check", TYPICAL, "--resume", started], 0),
        ("`list` of all", ["list"], 0),
        ("`check` of all", ["check"], 0),
        ("`lock --check` of all", ["lock", "--check", "--root", copy], 0),
        ("`impact` of an edit to a shared layer", ["impact", "--before", copy], 1),
    ]
    for what, arguments, status in cases:
        seconds = median([bench.roux, *arguments], 15, status)
        yield Row(what, duration(seconds), goal=f"< 100 ms: {verdict(seconds < 0.1)}")


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "cold": cold,
    "embedded": embedded,
    "threads": threads,
    "all": all_recipes,
    "scale": scale,
    "chain": chain,
    "recipes": chain_of_recipes,
    "extended": extended,
    "commands": commands,
    "estimate": estimates,
    "fit": searches,
    "sweep": sweeps,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a build with -Dbench=true -Dpython=true")
    parser.add_argument("--peers", type=Path, help="a folder with cue and a python that has Hydra; by default, cue's")
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part alone; repeatable")
    options = parser.parse_args()
    os.environ.pop("ROUX_PATH", None)
    print(TABLE_HEAD)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.build.resolve(), options.peers, Path(scratch))
        for name in dict.fromkeys(options.only or PARTS):
            for row in PARTS[name](bench):
                print(row.markdown(), flush=True)


if __name__ == "__main__":
    main()
