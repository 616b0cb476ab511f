"""`import` of a run gives a recipe that can be edited."""

import tomllib

import pytest
import yaml

LLAMA = "llama3_8b_pretrain_8gpu_h100_bf16"


def imported(roux, *request):
    roux.run("resolve", *request, "--no-check", "--format=bridge", "-o", "run.yaml")
    return tomllib.loads(roux.write("mine.toml", roux.run("import", "run.yaml").stdout).read_text())


def test_an_unknown_model_builds_on_no_other(roux):
    shape = ("--set=model.num_layers=7", "--set=model.extra_checkpoint_metadata.hf_model_id=our/own")
    assert imported(roux, LLAMA, *shape)["base"] == "training"
    assert roux.json("resolve", "mine.toml", "--no-check") == roux.json("resolve", LLAMA, *shape, "--no-check")


def test_a_known_model_builds_on_its_own_kind(roux):
    assert imported(roux, LLAMA, "--set=model.num_layers=7")["base"].startswith("llama3_8b")


def test_labels_are_true_of_the_run(roux):
    imported(roux, "qwen3_30b_a3b_pretrain_16gpu_h100_bf16", "--layer=fp8sc")
    assert "fp8sc" in roux.run("list", "mine", "--root", ".").stdout


@pytest.mark.parametrize("recipe", [LLAMA, "deepseek_v3_pretrain_256gpu_gb300_fp8mx", "llama3_8b_sft_8gpu_h100_bf16"])
def test_what_start_up_computed_follows_an_edit(roux, recipe):
    text = imported(roux, recipe, "--effective", "--set=optimizer.lr=0.002")
    assert text["overrides"] == {"optimizer": {"lr": 0.002}}
    edit = ("--effective", "--set=train.train_iters=5000")
    assert roux.json("resolve", "mine.toml", *edit) == roux.json("resolve", recipe, "--set=optimizer.lr=0.002", *edit)


def test_what_bridge_fills_in_is_named_and_left_out(roux):
    run = yaml.safe_load(
        roux.run("resolve", LLAMA, "--effective", "--format=bridge", "--set=dataset.data_path=/data/a").stdout
    )
    run["dataset"]["blend"] = [["/data/a"], None]
    run["tokenizer"]["padded_vocab_size"] = 128256
    roux.write("run.yaml", yaml.dump(run))
    text = roux.run("import", "run.yaml").stdout
    assert tomllib.loads(text)["overrides"] == {"dataset": {"data_path": "/data/a"}}
    assert "dataset.blend, tokenizer.padded_vocab_size" in text
