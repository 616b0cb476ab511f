"""`roux graph`, with the real Graphviz."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

AWKWARD = 'a"]; x -> y \\N <b>&amp; #35; `_c_` %% direction TB'


@pytest.fixture
def root(roux):
    roux.write("r/start.toml", 'kind = "base"\n[overrides]\nmodel.class = "GPTModelProvider"\n')
    roux.write("r/early.toml", 'kind = "layer"\n')
    roux.write("r/never.toml", 'kind = "layer"\nwhen = "false"\n[overrides]\nrng.seed = 1\n')
    roux.write("r/mine.toml", 'base = "start"\nlayers = ["early", "never"]\nfinal = ["early"]\n')


def graph(roux, *args):
    return roux.run("graph", "--root", "r", *args).stdout


def mermaid(text):
    """The lines of each box, and the arrows between their first lines."""
    boxes = {
        node: [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), line) for line in label.split("<br>")]
        for node, label in re.findall(r'^  (n\d+)\["([^"]*)"\]:::\w+$', text, re.MULTILINE)
    }
    arrows = re.findall(r'^  (n\d+) -->\|"(\w+)"\| (n\d+)$', text, re.MULTILINE)
    return list(boxes.values()), [(boxes[start][0], relation, boxes[end][0]) for start, relation, end in arrows]


def rendered(text):
    """The lines that Graphviz draws in each box, and the number of arrows."""
    svg = ElementTree.fromstring(subprocess.run(["dot", "-Tsvg"], input=text.encode(), capture_output=True).stdout)
    boxes = [[line.text for line in box.findall("{*}text")] for box in svg.findall(".//*[@class='node']")]
    return sorted(boxes), len(svg.findall(".//*[@class='edge']"))


def test_recipe_is_numbered_in_order_of_application(roux, root):
    boxes, arrows = mermaid(graph(roux, "mine"))
    assert [box[0] for box in boxes] == ["1 · start", "2 · early", "3 · never", "4 · mine", "5 · early"]
    assert boxes[2][1].startswith("not applied")
    assert arrows == [
        ("1 · start", "base", "4 · mine"),
        ("2 · early", "layers", "4 · mine"),
        ("3 · never", "layers", "4 · mine"),
        ("5 · early", "final", "4 · mine"),
    ]
    assert rendered(graph(roux, "mine", "--format", "dot")) == (boxes, 4)


def test_names_and_descriptions_stay_text(roux, root):
    description = json.dumps('two\nlines "\\')
    roux.write(f"r/{AWKWARD}.toml", f'base = "start"\ndescription = {description}\n')
    text = graph(roux, AWKWARD)
    boxes, arrows = mermaid(text)
    assert boxes[1][0] == f"2 · {AWKWARD}" and len(boxes[1]) == 2 and boxes[1][1].endswith('lines "\\')
    assert len(arrows) == 1
    assert [markup for markup in ("<b>", "&", "`", "%%", "_c_", "direction TB") if markup in text] == []
    assert rendered(graph(roux, AWKWARD, "--format", "dot")) == (boxes, 1)


def test_a_layer_shows_its_users(roux, root):
    roux.write("r/sharded.toml", 'base = "nemotron_3_ultra_pretrain_256gpu_gb300_fp8mx"\n')
    boxes, _ = mermaid(graph(roux, "hsdp"))
    assert [box[0] for box in boxes] == ["hsdp", "nemotron_3_ultra_pretrain_256gpu_gb300_fp8mx", "sharded"]
    assert len(mermaid(roux.run("graph", "hsdp").stdout)[0]) > 3


def test_without_a_root_it_has_every_recipe(roux):
    boxes, _ = mermaid(roux.run("graph").stdout)
    assert {box[0] for box in boxes} > set(roux.run("list", "--format", "names").stdout.split())


def test_a_root_has_its_files_and_marks_what_is_missing(roux, root):
    roux.write("r/lost.toml", 'base = "nowhere"\n')
    roux.write("r/benchmark.toml", 'kind = "layer"\nbase = "benchmark"\n')
    boxes, arrows = mermaid(graph(roux))
    assert {box[0] for box in boxes} == {path.stem for path in (roux.folder / "r").iterdir()} | {"nowhere"}
    assert ["nowhere", "missing or broken"] in boxes and ["benchmark", "in a later root"] in boxes
    assert {("start", "base", "mine"), ("nowhere", "base", "lost"), ("benchmark", "base", "benchmark")} < set(arrows)
    counts = subprocess.run(["gc", "-n", "-e"], input=graph(roux, "--format", "dot"), capture_output=True, text=True)
    assert counts.stdout.split()[:2] == [str(len(boxes)), str(len(arrows))]


def test_unknown_recipe_is_an_error(roux, root):
    assert "did you mean `mine`" in roux.run("graph", "--root", "r", "mune", status=2).stderr
