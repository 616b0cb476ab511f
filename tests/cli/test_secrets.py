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


HIDDEN = {
    "tokenizer.hf_tokenizer_kwargs.token": SECRET,
    "tokenizer.hf_tokenizer_kwargs.headers.Authorization": f"Bearer {SECRET}",
    "tokenizer.hf_tokenizer_kwargs.credentials.mine": SECRET,
    "logger.mlflow_tracking_uri": f"https://me:{SECRET}@host",
    "env_vars.HTTPS_PROXY": f"http://me:{SECRET}@host:3128",
    "env_vars.PIP_INDEX_URL": f"https://aws:{SECRET * 150}@host/simple",
    "env_vars.EXTRA_ARGS": f"-v --token={SECRET}",
    "env_vars.WANDB_KEY": SECRET,
}


@pytest.mark.parametrize("key", HIDDEN)
def test_no_report_shows_it(roux, stock, key):
    roux.write("old/mine.toml", f"base = '{stock}'")
    roux.write("new/mine.toml", f"base = '{stock}'\n[overrides]\n{key} = '{HIDDEN[key]}'")
    roux.write("child/over.toml", f"base = 'mine'\n[overrides]\n{key} = '0'")
    roux.run("resolve", "new/mine.toml", "--format", "bridge", "-o", "run.yaml")
    for command in [
        ["diff", stock, "new/mine.toml", "--format", "json"],
        ["diff", "run.yaml", stock, "--format", "markdown"],
        ["diff", stock, "new/mine.toml", "--format", "overrides"],
        ["impact", "--root", "new", "--before", "old"],
        ["explain", "new/mine.toml", key],
        ["explain", "new/mine.toml", key.split(".")[0]],
        ["explain", "over", key, "--root", "child", "--root", "new"],
        ["explain", stock, "--set", f"{key}={HIDDEN[key]}"],
        ["list", "mine", "--root", "new", "--show", ".".join(key.split(".")[:2])],
        ["job", "new/mine.toml", "--site", "generic"],
    ]:
        assert_masked(roux.run(*command, status=None))


@pytest.mark.parametrize("scheme", ["https://", ""])
@pytest.mark.parametrize("repeats", [1, 15, 150])
def test_a_message_does_not_quote_it(roux, stock, scheme, repeats):
    address = f"{scheme}me:{SECRET * repeats}@host"
    assert_masked(roux.run("resolve", stock, "--set", f"model.cuda_graph_impl={address}", status=2))


def test_a_long_address_without_a_password_stays_in_sight(roux, stock):
    address = "https://host:8080/" + "folder/" * 100
    assert "***" not in roux.run("resolve", stock, "--set", f"model.cuda_graph_impl={address}", status=2).stderr


def test_the_rest_of_a_table_stays_in_sight(roux, stock):
    table = f"tokenizer.hf_tokenizer_kwargs={{token = '{SECRET}', pad_token = '<pad>'}}"
    shown = roux.json("explain", stock, "tokenizer.hf_tokenizer_kwargs", "--set", table, "--format", "json")["value"]
    assert (shown["token"], shown["pad_token"]) == ("***", "<pad>")


def test_numbers_switches_and_paths_are_no_secrets(roux, stock):
    body = "[params]\ntoken_budget = 1000\nmax_token = 7\n[derive]\ntrain.train_iters = 'token_budget * max_token'\n"
    body += "[overrides]\nenv_vars.HF_TOKEN_PATH = '/secrets/hub'\nenv_vars.HF_HUB_DISABLE_IMPLICIT_TOKEN = '1'"
    roux.write("mine.toml", f"base = '{stock}'\n{body}")
    assert "***" not in roux.run("diff", stock, "mine.toml", status=1).stdout
    assert "/secrets/hub" in roux.run("job", "mine.toml", "--site", "generic").stdout
