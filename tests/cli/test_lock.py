"""`roux lock` and `roux lock --check`."""

import os
import subprocess
import tomllib
from pathlib import Path

import pytest

BASE = 'base = "deepseek_v3_pretrain_256gpu_gb300_fp8mx"\n'
HEAD = "version = 1\n[recipes]\n"
ENTRY = f'one = "{"0" * 32}"\n'


def recipe(iterations):
    return f"{BASE}[overrides]\ntrain.train_iters = {iterations}\n"


def lock(roux, *args, status=0):
    return roux.run("lock", "--root", "r", *args, status=status)


def fingerprints(path):
    return tomllib.loads(path.read_text())["recipes"]


@pytest.fixture
def locked(roux):
    roux.write("r/one.toml", recipe(100))
    roux.write("r/deep/two.toml", recipe(200))
    roux.write("r/part.toml", 'kind = "layer"\n')
    assert lock(roux).stdout == "r/roux.lock: 2 recipes locked\n"
    return roux.folder / "r/roux.lock"


def test_holds_the_recipes_of_the_first_root_sorted(roux, locked):
    assert tomllib.loads(locked.read_text())["version"] == 2
    assert list(fingerprints(locked)) == ["one", "two"]
    assert lock(roux, "--check").stdout == "r/roux.lock: 2 recipes unchanged\n"


def test_check_names_each_difference_and_writes_nothing(roux, locked):
    before = locked.read_bytes()
    roux.write("r/one.toml", recipe(101))
    (roux.folder / "r/deep/two.toml").rename(roux.folder / "r/three.toml")
    assert lock(roux, "--check", status=1).stdout == "drifted  one\nadded    three\nremoved  two\n"
    assert locked.read_bytes() == before
    lock(roux)
    lock(roux, "--check")


def test_fingerprint_depends_on_values_alone(roux, locked):
    roux.write("r/other.toml", f'description = "Spelt otherwise"\n{BASE}[derive]\ntrain.train_iters = "10 * 10"\n')
    lock(roux)
    found = fingerprints(locked)
    assert found["other"] == found["one"] != found["two"]


def test_rules_do_not_run(roux, locked):
    roux.write("r/odd.toml", f'known_issue = "An odd batch"\n{BASE}[overrides]\ntrain.global_batch_size = 7\n')
    roux.run("check", "--root", "r", "odd", status=1)
    lock(roux)
    assert "odd" in fingerprints(locked)


@pytest.mark.parametrize("args", [[], ["--check"]])
def test_broken_recipes_are_all_reported_and_leave_the_file(roux, locked, args):
    before = locked.read_bytes()
    roux.write("r/bad.toml", f"{BASE}[overrides]\ntrain.nonsense = 1\n")
    roux.write("r/worse.toml", "[")
    done = lock(roux, *args, status=2)
    assert "r/bad.toml:3:" in done.stderr and "r/worse.toml:1:" in done.stderr
    assert (done.stdout, locked.read_bytes()) == ("", before)


def test_awkward_names_survive(roux, locked):
    names = ["a.b", 'q"uote', "new\nline", "é #=", "=======", "version"]
    for name in [*names, os.fsdecode(b"latin\xe9")]:
        roux.write(f"r/{name}.toml", BASE)
    lock(roux)
    assert set(names) < set(fingerprints(locked))
    assert "9 recipes unchanged" in lock(roux, "--check").stdout


def test_byte_order_mark_crlf_and_comments(roux, locked):
    locked.write_bytes(b"\xef\xbb\xbf" + locked.read_bytes().replace(b'"\n', b'"  # seen\n').replace(b"\n", b"\r\n"))
    assert "2 recipes unchanged" in lock(roux, "--check").stdout


def test_missing_file(roux, locked):
    locked.unlink()
    assert "r/roux.lock: error: there is no lock file" in lock(roux, "--check", status=2).stderr


