#!/usr/bin/env python3
"""Prints a schema file for what the installed Megatron-Bridge has and roux lacks, or lacks and roux has.

Where roux is:    roux schema --format classes > classes.json
Where Bridge is:  python describe_bridge.py classes.json > ROOT/our_bridge.schema.toml

It imports Bridge's config classes and builds no model. It finds keys and classes, but not what Bridge checks or
changes at start-up, nor another type or default for a key that roux knows.
"""

from __future__ import annotations

import argparse
import ast
import collections.abc
import contextlib
import dataclasses
import enum
import functools
import importlib
import inspect
import json
import math
import os
import re
import sys
import textwrap
import types
import typing
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

# Classes that Bridge's container names and roux leaves out. They are no news, so they take a --class.
LEFT_OUT = {
    "DatasetProvider",
    "DirectHFSFTDatasetConfig",
    "EnergonDatasetConfig",
    "GPTModelConfig",
    "HybridModelConfig",
    "MegatronMIMOProvider",
    "PEFT",
    "T5ModelProvider",
}

KINDS = ("bool", "int", "float", "text", "object", "table", "list", "null")
# In order: a bool is also an int, and text is also a sequence.
KIND_OF_CLASS: tuple[tuple[Any, str], ...] = (
    (types.NoneType, "null"),
    (bool, "bool"),
    (int, "int"),
    (float, "float"),
    ((str, os.PathLike), "text"),
    (collections.abc.Mapping, "table"),
    ((collections.abc.Sequence, collections.abc.Set), "list"),
)
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,119}")
UNKNOWN: Any = dataclasses.MISSING


class Failure(Exception):
    """Why there is no file."""


def warn(text: str) -> None:
    print(f"describe_bridge: {text}", file=sys.stderr)


# TOML


def toml(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, dict):
        items = (f"{key if NAME.fullmatch(key) else toml(key)} = {toml(item)}" for key, item in value.items())
        return "{ " + ", ".join(items) + " }" if value else "{}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def is_plain(value: Any, depth: int = 0) -> bool:
    """Whether TOML can hold the value, and Bridge would get the same back from roux."""
    if depth > 8:
        return False
    if type(value) is str:
        # OmegaConf would read ${ as an interpolation.
        return not re.search("[\0\ud800-\udfff]|\\$\\{", value)
    if type(value) is dict:
        return all(
            type(key) is str and key[:1] != "_" and is_plain(key) and is_plain(item, depth + 1)
            for key, item in value.items()
        )
    if type(value) in (list, tuple):
        return all(is_plain(item, depth + 1) for item in value)
    if type(value) is int:
        return -(2**63) <= value < 2**63
    return type(value) is bool or (type(value) is float and math.isfinite(value))


def table(header: str, entries: dict[str, Any]) -> str:
    """Leaves out the empty entries, and is itself empty if all are."""
    lines = [f"{name} = {toml(value)}\n" for name, value in entries.items() if value]
    return (f"[{header}]\n" if header else "") + "".join(lines) if lines else ""


# Python's classes


