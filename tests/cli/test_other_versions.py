"""Releases that a schema file describes, and YAML files that another Bridge wrote."""

import json

import pytest
import yaml
from fork import LLAMA, PARAMS, ROOT, SHORT, bridge_config

OLD = """release = "1.0"
lacks = ["ft"]
lacks_rules = ["one_sequence_length"]
[sections.rng]
classes.RNGConfig = { target = "old.Rng", lacks = ["te_rng_tracker"] }
keys.old.legacy = { type = "bool", default = true }
[sections.dataset.classes]
Shards = { becomes = "Files", convert = { folder = "dataset.shard_root + '/all'" } }
Files = { target = "old.Files", groups = ["loader", "files"] }
GPTDatasetConfig.missing = true
[sections.dataset.keys.files]
folder = { type = "text|null" }
"""
AS_OLD = (*ROOT, "--bridge", "1.0")


@pytest.fixture
def old(team):
    team.write("team/old.schema.toml", OLD)
    return team


def test_a_release_applies_only_when_it_is_asked_for(old):
    assert "legacy" not in bridge_config(old, "mine", *ROOT)["rng"]
    config = bridge_config(old, "mine", *AS_OLD)
    assert (config["rng"]["_target_"], config["rng"]["legacy"]) == ("old.Rng", True)
    assert "ft" not in config
    assert "te_rng_tracker" not in config["rng"]
    assert (config["dataset"]["_target_"], config["dataset"]["folder"]) == ("old.Files", "/data/all")
    assert "shard_root" not in config["dataset"]
    old.run("check", "mine", *AS_OLD, *SHORT)
    assert "1.0" in old.run("resolve", "mine", *ROOT, "--bridge", "9", status=2).stderr


@pytest.mark.parametrize("check", [[], ["--no-check"]])
@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (["--set", "rng.te_rng_tracker=true"], "has no `rng.te_rng_tracker`"),
        (["--set", "ft={_target_ = 'a.B'}"], "has no `ft`"),
        (["--unset", "dataset", "--set", "dataset.class=GPTDatasetConfig"], "has no class GPTDatasetConfig"),
        (["--set", "dataset.shard_root=null"], "needs the class Files"),
    ],
)
def test_a_release_refuses_what_it_lacks(old, request_, message, check):
    assert f"Bridge 1.0 {message}" in old.run("resolve", "mine", *AS_OLD, *request_, *check, status=1).stderr


def test_a_file_without_a_release_describes_the_installed_bridge(roux):
    roux.write("team/x.schema.toml", "bridge = 'of the lab'\nlacks = ['ft']")
    assert "ft" not in bridge_config(roux, LLAMA, *ROOT)
    errors = roux.run("resolve", LLAMA, *ROOT, "--set", "ft={_target_ = 'a.B'}", status=1).stderr
    assert "Bridge of the lab has no `ft`" in errors


def test_a_site_names_its_release(old):
    old.write("team/lab.toml", "kind = 'site'\nbridge = '1.0'\nimage = 'x'\ntime = '5'")
    job = ("job", "mine", *ROOT, "--site", "lab")
    assert "old.Files" in old.run(*job).stdout
    assert "Bridge 1.0" in old.run(*job, "--set", "rng.te_rng_tracker=true", status=1).stderr


def test_diff_between_releases(old):
    text = old.run("diff", "mine", "mine", *ROOT, "--b-bridge", "1.0", status=1).stdout
    assert "Files" in text
    assert "rng.legacy" in text


def saved(roux, edit, *recipe):
    config = bridge_config(roux, *(recipe or [LLAMA]))
    edit(config)
    roux.write("run.yaml", yaml.dump(config, Dumper=yaml.CSafeDumper))


def add_newer_keys(config):
    config["model"]["newer_knob"] = 7
    config["optimizer"]["newer_table"] = {"a": "two\nlines"}
    config["newer_section"] = {"_target_": "new.Section", "x": 1}


def test_unknown_keys_of_a_yaml_file_warn(roux):
    saved(roux, add_newer_keys)
    for command in ("check",), ("resolve",), ("resolve", "--no-check"):
        errors = roux.run(*command, "run.yaml", *PARAMS).stderr
        assert all(part in errors for part in ("warning", "newer_knob", "newer_table", "newer_section"))
    strict = ("check", "run.yaml", *PARAMS, "--strict", "--allow", "ignored_override")
    roux.run(*strict, status=1)
    roux.run(*strict, "--allow", "other_version")
    roux.run("resolve", LLAMA, "--set", "model.newer_knob=7", status=2)


def test_unknown_fields_of_an_object_warn(roux):
    roux.write("team/x.schema.toml", "objects.Thing = { target = 'a.Thing', fields = { size = 'int' } }")
    saved(roux, lambda config: config.update(ft={"_target_": "a.Thing", "size": 1, "newer_field": 2}))
    for options in [], ["--no-check"]:
        assert "newer_field" in roux.run("resolve", "run.yaml", *ROOT, *PARAMS, *options).stderr
    assert "newer_field" in roux.run("import", "run.yaml", *ROOT, "--base", LLAMA).stdout
    roux.run("resolve", LLAMA, *ROOT, "--set", "ft={_target_ = 'a.Thing', newer_field = 2}", status=2)


def test_import_keeps_unknown_keys_as_comments(roux):
    saved(roux, add_newer_keys)
    text = roux.run("import", "run.yaml", "--base", LLAMA).stdout
    comments = "\n".join(line for line in text.splitlines() if line.startswith("#"))
    assert all(part in comments for part in ("model.newer_knob = 7", "newer_table", "newer_section"))
    roux.write("again.toml", text)
    assert roux.json("resolve", "again.toml") == roux.json("resolve", LLAMA)


def test_former_names_and_retired_choices_are_read(team):
    def age(config):
        config["optimizer"]["forgetting"] = config["optimizer"].pop("decay")
        config["optimizer"]["mood"] = "sad"
        config["dataset"]["_target_"] = "fork.old.Shards"

    saved(team, age, "mine", *ROOT)
    done = team.run("resolve", "run.yaml", *ROOT, *PARAMS)
    config = json.loads(done.stdout)
    assert (config["optimizer"]["decay"], config["dataset"]["class"]) == (0.25, "Shards")
    assert "sad" in done.stderr
    saved(team, lambda config: config["optimizer"].update(forgetting=0.75), "mine", *ROOT)
    assert team.json("resolve", "run.yaml", *ROOT, *PARAMS)["optimizer"]["decay"] == 0.25


def test_diff_sums_up_the_keys_of_one_version(roux):
    def edit(config):
        config["model"] |= {f"newer_{number}": number for number in range(40)}
        config["rng"]["seed"] = 7

    saved(roux, edit)
    lines = roux.run("diff", LLAMA, "run.yaml", status=1).stdout.splitlines()
    [line] = [line for line in lines if "newer_" in line]
    assert "Only one version of Bridge has 40 keys" in line
    assert any("rng.seed" in line for line in lines)


def test_a_bridge_may_lack_a_step(roux):
    request = ("resolve", LLAMA, "--effective", "--no-check", "--set=model.moe_token_dispatcher_type=flex")
    request += ("--set=model.moe_flex_dispatcher_backend=null", *ROOT)
    for text, dispatcher in [("", "alltoall"), ("lacks_steps = ['flex_without_backend']\n", "flex")]:
        roux.write("team/a.schema.toml", text)
        assert roux.json(*request)["model"]["moe_token_dispatcher_type"] == dispatcher
