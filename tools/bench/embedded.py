"""Prints the seconds for each call from Python, with a new override in each, to roux or to Jsonnet.

Usage: embedded.py resolve|estimate|fit RECIPE MILLISECONDS | embedded.py jsonnet FILE MILLISECONDS
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from typing import Any


def roux_call(work: str, recipe: str) -> Callable[[int], Any]:
    catalog = importlib.import_module("roux").Catalog()
    if work == "resolve":
        return lambda seed: catalog.resolve(recipe, set={"rng.seed": seed}).emit("json")
    method = getattr(catalog, work)
    return lambda seed: method(recipe, set={"rng.seed": seed})


def jsonnet_call(file: str) -> Callable[[int], str]:
    evaluate = importlib.import_module("_jsonnet").evaluate_snippet
    return lambda seed: str(evaluate("call", f"(import {json.dumps(file)}) + {{rng+: {{seed: {seed}}}}}"))


def main(work: str, recipe: str, milliseconds: str) -> None:
    call = jsonnet_call(recipe) if work == "jsonnet" else roux_call(work, recipe)
    if work in ("resolve", "jsonnet") and json.loads(call(7))["rng"]["seed"] != 7:
        sys.exit(f"{work} ignored the override")
    calls = 0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < int(milliseconds) / 1000:
        calls += 1
        call(calls)
    print(elapsed / calls)


if __name__ == "__main__":
    main(*sys.argv[1:])
