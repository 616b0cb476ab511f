"""Starts Megatron-Bridge in one process of a job. The job holds its plan and config in variables."""

import fnmatch
import importlib
import itertools
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

Plan = dict[str, Any]


def take(name: str) -> bytes:
    """Joins the pieces of a text, and keeps them from the processes that Bridge starts."""
    pieces = (os.environb.pop(f"ROUX_JOB_{name}_{index}".encode(), b"") for index in itertools.count())
    return b"".join(itertools.takewhile(bool, pieces))


def load(dotted_name: str) -> Any:
    module, _, name = dotted_name.rpartition(".")
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        sys.exit(f"roux: {sys.executable} cannot load {dotted_name}: {error}")


def set_ranks(plan: Plan) -> None:
    """Leaves the variables that torchrun sets, whatever started this process."""
    env = os.environ
    if plan["dry_run"]:
        env.update(RANK="0", LOCAL_RANK="0", WORLD_SIZE=str(plan["gpus"]))
    elif plan["ranks_from_slurm"]:
        for name, source in ("RANK", "SLURM_PROCID"), ("LOCAL_RANK", "SLURM_LOCALID"), ("WORLD_SIZE", "SLURM_NTASKS"):
            if source in env:
                env[name] = env[source]
        # The first host of a list such as a[03-05,9],b1 is a03.
        hosts = re.sub(r"\[(\d+)[^]]*]", r"\1", env.get("SLURM_JOB_NODELIST", "localhost"))
        env.setdefault("MASTER_ADDR", hosts.split(",")[0])
        env.setdefault("MASTER_PORT", str(15000 + int(env.get("SLURM_JOB_ID", "0")) % 10000))
    if env.get("RANK") == "0" and env.get("WORLD_SIZE") != str(plan["gpus"]):
        print(f"roux: warning: the config is for {plan['gpus']} GPUs, not {env.get('WORLD_SIZE')}", file=sys.stderr)


def dropped_keys(written: Any, kept: Any, loaded: Any) -> Iterator[str]:
    """The keys of an object in the YAML that are neither in what Bridge writes back nor on what it loaded."""
    if not (isinstance(written, dict) and isinstance(kept, dict) and "_target_" in written):
        return
    for key, value in written.items():
        if key in kept:
            yield from (f"{key}.{inner}" for inner in dropped_keys(value, kept[key], getattr(loaded, key, None)))
        elif not key.startswith("_") and not hasattr(loaded, key):
            yield key


def load_config(text: bytes, container: str, droppable: list[str]) -> Any:
    with tempfile.NamedTemporaryFile(prefix="roux-", suffix=".yaml") as file:
        file.write(text)
        file.flush()
        config = load(container).from_yaml(file.name)
    dropped = [
        key
        for key in dropped_keys(load("yaml.safe_load")(text), config.to_dict(), config)
        if not any(fnmatch.fnmatchcase(key, pattern) for pattern in droppable)
    ]
    if dropped:
        sys.exit(
            f"roux: the installed Bridge dropped keys of this config: {', '.join(dropped)}\n"
            "Make the job with --bridge VERSION, or list those that do not matter in droppable_keys in the site file."
        )
    return config


def main() -> None:
    plan: Plan = json.loads(take("PLAN"))
    set_ranks(plan)
    if "runner" in plan:
        if not os.path.isfile(plan["runner"][0]):
            sys.exit(f"roux: the runner of Bridge is not at {plan['runner'][0]}; set bridge_dir in the site file")
        os.execv(sys.executable, [sys.executable, *(argument.encode() for argument in plan["runner"])])
    config = load_config(take("CONFIG"), plan["container"], plan["droppable_keys"])
    if plan["dry_run"]:
        load(plan["dry_run_function"])(config)
        print(f"roux: Bridge accepts this config on {plan['gpus']} GPUs")
        return
    step = load(plan["step_function"])
    if plan["step_mode"] is not None:
        step = step(mode=plan["step_mode"])
    load(plan["train_function"])(config=config, forward_step_func=step)


if __name__ == "__main__":
    main()
