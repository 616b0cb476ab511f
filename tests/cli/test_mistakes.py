"""Input that could give a wrong config without a word gives the right one, an error or a warning."""

import pytest
import yaml

LLAMA = "llama3_8b_pretrain_8gpu_b200_bf16"
BASE = f"base = '{LLAMA}'\n"
KWARGS = "tokenizer.hf_tokenizer_kwargs"


def value_of(roux, key, *args):
    return roux.json("explain", *args, key, "--root", ".", "--format", "json")["value"]


def test_a_base_applies_again_once_it_is_undone(roux):
    roux.write("ours.toml", "kind = 'layer'\nbase = 'bf16'\n")
    request = [LLAMA, "--layer", "fp8mx", "--layer", "ours"]
    assert (value_of(roux, "mixed_precision.fp8", *request), value_of(roux, "precision", *request)) == (None, "bf16")
    assert "bf16  (base of ours; skipped" in roux.run("explain", LLAMA, "--layer", "ours.toml").stdout


@pytest.mark.parametrize(("when", "interval"), [("true", 1), ("false", 2)])
def test_only_a_layer_that_applies_undoes_a_base(roux, when, interval):
    roux.write("common.toml", "kind = 'layer'\n[overrides]\ntrain.exit_interval = 1\nrng.seed = 1")
    roux.write("a.toml", "kind = 'layer'\nbase = 'common'\n[overrides]\ntrain.exit_interval = 2")
    roux.write("other.toml", f"kind = 'layer'\nwhen = '{when}'\n[overrides]\nrng.seed = 2")
    roux.write("b.toml", "kind = 'layer'\nbase = 'common'")
    roux.write("mine.toml", BASE + "layers = ['a', 'other', 'b']")
    assert (value_of(roux, "train.exit_interval", "mine"), value_of(roux, "rng.seed", "mine")) == (interval, 1)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        (f"{KWARGS}.x", "False", False),
        (f"{KWARGS}.x", " TRUE", True),
        (f"{KWARGS}.x", ".5", 0.5),
        (f"{KWARGS}.x", "'False'", "False"),
        ("train.manual_gc", "False", False),
        ("checkpoint.save", "False", "False"),
        ("checkpoint.save", '"None"', "None"),
        ("checkpoint.save", "none", "none"),
        ("env_vars.NCCL_NVLS_ENABLE", "null", None),
        ("env_vars.X", '"null"', "null"),
        ("env_vars.X", "False", "False"),
    ],
)
def test_set_reads_pythons_spellings(roux, key, text, value):
    assert repr(value_of(roux, key, LLAMA, "--set", f"{key}={text}")) == repr(value)


@pytest.mark.parametrize("key", ["checkpoint.save", f"{KWARGS}.x", "env_vars.X", "train.exit_interval"])
def test_none_points_to_null(roux, key):
    assert "write `null`" in roux.run("resolve", LLAMA, "--set", f"{key}=None", status=2).stderr


PAIRS = ["0.5", "/a", "0.5", "/b"]


@pytest.mark.parametrize(
    ("key", "start", "action", "items", "result"),
    [
        ("data_path", PAIRS, "append", ["0.5", "/c"], [*PAIRS, "0.5", "/c"]),
        ("data_path", PAIRS, "append", [2, "/a"], [2, "/a", "0.5", "/b"]),
        ("data_path", PAIRS, "remove", ["0.50", "/a"], ["0.5", "/b"]),
        ("data_path", PAIRS, "remove", ["/b"], ["0.5", "/a"]),
        ("data_path", ["/a"], "append", ["/b", "/a"], ["/a", "/b"]),
        ("data_path", [], "append", PAIRS, PAIRS),
        ("blend", [["/a"], [0.5]], "append", [["/b"], [0.5]], [["/a", "/b"], [0.5, 0.5]]),
        ("blend", [["/a", "/b"], [0.5, 0.5]], "remove", ["/a"], [["/b"], [0.5]]),
        ("data_path", PAIRS, "append", ["/c"], "have none"),
        ("data_path", ["/a"], "append", ["1", "/c"], "have no weights"),
        ("data_path", PAIRS, "remove", ["0.5"], "go in pairs"),
    ],
)
def test_weighted_lists_go_by_pairs(roux, key, start, action, items, result):
    roux.write("parent.toml", f"{BASE}[overrides]\ndataset.{key} = {start}")
    roux.write("mine.toml", f"base = 'parent'\n[{action}]\ndataset.{key} = {items}")
    if isinstance(result, str):
        assert result in roux.run("resolve", "mine.toml", status=2).stderr
    else:
        assert value_of(roux, f"dataset.{key}", "mine") == result


