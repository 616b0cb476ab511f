"""Site files: how they are found, read and checked."""

import pytest
import yaml

LLAMA = "llama3_8b_pretrain_8gpu_gb200_bf16"


def job(roux, site, *args, status=0):
    roux.write("site.toml", site)
    return roux.run("job", LLAMA, "--site", "site.toml", *args, status=status)


def test_all_mistakes_come_in_one_run(roux):
    site = """\
kind = "site"
account = "a"
time = "4h"
[env_vars]
HF_TOKEN = "hunter2"
[slurm]
partiton = "b"
segment = "yes"
"""
    expected = """\
site.toml:2:1: error: a site file has no key `account`
site.toml:3:8: error: `time` is not a time limit
site.toml:5:1: error: `HF_TOKEN` is a secret, and a job never holds a secret's value
site.toml:7:1: error: a site file has no key `slurm.partiton`
site.toml:8:1: error: `slurm.segment` takes a boolean, not text"""
    errors = job(roux, site, status=2).stderr
    assert [line for line in errors.splitlines() if " error: " in line] == expected.splitlines()
    assert "`account` belongs under [slurm]" in errors
    assert "did you mean `slurm.partition`?" in errors
    assert "hunter2" not in errors


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('secrets = ["CLOUD_KEY=hunter2"]', "`secrets` lists names, never values"),
        ('secrets = "HF_TOKEN"', "put it in brackets"),
        ('secrets = ["CLOUD_KEY"]\nenv_vars.CLOUD_KEY = "hunter2"', "`CLOUD_KEY` is a secret"),
        ("env_vars.HF_TOKEN = hunter2", "site.toml:2:"),
        ('env_vars."A B" = 1', "a variable's name has only letters"),
        ("env_vars.A = true", "`env_vars` holds text and numbers"),
        ('slurm.srun_options = ["--export=ALL,HF_TOKEN=hunter2"]', "gives a secret a value"),
        ('slurm.sbatch_options = ["--qos high"]', "each in one piece"),
        (r'slurm.account = "a\n#SBATCH --nodes=9"', "cannot hold a line break"),
        ('slurm.gpu_request = "gpus"', 'takes "gpus-per-node", "gres" or "none"'),
        ("slurm.pyxis = true", "Pyxis needs an `image`"),
        ('slurm.image = "i"', "no effect without `pyxis = true`"),
        ('slurm.time = "10"', "`time` belongs above the first [table]"),
        ("slurm = 1", "`slurm` takes a table"),
        ('image = "i"\nslurm.pyxis = true\nmounts = ["/a,b:/c"]', "Pyxis cannot carry"),
        ('mounts = ["/a:/b:readonly"]', '":ro"'),
        ('mounts = ["data:/b"]', "starts with `/`"),
        ("mounts = [1]", "`mounts` lists text"),
        ('kubernetes.namespace = "My_Team"', "takes a Kubernetes name"),
        ('env_vars.PATH = "/a:${PATH}"', "under [prepend_paths]"),
        ('prepend_paths.PATH = "/a:$PATH"', "separated by colons, and no `$`"),
        ('prepend_paths.PATH = ["/a"]', "takes text"),
        ('prepend_paths."A;B" = "/a"', "a variable's name has only letters"),
        ("restarts = -1", "from 0 to"),
        ('slurm.time_to_save = "1-0"', "at most 18 hours"),
        ('kubernetes.tolerations = ["gpu:Never"]', "the effects are NoSchedule"),
        ('kubernetes.pull_secrets = ["My_Key"]', "takes a Kubernetes name"),
        ("time = 90", "put it in quotes"),
        ('time = "1:2:3:4"', "is not a time limit"),
    ],
)
def test_mistake(roux, lines, message):
    errors = job(roux, f'kind = "site"\n{lines}', status=2).stderr
    assert message in errors
    assert errors.count(" error: ") == 1
    assert "hunter2" not in errors


