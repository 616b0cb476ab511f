"""Usage: picture.py ARGUMENT... > FILE.svg

Draws what `build/roux` prints in a terminal for these arguments. Needs Debian's python3-rich.
"""

import contextlib
import io
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

ROUX = Path(__file__).resolve().parents[2] / "build/roux"
# Rich's own frame would fetch a font.
FRAME = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg" xml:space="preserve">
<style>.{unique_id}-matrix {{ font: {char_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace; }}
{styles}</style>
<defs>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""


def on_a_terminal(arguments: list[str]) -> str:
    screen, terminal = pty.openpty()
    printed = b""
    with subprocess.Popen([ROUX, *arguments], stdout=terminal, env={"TERM": "xterm"}):
        os.close(terminal)
        # A terminal ends with an error, where a pipe would end with no bytes.
        with contextlib.suppress(OSError):
            while piece := os.read(screen, 4096):
                printed += piece
    return printed.decode().replace("\r\n", "\n")


def main(arguments: list[str]) -> None:
    console = Console(record=True, file=io.StringIO(), width=112)
    console.print(Text(f"$ roux {shlex.join(arguments)}", style="bold"))
    console.print(Text.from_ansi(on_a_terminal(arguments)))
    sys.stdout.write(console.export_svg(title="", code_format=FRAME, unique_id="roux"))


if __name__ == "__main__":
    main(sys.argv[1:])
