"""The parts of the benchmark for resolving: cold, embedded, refused, and the whole catalogue."""

import shlex
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import Command, Row, at_least, at_most, duration, figure, median, medians, medians_in_turn, output
from workbench import HERE, LOOP_MILLISECONDS, TYPICAL, Bench, per_call

MISTAKEN_RECIPES = (TYPICAL, "llama3_8b_pretrain_8gpu_h100_bf16", "qwen3_235b_a22b_pretrain_256gpu_h100_bf16")
MISTAKES = (
    "train.global_batch_size=1001",
    "train.micro_batch_size=16",
    "model.tensor_model_parallel_size=3",
    "model.pipeline_model_parallel_size=7",
    "model.context_parallel_size=5",
    "model.recompute_granularity=full",
    "optimizer.lr=-1e-4",
)


def cold(bench: Bench) -> Iterator[Row]:
    """One recipe in a new process."""
    peers = bench.peers.commands(TYPICAL)
    for peer, command in peers.items():
        bench.confirm(peer, TYPICAL, output(command))
    ours: dict[str, Command] = {
        "One recipe from a cold start": [bench.roux, "resolve", TYPICAL],
        **{f"The same from {name}": [path, "resolve", TYPICAL] for name, path in bench.other_commands.items()},
        "The slowest shipped recipe": [bench.roux, "resolve", bench.slowest()],
        "A user's file on a shipped recipe": [bench.roux, "resolve", bench.users_recipe],
    }
    edited: Command = [bench.with_edited_catalogue, "resolve", TYPICAL]
    floor: Command = ["cat", bench.resolved / f"{TYPICAL}.json"]
    *times, of_edited, of_floor, of_cue = medians_in_turn([*ours.values(), edited, floor, peers.pop("CUE")], 10, 20)
    for what, seconds in zip(ours, times, strict=True):
        ratio = of_cue / seconds
        yield Row(what, duration(seconds), f"CUE takes {figure(ratio)}×", at_least(ratio, 7), at_least(ratio, 12))
    what = "With every shipped file edited since the build"
    yield Row(what, duration(of_edited), f"CUE takes {figure(of_cue / of_edited)}×")
    yield Row("`cat` of the result", duration(of_floor), f"roux takes {figure(times[0] / of_floor)}×")
    others = {"CUE": of_cue} | {peer: medians([command], 10)[0] for peer, command in peers.items()}
    for peer, seconds in others.items():
        yield Row(f"The recipe in {peer}", duration(seconds), f"{figure(seconds / times[0])}× roux")


def embedded(bench: Bench) -> Iterator[Row]:
    """Resolve with a new override, check, and emit JSON, in a process that is running."""
    script: Command = [sys.executable, HERE / "embedded.py"]
    bench.confirm("Jsonnet", TYPICAL, output(bench.peers.commands(TYPICAL)["Jsonnet"]))
    theirs = per_call([*script, "jsonnet", bench.peers.jsonnet_file(TYPICAL), LOOP_MILLISECONDS, ""])
    yield Row("Embedded Jsonnet, each call", duration(theirs))
    for what, setting in ("Embedded roux", ""), ("With another tensor size too", "model.tensor_model_parallel_size=2"):
        for language, command in bench.loops("resolve", setting=setting).items():
            ours = per_call(command)
            ratio = theirs / ours
            targets = at_least(ratio, 1000), at_least(ratio, 2000)
            yield Row(f"{what}, through {language}", duration(ours), f"Jsonnet takes {figure(ratio)}×", *targets)
    ours = per_call(bench.loops("first")["C++"])
    yield Row("The first call for each recipe, through C++", duration(ours), f"Jsonnet takes {figure(theirs / ours)}×")
    one, two = (per_call([*bench.loops("resolve")["C++"], count]) for count in "12")
    yield Row("Two threads on one catalogue", f"{figure(1 / two)} calls/s", f"{figure(one / two)}× one thread")


def refusals(bench: Bench) -> Iterator[Row]:
    """A request that breaks rules, with its messages and suggestions, against a passing one for the same recipe."""
    for language in bench.loops("refuse"):
        ratios: list[float] = []
        for recipe in MISTAKEN_RECIPES:
            passing, *refused = (
                per_call(bench.loops("refuse" if mistake else "resolve", recipe, mistake, "60")[language])
                for mistake in ("", *MISTAKES)
            )
            ratios += [seconds / passing for seconds in refused]
        middle = statistics.median(ratios)
        yield Row(
            f"A refusal with suggestions, through {language}",
            f"{figure(middle)} passing calls",
            f"the median of {len(ratios)}; the slowest takes {figure(max(ratios))}",
            at_most(middle, 10),
            at_most(middle, 5),
        )
    command: Command = [bench.roux, "resolve", TYPICAL]
    slowest = max(median([*command, "--set", mistake], 50, status=1) for mistake in MISTAKES)
    ratio = slowest / median(command, 50)
    what = "The slowest refusal from a cold start"
    yield Row(what, duration(slowest), f"{figure(ratio)}× a passing one", at_most(ratio, 10), at_most(ratio, 5))


def all_recipes(bench: Bench) -> Iterator[Row]:
    """Every recipe that passes the rules. One Jsonnet process does them all."""
    our_folder, their_folder = bench.scratch / "all-roux", bench.scratch / "all-jsonnet"
    their_folder.mkdir()
    theirs = medians([["jsonnet", "-m", their_folder, bench.peers.all_recipes]], 1)[0]
    for recipe in bench.configs:
        bench.confirm("Jsonnet", recipe, (their_folder / f"{recipe}.json").read_text())
    command: list[str | Path] = [bench.roux, "resolve", "--all", "--out-dir", our_folder]
    before_each: dict[str, Command] = {
        f"`resolve --all`, {len(bench.configs)} files into an empty folder": ["rm", "-rf", our_folder],
        "The same over its earlier output": command,
        "The same over an output in which every file differs": [*command, "--set=rng.seed=7"],
    }
    for what, before in before_each.items():
        ours = medians([command], 10, "--prepare", shlex.join(map(str, before)))[0]
        ratio = theirs / ours
        yield Row(what, duration(ours), f"Jsonnet takes {figure(ratio)}×", at_least(ratio, 100), at_least(ratio, 250))
    yield Row("All of them in Jsonnet", duration(theirs))