@pytest.mark.parametrize(
    ("body", "lint", "named"),
    [
        ("[remove]\nmodel.recompute_modules = ['mlp']", "nothing_to_remove", "mlp"),
        ("[remove]\npeft.target_modules = ['linear_qkv']", "nothing_to_remove", "linear_qkv"),
        ("[params]\nglobal_batch_size = 512", "unread_param", "train.global_batch_size"),
        ("[params]\nlr = 0.1", "unread_param", "optimizer.lr"),
        ("[params]\ntp = 2", "unread_param", "model.tensor_model_parallel_size"),
        ("[params]\nseq_len = 2", "unread_param", "seq_length"),
        ("[params]\ngpu = 'b2000'", "false_label", "no layer is named"),
        ("final = ['fp8cs']\nlayers = ['fp32_gradients']", "dropped_setting", "grad_reduce_in_fp32 = true"),
        ("final = ['pretrain']\n[overrides]\ndataset.data_path = '/a'", "dropped_setting", "dataset.data_path"),
    ],
)
def test_a_write_that_gets_lost_is_named(roux, body, lint, named):
    roux.write("fp32_gradients.toml", "kind = 'layer'\n[overrides]\nmixed_precision.grad_reduce_in_fp32 = true")
    roux.write("mine.toml", BASE + body)
    for done in roux.run("check", "mine.toml", "--strict", status=1), roux.run("resolve", "mine.toml"):
        assert f"[{lint}]" in done.stderr and named in done.stderr


def test_what_is_meant_gives_no_warning(roux):
    roux.write("mine.toml", BASE + "layers = ['fp8mx']\n[params]\nowner = 'us'\npriority = 3")
    assert roux.run("check", "mine.toml", "--strict", "--layer", "fp8cs", status=None).stderr.count("dropped") == 0
    roux.run("check", "mine.toml", "--strict")


@pytest.mark.parametrize("param", ["precision = 'fp8mx'", "precision = 'fp8'", "gpu = 'h100'", "task = 'peft'"])
def test_a_label_is_not_a_switch(roux, param):
    roux.write("mine.toml", f"{BASE}[params]\n{param}")
    error = roux.run("resolve", "mine.toml", "--no-check", status=2).stderr
    assert "mine.toml:3:" in error and "layers" in error


def test_imported_and_flattened_recipes_keep_their_labels(roux):
    roux.run("resolve", LLAMA, "--layer", "fp8mx", "--layer", "gb300", "--format", "bridge", "-o", "run.yaml")
    labels = ["--param", "gpu=gb300", "--param", "precision=fp8mx"]
    roux.write("imported.toml", roux.run("import", "run.yaml", "--base", LLAMA, *labels).stdout)
    assert roux.json("resolve", "imported.toml")["mixed_precision"]["fp8_recipe"] == "mxfp8"
    roux.run("resolve", "imported.toml", "--format", "toml", "-o", "flat.toml")
    assert "false_label" not in roux.run("check", "flat.toml").stderr


