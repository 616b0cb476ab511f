"""Seeded property test: formulas give Python's results."""

import ast
import json
import math
import random

import pytest

ATOMS = ["0", "1", "2", "7", "-3", "10", "0.5", "-2.5", "1e3", "0.1", "true", "false", "null", "'a'", "'é1'", "''"]
ATOMS += ["[]", "[1, 2.0]", "'12'", "9007199254740993", "4611686018427387904"]
OPERATORS = ["+", "-", "*", "/", "//", "%", "==", "!=", "<", "<=", ">", ">=", "in", "not in", "and", "or"]
FUNCTIONS = ["abs", "len", "int", "float", "str", "bool", "round", "sum", "min", "max", "sorted", "any", "all"]
NAMES = {"true": True, "false": False, "null": None}


def formula(rng, depth):
    if depth == 0:
        return rng.choice(ATOMS)
    a, b, c = (formula(rng, rng.randrange(depth)) for _ in range(3))
    operator = rng.choice(OPERATORS)
    shapes = [f"{a} {operator} {b}"] * 4 + [f"({a} {operator} {b})"] * 2 + [f"-{a}", f"(not {a})", f"[{a}, {b}]"]
    shapes += [f"({a} if {b} else {c})", f"{rng.choice(FUNCTIONS)}({a})", f"max({a}, {b})", f"({a})[{b}]"]
    return rng.choice([*shapes, f"({a})[{b}:{c}]", f"[[x, {a}] for x in ({b}) if x != ({c})]"])


def within_the_subset(text):
    """Python's integers have no limit, and its `%` also formats text."""
    for node in ast.walk(ast.parse(text, mode="eval")):
        if not isinstance(node, ast.BinOp | ast.Call | ast.UnaryOp):
            continue
        try:
            if isinstance(getattr(node, "op", None), ast.Mod) and isinstance(eval(ast.unparse(node.left), NAMES), str):
                return False
            result = eval(ast.unparse(node), NAMES)
        except (MemoryError, OverflowError):
            return False
        except Exception:
            continue
        too_large = isinstance(result, int | float) and not (math.isfinite(result) and abs(result) < 2**63)
        if too_large or (isinstance(result, str | list) and len(result) > 1000):
            return False
    return True


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("seed", range(4))
def test_results_and_errors_agree_with_python(roux, seed):
    rng = random.Random(seed)
    results, failures = {}, []
    for text in filter(within_the_subset, (formula(rng, 3) for _ in range(1200))):
        try:
            results[text] = eval(text, NAMES)
        except (TypeError, ValueError, IndexError, ZeroDivisionError):
            failures.append(text)

    def write(formulas):
        lines = "".join(f"ft.f{i} = {json.dumps(text)}\n" for i, text in enumerate(formulas))
        roux.write("a.toml", f"[overrides]\nmodel.class = 'GPTModelProvider'\nft._target_ = 'a.B'\n[derive]\n{lines}")

    write(results)
    got = roux.json("resolve", "a.toml", "--no-check")["ft"]
    assert len(results) > 300
    assert {text: repr(got[f"f{i}"]) for i, text in enumerate(results)} == {k: repr(v) for k, v in results.items()}
    for text in failures[:100]:
        write([text])
        assert "cannot work out" in roux.run("resolve", "a.toml", "--no-check", status=2).stderr
