"""Real runs: the layer real_training, the layers for data, and the rules that tell a run from a benchmark."""

import pytest

DENSE = "llama3_8b_pretrain_8gpu_h100_bf16"
MOE = "qwen3_30b_a3b_pretrain_16gpu_h100_bf16"
FSDP = "llama3_70b_pretrain_64gpu_gb200_fp8cs"
WHOLE_GRAPH = "deepseek_v3_pretrain_256gpu_gb300_fp8mx"
SFT = "llama3_8b_sft_8gpu_h100_bf16"

DATA = "--set=dataset.data_path=/data/corpus"
WEIGHTS = "--set=checkpoint.pretrained_checkpoint=/models/start"
REAL = ["--layer=real_training", "--set=checkpoint.save=/ckpt"]


def rules(roux, recipe, *args):
    (report,) = roux.json("check", recipe, *args, "--format", "json")["recipes"]
    return [each["rule"] for each in report["diagnostics"] if each["severity"] != "note"]


def test_every_benchmark_becomes_a_real_run(roux):
    shipped = roux.json("check", "--format", "json")["recipes"]
    sound = {report["name"] for report in shipped if not report["diagnostics"] and not report.get("excused")}
    where = "purpose == 'benchmark' and dataset.class == 'GPTDatasetConfig'"
    names = sound.intersection(roux.run("list", "--where", where, "--format", "names").stdout.split())
    assert len(names) > 250
    for name in sorted(names):
        config = roux.json("resolve", name, *REAL, DATA, "--effective", "--allow=fits_in_memory")
        assert not config["model"].get("transformer", config["model"])["moe_router_force_load_balancing"], name
        assert config["model"].get("transformer", config["model"])["moe_expert_capacity_factor"] is None, name
        assert config["tokenizer"]["tokenizer_type"] == "HuggingFaceTokenizer", name
        assert config["ddp"]["grad_reduce_in_fp32"], name
        assert config["validation"]["eval_iters"] > 0, name
        assert config["checkpoint"]["load"] == "/ckpt", name


@pytest.mark.parametrize("recipe", [DENSE, MOE, FSDP, WHOLE_GRAPH])
def test_a_real_run_has_no_warnings_and_keeps_its_layout(roux, recipe):
    assert rules(roux, recipe, *REAL, DATA) == []
    before, after = roux.json("resolve", recipe), roux.json("resolve", recipe, *REAL, DATA)
    changed = {key for key, value in before["model"].items() if after["model"][key] != value}
    assert changed <= {"moe_router_force_load_balancing", "moe_router_dtype"}
    assert before["env_vars"] == after["env_vars"]


@pytest.mark.parametrize(
    "recipe, layers, checked", [(MOE, [], True), (WHOLE_GRAPH, [], False), (WHOLE_GRAPH, ["--layer=no_graphs"], True)]
)
def test_nan_checks_are_on_unless_a_graph_holds_the_iteration(roux, recipe, layers, checked):
    config = roux.json("resolve", recipe, *REAL, DATA, *layers)
    assert config["ddp"]["check_for_nan_in_grad"] is config["rerun_state_machine"]["check_for_nan_in_loss"] is checked


@pytest.mark.parametrize("steps, warm_up", [(1000, 50), (1000000, 2000)])
def test_warm_up_follows_the_length(roux, steps, warm_up):
    config = roux.json("resolve", DENSE, *REAL, DATA, f"--set=train.train_iters={steps}")
    assert config["scheduler"]["lr_warmup_iters"] == warm_up


def test_warm_up_follows_a_length_in_samples(roux):
    config = roux.json("resolve", DENSE, *REAL, DATA, "--set=train.train_iters=null", "--set=train.train_samples=64000")
    assert (config["scheduler"]["lr_warmup_iters"], config["scheduler"]["lr_warmup_samples"]) == (0, 3200)


def test_a_later_precision_keeps_fp32_gradients(roux):
    assert roux.json("resolve", MOE, *REAL, DATA, "--layer=fp8cs")["mixed_precision"]["grad_reduce_in_fp32"]