def test_kind_is_checked(roux):
    assert 'starts with kind = "site"' in job(roux, "", status=2).stderr
    assert "this is not a site file" in job(roux, 'kind = "layer"', status=2).stderr


@pytest.mark.parametrize("image", ["", 'image = "/images/a.sqsh"', 'image = "host#a:1"'])
def test_a_jobset_needs_an_image(roux, image):
    assert "needs an `image`" in job(roux, f'kind = "site"\n{image}', "--format", "jobset", status=2).stderr


@pytest.mark.parametrize(
    ("time", "seconds"),
    [("90", 5400), ("5:30", 330), ("2-0", 172_800), ("1-2:3", 93_780), ("1-2:3:4", 93_784)],
)
def test_time(roux, time, seconds):
    site = f'kind = "site"\nimage = "i"\ntime = "{time}"'
    assert f"#SBATCH --time={time}\n" in job(roux, site).stdout
    assert f"activeDeadlineSeconds: {seconds}\n" in job(roux, site, "--format", "jobset").stdout


def test_windows_files_give_the_same_job(roux):
    text = (roux.checkout / "recipes.d/sites/nvl72.toml").read_text()
    assert job(roux, "\ufeff" + text.replace("\n", "\r\n")).stdout == roux.run("job", LLAMA, "--site", "nvl72").stdout


def test_names_are_looked_up_in_the_roots(roux):
    roux.write("root/clusters/generic.toml", 'kind = "site"\nslurm.account = "mine"')
    roux.write("root/nvl72.toml", 'kind = "layer"')
    assert "--account=mine\n" in roux.run("job", LLAMA, "--site", "generic", "--root", "root").stdout
    assert "--segment=2\n" in roux.run("job", LLAMA, "--site", "nvl72", "--root", "root").stdout
    roux.write("root/clusters/generic.toml", 'kind = "site')
    assert "generic.toml:1:" in roux.run("job", LLAMA, "--site", "generic", "--root", "root", status=2).stderr
    assert "`generic` or `nvl72`" in roux.run("job", LLAMA, "--site", "nvl", status=2).stderr


def test_kubernetes_keys_reach_the_pod(roux):
    site = """
        kind = "site"
        image = "bridge:1"
        mounts = ["/a b,c:/data:ro"]
        secrets = ["HF_TOKEN"]
        [kubernetes]
        namespace = "team"
        secrets_from = "keys"
        pull_secrets = ["registry"]
        tolerations = ["nvidia.com/gpu", "pool=ours:NoSchedule"]
        claims = ["checkpoints:/save"]
        node_selector = { "example.org/pool" = 7 }
        resources = { "rdma/ib" = 4 }
    """
    jobset = yaml.safe_load(job(roux, site, "--format", "jobset").stdout)
    pod = jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    volumes = {volume.pop("name"): volume for volume in pod["volumes"]}
    assert [(m["mountPath"], m.get("readOnly"), volumes[m["name"]]) for m in container["volumeMounts"]] == [
        ("/dev/shm", None, {"emptyDir": {"medium": "Memory"}}),
        ("/data", True, {"hostPath": {"path": "/a b,c"}}),
        ("/save", None, {"persistentVolumeClaim": {"claimName": "checkpoints"}}),
    ]
    assert jobset["metadata"]["namespace"] == "team"
    assert pod["imagePullSecrets"] == [{"name": "registry"}]
    assert pod["tolerations"] == [
        {"key": "nvidia.com/gpu", "operator": "Exists"},
        {"key": "pool", "operator": "Equal", "value": "ours", "effect": "NoSchedule"},
    ]
    assert pod["nodeSelector"] == {"example.org/pool": "7"}
    assert container["resources"] == {"limits": {"nvidia.com/gpu": 4, "rdma/ib": "4"}}
    assert {"name": "HF_TOKEN", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "HF_TOKEN"}}} in container["env"]
