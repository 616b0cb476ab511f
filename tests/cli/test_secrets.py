"""Only `resolve` and `import` print a secret's value."""

import pytest

SECRET = "hunter2xyz"


@pytest.fixture
def roots(roux, stock):
    for root, value in (("old", "other"), ("new", SECRET)):
        roux.write(
            f"{root}/mine.toml",
            f"base = '{stock}'\n[params]\nmy_token = '{value}'\n"
            f"[overrides]\nenv_vars.HF_TOKEN = '{value}'\nlogger.comet_api_key = '{value}'\n"
            f"[derive]\nenv_vars.COPY = 'env_vars.HF_TOKEN'\nenv_vars.DB_PASSWORD = '\"{value}\" + my_token'\n",
        )


def assert_masked(done):
    assert SECRET not in done.stdout + done.stderr
    assert "***" in done.stdout + done.stderr


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_diff_and_impact_say_that_secrets_differ(roux, roots, form):
    for command in (["diff", "old/mine.toml", "new/mine.toml"], ["impact", "--root", "new", "--before", "old"]):
        done = roux.run(*command, "--format", form, status=1)
        assert_masked(done)
        assert "HF_TOKEN" in done.stdout


@pytest.mark.parametrize("key", ["env_vars.HF_TOKEN", "env_vars.COPY", "env_vars.DB_PASSWORD", "env_vars", "logger"])
def test_explain_and_list(roux, roots, key):
    for form in ("text", "json"):
        assert_masked(roux.run("explain", "new/mine.toml", key, "--format", form))
    for form in ("table", "json"):
        assert_masked(roux.run("list", "mine", "--root", "new", "--show", key, "--format", form))


def test_a_request(roux, stock):
    request = ["--set", f"env_vars.HF_TOKEN={SECRET}"]
    assert_masked(roux.run("explain", stock, *request))
    assert_masked(roux.run("diff", stock, stock, *request))
    assert_masked(roux.run("diff", stock, stock, f"--b-set=env_vars.HF_TOKEN={SECRET}", "--format=overrides", status=2))
    assert_masked(roux.run("resolve", stock, "--set", f"env.HF_TOKEN={SECRET}", status=2))
    assert SECRET in roux.run("resolve", stock, *request).stdout


@pytest.mark.parametrize(
    "body",
    [
        f"env_vars.HF_TOKEN = {SECRET}",
        f"env_vars.HF_TOKEN '{SECRET}'",
        f"env_vars.HF_TOKEN = ['{SECRET}']",
        f"env_vars = {{ A = [], HF_TOKEN = '{SECRET}' }}",
        f'env_vars.HF_TOKEN = """\n{SECRET}\\q"""',
        f"logger.comet_apikey = '{SECRET}'",
        f"loger.comet_api_key = '{SECRET}'",
        f"[derive]\nenv_vars.HF_TOKEN = '{SECRET}'",
        f"[derive]\nenv_vars.HF_TOKEN = '{SECRET}.a'",
        f"[derive]\nlogger.comet_api_key = '{SECRET}(1)'",
    ],
)
def test_diagnostics(roux, stock, body):
    roux.write("mine.toml", f"base = '{stock}'\n[overrides]\n{body}\n")
    for form in ("text", "json"):
        assert_masked(roux.run("check", "mine.toml", "--format", form, status=2))


def test_diagnostics_in_yaml(roux):
    roux.write("a.yaml", f"env_vars:\n  HF_TOKEN:\n    - {SECRET}: [\n".replace("[", "]"))
    assert_masked(roux.run("check", "a.yaml", status=2))
