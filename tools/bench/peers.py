"""Translates resolved configs for Jsonnet, CUE and Hydra.

Each recipe becomes three layers of literals: what all recipes share, what its model's recipes share, and the rest.
Each value stands in just one layer, and there is no schema, formula or rule, which is the least work for a peer.
"""

import json
import re
from pathlib import Path
from typing import Any

Tree = dict[str, Any]


def same(left: Any, right: Any) -> bool:
    """Jsonnet prints 1.0 as 1, so numbers compare by value. True is still not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def common(trees: list[Tree]) -> Tree:
    shared: Tree = {}
    for key, first in trees[0].items():
        values = [tree[key] for tree in trees if key in tree]
        if len(values) < len(trees):
            continue
        if all(isinstance(value, dict) for value in values):
            shared[key] = common(values)
        elif all(same(first, value) for value in values):
            shared[key] = first
    return shared


def without(tree: Tree, lower: Tree) -> Tree:
    rest: Tree = {}
    for key, value in tree.items():
        if key not in lower:
            rest[key] = value
        elif isinstance(value, dict) and (inner := without(value, lower[key])):
            rest[key] = inner
    return rest


def jsonnet_object(tree: Tree, lower: Tree) -> str:
    fields = [
        f"{json.dumps(key)}+: {jsonnet_object(value, lower[key])}"
        if key in lower
        else f"{json.dumps(key)}: {json.dumps(value)}"
        for key, value in tree.items()
    ]
    return "{\n" + ",\n".join(fields) + "\n}"


def model_of(recipe: str) -> str:
    return "model_" + re.sub(r"_\d+gpu_.*", "", recipe)


class Peers:
    """The translated catalogue, and the commands that resolve it."""

    def __init__(self, folder: Path, configs: dict[str, Tree], cue: str, hydra_python: str) -> None:
        self.folder = folder
        self.cue = cue
        self.hydra_python = hydra_python
        folder.mkdir()
        shared = common(list(configs.values()))
        self._write_layer("shared", shared, None, {})
        for model in sorted(set(map(model_of, configs))):
            recipes = {name: config for name, config in configs.items() if model_of(name) == model}
            of_model = common(list(recipes.values()))
            self._write_layer(model, of_model, "shared", shared)
            for name, config in recipes.items():
                self._write_layer(name, config, model, of_model)
        self.all_recipes = folder / "all.jsonnet"
        self.all_recipes.write_text(
            "{" + ",\n".join(f"'{name}.json': import '{name}.jsonnet'" for name in configs) + "}"
        )

    def _write_layer(self, name: str, tree: Tree, base: str | None, lower: Tree) -> None:
        own = without(tree, lower)
        self.jsonnet_file(name).write_text(
            (f"(import '{base}.jsonnet') + " if base else "") + jsonnet_object(own, lower)
        )
        # JSON is valid as CUE and as YAML.
        (self.folder / f"{name}.cue").write_text(json.dumps(own, indent=1))
        defaults: Tree = {"defaults": [base, "_self_"]} if base else {}
        (self.folder / f"{name}.yaml").write_text(json.dumps(defaults | own, indent=1))

    def jsonnet_file(self, name: str) -> Path:
        return self.folder / f"{name}.jsonnet"

    def commands(self, recipe: str) -> dict[str, list[str | Path]]:
        layers = [self.folder / f"{name}.cue" for name in ("shared", model_of(recipe), recipe)]
        return {
            "CUE": [self.cue, "export", *layers],
            "Jsonnet": ["jsonnet", self.jsonnet_file(recipe)],
            "Hydra": [self.hydra_python, Path(__file__).with_name("hydra_resolve.py"), self.folder, recipe],
        }
