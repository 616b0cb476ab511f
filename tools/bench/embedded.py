"""Prints the seconds for each call from Python, with a new override in each, to roux or to Jsonnet.

Usage: embedded.py roux RECIPE MILLISECONDS | embedded.py jsonnet FILE MILLISECONDS
"""

import importlib
import json
import sys
import time
from collections.abc import Callable


def roux_call(recipe: str) -> Callable[[int], str]:
    catalog = importlib.import_module("roux").Catalog()
    return lambda seed: str(catalog.resolve(recipe, set={"rng.seed": seed}).emit("json"))


def jsonnet_call(file: str) -> Callable[[int], str]:
    evaluate = importlib.import_module("_jsonnet").evaluate_snippet
    return lambda seed: str(evaluate("call", f"(import {json.dumps(file)}) + {{rng+: {{seed: {seed}}}}}"))


def main(tool: str, recipe: str, milliseconds: str) -> None:
    call = {"roux": roux_call, "jsonnet": jsonnet_call}[tool](recipe)
    if json.loads(call(7))["rng"]["seed"] != 7:
        sys.exit(f"{tool} ignored the override")
    calls = 0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < int(milliseconds) / 1000:
        calls += 1
        call(calls)
    print(elapsed / calls)


if __name__ == "__main__":
    main(*sys.argv[1:])
