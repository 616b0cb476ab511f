"""`allow` and `--allow`."""

import tomllib

import pytest
from fork import LLAMA, ROOT, SHORT


def test_allow_waives_one_rule(roux):
    roux.run("resolve", LLAMA, *SHORT, status=1)
    allowed = ("resolve", LLAMA, *SHORT, "--allow", "one_sequence_length")
    roux.run(*allowed)
    assert "batch_splits_evenly" in roux.run(*allowed, "--set", "train.global_batch_size=7", status=1).stderr


def test_allow_is_inherited(roux):
    roux.write("parent.toml", f"base = '{LLAMA}'\nallow = ['one_sequence_length']")
    roux.write("child.toml", "base = 'parent'")
    roux.write("grandchild.toml", "base = 'child'\n[overrides]\ndataset.seq_length = 2048")
    roux.write("lax.toml", "kind = 'layer'\nallow = ['one_sequence_length']")
    roux.write("never.toml", "kind = 'layer'\nwhen = 'false'\nallow = ['one_sequence_length']")
    roux.run("check", "grandchild.toml")
    roux.run("check", "--root", ".")
    roux.run("check", LLAMA, *SHORT, "--layer", "lax.toml")
    roux.run("check", LLAMA, *SHORT, "--layer", "never.toml", status=1)


def test_allow_waives_a_lint(roux):
    roux.write("mine.toml", f"base = '{LLAMA}'\n[params]\nnum_gpu = 1")
    roux.run("check", "mine.toml", "--strict", status=1)
    assert "num_gpu" not in roux.run("check", "mine.toml", "--strict", "--allow", "unread_param").stderr


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("one_sequence_lenght", "did you mean `one_sequence_length`?"),
        ("decay_is_a_share", "cannot be waived"),
        ("not_in_this_bridge", "cannot be waived"),
    ],
)
def test_what_cannot_be_allowed(team, rule, message):
    assert message in team.run("resolve", LLAMA, *ROOT, "--allow", rule, status=2).stderr
    team.write("lax.toml", f"base = '{LLAMA}'\nallow = ['{rule}']")
    errors = team.run("resolve", "lax.toml", *ROOT, status=2).stderr
    assert message in errors
    assert "lax.toml:2:" in errors


def test_a_flattened_recipe_keeps_its_waivers(roux):
    roux.run("resolve", LLAMA, *SHORT, "--allow", "one_sequence_length", "--format=toml", "-o", "flat.toml")
    assert tomllib.loads((roux.folder / "flat.toml").read_text())["allow"] == ["one_sequence_length"]
    roux.run("check", "flat.toml")
