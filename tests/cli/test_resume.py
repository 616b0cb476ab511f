"""`check --resume`, and when a job would have failed."""

import random

import pytest

LLAMA = "llama3_8b_pretrain_8gpu_h100_bf16"
SAVED = f"""base = "{LLAMA}"
[overrides]
checkpoint.save = "/ckpt"
checkpoint.load = "/ckpt"
"""


def diagnostics(roux, *args):
    (report,) = roux.json("check", *args, "--format=json", status=None)["recipes"]
    return report["diagnostics"]


def rules(roux, *args):
    return [each["rule"] for each in diagnostics(roux, *args)]


@pytest.fixture(params=["saved.toml", "run_config.yaml"])
def resume(request, roux):
    roux.write("saved.toml", SAVED)
    roux.run("resolve", "saved.toml", "--effective", "--format=bridge", "-o", "run_config.yaml")
    return lambda *args: rules(roux, "saved.toml", "--resume", request.param, *args)


def test_what_a_checkpoint_can_follow(resume):
    assert resume() == []
    assert resume("--param=num_gpus=16", "--set=train.train_iters=500", "--set=optimizer.lr=1e-3") == []
    assert resume("--layer=fp8cs", "--layer=recompute_all", "--set=model.context_parallel_size=1") == []


def test_what_it_cannot(resume):
    assert resume("--set=model.num_layers=24") == ["resume_keeps_the_model"]
    assert resume("--set=model.tensor_model_parallel_size=2") == ["resume_keeps_the_layout"]
    assert resume("--gpus=16") == ["resume_keeps_the_batch"]
    assert resume("--gpus=16", "--allow=resume_keeps_the_batch") == []


def test_state_that_was_saved_to_be_resharded_follows_any_layout(roux):
    flag = "checkpoint.dist_ckpt_optim_fully_reshardable = true\n"
    roux.write("by_rank.toml", SAVED)
    roux.write("free.toml", SAVED + flag)
    wider = "--set=model.tensor_model_parallel_size=2"
    assert rules(roux, "by_rank.toml", "--resume=free.toml", wider) == []
    assert rules(roux, "free.toml", "--resume=by_rank.toml", wider) == ["resume_keeps_the_layout"]


def test_the_message_names_each_change_and_a_way_back(roux):
    roux.write("saved.toml", SAVED)
    (error,) = diagnostics(roux, "saved.toml", "--resume=saved.toml", "--set=model.num_layers=24")
    assert "num_layers was 32 and is 24" in error["message"]
    assert [each["argument"] for each in error["suggestions"]] == ["--set=model.num_layers=32"]


def test_any_run_can_continue_itself(roux):
    for name in random.Random(13).sample(roux.run("list", "--format=names").stdout.split(), 25):
        roux.run("resolve", name, "--no-check", "--effective", "--format=bridge", "-o", "run.yaml")
        for saved in name, "run.yaml":
            found = {rule for rule in rules(roux, name, "--resume", saved) if rule.startswith("resume")}
            assert found <= {"resume_has_a_checkpoint", "resume_drops_the_optimizer", "resume_loads_the_checkpoint"}


def test_a_root_can_compare_with_the_saved_run(roux):
    roux.write("team/saved.toml", SAVED)
    roux.write(
        "team/seed.schema.toml",
        "on_resume = true\n[rules.one_seed]\nrequire = 'rng.seed == saved(rng.seed)'\n"
        "message = 'it was {saved(rng.seed)}'\nfix = ['rng.seed']\n",
    )
    request = ("saved", "--root=team", "--set=rng.seed=5")
    assert (rules(roux, *request), rules(roux, *request, "--resume=saved")) == ([], ["one_seed"])


def test_bad_input(roux):
    assert "cannot read" in roux.run("check", LLAMA, "--resume=gone.yaml", status=2).stderr
    assert "needs the recipe" in roux.run("check", "--resume", LLAMA, status=2).stderr
    roux.write("mine.toml", f'base = "{LLAMA}"\nderive.rng.seed = "saved(rng.seed)"\n')
    assert "only for a schema's rules" in roux.run("resolve", "mine.toml", status=2).stderr


@pytest.mark.parametrize(
    ("setting", "stage", "words"),
    [
        ("--set=train.global_batch_size=7", "start_up", "at start-up"),
        ("--set=model.vocab_size=32000", "building", "while it builds"),
        ("--layer=fp8mx", "first_step", "in its first step"),
    ],
)
def test_an_error_says_when_the_job_would_fail(roux, setting, stage, words):
    assert [each["fails"] for each in diagnostics(roux, LLAMA, setting)] == [stage]
    assert f"the job would fail {words}" in roux.run("check", LLAMA, setting, status=1).stderr
