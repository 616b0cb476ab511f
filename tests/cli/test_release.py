"""`--bridge 0.6.0`, and the names that other versions of Bridge wrote."""

import json
import tomllib
from pathlib import Path

import pytest
import yaml

RELEASE = tomllib.loads((Path(__file__).resolve().parents[2] / "schema/releases/0.6.0.toml").read_text("utf-8"))
OLD = ["--bridge", "0.6.0"]

LLAMA = "llama3_8b_pretrain_8gpu_h100_bf16"
MOE = "qwen3_30b_a3b_pretrain_8gpu_b200_bf16"
NEXT = "qwen3_next_80b_a3b_pretrain_64gpu_gb200_bf16"
FP4 = "nemotron_3_super_pretrain_64gpu_gb200_nvfp4"
DEEPSEEK = "deepseek_v3_pretrain_256gpu_gb300_fp8cs"
GRAPHED = "deepseek_v3_pretrain_256gpu_gb200_fp8mx"
PROVIDER = "megatron.bridge.models.gpt_provider."
SPECS = "megatron.core.models.gpt."

NCCLEP = ["model.moe_token_dispatcher_type=flex", "model.moe_flex_dispatcher_backend=ncclep"]
SIZED = [*NCCLEP, "model.moe_expert_rank_capacity_factor=1.5"]
ONE_WEIGHT = ["model.moe_single_grouped_weight=true", "model.use_transformer_engine_op_fuser=true"]

# For each rule of the release, a request that breaks it and no other.
CASES = {
    "block_spec_needs_arguments": (LLAMA, ["model.qk_l2_norm=true"]),
    "attention_variant_exists": (NEXT, ["model.experimental_attention_variant=gdn"]),
    "fused_swiglu_cannot_clamp": (MOE, ["model.activation_func_clamp_value=7.0", "model.bias_activation_fusion=true"]),
    "inference_experts_are_ungated": (
        MOE,
        ["model.transformer_impl=inference_optimized", "model.moe_router_dtype=fp32"],
    ),
    "single_grouped_weight_recipe": (DEEPSEEK, ONE_WEIGHT),
    "flex_needs_backend": (DEEPSEEK, ["model.moe_flex_dispatcher_backend=null"]),
    "local_graphs_with_sharded_weights": (
        MOE,
        ["model.cuda_graph_impl=local", "model.tensor_parallel_num_weight_shards=1"],
    ),
    "ncclep_needs_rank_capacity": (MOE, NCCLEP),
    "ncclep_has_no_symmetric_memory": (MOE, [*SIZED, "model.moe_ncclep_use_symm_mem=true"]),
    "ncclep_static_shape_kernel": (MOE, [*SIZED, "model.moe_ncclep_static_shape=true"]),
    "ncclep_graphs_need_static_shape": (GRAPHED, SIZED),
}


def sets(assignments):
    return [f"--set={assignment}" for assignment in assignments]


def errors(roux, recipe, *args):
    (report,) = json.loads(roux.run("check", recipe, *args, "--format", "json", status=None).stdout)["recipes"]
    return [diagnostic for diagnostic in report["diagnostics"] if diagnostic["severity"] == "error"]


def broken(roux, recipe, *args):
    return [error["rule"] for error in errors(roux, recipe, *args)]


def written(roux, recipe, *args):
    return yaml.safe_load(roux.run("resolve", recipe, "--format", "bridge", *args).stdout)


def converted(roux, *assignments):
    return written(roux, LLAMA, *OLD, "--no-check", *sets(assignments))["model"]


def function(target):
    return {"_call_": False, "_target_": target}


def test_every_rule_has_a_case():
    assert set(CASES) == set(RELEASE["rules"])


@pytest.mark.parametrize("rule", CASES)
def test_case_breaks_its_rule_and_no_other(roux, rule):
    recipe, assignments = CASES[rule]
    (error,) = errors(roux, recipe, *OLD, *sets(assignments))
    assert error["rule"] == rule
    for suggestion in error["suggestions"]:
        assert rule not in broken(roux, recipe, *OLD, *sets(assignments), suggestion["argument"])


def test_rules_apply_only_to_the_release(roux):
    recipe, assignments = CASES["attention_variant_exists"]
    assert broken(roux, recipe, *sets(assignments)) == []


def test_rule_that_the_release_lacks(roux):
    request = sets([*ONE_WEIGHT, "mixed_precision.fp4_param_gather=false"])
    assert "single_grouped_weight_precision" in broken(roux, FP4, *request)
    assert not {"single_grouped_weight_precision", "single_grouped_weight_recipe"} & {
        *broken(roux, FP4, *OLD, *request)
    }


def test_static_shapes_let_a_graph_capture_ncclep(roux):
    assert broken(roux, GRAPHED, *OLD, *sets([*SIZED, "model.moe_ncclep_static_shape=true"])) == []


def test_only_the_keys_differ_for_a_class_that_the_release_has(roux):
    def flat(config):
        sections = ((name, keys) for name, keys in config.items() if isinstance(keys, dict))
        return {f"{name}.{key}": value for name, keys in sections for key, value in keys.items()}

    ours, theirs = flat(written(roux, MOE)), flat(written(roux, MOE, *OLD))
    assert sorted(theirs.keys() - ours.keys()) == ["model.moe_ncclep_static_shape", "model.moe_ncclep_use_symm_mem"]
    assert {"optimizer.muon_use_syrk", "ddp.megatron_fsdp_version", "model.logit_dtype"} <= ours.keys() - theirs.keys()
    assert all(ours[key] == theirs[key] for key in ours.keys() & theirs.keys())


