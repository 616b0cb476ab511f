"""What users of Bridge's runner already type: Hydra's grammar in --set, and override files."""

import random
import shlex
import tomllib

import pytest

LLAMA = "llama3_8b_pretrain_8gpu_h100_bf16"
FREE = "tokenizer.hf_tokenizer_kwargs"


def at(config, key):
    for part in key.split("."):
        config = config[part]
    return config


def plainly(value):
    """The arguments name the members of an enum in a list as text, which Megatron takes too."""
    if not isinstance(value, list):
        return value
    return [item.removeprefix("CudaGraphModule.") if isinstance(item, str) else item for item in value]


def resolved(roux, *arguments, recipe=LLAMA):
    return roux.json("resolve", recipe, "--no-check", *arguments)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("model.recompute_modules=[mlp,core_attn]", ["mlp", "core_attn"]),
        ("model.recompute_modules=[ mlp , 'core_attn' ]", ["mlp", "core_attn"]),
        ("dataset.blend=[[/data/a,/data/b],null]", [["/data/a", "/data/b"], None]),
        ("dataset.data_path=[.3,s3://b/one two,7e-1,/c]", [0.3, "s3://b/one two", 0.7, "/c"]),
        ("+train.train_iters=7", 7),
        ("++train.train_iters=7", 7),
        (r"checkpoint.save='it\'s'", "it's"),
        ("checkpoint.save=[a]", "[a]"),
        ("checkpoint.save=${train.train_iters}", "${train.train_iters}"),
        ("scheduler.lr_warmup_iters=${train.train_iters}", 50),
        ("env_vars.X='a,b'", "a,b"),
        ('env_vars.X="1"', "1"),
        ('env_vars.X="a" "b"', '"a" "b"'),
        (
            FREE + r"={a:1_000,b:False,c:[NULL,010],d:{e:x\,y}}",
            {"a": 1000, "b": False, "c": [None, "010"], "d": {"e": "x,y"}},
        ),
    ],
)
def test_values(roux, setting, expected):
    assert at(resolved(roux, "--unset", FREE, "--set", setting), setting.split("=")[0].lstrip("+")) == expected


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("dataset.blend=[[/a],None]", "write `null`"),
        ("model.recompute_modules=[mlp", "not a TOML value"),
        ("model.recompute_modules=[mlp,,x]", "not a TOML value"),
        ("train.train_iters=1,2", "not a TOML value"),
        (FREE + "={a:1,a:2}", "twice"),
        ("dataset.blend=" + "[" * 5000 + "a", "limit"),
        ("+model.no_such=1", "unknown key"),
        ("peft={_target_:my.Own}", "does not know this class"),
        ("train.train_iters=${oc.env:STEPS}", "must name a key"),
    ],
)
def test_mistakes_have_a_position(roux, setting, message):
    error = roux.run("resolve", LLAMA, "--set", setting, status=2).stderr
    assert message in error and "<request>:1:" in error


def test_tilde_removes(roux):
    name = next(iter(resolved(roux)["env_vars"]))
    assert name not in resolved(roux, "--set", f"~env_vars.{name}")["env_vars"]
    assert resolved(roux, "--set", "~train.manual_gc") == resolved(roux, "--unset", "train.manual_gc")


def test_nested_keys_and_whole_sections(roux):
    assert resolved(roux, "--set", "model.transformer.num_layers=2")["model"]["num_layers"] == 2
    peft = resolved(roux, "--set", "peft={_target_:megatron.bridge.peft.dora.DoRA,dim:8}")["peft"]
    assert (peft["class"], peft["dim"]) == ("DoRA", 8)


def test_overrides_of_a_diff_lead_to_the_other_side(roux):
    names = roux.run("list", "--format=names").stdout.split()
    generator = random.Random(12)
    tried = 0
    for first in generator.sample(names, 40):
        second = generator.choice([name for name in names if name.split("_")[:3] == first.split("_")[:3]])
        done = roux.run("diff", first, second, "--format=overrides", status=None)
        if done.returncode != 1:
            continue
        got = resolved(roux, *(f"--set={word}" for word in shlex.split(done.stdout.replace("\\\n", ""))), recipe=first)
        want = resolved(roux, recipe=second)
        # What the diff leaves out is equal on both sides, but a formula may move it.
        for change in roux.json("diff", first, second, "--format=json", status=1)["changes"]:
            # `resolve` leaves out the default class.
            if change.get("after") is not None:
                assert plainly(at(got, change["key"])) == plainly(at(want, change["key"])), (
                    first,
                    second,
                    change["key"],
                )
        tried += 1
    assert tried > 15


OVERRIDES = """
model:
  seq_length: 2048
  cross_entropy_loss_fusion: False
  transformer:
    num_layers: 4
  teacher: {seq_length: 1}
dataset:
  seq_length: ${model.seq_length}
optimizer:
  lr: 1e-4
checkpoint:
  save: /runs/${train.train_iters}
  load: ${.save}
logger:
"""


def test_override_file_as_a_layer(roux):
    roux.write("short.yaml", OVERRIDES)
    request = ("--layer", "short.yaml", "--set", "train.train_iters=70")
    config = resolved(roux, *request)
    assert (config["dataset"]["seq_length"], config["model"]["num_layers"], config["optimizer"]["lr"]) == (
        2048,
        4,
        1e-4,
    )
    assert config["checkpoint"]["load"] == config["checkpoint"]["save"] == "/runs/70"
    assert "`model.teacher` is left out" in roux.run("resolve", LLAMA, *request).stderr
    assert "short.yaml:11" in roux.run("explain", LLAMA, "optimizer.lr", *request).stdout
    roux.write("saved.yaml", b"\xef\xbb\xbf" + OVERRIDES.replace("\n", "\r\n").encode())
    assert resolved(roux, "--layer", "saved.yaml", *request[2:]) == config


def test_override_file_as_a_recipe(roux):
    roux.write("short.yaml", OVERRIDES)
    text = roux.run("import", "short.yaml", "--base", LLAMA).stdout
    assert tomllib.loads(text)["derive"]["checkpoint"]["load"] == "checkpoint.save" and "model.teacher" in text
    assert resolved(roux, recipe=roux.write("mine.toml", text)) == resolved(roux, "--layer", "short.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train:\n  train_iters: many\n", "bad.yaml:2:3"),
        ("train:\n  train_iters: ???\n", "still to be given"),
        ("checkpoint:\n  save: ${oc.env:HOME}\n", "are not run"),
        ("kind: Pod\n", "not an override file"),
        ("train: [\n", "bad.yaml:"),
    ],
)
def test_bad_override_files(roux, text, message):
    roux.write("bad.yaml", text)
    assert message in roux.run("resolve", LLAMA, "--layer", "bad.yaml", status=2).stderr
