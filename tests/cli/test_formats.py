"""Seeded property tests: any value survives every format, as other programs read it."""

import json
import random
import subprocess
import tomllib

import pytest
import yaml

PIECES = [
    *"'\"\\`$#:,-?*&!|>%@[]{}~= \t\n\r",
    *["a", "é", "😀", "\x01", "\x1b", "\x7f", "\x85", "\xa0", "\u2028", "\ufeff", "\uffff", ": ", " #", "- ", "$(x)"],
    *["no", "ON", "null", "y", "010", "1:30", "1e-4", "0x1f", "1_0", ".inf", "2024-01-01", "<<", "---", "a.b", "'''"],
]
FLOATS = [0.0, 1.0, -2.5, 0.1, 1e-4, 1e-5, 1e15, 1e16, 1e22, 5e-324, 1.7976931348623157e308]


def text(rng):
    made = "".join(rng.choices(PIECES, k=rng.choice([0, 1, 1, 1, 2, 3, 6, 300])))
    return text(rng) if "${" in made or made == "???" else made


def value(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 5)
    if kind == 5:
        return [value(rng, depth + 1) for _ in range(rng.randrange(4))]
    if kind == 6:
        return {text(rng): value(rng, depth + 1) for _ in range(rng.randrange(4))}
    integer = rng.choice([0, -1, 2**63 - 1, -(2**63), rng.randrange(10**6)])
    return [text(rng), integer, rng.choice([*FLOATS, rng.random()]), rng.random() < 0.5, None][kind]


def exact(tree):
    """Tells 1 from 1.0 and from true."""
    return json.dumps(tree, sort_keys=True)


def without_nulls(tree):
    if isinstance(tree, dict):
        return {key: without_nulls(item) for key, item in tree.items() if item is not None}
    return [{} if item is None else without_nulls(item) for item in tree] if isinstance(tree, list) else tree


@pytest.mark.parametrize("seed", range(25))
def test_values_survive(roux, seed):
    rng = random.Random(seed)
    thing = {"_target_": "a.B"} | {text(rng): value(rng) for _ in range(8)}
    variables = {f"V{i}": rng.choice([text(rng), text(rng), rng.randrange(99), rng.choice(FLOATS)]) for i in range(12)}
    model = {"_target_": "megatron.bridge.models.gpt_provider.GPTModelProvider"}
    roux.write("in.yaml", yaml.dump({"model": model, "ft": thing, "env_vars": variables}, Dumper=yaml.CSafeDumper))

    def emit(source, form):
        return roux.run("resolve", source, "--no-check", "--format", form).stdout

    flat = roux.write("flat.toml", emit("in.yaml", "toml"))
    imported = roux.write("imported.toml", roux.run("import", "in.yaml").stdout)
    readings = [json.loads(emit(source, "json")) for source in ("in.yaml", flat, imported)]
    readings += [yaml.load(emit(flat, "bridge"), loader) for loader in (yaml.SafeLoader, yaml.CSafeLoader)]
    for reading in readings:
        assert exact(reading["ft"]) == exact(thing)
        assert exact(reading["env_vars"]) == exact(variables)
    assert exact(tomllib.loads(flat.read_bytes().decode())["overrides"]["ft"]) == exact(without_nulls(thing))

    roux.write("env.sh", emit(flat, "env"))
    printed = subprocess.run(["sh", "-c", ". ./env.sh; env -0"], cwd=roux.folder, capture_output=True, check=True)
    received = dict(entry.split(b"=", 1) for entry in printed.stdout.split(b"\0")[:-1])
    assert {name: received[name.encode()].decode() for name in variables} == {k: str(v) for k, v in variables.items()}


@pytest.mark.parametrize("seed", range(5))
def test_plain_yaml_scalars_are_typed_as_pyyaml_types_them(roux, seed):
    rng = random.Random(seed)
    pieces = [*"0011589_.:+-", "e", "e+", "E-", "0x", "0b", "f", "inf", "no", "On", "~", "null"]
    scalars = {}
    while len(scalars) < 500:
        scalar = "".join(rng.choices(pieces, k=rng.randint(1, 5)))
        try:
            read = yaml.safe_load(f"k: {scalar}")["k"]
            json.dumps(read, allow_nan=False)
        except (yaml.YAMLError, ValueError):
            continue
        scalars[scalar] = read
    lines = "".join(f"  - {scalar}\n" for scalar in scalars)
    model = "model: {_target_: megatron.bridge.models.gpt_provider.GPTModelProvider}"
    roux.write("in.yaml", f"{model}\nft:\n  _target_: a.B\n  x:\n{lines}")
    got = roux.json("resolve", "in.yaml", "--no-check")["ft"]["x"]
    assert dict(zip(scalars, map(repr, got), strict=True)) == {key: repr(read) for key, read in scalars.items()}


@pytest.mark.parametrize("bad", ["${HOME}", "a${b", "???"])
def test_text_that_bridge_would_alter_is_refused(roux, stock, bad):
    done = roux.run("resolve", stock, "--format", "bridge", "--set", f"env_vars.A={bad}", status=2)
    assert "cannot carry `env_vars.A`" in done.stderr
    assert done.stdout == ""