def alternatives(annotation: Any) -> list[Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        return [each for argument in arguments for each in alternatives(argument)]
    return alternatives(arguments[0]) if origin in (typing.Annotated, typing.Final) else [annotation]


def kind_of(cls: type) -> str:
    if issubclass(cls, enum.Enum):
        return "object"
    return next((kind for base, kind in KIND_OF_CLASS if issubclass(cls, base)), "object")


def kinds_of(annotation: Any) -> set[str]:
    kinds: set[str] = set()
    for each in alternatives(annotation):
        cls = types.NoneType if each is None else typing.get_origin(each) or each
        if cls is typing.Literal:
            kinds.update(kind_of(type(choice)) for choice in typing.get_args(each))
        elif isinstance(cls, type) and cls not in (Any, object):
            kinds.add(kind_of(cls))
        else:
            kinds.update(KINDS)
    return kinds


def type_text(kinds: set[str]) -> str:
    if "text" in kinds and "object" in kinds and len(kinds) < len(KINDS):
        # Under `text|object`, "train.jsonl" would name an object. A table can still spell one, with `_target_`.
        kinds = kinds - {"object"} | {"table"}
    return "|".join(kind for kind in KINDS if kind in kinds)


@functools.cache
def docs_of(cls: type) -> dict[str, str]:
    """The first sentence of the text under each of the class's own fields."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0]
    except (OSError, TypeError, SyntaxError):
        return {}
    body = getattr(definition, "body", [])
    docs = {}
    for statement, after in zip(body, body[1:], strict=False):
        match statement, after:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                line = "".join(filter(str.isprintable, " ".join(text.strip().split("\n\n")[0].split())))
                docs[name] = re.split(r"(?<=[a-z)]\.) (?=[A-Z])", line)[0]
    return docs


@dataclasses.dataclass(frozen=True)
class Field:
    """A dataclass's field. Its annotation and default are evaluated only if asked for: few fields are news."""

    cls: type
    field: dataclasses.Field[Any]

    @functools.cached_property
    def annotation(self) -> Any:
        owners = (base for base in self.cls.__mro__ if self.field.name in inspect.get_annotations(base))
        owner = next(owners, self.cls)
        try:
            # One field at a time, since another may name a type that is imported only for type checkers.
            holder = type("Holder", (), {"__annotations__": {"it": self.field.type}})
            return typing.get_type_hints(holder, dict(vars(owner)), vars(sys.modules[owner.__module__]))["it"]
        except Exception:
            return Any

    @property
    def is_required(self) -> bool:
        return self.field.default is UNKNOWN and self.field.default_factory is UNKNOWN

    @functools.cached_property
    def default(self) -> Any:
        """None, a plain value or UNKNOWN."""
        value = self.field.default
        factory: Any = self.field.default_factory
        if factory is not dataclasses.MISSING:
            try:
                value = factory()
            except Exception:
                return UNKNOWN
            # A factory that names anything may read this machine: a path, or a credential from the environment.
            is_literal = inspect.isfunction(factory) and not factory.__code__.co_names and not factory.__closure__
            if not (is_literal or factory in (list, tuple, dict) or isinstance(value, bool)):
                return UNKNOWN
        return value if value is None or is_plain(value) else UNKNOWN

    @property
    def named_default(self) -> str | None:
        """The dotted name of a default that is a function, a class, an enum's member or a torch.dtype."""
        value: Any = self.field.default
        if isinstance(value, enum.Enum):
            name = f"{target_of(type(value))}.{value.name}"
        elif inspect.isroutine(value) or inspect.isclass(value):
            name = target_of(value)
        else:
            name = str(value) if target_of(type(value)) == "torch.dtype" else ""
        return name if re.fullmatch(r"\w+(\.\w+)+", name, re.ASCII) else None

    def defaults_like(self, other: Field) -> bool:
        if self.field is other.field or (self.default is not UNKNOWN and repr(self.default) == repr(other.default)):
            return True
        return self.named_default is not None and self.named_default == other.named_default

    @property
    def kinds(self) -> set[str]:
        """What it is declared to take, and what it holds by default."""
        kinds = kinds_of(self.annotation)
        if self.default is not UNKNOWN and not (type(self.default) is int and "float" in kinds):
            kinds.add(kind_of(type(self.default)))
        return kinds

    @property
    def choices(self) -> list[str]:
        options = [each for each in alternatives(self.annotation) if each is not types.NoneType]
        if any(typing.get_origin(each) is not typing.Literal for each in options):
            return []
        choices = [choice for each in options for choice in typing.get_args(each)] + [self.default]
        choices = [choice for choice in choices if choice is not None and choice is not UNKNOWN]
        return list(dict.fromkeys(choices)) if all(type(each) is str and is_plain(each) for each in choices) else []

    @property
    def doc(self) -> str:
        return next(filter(None, (docs_of(base).get(self.field.name) for base in self.cls.__mro__[:-1])), "")

    def takes(self, value: Any) -> bool:
        if isinstance(value, str) and (self.choices or "object" in self.kinds):
            return value in self.choices
        return kind_of(type(value)) in self.kinds or (type(value) is int and "float" in self.kinds)


def fields_of(cls: type) -> dict[str, Field]:
    """The fields that Bridge's YAML has."""
    return {field.name: Field(cls, field) for field in dataclasses.fields(cls) if not field.name.startswith("_")}


def classes_in(field: Field | None) -> list[type]:
    found = alternatives(field.annotation) if field else []
    return [each for each in found if isinstance(each, type) and dataclasses.is_dataclass(each)]


def target_of(cls: Any) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def locate(target: str) -> type | None:
    """None if there is no such class; a Failure if there is a module, but it cannot be imported."""
    module, _, name = target.rpartition(".")
    try:
        found = getattr(importlib.import_module(module), name, None)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            return None
        raise Failure(f"cannot import {target}: {type(error).__name__}: {error}") from error
    if found is not None and not (isinstance(found, type) and dataclasses.is_dataclass(found)):
        raise Failure(f"{target} is not a dataclass")
    return found


def require(target: str) -> type:
    found = locate(target)
    if found is None:
        raise Failure(f"this Python has no {target}")
    return found


# The differences


def lacking(known: Iterable[str], fields: dict[str, Field]) -> list[str]:
    return sorted(name for name in known if name not in fields and name != "class" and not name.startswith("_"))


def added(known: Iterable[str], fields: dict[str, Field]) -> dict[str, Field]:
    found = {}
    for name in sorted(fields.keys() - set(known)):
        if NAME.fullmatch(name):
            found[name] = fields[name]
        else:
            warn(f"left out {target_of(fields[name].cls)}.{name}: a key needs a short name in ASCII")
    return found


def declaration(fields: list[Field]) -> dict[str, Any]:
    """A key, from its field in each class that has it. With no one default, Bridge's own is left to apply."""
    first = fields[0]
    key: dict[str, Any] = {"type": type_text(set().union(*(field.kinds for field in fields)))}
    if not first.field.init:
        key.update(sparse=True, transient=True)
    elif first.default is UNKNOWN or any(repr(field.default) != repr(first.default) for field in fields):
        key["sparse"] = True
    elif first.default is not None:
        key["default"] = first.default
    if all(field.choices for field in fields):
        key["choices"] = list(dict.fromkeys(choice for field in fields for choice in field.choices))
    if first.doc:
        key["doc"] = first.doc
    return key


class Section:
    """Compares the classes of one section."""

    def __init__(self, name: str, known: dict[str, Any], conversions: dict[str, str]) -> None:
        self.name = name
        self.keys: set[str] = set(known["keys"])
        self.known: dict[str, Any] = known["classes"]
        self.conversions = conversions
        self.found: dict[str, type] = {}  # The known classes that this Bridge has
        self.missing: list[str] = []
        self.entries: dict[str, dict[str, Any]] = {}  # What to print for each class
        self.new: dict[str, dict[str, Field]] = {}  # For each new key, its field in each class
        self.new_nested: dict[str, tuple[str, Field]] = {}  # For each new key of a nested class, its group and field

    def describe(self, annotated: list[type], asked: list[type]) -> list[str]:
        for name in self.known:
            self.find(name, annotated + asked)
        news = [cls for cls in annotated if cls.__name__ not in LEFT_OUT | self.known.keys()]
        for cls in dict.fromkeys(news + asked):
            if cls not in self.found.values():
                self.add(cls)
        # After the new classes, so that `like` copies a class as roux ships it.
        for name, cls in self.found.items():
            self.compare(name, cls)
        blocks = [table(f"sections.{self.name}.keys.{group}", keys) for group, keys in self.groups().items()]
        blocks += [table(self.header(name), entries) for name, entries in self.entries.items()]
        return blocks + [self.replacement(name) for name in self.missing]

    def header(self, name: str) -> str:
        return f"sections.{self.name}.classes.{name}"

    def find(self, name: str, candidates: list[type]) -> None:
        target = self.known[name]["target"]
        try:
            cls = locate(target) or next((each for each in candidates if each.__name__ == name), None)
        except Failure as failure:
            warn(f"{name} is not compared: {failure}")
            return
        if cls is None:
            self.missing.append(name)
        else:
            self.found[name] = cls

    def all_keys(self, name: str) -> set[str]:
        return {*self.known[name]["keys"], *(self.known[name]["nested"] or {"keys": []})["keys"]}

    def split(self, name: str, cls: type) -> tuple[dict[str, Field], dict[str, Field]]:
        """The fields of a class that is laid out as the known one: its own, and those of the class within it."""
        own, nested = fields_of(cls), self.known[name]["nested"]
        if not nested or nested["key"] not in own:
            return own, {}
        del own[nested["key"]]
        return own, fields_of(require(nested["target"]))

    def compare(self, name: str, cls: type) -> None:
        own, inner = self.split(name, cls)
        for key, field in added(self.keys, inner).items():
            self.new_nested[key] = (self.known[name]["nested"]["key"], field)
        self.note_new(name, own)
        gained = []
        for key in sorted(own.keys() & self.keys - self.all_keys(name)):
            # A class that roux knows cannot be given a default, so this one gets the key's.
            models = self.models(key, name)
            if own[key].is_required or (models and all(map(own[key].defaults_like, models))):
                gained.append(key)
            else:
                warn(f"left out {name}.{key}: its default is not that of roux's key {self.name}.{key}")
        self.entries[name] = {
            "target": target_of(cls) if target_of(cls) != self.known[name]["target"] else None,
            "keys": gained,
            "lacks": lacking(self.all_keys(name), own | inner),
        }

    def note_new(self, name: str, fields: dict[str, Field]) -> None:
        for key, field in added(self.keys, fields).items():
            self.new.setdefault(key, {})[name] = field

    def nearest(self, cls: type) -> str:
        """Its closest known ancestor, or else the flat class that differs in the fewest keys."""
        for base in cls.__mro__:
            for name, found in self.found.items():
                if found is base:
                    return name
        flat = [name for name in self.found or self.known if not self.known[name]["nested"]]
        return min(flat or self.known, key=lambda name: len(self.all_keys(name) ^ fields_of(cls).keys()))

    def add(self, cls: type) -> None:
        if not NAME.fullmatch(cls.__qualname__) or not cls.__module__.isascii():
            warn(f"left out {target_of(cls)}: a class must be public, at the top of a module and named in ASCII")
            return
        name = cls.__name__
        while name in self.known or name in self.entries:
            name += "_"
        like = self.nearest(cls)
        own, inner = self.split(like, cls)
        self.note_new(name, own)
        has, defaults = own.keys() & self.keys, {}
        for key in sorted(has):
            field, models = own[key], self.models(key, like)
            if field.is_required or (models and key in self.all_keys(like) and field.defaults_like(models[0])):
                continue
            if field.default is not UNKNOWN and any(model.takes(field.default) for model in models):
                defaults[key] = field.default
            elif field.named_default and any("object" in model.kinds for model in models):
                defaults[key] = field.named_default
            else:
                warn(f"left out {name}.{key}: roux's key {self.name}.{key} may not take its default")
                has.remove(key)
        self.entries[name] = {
            "target": target_of(cls),
            "like": like,
            "keys": sorted(has - self.all_keys(like)),
            "without": [key for key in sorted(self.all_keys(like) - has - inner.keys()) if key != "class"],
            "defaults": {key: value for key, value in defaults.items() if value is not None},
            "null": [key for key, value in defaults.items() if value is None],
        }

    def models(self, key: str, first: str) -> list[Field]:
        """The fields that stand for roux's key, whose type and default are not in the JSON file."""
        owners = [name for name in (first, *self.found) if name in self.found and key in self.all_keys(name)]
        return [fields[key] for name in owners if key in (fields := fields_of(self.found[name]))]

    def groups(self) -> dict[str, dict[str, Any]]:
        """The new keys, in a group for each set of classes that have them."""
        groups: dict[str, dict[str, Any]] = {}
        for key, (group, field) in self.new_nested.items():
            # The group that a class nests is named as the key that holds it, and every class of the section has it.
            flat = self.new.pop(key, {})
            groups.setdefault(group, {})[key] = declaration([field, *flat.values()])
            for name, entries in self.entries.items():
                if name not in flat and not self.known[entries.get("like", name)]["nested"]:
                    entries.setdefault("lacks", []).append(key)
        names: dict[tuple[str, ...], str] = {}
        for key, fields in sorted(self.new.items()):
            group = names.setdefault(tuple(fields), f"added_{len(names) + 1}")
            groups.setdefault(group, {})[key] = declaration(list(fields.values()))
        for owners, group in names.items():
            for name in owners:
                self.entries[name].setdefault("groups", []).append(group)
        return groups

    def replacement(self, name: str) -> str:
        conversion = self.conversions.get(name, "")
        becomes = re.search(r'^becomes = "(\w+)"', conversion, re.MULTILINE)
        if becomes and becomes[1] in self.found:
            # So that its recipes can set the keys that the other class has gained.
            groups = table("", {"groups": self.entries[becomes[1]].get("groups")})
            return f"[{self.header(name)}]\n{groups}{conversion.strip()}\n"
        return table(self.header(name), {"missing": True})


def describe_object(name: str, known: dict[str, Any]) -> str:
    try:
        cls = locate(known["target"])
    except Failure as failure:
        warn(f"{name} is not compared: {failure}")
        return ""
    if cls is None:
        return table(f"objects.{name}", {"missing": True})
    fields = fields_of(cls)
    more = {key: type_text(field.kinds) for key, field in added(known["fields"], fields).items()}
    return table(f"objects.{name}", {"fields": more, "lacks": lacking(known["fields"], fields)})


def top_level_key(field: Field) -> dict[str, Any]:
    """Outside the sections roux has no default but null, so the key is written only where a recipe sets it."""
    key = {name: value for name, value in declaration([field]).items() if name not in ("default", "sparse")}
    return key | {"type": type_text(field.kinds | {"null"}), "quiet": True}


def describe(known: dict[str, Any], asked: list[tuple[str, str]], heading: dict[str, str]) -> str:
    for where, _ in asked:
        if where not in known["sections"]:
            raise Failure(f"there is no section {where}; there are {', '.join(known['sections'])}")
    top = fields_of(require(known["target"]))
    more = added(known["keys"], top)
    for name in sorted(more.keys() & set(known.get("taken", []))):
        warn(f"left out the top-level key {name}: roux has a param or term of that name")
        del more[name]
    blocks = [
        "# Written by describe_bridge.py: how this Bridge differs from the one that roux knows.\n",
        table("", {**heading, "lacks": lacking(known["keys"], top)}),
        table("keys", {name: top_level_key(field) for name, field in more.items()}),
    ]
    for name, section in known["sections"].items():
        if name in top and section["classes"]:
            classes = [require(target) for where, target in asked if where == name]
            blocks += Section(name, section, known["conversions"]).describe(classes_in(top[name]), classes)
    blocks += [describe_object(name, each) for name, each in known["objects"].items()]
    return "\n".join(filter(None, blocks))


# The command


@contextlib.contextmanager
def output_to_stderr() -> Iterator[None]:
    """Keeps what imports print, also from C, out of the file."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def read_known(path: Path) -> dict[str, Any]:
    try:
        known = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise Failure(f"cannot read {path}: {error}") from error
    if not isinstance(known, dict) or not {"target", "keys", "sections", "objects", "conversions"} <= known.keys():
        raise Failure(f"{path} is not the output of `roux schema --format classes`")
    return known


def section_and_class(text: str) -> tuple[str, str]:
    section, _, target = text.partition("=")
    if "." not in target:
        raise argparse.ArgumentTypeError(f"expected SECTION=MODULE.CLASS, not {text}")
    return section, target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("known", type=Path, metavar="CLASSES.json", help="from `roux schema --format classes`")
    parser.add_argument(
        "--class",
        dest="classes",
        action="append",
        default=[],
        type=section_and_class,
        metavar="SECTION=MODULE.CLASS",
        help="describe this class too; those that ConfigContainer's annotations name are found without it",
    )
    parser.add_argument("--release", metavar="NAME", help="make a file that applies only under `--bridge NAME`")
    args = parser.parse_args()
    try:
        known = read_known(args.known)
        with output_to_stderr():
            text = describe(known, args.classes, {"release": args.release})
    except Failure as failure:
        warn(f"error: {failure}")
        return 2
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()
    return 0


if __name__ == "__main__":
    sys.exit(main())