def test_a_fifo_is_not_waited_for(roux, locked):
    locked.unlink()
    os.mkfifo(locked)
    assert "not a regular file" in lock(roux, "--check", status=2).stderr


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 1, "a lock file starts with `version = 2`"),
        ('version = "1"\n', 1, "a lock file starts with `version = 2`"),
        ("version = 0\n", 1, "a lock file starts with `version = 2`"),
        ("# Later\nversion = 3\nanything at all\n", 2, "the lock file has format version 3"),
        ("version = 1\n", 1, "expected `[recipes]`"),
        (f"version = 1\n{ENTRY}", 2, "expected `[recipes]`"),
        (f"{HEAD}<<<<<<< HEAD\n{ENTRY}=======\n>>>>>>> other\n", 3, "the lock file has an unresolved merge conflict"),
        (f'{HEAD}one = "abc"\n', 3, 'expected `NAME = "FINGERPRINT"`'),
        (HEAD + ENTRY[:20], 3, 'expected `NAME = "FINGERPRINT"`'),
        (f"{HEAD}[more]\n", 3, 'expected `NAME = "FINGERPRINT"`'),
        (HEAD + ENTRY + ENTRY, 4, "`one` is locked twice"),
        (HEAD.encode("utf-16"), 1, "the file is UTF-16"),
    ],
)
def test_bad_file_is_refused_and_can_be_written_afresh(roux, locked, text, line, message):
    roux.write("r/roux.lock", text)
    assert f"r/roux.lock:{line}:1: error: {message}" in lock(roux, "--check", status=2).stderr
    lock(roux)
    lock(roux, "--check")


def test_reads_version_1(roux, locked):
    """Users have committed such files, so the fixture is never regenerated."""
    locked.write_bytes((Path(__file__).parent / "fixtures/version_1.lock").read_bytes())
    assert lock(roux, "--check", status=1).stdout.splitlines() == [
        "drifted  one",
        "added    two",
        "removed  gone",
        'removed  with space.and "quotes" é',
    ]


@pytest.mark.parametrize("param", ["num_gpus = 512", "gpus_per_node = 2", "nvlink_domain = 36"])
def test_lock_and_impact_see_a_param_that_changes_only_the_job(roux, locked, param):
    roux.write("old/one.toml", recipe(100))
    roux.write("old/two.toml", recipe(200))
    roux.write("r/one.toml", recipe(100) + f"[params]\n{param}\n")
    assert lock(roux, "--check", status=1).stdout == "drifted  one\n"
    assert roux.run("impact", "--root", "r", "--before", "old", status=1).stdout.startswith("1 recipe changed")


def test_version_1_still_vouches_for_configs(roux, locked):
    entries = "".join(f'{name} = "{fingerprint[:32]}"\n' for name, fingerprint in fingerprints(locked).items())
    locked.write_text(HEAD + entries)
    done = lock(roux, "--check")
    assert "2 recipes unchanged" in done.stdout and "does not cover GPU counts" in done.stderr
    roux.write("r/one.toml", recipe(101))
    assert lock(roux, "--check", status=1).stdout == "drifted  one\n"


def test_lock_may_exceed_the_limits_on_a_recipe_file(roux, locked):
    with locked.open("a") as file:
        file.writelines(f'\nrecipe_{number:040} = "{number:032x}-{number:016x}"\n' for number in range(110_000))
    assert lock(roux, "--check", status=1).stdout.count("removed") == 110_000


def test_git_merges_edits_to_neighbouring_recipes(roux, locked):
    ancestor = roux.write("ancestor", locked.read_bytes())
    roux.write("r/one.toml", recipe(101))
    lock(roux)
    theirs = roux.write("theirs", locked.read_bytes())
    roux.write("r/one.toml", recipe(100))
    roux.write("r/deep/two.toml", recipe(201))
    lock(roux)
    subprocess.run(["git", "merge-file", locked, ancestor, theirs], check=True)
    roux.write("r/one.toml", recipe(101))
    assert "2 recipes unchanged" in lock(roux, "--check").stdout
