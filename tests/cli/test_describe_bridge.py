"""tools/bridge/describe_bridge.py, on a stand-in for Bridge that has just the classes and keys that roux knows."""

import json
import os
import subprocess
import sys
import textwrap
import tomllib
from collections import defaultdict

import pytest
import yaml

LLAMA = "llama3_8b_pretrain_8gpu_h100_bf16"
MOE = "qwen3_30b_a3b_pretrain_8gpu_b200_bf16"
MLA = "deepseek_v3_pretrain_256gpu_gb300_fp8cs"

IMPORTS = """
import enum, os, pathlib
from dataclasses import dataclass, field
from typing import *
"""


class Bridge:
    """Each class is a table from a field's name to the rest of its line. A test edits them, then calls `describe`."""

    def __init__(self, roux):
        self.roux = roux
        self.known = json.loads(
            roux.write("classes.json", roux.run("schema", "--format", "classes").stdout).read_bytes()
        )
        self.targets, self.classes, self.code = {}, {}, defaultdict(str)
        self.add(self.known["target"], self.known["keys"])
        for section in self.known["sections"].values():
            for each in section["classes"].values():
                nested = each["nested"]
                self.add(each["target"], each["keys"] + ([nested["key"]] if nested else []))
                if nested:
                    self.add(nested["target"], nested["keys"])
        for each in self.known["objects"].values():
            self.add(each["target"], each["fields"])

    def add(self, target, keys):
        name = target.rpartition(".")[2]
        self.targets[name] = target
        self.classes[name] = {key: "Any = None" for key in keys if key != "class" and key[0] != "_"}

    def module_of(self, name):
        return self.targets[name].rpartition(".")[0]

    def run(self, *args, status=0):
        modules = defaultdict(str, self.code)
        for name, fields in self.classes.items():
            lines = "".join(f"    {key}: {rest}\n" for key, rest in fields.items()) or "    pass\n"
            modules[self.module_of(name)] += f"\n@dataclass(kw_only=True)\nclass {name}:\n{lines}"
        for module, code in modules.items():
            self.roux.write(f"python/{module.replace('.', '/')}.py", IMPORTS + code)
        script = self.roux.checkout / "tools/bridge/describe_bridge.py"
        # -S leaves it the standard library alone.
        done = subprocess.run(
            [sys.executable, "-S", "-B", script, *args],
            cwd=self.roux.folder,
            env=os.environ | {"PYTHONPATH": "python", "OUR_TOKEN": "hunter2"},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        return done

    def describe(self, *args):
        """Puts the file in the root `fork`, and sees that roux takes it."""
        self.done = self.run("classes.json", *args)
        self.roux.write("fork/fork.schema.toml", self.done.stdout)
        release = ["--bridge", args[args.index("--release") + 1]] if "--release" in args else []
        self.request = ["--root", "fork", *release]
        self.roux.run("resolve", MLA, *self.request)
        return tomllib.loads(self.done.stdout)

    def resolve(self, recipe, *assignments, status=0):
        sets = [f"--set={assignment}" for assignment in assignments]
        done = self.roux.run("resolve", recipe, *self.request, "--format", "bridge", *sets, status=status)
        return done.stderr if status else yaml.safe_load(done.stdout)


@pytest.fixture
def bridge(roux):
    return Bridge(roux)


def keys_of(described, section):
    return {name: key for group in described["sections"][section]["keys"].values() for name, key in group.items()}


def test_same_bridge_gives_an_empty_file(bridge):
    assert bridge.describe() == {}
    assert bridge.done.stderr == ""


def test_what_imports_print_stays_out_of_the_file(bridge):
    bridge.code[bridge.module_of("ConfigContainer")] = "print('from Python'); os.write(1, b'from C')"
    assert bridge.describe() == {}
    assert "from Python" in bridge.done.stderr and "from C" in bridge.done.stderr


def test_added_key(bridge):
    bridge.classes["OptimizerConfig"]["decay"] = 'float = 0.5\n    """How fast it\n    forgets. Or not."""'
    expected = {"type": "float", "default": 0.5, "doc": "How fast it forgets."}
    assert keys_of(bridge.describe(), "optimizer") == {"decay": expected}
    assert "decay" not in bridge.resolve(LLAMA)["optimizer"]
    assert bridge.resolve(LLAMA, "optimizer.decay=0.25")["optimizer"]["decay"] == 0.25


def test_release_writes_its_keys_and_only_when_asked_for(bridge, roux):
    bridge.classes["OptimizerConfig"]["decay"] = "float = 0.5"
    assert bridge.describe("--release", "1.0")["release"] == "1.0"
    assert bridge.resolve(LLAMA)["optimizer"]["decay"] == 0.5
    roux.run("resolve", LLAMA, "--root", "fork", "--set", "optimizer.decay=0.25", status=2)


ANYTHING = "bool|int|float|text|object|table|list|null"
FIELDS = [
    ("Optional[int] = None", {"type": "int|null"}),
    ("int = None", {"type": "int|null"}),
    ("int = 1e3", {"type": "int|float", "default": 1000.0}),
    ("float = 1", {"type": "float", "default": 1}),
    ("bool = False", {"type": "bool", "default": False}),
    ("int", {"type": "int", "sparse": True}),
    ("'list[str] | None' = None", {"type": "list|null"}),
    ("'NotImported' = 3", {"type": ANYTHING, "default": 3}),
    ("Literal['a', 'b'] = 'c'", {"type": "text", "default": "c", "choices": ["a", "b", "c"]}),
    ("Literal['a', 1] = 1", {"type": "int|text", "default": 1}),
    ("pathlib.Path = pathlib.Path('/a')", {"type": "text", "sparse": True}),
    ("Union[str, Callable] = 'train.jsonl'", {"type": "text|table", "default": "train.jsonl"}),
    (r"""str = '"\\\n\x1b\x7f é😀'""", {"type": "text", "default": '"\\\n\x1b\x7f é😀'}),
    (r"str = '\ud800'", {"type": "text", "sparse": True}),
    (r"str = '\0'", {"type": "text", "sparse": True}),
    ("float = float('inf')", {"type": "float", "sparse": True}),
    ("int = 2**64", {"type": "int", "sparse": True}),
    ("tuple[int, ...] = (1, 2)", {"type": "list", "default": [1, 2]}),
    ("tuple = (1, None)", {"type": "list", "sparse": True}),
    ("dict = field(default_factory=lambda: {'a.b': [1]})", {"type": "table", "default": {"a.b": [1]}}),
    ("dict = field(default_factory=lambda: {1: 2})", {"type": "table", "sparse": True}),
    ("dict = field(default_factory=lambda: {'a': os.environ['OUR_TOKEN']})", {"type": "table", "sparse": True}),
    ("int = field(default_factory=lambda: 1 // 0)", {"type": "int", "sparse": True}),
    ("Callable = len", {"type": "object", "sparse": True}),
    ("enum.StrEnum('Mode', 'a b') = None", {"type": "object|null"}),
    ("int = field(default=0, init=False)", {"type": "int", "sparse": True, "transient": True}),
]


@pytest.mark.parametrize("options", [[], ["--release", "1.0"]])
def test_types_and_defaults(bridge, options):
    bridge.classes["OptimizerConfig"] |= {f"key_{i}": line for i, (line, _) in enumerate(FIELDS)}
    found = keys_of(bridge.describe(*options), "optimizer")
    assert [(line, found[f"key_{i}"]) for i, (line, _) in enumerate(FIELDS)] == FIELDS
    written = bridge.resolve(LLAMA)["optimizer"]
    for name, key in found.items():
        assert written.get(name) == (key.get("default") if options else None)


@pytest.mark.parametrize("annotation", ["str", "Any", "Union[str, Callable]", "pathlib.Path"])
def test_text_stays_text(bridge, annotation):
    bridge.classes["OptimizerConfig"]["file"] = f"{annotation} = None"
    bridge.describe()
    assert bridge.resolve(LLAMA, "optimizer.file=train.jsonl")["optimizer"]["file"] == "train.jsonl"


def test_names_that_roux_cannot_take_are_left_out(bridge):
    bridge.classes["OptimizerConfig"] |= dict.fromkeys(["größe", "long" * 100, "_private"], "int = 1")
    assert bridge.describe() == {}
    assert "größe" in bridge.done.stderr


def test_key_goes_only_to_the_classes_that_have_it(bridge):
    bridge.classes["MLAModelProvider"]["ours"] = "int = 1"
    bridge.describe()
    assert bridge.resolve(MLA, "model.ours=2")["model"]["ours"] == 2
    assert "ours" in bridge.resolve(MOE, "model.ours=2", status=2)


def test_key_of_a_nested_class(bridge):
    for name in ("TransformerConfig", "GPTModelProvider"):
        bridge.classes[name]["ours"] = "int = 1"
    bridge.describe("--release", "1.0")
    assert bridge.resolve(LLAMA)["model"]["transformer"]["ours"] == 1
    assert bridge.resolve(MOE)["model"]["ours"] == 1
    assert "ours" not in bridge.resolve(MLA)["model"]


def test_known_key_on_another_class(bridge):
    bridge.classes["GPTSFTDatasetConfig"] |= {"seed": "int = 1234", "memmap_workers": "int = 1"}
    bridge.classes["GPTDatasetConfig"] |= {"seed": "int = 1234", "memmap_workers": "int = 8"}
    assert bridge.describe()["sections"]["dataset"]["classes"] == {"GPTDatasetConfig": {"keys": ["seed"]}}
    assert "memmap_workers" in bridge.done.stderr


def test_lacking_key(bridge):
    del bridge.classes["OptimizerConfig"]["muon_use_syrk"]
    del bridge.classes["TransformerConfig"]["gdp_num_householder"]
    bridge.describe()
    config = bridge.resolve(LLAMA)
    assert "muon_use_syrk" not in config["optimizer"] and "gdp_num_householder" not in config["model"]["transformer"]
    assert "muon_use_syrk" in bridge.resolve(LLAMA, "optimizer.muon_use_syrk=true", status=1)


@pytest.mark.parametrize("options", [[], ["--release", "1.0"]])
def test_top_level_keys(bridge, options):
    del bridge.classes["ConfigContainer"]["tensor_inspect"]
    del bridge.classes["ConfigContainer"]["peft"]
    bridge.classes["ConfigContainer"] |= {"owner": "str = 'us'", "notes": "str | None = None"}
    assert bridge.describe(*options)["lacks"] == ["peft", "tensor_inspect"]
    assert not {"peft", "tensor_inspect", "owner"} & bridge.resolve(LLAMA).keys()
    assert bridge.resolve(LLAMA, "owner=you")["owner"] == "you"


def test_top_level_key_with_the_name_of_a_param_is_left_out(bridge, roux):
    roux.write("classes.json", json.dumps({"taken": ["task"]} | bridge.known))
    bridge.classes["ConfigContainer"]["task"] = "str = None"
    assert bridge.describe() == {}
    assert "task" in bridge.done.stderr


def test_object_fields(bridge):
    bridge.classes["PackedSequenceSpecs"]["ours"] = "int = 1"
    del bridge.classes["PackedSequenceSpecs"]["pad_seq_to_mult"]
    del bridge.classes["DistTrainConfig"]
    assert bridge.describe()["objects"] == {
        "PackedSequenceSpecs": {"fields": {"ours": "int"}, "lacks": ["pad_seq_to_mult"]},
        "DistTrainConfig": {"missing": True},
    }


def test_missing_class_is_converted_if_it_can_be(bridge):
    del bridge.classes["BridgeGPTModelConfig"]
    bridge.classes["GPTModelProvider"]["ours"] = "int = 1"
    bridge.describe()
    model = bridge.resolve(LLAMA, "model.ours=2")["model"]
    assert model["ours"] == 2
    assert model["_target_"] == bridge.targets["GPTModelProvider"]
    assert model["activation_func"]["_target_"] == "torch.nn.functional.silu"


def test_missing_class_is_refused_otherwise(bridge):
    del bridge.classes["BridgeGPTModelConfig"], bridge.classes["GPTModelProvider"]
    bridge.describe()
    assert "BridgeGPTModelConfig" in bridge.resolve(LLAMA, status=1)


def test_class_that_cannot_be_imported_is_not_called_missing(bridge):
    bridge.code[bridge.module_of("WanDatasetConfig")] = "import a_package_for_video"
    assert bridge.describe() == {}
    assert "a_package_for_video" in bridge.done.stderr


def test_moved_class(bridge):
    bridge.targets["RNGConfig"] = "ourfork.random.RNGConfig"
    bridge.code[bridge.module_of("ConfigContainer")] = "from ourfork.random import RNGConfig"
    bridge.classes["ConfigContainer"]["rng"] = "RNGConfig = None"
    bridge.describe()
    assert bridge.resolve(LLAMA)["rng"]["_target_"] == "ourfork.random.RNGConfig"


def test_class_that_the_container_names_is_found(bridge, roux):
    bridge.classes["GPTDatasetConfig"] |= {"num_workers": "int = 2", "split": "str | None = None"}
    bridge.code["ourfork.data"] = textwrap.dedent("""
        @dataclass(kw_only=True)
        class Shards:
            seq_length: int
            num_workers: int = 8
            split: float = 0.9
            shard_root: str | None = None
    """)
    bridge.code[bridge.module_of("ConfigContainer")] = "from ourfork.data import Shards"
    bridge.classes["ConfigContainer"]["dataset"] = "'GPTDatasetConfig | Shards' = None"
    for name in ("GPTSFTDatasetConfig", "MockVLMSFTDatasetConfig", "WanDatasetConfig"):
        bridge.classes[name]["num_workers"] = "int = 2"
    bridge.describe()
    assert "Shards.split" in bridge.done.stderr
    roux.write("run.toml", f'base = "{LLAMA}"\nunset = ["dataset"]\n[overrides]\ndataset.class = "Shards"')
    assert bridge.resolve("run.toml", "dataset.seq_length=8192", "dataset.shard_root=/data")["dataset"] == {
        "_target_": "ourfork.data.Shards",
        "seq_length": 8192,
        "num_workers": 8,
        "shard_root": "/data",
    }


def test_subclass_that_is_asked_for(bridge):
    bridge.classes["OptimizerConfig"] |= {"adam_beta1": "float = 0.9", "decay": "float = 0.5"}
    bridge.code["ourfork.optim"] = textwrap.dedent(f"""
        import {bridge.module_of("OptimizerConfig")} as stock
        @dataclass(kw_only=True)
        class OptimizerConfig(stock.OptimizerConfig):
            muon_momentum: float = 0.5
            ours: int = 1
    """)
    described = bridge.describe("--class", "optimizer=ourfork.optim.OptimizerConfig")
    assert described["sections"]["optimizer"]["classes"]["OptimizerConfig_"]["like"] == "OptimizerConfig"
    assert bridge.resolve(LLAMA)["optimizer"]["_target_"] == bridge.targets["OptimizerConfig"]
    assert "ours" in bridge.resolve(LLAMA, "optimizer.ours=2", status=2)
    ours = bridge.resolve(LLAMA, "optimizer.class=OptimizerConfig_", "optimizer.ours=2", "optimizer.decay=0.1")
    assert ours["optimizer"]["_target_"] == "ourfork.optim.OptimizerConfig"
    assert [ours["optimizer"][key] for key in ("ours", "decay", "muon_momentum")] == [2, 0.1, 0.5]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["nothing.json"], "cannot read nothing.json"),
        (["other.json"], "roux schema --format classes"),
        (["classes.json", "--class", "dataset"], "SECTION=MODULE.CLASS"),
        (["classes.json", "--class", "data=a.B"], "no section data"),
        (["classes.json", "--class", "dataset=a.B"], "has no a.B"),
        (["classes.json", "--class", "dataset=pathlib.Path"], "not a dataclass"),
    ],
)
def test_mistake_prints_no_file(bridge, roux, args, message):
    roux.write("other.json", "[]")
    done = bridge.run(*args, status=2)
    assert message in done.stderr and "Traceback" not in done.stderr and done.stdout == ""


def test_without_bridge(bridge):
    bridge.classes.clear()
    assert "has no megatron.bridge" in bridge.run("classes.json", status=2).stderr