@pytest.mark.parametrize("formula", ["min(1024, num_gpus * 128)", "min(1024, env_vars.N * 128)"])
def test_gpus_leaves_a_batch_that_follows_them(roux, formula):
    roux.write("mine.toml", f"{BASE}[derive]\nenv_vars.N = 'num_gpus'\ntrain.global_batch_size = '{formula}'")
    assert value_of(roux, "train.global_batch_size", "mine", "--gpus", 64) == 1024


def test_requests_that_contradict_themselves(roux):
    assert "contradicts" in roux.run("resolve", LLAMA, "--gpus", 16, "--param", "num_gpus=32", status=2).stderr
    assert value_of(roux, "train.global_batch_size", LLAMA, "--gpus", 10, "--gpus", 16) == 256
    assert "a layer" in roux.run("check", "gb300", "--gpus", 8, status=2).stderr
    key = "train.exit_interval"
    assert value_of(roux, key, LLAMA, "--set", f"{key}=1", "--unset", key) is None
    assert value_of(roux, key, LLAMA, "--unset", key, "--set", f"{key}=1") == 1
    changes = roux.json("diff", LLAMA, LLAMA, "--b-unset", key, "--set", f"{key}=1", "--format", "json", status=1)
    assert [(change["before"], change["after"]) for change in changes["changes"]] == [(1, None)]


@pytest.mark.parametrize("asked", [["--gpus", 10], ["--param", "num_gpus=10"]])
def test_each_suggestion_can_be_appended(roux, asked):
    report = roux.json("check", LLAMA, *asked, "--format", "json", status=1)["recipes"][0]
    offers = [(each["rule"], offer["argument"]) for each in report["diagnostics"] for offer in each["suggestions"]]
    assert any("gpus" in argument for _, argument in offers)
    for rule, argument in offers:
        done = roux.run("check", LLAMA, *asked, argument, status=None)
        assert done.returncode < 2 and f"[{rule}]" not in done.stderr


@pytest.mark.parametrize(
    "table", [{"a": {7: "x", 8: "y"}}, {"a": {"7": "x"}}, {"id2label": {"0": "x"}}, {"a": [{1: 2}]}]
)
def test_import_keeps_the_type_of_keys(roux, table):
    config = yaml.safe_load(roux.run("resolve", LLAMA, "--format", "bridge").stdout)
    config["tokenizer"]["hf_tokenizer_kwargs"] = table
    roux.write("run.yaml", yaml.safe_dump(config))
    roux.write("mine.toml", roux.run("import", "run.yaml").stdout)
    assert yaml.safe_load(roux.run("resolve", "mine.toml", "--format", "bridge").stdout) == config


@pytest.mark.parametrize("saved", [set(), {"decoder.adapter.weight"}])
def test_a_lora_config_as_bridge_writes_it(roux, saved):
    name = "llama3_70b_peft_8gpu_h100_bf16"
    config = yaml.safe_load(roux.run("resolve", name, "--no-check", "--format", "bridge").stdout)
    config["peft"]["params_to_save"] = saved
    roux.write("run.yaml", yaml.safe_dump(config))
    roux.run("diff", name, "run.yaml")


def test_check_of_a_root_covers_its_sites_and_nothing_else(roux):
    roux.write("r/mine.toml", BASE)
    roux.write("r/cluster.toml", "kind = 'site'")
    assert roux.run("check", "--root", "r").stdout == "checked 1 recipe: 1 ok, 0 failed\n"
    roux.write("r/cluster.toml", "kind = 'site'\ntim = '10'")
    for named in [], ["cluster"], ["r/cluster.toml"]:
        assert "r/cluster.toml:2:1" in roux.run("check", "--root", "r", *named, status=2).stderr


def test_a_broken_base_fails_all_of_a_long_chain(roux):
    roux.write("r/n0.toml", f"base = '{LLAMA}x'")
    for count in range(1, 100):
        roux.write(f"r/n{count}.toml", f"base = 'n{count - 1}'")
    done = roux.run("check", "--root", "r", status=2)
    assert "100 failed" in done.stdout and done.stderr.count(f"did you mean `{LLAMA}`") == 1
