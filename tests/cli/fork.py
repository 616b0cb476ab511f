"""A team's fork of Bridge, which several files of tests share."""

import yaml

LLAMA = "llama3_8b_pretrain_8gpu_h100_bf16"
ROOT = ("--root", "team")
FORK = """
[params]
budget = { type = "int", doc = "GPUs that the team may use." }

[sections.optimizer.keys.ours]
decay = { type = "float", default = 0.5, was = ["forgetting"], doc = "How fast it forgets." }
mood = { type = "text", default = "calm", choices = ["calm", "wild"], retired = ["sad"] }
steps = { type = "int|null" }
pin = { type = "text|null", secret = true }

[sections.dataset]
classes.Shards = { target = "fork.Shards", groups = ["loader", "shards"], was = ["fork.old.Shards"] }
keys.shards.shard_root = { type = "text|null" }

[sections.audit]
doc = "Who is told."
classes.Audit.target = "fork.Audit"
keys.audit.level = { type = "int", default = 1 }
keys.audit.owner = { type = "text|null" }

[terms]
per_rank = "train.global_batch_size // dp"

[[step]]
id = "wild_forgets_all"
doc = "A wild optimizer keeps nothing."
when = "optimizer.mood == 'wild'"
set.optimizer.decay = "1.0"
set.optimizer.steps = "per_rank"

[rules.decay_is_a_share]
require = "optimizer.decay <= 1"
message = "a decay of {optimizer.decay} is more than all"
fix = ["optimizer.decay"]

[rules.within_budget]
require = "num_gpus <= budget"
message = "the budget is {budget} GPUs"
fix = ["num_gpus"]
"""
MINE = f"""base = "{LLAMA}"
unset = ["dataset"]
[overrides]
audit.owner = "me"
dataset.class = "Shards"
dataset.seq_length = 8192
dataset.shard_root = "/data"
optimizer.decay = 0.25
"""
SHORT = ("--set", "dataset.seq_length=2048")
PARAMS = ("--param", "num_gpus=8", "--param", "gpu=h100")


def bridge_config(roux, *args):
    return yaml.load(roux.run("resolve", *args, "--format", "bridge").stdout, yaml.CSafeLoader)


def changed_keys(roux, *args):
    return [change["key"] for change in roux.json("diff", *args, "--format", "json", status=1)["changes"]]
