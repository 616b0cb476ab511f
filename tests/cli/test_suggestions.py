"""The search for suggestions skips values that cannot work, and must keep those that can."""

import pytest

RULE = """
[rules.product]
require = "train.train_iters * logger.log_interval == 49"
message = "not 49"
fix = ["train.train_iters"]
try.train.train_iters = "range(1, 12)"
"""


def suggested(roux, *arguments):
    report = roux.json("check", *arguments, "--format", "json", status=1)["recipes"][0]
    return [offer["argument"] for each in report["diagnostics"] for offer in each["suggestions"]]


@pytest.mark.parametrize(
    "interval", ["[overrides]\nlogger.log_interval = 7", "[derive]\nlogger.log_interval = 'train.train_iters'"]
)
def test_a_key_that_also_works_through_a_formula(roux, stock, interval):
    roux.write("team/product.schema.toml", RULE)
    roux.write("team/mine.toml", f'base = "{stock}"\n{interval}\n')
    assert suggested(roux, "mine", "--root=team", "--set=train.train_iters=10") == ["--set=train.train_iters=7"]


def test_sizes_that_cannot_free_enough_memory_hide_none_that_can(roux):
    recipe = "llama3_8b_pretrain_8gpu_h100_bf16"
    verdicts = {
        size: roux.json("estimate", recipe, f"--set=train.micro_batch_size={size}", "--no-check", "--format=json")
        for size in (1, 2, 4, 8)
    }
    largest = max(size for size, estimate in verdicts.items() if estimate["verdict"] == "fits")
    assert f"--set=train.micro_batch_size={largest}" in suggested(roux, recipe, "--set=train.micro_batch_size=16")
