"""Validates JobSets against the CRD in the file JOBSET_CRD. .ci/jobs runs this."""

import os
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

EVERY_KEY = """
kind = "site"
image = "bridge:1"
mounts = ["/data:/data:ro"]
secrets = ["HF_TOKEN"]
env_vars = { EMPTY = "", NUMBER = 1 }
restarts = 3
prepend_paths.LD_LIBRARY_PATH = "/opt/fabric"
[kubernetes]
pull_secrets = ["registry"]
tolerations = ["nvidia.com/gpu", "pool=ours:NoSchedule"]
namespace = "team"
claims = ["checkpoints:/save"]
node_selector = { pool = 7 }
resources = { "rdma/ib" = 4, memory = "1.5Ti" }
"""


def closed(schema):
    """Kubernetes silently prunes a field that it does not know; here that is an error."""
    if "properties" in schema:
        return schema | {
            "properties": {name: closed(field) for name, field in schema["properties"].items()},
            "additionalProperties": False,
        }
    return schema | {key: closed(schema[key]) for key in ("items", "additionalProperties") if key in schema}


@pytest.fixture(scope="module")
def validator():
    crd = yaml.load(Path(os.environ["JOBSET_CRD"]).read_text(), yaml.CSafeLoader)
    (version,) = (each for each in crd["spec"]["versions"] if each["name"] == "v1alpha2")
    schema = closed(version["schema"]["openAPIV3Schema"])
    schema["properties"]["apiVersion"]["enum"] = [f"{crd['spec']['group']}/v1alpha2"]
    schema["properties"]["kind"]["enum"] = [crd["spec"]["names"]["kind"]]
    return jsonschema.Draft4Validator(schema)


def jobset(*arguments):
    text = subprocess.check_output([os.environ["ROUX"], "job", *arguments, "--format", "jobset"])
    return next(yaml.load_all(text, yaml.CSafeLoader))


@pytest.mark.parametrize("site", ["nvl72", "generic", EVERY_KEY], ids=["nvl72", "generic", "every key"])
@pytest.mark.parametrize(
    "arguments",
    [
        "nemotron_3_ultra_pretrain_256gpu_gb300_fp8mx",
        "qwen3_vl_30b_a3b_pretrain_8gpu_gb300_bf16 --gpus 16",
        "llama3_8b_pretrain_8gpu_gb200_bf16 --gpus 2",
        "wan_14b_pretrain_16gpu_gb200_bf16 --dry-run",
    ],
)
def test_jobset_is_valid(validator, tmp_path, site, arguments):
    if site == EVERY_KEY:
        site = tmp_path / "site.toml"
        site.write_text(EVERY_KEY)
    validator.validate(jobset(*arguments.split(), "--site", site))


@pytest.mark.parametrize("mistake", [{"workdir": "/"}, {"env": [{"name": "A", "value": 1}]}])
def test_the_validator_refuses_unknown_fields_and_wrong_types(validator, mistake):
    document = jobset("llama3_8b_pretrain_8gpu_h100_bf16", "--site", "generic")
    document["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"][0].update(mistake)
    assert not validator.is_valid(document)
