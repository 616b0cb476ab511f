"""What the manual shows of `fit`, `estimate` and `diff` is what they print."""

import re
import shlex
from xml.etree import ElementTree


def without_spaces(text):
    return "".join(text.split())


def test_the_picture_of_fit(roux):
    rows = {}
    for piece in ElementTree.parse(roux.checkout / "docs/images/fit.svg").iterfind(".//{*}text"):
        rows[piece.get("y")] = rows.get(piece.get("y"), "") + (piece.text or "")
    command, *shown = [row for row in rows.values() if row.strip()]
    arguments = command.split()[2:]
    redraw = f"run: python3 tools/docs/picture.py {shlex.join(arguments)} > docs/images/fit.svg"
    assert without_spaces("".join(shown)) == without_spaces(roux.run(*arguments).stdout), redraw


def test_the_example_of_estimate(roux):
    block = (roux.checkout / "docs/estimate.md").read_text().split("```console\n")[1].split("```")[0]
    command, shown = block.split("\n", 1)
    assert shown == roux.run(*command.split()[2:]).stdout


def test_the_examples_of_diff(roux):
    blocks = re.findall(r"```console\n(.*?)```", (roux.checkout / "docs/review.md").read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        command, shown = block.split("\n", 1)
        assert re.fullmatch(re.escape(shown).replace("…", ".*"), roux.run(*command.split()[2:], status=1).stdout)
