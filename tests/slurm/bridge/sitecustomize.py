"""Stands in for Megatron-Bridge in any Python that has this folder on its PYTHONPATH.

It trains nothing: each call is recorded as a JSON file in the folder RECORDS. The dotted keys in
BRIDGE_LACKS are dropped on loading, as an older Bridge drops those that it does not know.
"""

import json
import os
import sys
import types
from pathlib import Path

# Before any of the launcher has run.
ENVIRONMENT_AT_START = dict(os.environ)


def record(call, **details):
    facts = {"call": call, "environment": dict(os.environ), "environment_at_start": ENVIRONMENT_AT_START, **details}
    Path(os.environ["RECORDS"], f"{os.environ.get('RANK')}-{os.getpid()}.json").write_text(json.dumps(facts))


class ConfigContainer:
    def __init__(self, text):
        import yaml

        self.text = text
        self.values = yaml.load(text, yaml.CSafeLoader)
        for key in os.environ.get("BRIDGE_LACKS", "").split():
            *sections, leaf = key.split(".")
            table = self.values
            for section in sections:
                table = table[section]
            del table[leaf]

    @classmethod
    def from_yaml(cls, path):
        return cls(Path(path).read_bytes().decode())

    def to_dict(self):
        return self.values


def add_module(name, **members):
    parts = name.split(".")
    for end in range(1, len(parts) + 1):
        sys.modules.setdefault(".".join(parts[:end]), types.ModuleType(".".join(parts[:end])))
    vars(sys.modules[name]).update(members)


add_module(
    "megatron.bridge.training.config",
    ConfigContainer=ConfigContainer,
    runtime_config_update=lambda config: record("dry run", config=config.text),
)
add_module(
    "megatron.bridge.training.pretrain",
    pretrain=lambda *, config, forward_step_func: record("pretrain", config=config.text, step=forward_step_func),
)
add_module(
    "megatron.bridge.training.finetune",
    finetune=lambda *, config, forward_step_func: record("finetune", config=config.text, step=forward_step_func),
)
add_module("megatron.bridge.training.gpt_step", forward_step="gpt step")
add_module("megatron.bridge.diffusion.models.wan.wan_step", WanForwardStep=lambda *, mode: f"wan step for {mode}")
