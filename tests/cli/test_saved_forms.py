"""A file as people save or paste it gives what the clean one gives, or an error that names the cause."""

import pytest

DENSE = "llama3_8b_pretrain_8gpu_h100_bf16"
HUB = '{\n  "architectures": ["LlamaForCausalLM"],\n  "hidden_size": 2048\n}\n'
OVERRIDES = "optimizer:\n  lr: 1e-3\nlogger:\n  wandb_exp_name: première\n"
SCHEMA = '[terms]\nodd = """\n  12\n  + 34"""\n'
SITE = 'kind = "site"\n[slurm]\naccount = "ours"\n'

# A file's name and clean text, a command that reads it, and something that the command must print.
FILES = {
    "config.json": (HUB, ["import", "config.json"], "model.hidden_size = 2048"),
    "o.yaml": (OVERRIDES, ["resolve", DENSE, "--layer", "o.yaml"], '"wandb_exp_name": "première"'),
    "r/x.schema.toml": (SCHEMA, ["estimate", DENSE, "--root", "r", "--show", "odd"], "46"),
    "site.toml": (SITE, ["job", DENSE, "--site", "site.toml"], "#SBATCH --account=ours"),
}
FORMS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n  \n" + text + "  \n\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", FILES)
def test_saved_form_gives_the_same(roux, name, form):
    text, command, expected = FILES[name]
    roux.write(name, text)
    clean = roux.run(*command).stdout
    roux.write(name, FORMS[form](text))
    assert expected in clean and roux.run(*command).stdout == clean


@pytest.mark.parametrize("name", FILES)
def test_utf16_is_named(roux, name):
    text, command, _ = FILES[name]
    roux.write(name, text.encode("utf-16"))
    assert "save it as UTF-8" in roux.run(*command, status=2).stderr


def test_json_takes_tabs_wherever_it_takes_spaces(roux):
    roux.write("config.json", "\t" + HUB.replace(" ", "\t") + "\t\n")
    assert "model.hidden_size = 2048" in roux.run("import", "config.json").stdout


@pytest.mark.parametrize(
    "clean, typed, error",
    [
        ('"hidden_size"', "“hidden_size”", "3:3: error: invalid JSON: expected a key in straight double quotes"),
        ("2048", "2,048", "3:20: error: invalid JSON: expected a key in straight double quotes"),
        ('  "hidden', '\u00a0\u00a0"hidden', "3:1: error: this key has a non-breaking space beside it"),
    ],
)
def test_slip_in_json_is_named(roux, clean, typed, error):
    roux.write("config.json", HUB.replace(clean, typed))
    assert f"config.json:{error}" in roux.run("import", "config.json", status=2).stderr


@pytest.mark.parametrize("typed", ["\u00a0\u00a0lr:", " \u00a0lr:", "  lr\u00a0:"])
def test_yaml_key_beside_a_non_breaking_space_is_not_left_out(roux, typed):
    roux.write("o.yaml", OVERRIDES.replace("  lr:", typed))
    assert "non-breaking space" in roux.run("resolve", DENSE, "--layer", "o.yaml", status=2).stderr
