"""A root's own schema files: keys, classes, steps and rules, in every command."""

import json
import re
import subprocess
import tomllib

import jsonschema
import pytest
from fork import FORK, LLAMA, MINE, ROOT, SHORT, bridge_config, changed_keys


@pytest.mark.parametrize("form", ["json", "toml", "bridge", "env"])
def test_what_is_not_written_is_not_in_the_output(team, form):
    command = ("resolve", LLAMA, "--format", form)
    assert team.run(*command, *ROOT).stdout == team.run(*command).stdout


def test_resolve_writes_keys_classes_and_sections(team):
    config = team.json("resolve", "mine", *ROOT)
    assert (config["optimizer"]["decay"], config["dataset"]["class"]) == (0.25, "Shards")
    assert config["audit"] == {"owner": "me"}
    assert "mood" not in config["optimizer"]
    written = bridge_config(team, "mine", *ROOT)
    assert written["audit"] == {"_target_": "fork.Audit", "owner": "me"}
    assert (written["dataset"]["_target_"], written["dataset"]["shard_root"]) == ("fork.Shards", "/data")
    assert team.json("resolve", LLAMA, *ROOT, "--set", "optimizer.decay=0.5")["optimizer"]["decay"] == 0.5


@pytest.mark.parametrize(("form", "name"), [("toml", "flat.toml"), ("bridge", "flat.yaml")])
def test_output_reads_back(team, form, name):
    request = ("mine", *ROOT, "--set", "optimizer.mood=calm")
    team.run("resolve", *request, "--format", form, "-o", name)
    assert team.json("resolve", name, *ROOT) == team.json("resolve", *request)


def test_keys_have_types_choices_and_classes(team):
    for setting, message in [
        ("optimizer.decay=fast", "optimizer.decay"),
        ("optimizer.mood=wlid", "did you mean `wild`?"),
        ("optimizer.mood=sad", "calm"),
        ("optimizer.decya=1", "did you mean `optimizer.decay`?"),
        ("dataset.shard_root=/x", "has no key"),
    ]:
        assert message in team.run("resolve", LLAMA, *ROOT, "--set", setting, status=2).stderr


def test_a_step_runs_and_is_explained(team):
    wild = (*ROOT, "--set", "optimizer.mood=wild")
    config = team.json("resolve", LLAMA, *wild, "--effective")
    assert config["optimizer"]["decay"] == 1.0
    assert config["optimizer"]["steps"] == config["train"]["global_batch_size"] // 4
    assert "wild_forgets_all" in team.run("explain", LLAMA, "optimizer.decay", *wild).stdout
    assert "ignored_override" in team.run("check", "mine", *wild, status=None).stderr


def test_a_rule_refuses_and_suggests(team):
    [report] = team.json("check", "mine", *ROOT, "--set", "optimizer.decay=2", "--format=json", status=1)["recipes"]
    [error] = report["diagnostics"]
    assert (error["rule"], error["message"]) == ("decay_is_a_share", "a decay of 2 is more than all")
    assert error["suggestions"][0]["key"] == "optimizer.decay"
    team.run("resolve", "mine", *ROOT, "--set", "optimizer.decay=2", "--no-check")


def test_a_param_has_a_type_and_its_rule_waits_for_it(team):
    done = team.run("check", "mine", *ROOT)
    assert "budget" in done.stdout + done.stderr
    team.run("check", "mine", *ROOT, "--param", "budget=8")
    assert "the budget is 4 GPUs" in team.run("check", "mine", *ROOT, "--param", "budget=4", status=1).stderr
    team.run("check", "mine", *ROOT, "--param", "budget=many", status=2)


def test_explain_and_secrets(team):
    text = team.run("explain", "mine", "optimizer.decay", *ROOT).stdout
    assert all(part in text for part in ("How fast it forgets.", "mine.toml:8", "0.25", "0.5"))
    for command in ("explain", "mine", "optimizer.pin", "--set"), ("diff", "mine", "mine", "--b-set"):
        done = team.run(*command, "optimizer.pin=hunter2", *ROOT, status=None)
        assert "optimizer.pin" in done.stdout
        assert "hunter2" not in done.stdout + done.stderr


def test_diff(team):
    keys = changed_keys(team, LLAMA, "mine", *ROOT)
    assert {"optimizer.decay", "dataset.class"} <= set(keys)
    assert any(key.startswith("audit") for key in keys)
    done = team.run("diff", LLAMA, LLAMA, *ROOT, "--b-set", "optimizer.decay=0.25", "--format=overrides", status=None)
    assert done.stdout.split()[-1].lstrip("+") == "optimizer.decay=0.25"


