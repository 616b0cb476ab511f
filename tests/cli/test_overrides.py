"""`diff --format overrides`: what Bridge's runner needs in order to arrive at B, and what it cannot reach."""

import fnmatch
import pathlib
import shlex
import tomllib

import pytest

BF16 = "llama3_8b_pretrain_8gpu_h100_bf16"
FP8 = "llama3_8b_pretrain_8gpu_h100_fp8cs"
SFT_BENCHMARK = "llama3_8b_sft_8gpu_h100_fp8cs"
DEEPSEEK = "deepseek_v3_pretrain_256gpu_gb200_fp8mx"
QWEN_VL = "qwen3_vl_30b_a3b_pretrain_8gpu_gb200_bf16"
PRETRAIN = "qwen3_14b_pretrain_8gpu_h100_bf16"
SFT = "qwen3_14b_sft_8gpu_h100_bf16"
LORA = "qwen3_14b_peft_1gpu_h100_bf16"
PRECISION_AWARE = "optimizer.use_precision_aware_optimizer"


def arguments(roux, first, *options, second=None, status=1):
    done = roux.run("diff", first, second or first, *options, "--format=overrides", status=status)
    return shlex.split(done.stdout)


def names(words):
    return [word.split("=")[0] for word in words]


def test_a_benchmark_gets_what_the_runner_would_overwrite(roux):
    assert arguments(roux, BF16, status=0) == ["train.global_batch_size=128", f"{PRECISION_AWARE}=false"]
    assert arguments(roux, FP8, status=0) == ["train.global_batch_size=128"]
    assert arguments(roux, PRETRAIN, status=0) == []
    assert arguments(roux, BF16, "--b-gpus=16", "--b-layer=precision_aware_optimizer") == [
        "train.global_batch_size=256",
        f"{PRECISION_AWARE}=true",
    ]


def test_an_ignored_key_is_left_to_the_runner(roux):
    assert arguments(roux, BF16, "--ignore=train", "--ignore=optimizer.*", status=0) == []
    assert "+dataset" not in names(arguments(roux, SFT_BENCHMARK, "--ignore=dataset", status=0))


def test_the_runner_knows_a_by_its_shipped_ancestor(roux):
    mine = roux.write("mine.toml", f'base = "{BF16}"\nlayers = ["fp8cs"]\noverrides.rng.seed = 5')
    assert names(arguments(roux, mine, "--b-set=train.train_iters=9", "--ignore=scheduler")) == [
        "train.global_batch_size",
        PRECISION_AWARE,
        "train.train_iters",
    ]


def test_effective_changes_nothing(roux):
    change = "--b-set=model.tensor_model_parallel_size=2"
    assert arguments(roux, BF16, change, "--effective") == arguments(roux, BF16, change)


def test_a_removal_has_a_value(roux):
    assert "~env_vars.NCCL_NVLS_ENABLE=null" in arguments(roux, BF16, "--b-unset=env_vars.NCCL_NVLS_ENABLE")


def test_enum_members_in_a_list_are_plain(roux):
    words = arguments(roux, PRETRAIN, "--b-set=model.cuda_graph_modules=[CudaGraphModule.attn,CudaGraphModule.mlp]")
    assert "model.cuda_graph_modules=[attn,mlp]" in words


@pytest.mark.parametrize("size", ["pipeline_model_parallel_size", "virtual_pipeline_model_parallel_size"])
def test_the_layout_goes_with_a_pipeline_size(roux, size):
    assert (
        names(arguments(roux, DEEPSEEK, f"--b-set=model.{size}=2")).count("model.pipeline_model_parallel_layout") == 1
    )


def test_a_swapped_dataset_is_built_anew(roux):
    words = arguments(roux, SFT_BENCHMARK, "--b-set=dataset.num_workers=3")
    assert names(words) == ["train.global_batch_size", "~dataset", "+dataset"]
    assert "GPTSFTDatasetConfig" in words[2] and "num_workers:3" in words[2]


