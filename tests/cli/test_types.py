"""Keys take what Bridge takes, also where its dataclasses declare less, and refuse what it would fail on."""

import json

import pytest

DENSE = "llama3_8b_pretrain_8gpu_h100_bf16"
DEEPSEEK = "deepseek_v3_pretrain_256gpu_gb300_fp8cs"
EXPERTS = "qwen3_30b_a3b_pretrain_8gpu_b200_bf16"
WAN = "wan_14b_pretrain_32gpu_h100_bf16"

DDP = "megatron.core.distributed.distributed_data_parallel.DistributedDataParallel"


def assign(key, value):
    """Apart from null, the JSON of these values is also their TOML."""
    return f"--set={key}={json.dumps(value)}"


def lookup(config, key):
    section, name = key.split(".")
    return config[section][name]


TAKEN = [
    (DEEPSEEK, "model.q_lora_rank", None),
    (DENSE, "model.moe_router_topk", None),
    (DENSE, "model.moe_token_dispatcher_type", None),
    (DENSE, "model.window_attn_skip_freq", [True, False] * 16),
    (DENSE, "model.window_attn_skip_freq", [1, 0] * 16),
    (DENSE, "model.inference_grouped_gemm_backend", "auto"),
    (DENSE, "model.inference_cuda_graph_scope", "none"),
    (DENSE, "model.inference_cuda_graph_scope", "InferenceCudaGraphScope.none"),
    (DENSE, "model.params_dtype", "bf16"),
    (DENSE, "model.params_dtype", "torch.bfloat16"),
    (DENSE, "model.pipeline_dtype", "bfloat16"),
    (DENSE, "model.no_sync_func", [f"{DDP}.no_sync"] * 2),
    (DENSE, "model.grad_sync_func", [f"{DDP}.start_grad_sync"] * 2),
    (DENSE, "model.param_sync_func", [f"{DDP}.start_param_sync"] * 2),
    (DENSE, "mixed_precision.fp8_recipe", None),
    (DENSE, "peft.alpha", 0.5),
    (DENSE, "peft.alpha", 16),
    (DENSE, "train.exit_signal", 10),
    (DENSE, "train.exit_signal", "Signals.SIGUSR1"),
]


@pytest.mark.parametrize(("recipe", "key", "value"), TAKEN)
def test_value_that_bridge_takes_is_kept(roux, recipe, key, value):
    kept = lookup(roux.json("resolve", recipe, "--no-check", assign(key, value)), key)
    # As JSON, so that true differs from 1 and 16 from 16.0.
    assert json.dumps(kept) == json.dumps(value)


@pytest.mark.parametrize(("recipe", "key", "value"), TAKEN)
def test_value_survives_bridge_yaml(roux, recipe, key, value):
    roux.run("resolve", recipe, "--no-check", assign(key, value), "--format", "bridge", "-o", "config.yaml")
    kept = lookup(roux.json("resolve", "config.yaml", "--no-check"), key)
    assert json.dumps(kept) == json.dumps(value)


@pytest.mark.parametrize(
    ("recipe", "key", "value"),
    [
        (DEEPSEEK, "model.kv_lora_rank", None),
        (DEEPSEEK, "model.rope_type", "llama3"),
        (DEEPSEEK, "model.moe_token_dispatcher_type", "all_to_all"),
        (DENSE, "model.normalization", "rmsnorm"),
        (DENSE, "model.params_dtype", "bf17"),
        (DENSE, "model.inference_cuda_graph_scope", "model"),
        # Bridge would copy the text to the optimizer as it is.
        (DENSE, "mixed_precision.params_dtype", "bf16"),
        # Megatron declares this choice, but its RerunMode has no such member.
        (DENSE, "rerun_state_machine.rerun_mode", "report_stats"),
        (WAN, "dataset.packing_buffer_size", None),
    ],
)
def test_value_that_bridge_fails_on_is_refused(roux, recipe, key, value):
    assert f"`{key}` takes" in roux.run("resolve", recipe, "--no-check", assign(key, value), status=2).stderr


@pytest.mark.parametrize(
    ("recipe", "key", "rules"),
    [
        (DEEPSEEK, "model.q_lora_rank", []),
        (DENSE, "model.moe_router_topk", []),
        (DENSE, "model.moe_token_dispatcher_type", []),
        (DENSE, "mixed_precision.fp8_recipe", []),
        (EXPERTS, "model.moe_router_topk", ["router_picks_existing_experts"]),
        (EXPERTS, "model.moe_token_dispatcher_type", ["experts_need_dispatcher"]),
        (DEEPSEEK, "mixed_precision.fp8_recipe", ["fp8_needs_recipe"]),
    ],
)
def test_null_breaks_a_rule_only_where_the_value_is_needed(roux, recipe, key, rules):
    (report,) = roux.json("check", recipe, assign(key, None), "--format", "json", status=1 if rules else 0)["recipes"]
    assert [found["rule"] for found in report["diagnostics"] if found["severity"] == "error"] == rules


def test_uncompressed_queries_cannot_be_fused(roux):
    request = assign("model.q_lora_rank", None), assign("model.mla_down_proj_fusion", True)
    (report,) = roux.json("check", DEEPSEEK, *request, "--format", "json", status=1)["recipes"]
    assert "fused_down_projection_needs_query_rank" in [found.get("rule") for found in report["diagnostics"]]


@pytest.mark.parametrize(
    ("key", "name", "meaning"),
    [
        ("model.params_dtype", "bf16-mixed", "torch.bfloat16"),
        ("model.params_dtype", "fp16", "torch.float16"),
        ("model.params_dtype", "32-true", "torch.float32"),
        ("model.pipeline_dtype", "bfloat16", "torch.bfloat16"),
        ("model.pipeline_dtype", "fp8", "torch.float8_e4m3fn"),
        ("model.pipeline_dtype", "float8_e5m2", "torch.float8_e5m2"),
        ("model.inference_cuda_graph_scope", "none", "InferenceCudaGraphScope.none"),
    ],
)
def test_start_up_turns_a_short_name_into_its_object(roux, key, name, meaning):
    config = roux.json(
        "resolve", DENSE, "--no-check", "--effective", assign("mixed_precision", None), assign(key, name)
    )
    assert lookup(config, key) == meaning