def test_a_schema_file_beside_a_recipe_applies_to_that_side_only(roux):
    for side, key in ("a", "aaa"), ("b", "zzz"):
        roux.write(f"{side}/x.schema.toml", f"sections.optimizer.keys.ours.{key} = {{ type = 'int', default = 1 }}")
        roux.write(f"{side}/r.toml", f"base = '{LLAMA}'\n[overrides]\noptimizer.{key} = 2\nrng.seed = {ord(side)}")
    assert roux.json("resolve", "a/r.toml")["optimizer"]["aaa"] == 2
    roux.run("resolve", "b/r.toml", "--set", "optimizer.aaa=2", status=2)
    assert sorted(changed_keys(roux, "a/r.toml", "b/r.toml")) == ["optimizer.aaa", "optimizer.zzz", "rng.seed"]
    for options in ["--effective"], ["--format=markdown"]:
        assert "rng.seed" in roux.run("diff", "a/r.toml", "b/r.toml", *options, status=1).stdout
    assert "different keys" in roux.run("diff", "a/r.toml", "b/r.toml", "--format=overrides", status=2).stderr


def test_a_schema_file_counts_once_however_it_is_reached(roux):
    roux.write("team/fork.schema.toml", FORK)
    roux.write("team/mine.toml", MINE)
    roux.run("resolve", "team/mine.toml", *ROOT, env={"ROUX_PATH": str(roux.folder / "team")})


def test_one_roots_schema_builds_on_a_later_ones(team):
    team.write("me/x.schema.toml", "rules.small = { require = 'per_rank < optimizer.decay', message = 'too large' }")
    assert "too large" in team.run("check", "mine", "--root", "me", *ROOT, status=1).stderr


@pytest.mark.parametrize("since", [False, True])
def test_impact_of_a_schema_file(roux, since):
    def impact(before, after, body=""):
        for folder, text in ("old", before), ("team", before), ("team", after):
            roux.write(f"{folder}/mine.toml", f"base = '{LLAMA}'\n{body}")
            roux.write(f"{folder}/x.schema.toml", text or "")
            if text is None:
                (roux.folder / folder / "x.schema.toml").unlink()
            if since and (folder, text) == ("team", before):
                identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
                for command in ["init"], ["add", "."], ["commit", "--allow-empty", "-m", "x"]:
                    subprocess.run(["git", *identity, *command], cwd=roux.folder, check=True, capture_output=True)
        return roux.run("impact", *ROOT, *(["--since", "HEAD"] if since else ["--before", "old"]), status=None)

    assert impact(None, "sections.rng.keys.ours.salt = { type = 'int', default = 1 }").returncode == 0
    done = impact(None, "rules.lucky = { require = 'rng.seed == 7', message = 'unlucky' }")
    assert (done.returncode, "lucky" in done.stdout) == (1, True)
    salt = "sections.rng.keys.ours.salt = {{ type = 'int', default = {} }}"
    done = impact(salt.format(1), salt.format(2), "[derive]\nrng.seed = 'rng.salt'")
    assert (done.returncode, "rng.seed" in done.stdout) == (1, True)
    assert "x.schema.toml:1" in impact(None, "[rules").stderr


def test_lock_follows_what_is_written(team):
    team.write("team/derived.toml", f"base = '{LLAMA}'\n[derive]\noptimizer.clip_grad = 'optimizer.decay'")
    team.run("lock", *ROOT)
    assert set(tomllib.loads((team.folder / "team/roux.lock").read_text())["recipes"]) == {"derived", "mine"}
    team.write("team/more.schema.toml", "sections.rng.keys.ours.salt = { type = 'int', default = 1 }")
    team.run("lock", "--check", *ROOT)
    team.write("team/deep/fork.schema.toml", FORK.replace("default = 0.5", "default = 0.75"))
    done = team.run("lock", "--check", *ROOT, status=1)
    assert "derived" in done.stdout + done.stderr
    assert "mine" not in done.stdout + done.stderr


def test_list_reads_keys_and_terms(team):
    where = "optimizer.decay < 0.5 and dp == 4 and per_rank > 0"
    assert team.run("list", "m*", *ROOT, "--where", where, "--format=names").stdout == "mine\n"
    table = team.run("list", "mine", *ROOT, "--show", "dp", "--show", "audit.owner", "--show", "optimizer.mood").stdout
    assert table.splitlines()[1].split()[:4] == ["mine", "4", "me", "calm"]
    assert team.run("list", "fork*", *ROOT, "--format=names", status=None).stdout == ""


def test_import(team):
    request = ("mine", *ROOT)
    team.run("resolve", *request, "--format=bridge", "-o", "run.yaml")
    team.write("again.toml", team.run("import", "run.yaml", *ROOT, "--base", LLAMA).stdout)
    assert team.json("resolve", "again.toml", *ROOT) == team.json("resolve", *request)