def test_a_preset_keeps_its_name(roux):
    recipe = roux.write("mine.toml", f'base = "{DENSE}"\n[overrides]\nmixed_precision = "bf16_mixed"\n')
    assert roux.json("resolve", recipe, *REAL, DATA)["mixed_precision"] == "bf16_mixed"


def test_only_new_embeddings_are_sized_by_the_tokenizer(roux):
    assert roux.json("resolve", DENSE, *REAL, DATA)["tokenizer"]["use_tokenizer_vocab_size"]
    assert not roux.json("resolve", DENSE, *REAL, DATA, WEIGHTS)["tokenizer"]["use_tokenizer_vocab_size"]


def test_forced_routing_on_own_data_must_be_meant(roux):
    assert "real_training" in roux.run("resolve", MOE, DATA, status=1).stderr
    meant = "--set=model.moe_router_force_load_balancing=true"
    assert rules(roux, MOE, DATA, meant) == ["own_data_with_benchmark_settings"]


def test_benchmarks_and_chosen_mock_data_are_silent(roux):
    assert rules(roux, MOE) == rules(roux, SFT) == rules(roux, SFT, WEIGHTS) == []
    assert rules(roux, DENSE, *REAL, "--set=dataset.mock=true") == []


def test_a_runs_own_folder_is_no_source_of_weights(roux):
    stderr = roux.run(
        "resolve", SFT, *REAL, "--set=checkpoint.load=/ckpt", "--allow=leaves_spare_memory", status=1
    ).stderr
    assert "checkpoint.pretrained_checkpoint" in stderr
    assert len(stderr.splitlines()) == 1
    assert rules(roux, SFT, *REAL, "--set=checkpoint.load=/earlier") == []


def test_local_conversations(roux):
    layers = ["--layer=local_data", "--layer=chat_data", "--set=dataset.dataset_root=/data/chat"]
    assert rules(roux, SFT, *REAL, WEIGHTS, *layers) == []
    dataset = roux.json("resolve", SFT, *layers)["dataset"]
    assert dataset["hf_dataset"] is None
    assert set(dataset["preprocessing"]) == {"_target_", "loss_mode"}


def test_packing_goes_off_and_on(roux):
    assert roux.json("resolve", SFT, "--layer=packing") == roux.json("resolve", SFT)
    assert roux.json("resolve", SFT, "--layer=no_packing")["dataset"]["offline_packing_specs"] is None
    config = roux.json("resolve", SFT, "--layer=no_packing", "--layer=packing", "--set=model.seq_length=2048")
    assert config["dataset"]["offline_packing_specs"]["packed_sequence_size"] == 2048


@pytest.mark.parametrize("paths", ["/a /b", "30 /a  70 /b", '["0.7", "/a", "0.3", "/b"]', '["./a", "2024/b"]'])
def test_sound_data_paths_pass(roux, paths):
    assert rules(roux, DENSE, *REAL, f"--set=dataset.data_path={paths}") == []


@pytest.mark.parametrize("recipe", ["qwen3_8b_pretrain", "qwen3_8b_sft", "nemotron_3_5_lightning_pretrain_8k_fsdp"])
def test_a_recipe_that_starts_afresh_resumes_from_a_folder_of_your_own(roux, recipe):
    assert roux.json("resolve", recipe, "--no-check")["checkpoint"]["load"] is None
    assert roux.json("resolve", recipe, "--no-check", "--set=checkpoint.save=/ckpt")["checkpoint"]["load"] == "/ckpt"


def test_the_advice_of_each_known_issue_mends_the_recipe(roux):
    for recipe in roux.json("list", "--format", "json"):
        if recipe["known_issue"]:
            for advice in recipe["known_issue"].split("Add ")[1].split(", or "):
                roux.run("check", recipe["name"], *advice.split(), *([WEIGHTS] if recipe["needs"] else []))
