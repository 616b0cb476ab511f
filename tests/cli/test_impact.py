import json
import random
import shutil
import subprocess

import pytest

KEYS = ["rng.seed", "logger.log_interval", "train.exit_interval", "env_vars.A"]


def random_writes(rng):
    keys = rng.sample(KEYS, 3)
    formula = f"[derive]\n{keys[2]} = '({keys[2]} or 0) + 1'\n" if rng.random() < 0.3 else ""
    return "[overrides]\n" + "".join(f"{key} = {rng.randint(1, 2)}\n" for key in keys[: rng.randrange(3)]) + formula


@pytest.mark.parametrize("seed", range(20))
def test_impact_names_exactly_the_recipes_whose_output_changed(roux, stock, seed):
    rng = random.Random(seed)
    heads = {f"l{i}": "kind = 'layer'\n" for i in range(3)}
    for i in range(8):
        base = rng.choice([stock, *(f"r{j}" for j in range(i))])
        heads[f"r{i}"] = f"base = '{base}'\nlayers = {rng.sample(['l0', 'l1', 'l2'], rng.randrange(3))}\n"
    for name, head in heads.items():
        roux.write(f"old/{name}.toml", head + random_writes(rng))
    shutil.copytree(roux.folder / "old", roux.folder / "new")
    for name in rng.sample(sorted(heads), 2):
        roux.write(f"new/{name}.toml", heads[name] + random_writes(rng))

    def output(name, root):
        return roux.run("resolve", name, "--root", root, "--no-check").stdout

    changed = [f"r{i}" for i in range(8) if output(f"r{i}", "old") != output(f"r{i}", "new")]
    impact = roux.json("impact", "--root", "new", "--before", "old", "--format", "json", status=int(bool(changed)))
    assert list(impact["changed"]) == changed


@pytest.fixture
def git(roux):
    def run(*args):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *identity, *args], cwd=roux.folder, check=True, capture_output=True).stdout

    run("init")
    return run


def test_since_reads_git_and_leaves_it_alone(roux, stock, git):
    roux.write("common/shared.toml", "kind = 'layer'\n[overrides]\ntrain.train_iters = 50")
    for name in ("one", "two", "gone", "breaks"):
        roux.write(f"my recipes/deep/{name}.toml", f"base = '{stock}'\nlayers = ['shared']")
    (roux.folder / "my recipes/linked").symlink_to("../common")
    (roux.folder / "my recipes/deep/loop").symlink_to("..")
    git("add", ".")
    git("commit", "-m", "first")
    roux.run("impact", "--root", "my recipes", "--since", "HEAD")

    roux.write("common/shared.toml", "kind = 'layer'\n[overrides]\ntrain.train_iters = 100")
    git("add", ".")
    roux.write("my recipes/deep/breaks.toml", f"base = '{stock}'\n[overrides]\ntrain.global_batch_size = 1000")
    roux.write("my recipes/fresh.toml", f"base = '{stock}'")
    (roux.folder / "my recipes/deep/gone.toml").unlink()
    status = git("status", "--porcelain")
    index = (roux.folder / ".git/index").read_bytes()

    def impact(form):
        return roux.run("impact", "--root", "my recipes", "--since", "HEAD", "--format", form, status=1).stdout

    report = json.loads(impact("json"))
    assert (list(report["changed"]), report["added"], report["removed"]) == (
        ["breaks", "one", "two"],
        ["fresh"],
        ["gone"],
    )
    assert {name: [each["rule"] for each in faults] for name, faults in report["broken"].items()} == {
        "breaks": ["batch_splits_evenly"]
    }
    assert "2 recipes: train.train_iters 50 → 100" in impact("text")
    assert "- 2 recipes: `train.train_iters` `50 → 100`" in impact("markdown")
    assert (roux.folder / ".git/index").read_bytes() == index
    assert git("status", "--porcelain") == status


def test_since_with_a_new_root_or_a_bad_revision(roux, stock, git):
    git("commit", "--allow-empty", "-m", "first")
    roux.write("recipes/one.toml", f"base = '{stock}'")
    assert roux.json("impact", "--root", "recipes", "--since", "HEAD", "--format", "json", status=1)["added"] == ["one"]
    for revision in ("nowhere", "--all"):
        assert "no revision" in roux.run("impact", "--root", "recipes", f"--since={revision}", status=2).stderr


def test_a_recipe_that_stops_resolving_is_named(roux, stock):
    roux.write("old/one.toml", f"base = '{stock}'")
    roux.write("new/one.toml", "base = [")
    assert list(roux.json("impact", "--root", "new", "--before", "old", "--format", "json", status=1)["broken"]) == [
        "one"
    ]
    assert roux.json("impact", "--root", "old", "--before", "new", "--format", "json", status=1)["repaired"] == ["one"]
