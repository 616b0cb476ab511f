"""Writes the seeds and the dictionary of the fuzzers into a folder: seed.py FOLDER."""

import sys
import tomllib
from pathlib import Path

here = Path(__file__).resolve().parent
folder = Path(sys.argv[1])
seeds = tomllib.loads((here / "seeds.toml").read_text())
words = seeds.pop("words")
seeds["site"] = [path.read_text() for path in sorted((here.parents[1] / "recipes.d/sites").glob("*.toml"))]
seeds["sizes"] = seeds["search"] = [chr(recipe) for recipe in range(8)]
for target, texts in seeds.items():
    (folder / target).mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        (folder / target / f"seed-{number}").write_text(text)
(folder / "words").write_text("".join('"' + "".join(f"\\x{b:02x}" for b in word.encode()) + '"\n' for word in words))
