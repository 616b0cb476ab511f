"""`roux completion`, by pressing Tab in real shells."""

import os
import pty
import select
import signal
import subprocess

import pytest

SHELLS = {
    "bash": (["bash", "--norc", "--noprofile", "-i"], 'eval "$(roux completion bash)"'),
    "zsh": (["zsh", "-f", "-i"], 'autoload -U compinit; compinit -u -D; eval "$(roux completion zsh)"'),
    "zsh-fpath": (
        ["zsh", "-f", "-i"],
        "mkdir fn; roux completion zsh >fn/_roux; fpath=($PWD/fn $fpath); autoload -U compinit; compinit -u -D",
    ),
}
AWKWARD = "odd $(touch made) `touch made` 'q' \"d\" *!x;:=\\é"


class Shell:
    def __init__(self, roux, name):
        command, setup = SHELLS[name]
        self.terminal, other_end = pty.openpty()
        path = f"{roux.binary.parent}:{os.environ['PATH']}"
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            cwd=roux.folder,
            env={"PATH": path, "HOME": str(roux.folder), "TERM": "dumb", "LC_ALL": "C.UTF-8", "HISTFILE": ""},
        )
        os.close(other_end)
        self.type(f"{setup}; show() {{ printf '\\1%s\\2' \"$@\"; printf '\\4'; }}; show\n")

    def type(self, keys):
        """Gives what the shell prints up to the end of the next `show`."""
        os.write(self.terminal, keys.encode())
        seen = b""
        while b"\4" not in seen:
            assert select.select([self.terminal], [], [], 60)[0], seen
            seen += os.read(self.terminal, 4096)
        return seen.decode()

    def words_after(self, keys):
        """The arguments that the line holds after these keys. Ctrl-A goes to its start."""
        printed = self.type(f"roux {keys}\x01show \n")
        return [part.partition("\2")[0] for part in printed.split("\1")[2:]]

    def close(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
        os.close(self.terminal)


@pytest.fixture(params=SHELLS)
def shell(request, roux):
    roux.write("my root/zebra_recipe.toml", "")
    roux.write("my root/zebra_layer.toml", 'kind = "layer"\n')
    roux.write("my root/zebra_base.toml", 'kind = "base"\n')
    roux.write(f"my root/{AWKWARD}.toml", "")
    roux.write("some_file.toml", "")
    opened = Shell(roux, request.param)
    yield opened
    opened.close()


def test_commands_options_and_choices(shell):
    assert shell.words_after("reso\t--no-c\t--format br\t") == ["resolve", "--no-check", "--format", "bridge"]
    assert shell.words_after("graph --format=d\t") == ["graph", "--format=dot"]
    assert shell.words_after("completion z\t") == ["completion", "zsh"]


def test_keys(shell):
    assert shell.words_after("resolve x --set train.global_b\t8")[-1] == "train.global_batch_size=8"
    assert shell.words_after("resolve x --set=rng.see\t8")[-1] == "--set=rng.seed=8"
    assert shell.words_after("explain --gpus 8 x rng.see\t")[-1] == "rng.seed"


def test_recipes_and_layers_follow_the_roots(shell):
    assert shell.words_after("resolve nemotronh_56b_pretrain_64gpu_h1\t")[-1].endswith("_h100_fp8cs")
    assert shell.words_after("resolve zeb\t")[-1] == "zeb"
    assert shell.words_after("resolve --root 'my root' zeb\t")[-1] == "zebra_recipe"
    assert shell.words_after("--root=my\\ root check x zeb\t")[-1] == "zebra_recipe"
    assert shell.words_after("resolve --root ~/my\\ root x --layer zeb\t")[-1] == "zebra_layer"


def test_paths(shell):
    assert shell.words_after("resolve some_f\t")[-1] == "some_file.toml"
    assert shell.words_after("list --root my\t")[-1].rstrip("/") == "my root"


@pytest.mark.parametrize("typed", ["od", "'od", '"od', "odd\\ \\$"])
def test_awkward_names_stay_text(roux, shell, typed):
    assert shell.words_after(f"resolve --root 'my root' {typed}\t")[-1] == AWKWARD
    assert not (roux.folder / "made").exists()