@pytest.mark.parametrize(
    "assignment",
    [
        "optimizer.muon_use_syrk=true",
        "ddp.megatron_fsdp_version=2",
        "model.moe_use_grouped_tensor=true",
        "model.logit_dtype=torch.float32",
        "model._builder_=our.Builder",
    ],
)
def test_value_that_the_release_cannot_take_is_refused(roux, assignment):
    said = roux.run("resolve", LLAMA, *OLD, "--no-check", "--set", assignment, status=1).stderr
    assert assignment.split("=")[0] in said and "0.6.0" in said


def test_builder_config_becomes_a_provider(roux):
    model = converted(roux, "model.extra_checkpoint_metadata.hf_model_revision=abc")
    assert model["_target_"] == PROVIDER + "GPTModelProvider"
    assert (model["hf_model_id"], model["hf_model_revision"]) == ("meta-llama/Meta-Llama-3-8B", "abc")
    assert (model["num_layers"], model["share_embeddings_and_output_weights"]) == (32, False)
    assert not {"transformer", "_builder_", "extra_checkpoint_metadata"} & model.keys()


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("gelu", "torch._C._nn.gelu"),
        ("relu", "torch.nn.functional.relu"),
        ("silu", "torch.nn.functional.silu"),
        ("sigmoid", "torch.nn.functional.sigmoid"),
        ("tanh", "torch.tanh"),
        ("relu2", "megatron.core.activations.squared_relu"),
        ("squared_relu", "megatron.core.activations.squared_relu"),
        ("gelu_pytorch_tanh", "megatron.core.activations.fast_gelu"),
        ("fast_gelu", "megatron.core.activations.fast_gelu"),
        ("quick_gelu", "megatron.core.fusions.fused_bias_geglu.quick_gelu"),
        ("torch.nn.functional.gelu", "torch.nn.functional.gelu"),
    ],
)
def test_activation_becomes_a_function(roux, name, target):
    assert converted(roux, f"model.activation_func={name}")["activation_func"] == function(target)


@pytest.mark.parametrize(
    ("assignment", "spec"),
    [
        ("model.transformer_layer_spec=null", PROVIDER + "default_layer_spec"),
        (
            "model.transformer_layer_spec=megatron.training.models.gpt.default_layer_spec",
            PROVIDER + "default_layer_spec",
        ),
        (
            "model.transformer_layer_spec=megatron.bridge.models.gpt.gpt_builder.local_layer_spec",
            PROVIDER + "local_layer_spec",
        ),
        ("model.transformer_layer_spec=our.spec", "our.spec"),
        ("model.transformer_impl=local", PROVIDER + "local_layer_spec"),
        ("model.restore_modelopt_state=true", PROVIDER + "modelopt_transformer_layer_spec"),
        (
            "model.experimental_attention_variant=gated_delta_net",
            SPECS + "experimental_attention_variant_module_specs"
            ".get_transformer_block_with_experimental_attention_variant_spec",
        ),
    ],
)
def test_layer_spec_is_what_the_builder_would_choose(roux, assignment, spec):
    assert converted(roux, assignment)["transformer_layer_spec"] == function(spec)


def test_block_spec_with_arguments_is_kept(roux):
    target = SPECS + "gpt_layer_specs.get_gpt_decoder_block_spec"
    spec = f'{{ _target_ = "{target}", _partial_ = true, use_transformer_engine = true }}'
    roux.write(
        "run.toml", f'base = "{LLAMA}"\n[overrides]\nmodel.qk_l2_norm = true\nmodel.transformer_layer_spec = {spec}'
    )
    assert written(roux, "run.toml", *OLD)["model"]["transformer_layer_spec"] == tomllib.loads(f"it = {spec}")["it"]


def reopened(roux, config):
    roux.write("saved.yaml", yaml.safe_dump(config))
    return roux.run("resolve", "saved.yaml", "--no-check", "--format", "bridge")


@pytest.mark.parametrize(
    ("recipe", "section", "key", "former", "value"),
    [
        (MOE, "dataset", "seq_length", "sequence_length", 2048),
        (MOE, "model", "moe_ncclep_zero_copy", "moe_ncclep_use_symm_mem", True),
        (MOE, "dist", "lazy_mpu_init", "lazy_init", True),
        (MOE, "model", "experimental_attention_variant", "linear_attention_type", "gated_delta_net"),
        (FP4, "model", "hybrid_stack_spec", "mamba_stack_spec", function("our.spec")),
    ],
)
def test_former_name_of_a_key_is_read(roux, recipe, section, key, former, value):
    config = written(roux, recipe)
    del config[section][key]
    config[section][former] = value
    read = yaml.safe_load(reopened(roux, config).stdout)[section]
    assert read[key] == value and former not in read


@pytest.mark.parametrize(
    ("section", "former"),
    [
        ("ddp", "megatron.bridge.training.config.DistributedDataParallelConfig"),
        ("rng", "megatron.bridge.training.config.RNGConfig"),
        ("model", "megatron.bridge.models.mamba.mamba_provider.MambaModelProvider"),
    ],
)
def test_former_target_of_a_class_is_read(roux, section, former):
    config = written(roux, FP4)
    saved = config | {section: config[section] | {"_target_": former}}
    assert yaml.safe_load(reopened(roux, saved).stdout) == config


@pytest.mark.parametrize(
    ("section", "key", "choice"),
    [
        ("model", "inference_grouped_gemm_backend", "te"),
        ("checkpoint", "ckpt_format", "zarr"),
        ("checkpoint", "ckpt_convert_format", "zarr"),
        ("rerun_state_machine", "rerun_mode", "report_stats"),
    ],
)
def test_retired_choice_is_a_warning_in_a_saved_config_only(roux, section, key, choice):
    config = written(roux, MOE)
    config[section][key] = choice
    assert choice in reopened(roux, config).stderr
    roux.run("resolve", MOE, "--set", f"{section}.{key}={choice}", status=2)