def test_another_class_gets_what_its_constructor_takes(roux):
    words = arguments(roux, SFT, second=PRETRAIN)
    dataset = words[words.index("~dataset=null") + 1]
    assert "GPTDatasetConfig" in dataset and "mock:" not in dataset and "split_matrix" not in dataset
    config = roux.json("resolve", SFT, "--no-check", *(f"--set={word}" for word in words))
    assert config["dataset"] == roux.json("resolve", PRETRAIN, "--no-check")["dataset"]


def test_fields_of_an_adapter_are_added(roux):
    assert arguments(roux, LORA, "--b-set=peft.dim=4") == ["++peft.dim=4"]


def test_values_that_the_runner_builds_otherwise_are_passed(roux):
    words = arguments(roux, "deepseek_v3_pretrain_256gpu_gb200_fp8mx_partial_cg_dev", status=0)
    assert {"ddp.fp8_param_gather=true", "model.virtual_pipeline_model_parallel_size=4"} <= set(words)
    variable = "env_vars.NVTE_ALLOW_NONDETERMINISTIC_ALGO"
    words = arguments(roux, "deepseek_v3_pretrain_256gpu_gb300_fp8cs", status=0)
    assert words[words.index(f"++{variable}=0") + 1] == f"~{variable}=null"


@pytest.mark.parametrize(
    ("first", "second", "options", "reason"),
    [
        ("deepseek_v3_pretrain_256gpu_vrnvl72_bf16", DEEPSEEK, [], "no function"),
        ("deepseek_v3_pretrain_64gpu_h100_bf16", DEEPSEEK, [], "more GPUs"),
        (DEEPSEEK, DEEPSEEK, ["--b-set=model.moe_use_grouped_tensor=true"], "would skip it"),
        (BF16, BF16, ["--b-set=model.tensor_model_parallel_size=16"], "`num_gpus`"),
        (BF16, BF16, ["--b-set=dataset.seq_length=512"], "`model.seq_length`"),
        (BF16, BF16, ["--b-set=model.no_sync_func=[my.function]"], "inside a list"),
        (BF16, QWEN_VL, [], "forward step"),
        (PRETRAIN, PRETRAIN, ["--b-set=dataset.seq_length=null"], "cannot build the dataset"),
        (LORA, SFT, [], "can only set its fields"),
        (SFT, PRETRAIN, ["--b-set=checkpoint.load=null"], "without a checkpoint"),
        (SFT, SFT, ["--b-set=dataset.offline_packing_specs.packed_sequence_size=64"], "packed_sequence_size"),
        (SFT, SFT, ["--b-set=dist.eval_context_parallel_size=2"], "pad_seq_to_mult"),
        (SFT, SFT, ["--b-set=dist.eval_context_parallel_size=2"], "calculate_per_token_loss"),
        (QWEN_VL, QWEN_VL, ["--b-set=model.hf_text_config.rms_norm_eps=0.1"], "lose other fields"),
        (
            "llama3_70b_pretrain_64gpu_b300_fp8cs",
            "llama3_70b_pretrain_64gpu_b300_fp8cs",
            ["--b-unset=comm_overlap.tp_comm_overlap_cfg.proj_fprop"],
            "all ten fields",
        ),
    ],
)
def test_refusals(roux, first, second, options, reason):
    done = roux.run("diff", first, second, *options, "--format=overrides", status=2)
    assert reason in done.stderr and not done.stdout


def test_each_recipe_that_the_facts_name_exists(roux):
    path = pathlib.Path(__file__).parents[2] / "schema/terms/runner.toml"
    facts = tomllib.loads(path.read_text())["constants"]
    recipes = roux.run("list", "--format=names").stdout.split()
    globs = facts["runner_lacks_recipes"] + [glob for row in facts["runner_other_values"] for glob in row["recipes"]]
    assert [glob for glob in globs if not fnmatch.filter(recipes, glob)] == []