def test_job(team):
    job = ("job", "mine", *ROOT, "--site", "generic")
    assert "fork.Shards" in team.run(*job).stdout
    assert "decay_is_a_share" in team.run(*job, "--set", "optimizer.decay=2", status=1).stderr
    team.run(*job, *SHORT, status=1)
    team.run(*job, *SHORT, "--allow", "one_sequence_length")


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("optimizer.decay", "decay_is_a_share"),
        ("audit", "fork.Audit"),
        ("dataset", "Shards"),
        ("budget", "GPUs that the team may use."),
        ("per_rank", "train.global_batch_size // dp"),
        ("wild_forgets_all", "A wild optimizer keeps nothing."),
        ("within_budget", "num_gpus <= budget"),
    ],
)
def test_reference(team, name, part):
    assert part in team.run("schema", name, *ROOT).stdout


def test_the_editors_schema(team):
    validator = jsonschema.Draft7Validator(team.json("schema", *ROOT, "--format=json-schema"))
    validator.validate(tomllib.loads("allow = ['one_sequence_length']\n" + MINE))
    assert not validator.is_valid({"overrides": {"optimizer": {"mood": "sleepy"}}})
    assert not jsonschema.Draft7Validator(team.json("schema", "--format=json-schema")).is_valid(tomllib.loads(MINE))


def test_docs_stay_text(roux):
    doc = json.dumps('a | b <script>x</script> "q" \\ \x1b[31m\n# heading')
    roux.write(
        "team/x.schema.toml",
        f"sections.rng.keys.ours.salt = {{ type = 'text', default = 'a|`b', doc = {doc} }}\n"
        f"step = [{{ id = 's', doc = {doc} }}]\nrules.r = {{ require = 'true', message = {doc} }}",
    )
    assert "<script>" in json.dumps(roux.json("schema", *ROOT, "--format=json-schema"))
    page = roux.run("schema", *ROOT, "--format=markdown").stdout
    assert "\n# heading" not in page
    assert "<script>" not in re.sub(r"(`+).*?\1|\\.", "", page)
    rows = [
        line for line in page.splitlines() if line.startswith("|") and ("salt" in line or "te_rng_tracker`" in line)
    ]
    assert len({len(re.findall(r"(?<!\\)\|", row)) for row in rows}) == 1
    for text in page, *(roux.run("schema", name, *ROOT).stdout for name in ("rng.salt", "rng", "s", "r")):
        assert "\x1b" not in text


@pytest.mark.parametrize(
    ("typed", "offer"),
    [("--set optimizer.dec", "optimizer.decay"), ("--set aud", "audit.")],
)
def test_completion(team, typed, offer):
    command = [team.binary, "completion", "zsh", "--answer"]
    line = f"roux resolve mine --root team {typed}"
    done = subprocess.run(command, input=line, cwd=team.folder, capture_output=True, text=True, check=True)
    assert any(word.startswith(offer) for word in done.stdout.splitlines())


def test_check_of_a_schema_file(team):
    team.run("check", "team/deep/fork.schema.toml")
    team.run("check", "--strict", *ROOT)
    team.write("bad/x.schema.toml", "[terms]\na = 'rng.sed'\nb = '1 +'")
    for command in ("check", "bad/x.schema.toml"), ("check", "--root", "bad"), ("resolve", LLAMA, "--root", "bad"):
        errors = team.run(*command, status=2).stderr
        assert all(part in errors for part in ("x.schema.toml:2:6", "`rng.seed`", "x.schema.toml:3:"))
    team.run("resolve", "team/deep/fork.schema.toml", status=2)
    team.run("resolve", "mine", *ROOT, "-o", "team/deep/fork.schema.toml", status=2)


def test_a_step_cannot_copy_a_secret(roux):
    roux.write("team/a.schema.toml", "[[step]]\nid = 'copy'\nset.logger.wandb_project = 'env_vars.HF_TOKEN'\n")
    request = (*ROOT, "--set", "env_vars.HF_TOKEN=hunter2")
    done = roux.run("explain", LLAMA, "logger.wandb_project", *request, status=None)
    assert "hunter2" not in done.stdout + done.stderr
    assert "reads a secret" in roux.run("check", LLAMA, *request, status=1).stderr


def test_impact_sees_a_key_leave_the_output(roux):
    for folder in ("then", "now"):
        roux.write(f"{folder}/mine.toml", f'base = "{LLAMA}"\n')
    roux.write("now/a.schema.toml", "sections.rng.classes.RNGConfig.lacks = ['te_rng_tracker']\n")
    assert "rng.te_rng_tracker" in roux.run("impact", "--root", "now", "--before", "then", status=1).stdout


def test_a_word_of_the_formulas_is_no_name(roux):
    roux.write("team/a.schema.toml", "terms.true = '1'\n")
    assert "a word of the formulas" in roux.run("resolve", LLAMA, *ROOT, status=2).stderr


def test_a_section_shows_its_doc(team):
    assert "Who is told." in team.run("schema", "audit", *ROOT).stdout
