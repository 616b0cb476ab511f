"""Where a job's checkpoints and prepared data may land."""

import pytest

LLAMA = "llama3_8b_pretrain_8gpu_gb200_bf16"
SITE = """
kind = "site"
image = "i"
mounts = ["/nfs/a:/run", "/nfs/b:/run/frozen:ro", "/nfs/c:/run/frozen/open/", "/data:/data:ro"]
slurm.pyxis = true
kubernetes.claims = ["ours:/claimed"]
"""
both_formats = pytest.mark.parametrize("form", ["slurm", "jobset"])


def job(roux, recipe, *settings, form="slurm", site="", more=(), status=0):
    roux.write("site.toml", SITE + site)
    request = [word for setting in settings for word in ("--set", setting)]
    return roux.run("job", recipe, *request, *more, "--site", "site.toml", "--format", form, status=status)


@both_formats
@pytest.mark.parametrize("folder", ["/run", "/run/a/", "//run/./a", "/tmp/../run/a", "/run/frozen/open/a", "msc://b/c"])
def test_checkpoints_that_last(roux, form, folder):
    assert folder in job(roux, LLAMA, f"checkpoint.save={folder}", form=form).stdout


@both_formats
@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("/runs", "outside the site's `mounts`"),
        ("/run/../etc", "outside the site's `mounts`"),
        ("run/a", "in the image's own working folder"),
        ("/data/a", "mounts `/data` read-only"),
        ("/run/frozen/a", "mounts `/run/frozen` read-only"),
    ],
)
def test_checkpoints_that_would_be_lost(roux, form, folder, message):
    roux.write("mine.toml", f'base = "{LLAMA}"\n[overrides]\ncheckpoint.save = "{folder}"')
    errors = job(roux, "mine.toml", form=form, status=2).stderr
    assert errors.startswith("mine.toml:3:")
    assert message in errors


def test_a_relative_path_starts_at_the_workdir(roux):
    job(roux, LLAMA, "checkpoint.save=a", site='workdir = "/run"')
    assert "`/run/../a`" in job(roux, LLAMA, "checkpoint.save=../a", site='workdir = "/run"', status=2).stderr


def test_only_a_jobset_has_the_claims(roux):
    job(roux, LLAMA, "checkpoint.save=/claimed/a", form="jobset")
    assert "under `/run` or" in job(roux, LLAMA, "checkpoint.save=/claimed/a", status=2).stderr


def test_short_lived_checkpoints_count_unless_they_are_local(roux):
    settings = ["checkpoint.save=/run/a", "checkpoint.non_persistent_save_interval=5"]
    job(
        roux,
        LLAMA,
        *settings,
        "checkpoint.non_persistent_ckpt_type=local",
        "checkpoint.non_persistent_local_ckpt_dir=/tmp",
    )
    settings += ["checkpoint.non_persistent_ckpt_type=global", "checkpoint.non_persistent_global_ckpt_dir=/tmp"]
    assert "`checkpoint.non_persistent_global_ckpt_dir` is" in job(roux, LLAMA, *settings, status=2).stderr


def test_nothing_is_lost_by_a_dry_run_or_without_a_container(roux):
    assert job(roux, LLAMA, "checkpoint.save=/a", more=["--dry-run"]).stderr == ""
    assert roux.run("job", LLAMA, "--set", "checkpoint.save=/a", "--site", "generic").stderr == ""


@both_formats
def test_every_node_sees_a_converted_dataset(roux, form):
    squad = "squad.toml"
    roux.write(
        squad, 'base = "llama3_70b_peft_8gpu_gb200_bf16"\noverrides.checkpoint.pretrained_checkpoint = "/data/a"'
    )
    assert "`NEMO_HOME`" in job(roux, squad, form=form, status=2).stderr
    job(roux, squad, form=form, more=["--param", "gpus_per_node=8"])
    job(roux, squad, "dataset.hf_output_root=/run/a", form=form)
    job(roux, squad, form=form, site='secrets = ["NEMO_HOME"]')
    home = 'env_vars.NEMO_HOME = "/run/nemo"'
    job(roux, squad, form=form, site=home)
    for name in "dataset.hf_output_root", "env_vars.NEMO_DATASETS_CACHE", "env_vars.NEMO_HOME":
        errors = job(roux, squad, f"{name}=/tmp/a", form=form, site=home, status=2).stderr
        assert f"`{name.removeprefix('env_vars.')}` is `/tmp/a`" in errors


def test_every_node_sees_the_indices(roux):
    data = "dataset.data_path=/data/tokens"
    job(roux, LLAMA, data, "dataset.path_to_cache=/data/cache")
    assert "other nodes would not see" in job(roux, LLAMA, data, "dataset.path_to_cache=/tmp", status=2).stderr
