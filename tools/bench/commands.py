"""The parts of the benchmark for roots' schema files and for the commands that review and import."""

import shutil
from collections.abc import Iterator

from timing import Command, Row, at_most, duration, figure, median, output, verdict
from workbench import CATALOGUE, SIBLING, TYPICAL, Bench, root_rules


def extended(bench: Bench) -> Iterator[Row]:
    """One recipe in a new process, with a root that has a schema file."""
    keys = 'section = "model"\n[keys.ours]\n' + "".join(
        f'our_{n} = {{ type = "int", default = {n} }}\n' for n in range(10)
    )
    calls: list[Command] = []
    for name, text in ("empty", ""), ("rules", root_rules(10)), ("keys", keys):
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
    copy = shutil.copytree(CATALOGUE, bench.scratch / "copy")
    layer = next(copy.rglob("benchmark_run.toml"))
    layer.write_text(layer.read_text().replace("train_iters = 50", "train_iters = 100"))
    output([bench.roux, "lock", "--root", copy])
    cases: list[tuple[str, Command, int]] = [
        ("`diff` of two recipes", ["diff", TYPICAL, SIBLING], 1),
        ("`explain` of one key", ["explain", TYPICAL, "train.global_batch_size"], 0),
        ("`import` of one YAML file", ["import", yaml], 0),
        ("`import` of a started run", ["import", started], 0),
        ("`check --resume` of a started run", ["check", TYPICAL, "--resume", started], 0),
        ("`list` of all", ["list"], 0),
        ("`check` of all", ["check"], 0),
        ("`lock --check` of all", ["lock", "--check", "--root", copy], 0),
        ("`impact` of an edit to a shared layer", ["impact", "--before", copy], 1),
    ]
    for what, arguments, status in cases:
        seconds = median([bench.roux, *arguments], 15, status)
        yield Row(what, duration(seconds), goal=f"< 100 ms: {verdict(seconds < 0.1)}")
