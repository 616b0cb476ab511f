"""Resolves TOML training recipes into configs for NVIDIA Megatron-Bridge.

The functions read the recipes afresh at each call. A `Catalog` reads them once, and is much faster from then on.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from roux import _native

__all__ = ["Catalog", "Config", "Diagnostic", "Diff", "Error", "Estimate", "Fit", "Job", "JobShape", "Layout", "Report"]
__all__ += ["RuleError", "Site", "check", "diff", "estimate", "explain", "fit", "job", "resolve"]
__version__ = _native.version()

Name = str | os.PathLike[str]
Values = Mapping[str, Any] | None
JobFormat = Literal["slurm", "jobset"]


@dataclass(frozen=True)
class Diagnostic:
    """One fault, with secrets masked. `rule` is None for bad input."""

    severity: Literal["error", "warning", "note"]
    rule: str | None
    message: str
    file: str | None
    line: int | None
    column: int | None
    source_line: str
    notes: list[dict[str, Any]]
    chain: list[dict[str, Any]]
    help: list[str]
    suggestions: list[dict[str, Any]]
    fails: Literal["start_up", "building", "first_step", "resuming"] | None = None


def _diagnostics(items: list[dict[str, Any]]) -> list[Diagnostic]:
    return [Diagnostic(**item) for item in items]


class Error(Exception):
    """Bad input. As text it is what the command prints."""

    def __init__(self, text: str, diagnostics: list[Diagnostic]) -> None:
        super().__init__(text, diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return str(self.args[0])


class RuleError(Error):
    """The input is sound, and the config breaks a rule."""


def _error(text: str, diagnostics: str, breaks_rules: bool) -> Error:
    """The native module calls this for each error that it raises."""
    return (RuleError if breaks_rules else Error)(text, _diagnostics(json.loads(diagnostics)))


@dataclass(frozen=True)
class Report:
    """The result of a check; true if it passed. `skipped` maps a rule to the param that it needs."""

    name: str
    ok: bool
    diagnostics: list[Diagnostic]
    skipped: dict[str, str]
    text: str

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class JobShape:
    """What a scheduler needs to know. `segment` is 0 where an NVLink domain is one node."""

    gpus: int
    nodes: int
    gpus_per_node: int
    segment: int
    data_parallel_size: int
    micro_batches: int
    tokens_per_step: int
    environment: dict[str, str]


@dataclass(frozen=True)
class Estimate:
    """The fields of `roux estimate --format json`; None where a figure cannot be told. As text it is the table."""

    recipe: str
    parameters: int | None
    active_parameters: int | None
    trainable_parameters: int | None
    flops_per_step: float | None
    step_seconds: float | None
    step_parts: dict[str, float]
    tokens_per_s_per_gpu: float | None
    peak_flops_share: float | None
    gpu_hours: float | None
    peak_bytes: int | None
    gpu_bytes: int | None
    verdict: Literal["fits", "tight", "too_large", "unknown"]
    unchecked: list[str]
    ranks: list[dict[str, Any]]
    reason: str | None = None
    text: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.text


class Site:
    """What belongs to a cluster. `Catalog.site` reads one from a file. Threads may share it."""

    def __init__(self, native: _native.Site) -> None:
        self._native = native

    @classmethod
    def parse(cls, text: str) -> "Site":
        return cls(_native.Site(text))

    @property
    def bridge(self) -> str | None:
        """The release of Bridge that it has, if it says."""
        return self._native.bridge() or None


def _job_options(
    name: str = "",
    dry_run: bool = False,
    time: str = "",
    log: Name = "",
    requeue: bool | None = None,
    restarts: int | None = None,
) -> _native.JobOptions:
    return _native.JobOptions(name, dry_run, time, os.fspath(log), requeue, restarts)


class Config:
    """A resolved recipe. It never changes, and threads may share it."""

    def __init__(self, native: _native.Config) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"<roux.Config {self.name}>"

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def params(self) -> dict[str, Any]:
        return self._native.params()

    @property
    def warnings(self) -> list[Diagnostic]:
        return _diagnostics(json.loads(self._native.warnings()))

    def get(self, key: str, default: Any = None) -> Any:
        """A key, section, variable or param; `default` if this config lacks it. An unknown name is an `Error`."""
        return self._native.get(key, default)

    def __getitem__(self, key: str) -> Any:
        value = self.get(key, KeyError)
        if value is KeyError:
            raise KeyError(key)
        return value

    def to_dict(self) -> dict[str, Any]:
        """As the JSON format has it, except that infinity is a float."""
        return self._native.to_dict()

    def emit(self, format: Literal["json", "toml", "bridge", "env"] = "json") -> str:
        return self._native.emit(format)

    def emit_warnings(self, format: Literal["json", "toml", "bridge", "env"]) -> list[Diagnostic]:
        """What a reader of that text would miss: Bridge's YAML cannot hold all of some models."""
        return _diagnostics(json.loads(self._native.emit_warnings(format)))

    def effective(self) -> "Config":
        """The config as Bridge's start-up leaves it."""
        return Config(self._native.effective())

    def estimate(self) -> Estimate:
        as_json, text = self._native.estimate()
        return Estimate(**json.loads(as_json), text=text)

    def explain(self, key: str | None = None) -> dict[str, Any]:
        """What `roux explain --format json` gives."""
        explanation: dict[str, Any] = json.loads(self._native.explain(key))
        return explanation

    def job(self, site: Site, *, format: JobFormat = "slurm", **options: Any) -> str:
        """The script or manifest for this config as it is. The options are those of `Catalog.job`."""
        return _native.make_job(self._native, site._native, format, _job_options(**options))

    def shape(self) -> JobShape:
        numbers, environment = self._native.shape()
        return JobShape(**json.loads(numbers) | {"environment": dict(environment)})


@dataclass(frozen=True)
class Job:
    """As text it is the script or manifest. `config` is what it runs, and has the warnings."""

    text: str = field(repr=False)
    config: Config

    def __str__(self) -> str:
        return self.text


class Diff:
    """How two configs differ; true if they do. Secrets are masked."""

    def __init__(self, native: _native.Diff) -> None:
        self._native = native
        report = json.loads(native.render("json"))
        self.changes: list[dict[str, Any]] = report["changes"]
        self.params: list[dict[str, Any]] = report["params"]
        self.estimate: dict[str, dict[str, Any]] = report["estimate"]

    def __bool__(self) -> bool:
        return self._native.differs()

    def __str__(self) -> str:
        return self.render()

    def render(self, format: Literal["text", "json", "markdown", "overrides"] = "text") -> str:
        return self._native.render(format)


@dataclass(frozen=True)
class Layout:
    """A way to run a recipe. `set` gives it after the request, and `changes` says what it gives up."""

    set: dict[str, Any]
    peak_bytes: int
    gpu_bytes: int
    verdict: Literal["fits", "tight"]
    tokens_per_s_per_gpu: float
    changes: list[str]
    unchecked: list[str]
    config: Config


class Fit:
    """The result of a search; true if there is a layout. As text it is what the command prints."""

    def __init__(self, native: _native.Fit) -> None:
        self._native = native
        report = json.loads(native.json())
        found = [*report["layouts"], report["chosen"]] if report["chosen"] else []
        layouts = [Layout(**each, config=Config(config)) for each, config in zip(found, native.configs(), strict=True)]
        self.recipe: str = report["recipe"]
        self.gpus: int = report["gpus"]
        self.tried: int = report["tried"]
        self.layouts = layouts[:-1]
        self.chosen = layouts[-1] if layouts else None
        self.diagnostics = _diagnostics(report["diagnostics"])

    def __bool__(self) -> bool:
        return self.chosen is not None

    def __str__(self) -> str:
        return self._native.text()

    def toml(self) -> str:
        """`chosen` as a recipe. Raises `RuleError` if there is none."""
        return self._native.toml()


def _names(given: Name | Iterable[Name]) -> list[str]:
    """One name stands for a list of one, and not for its letters."""
    # The default, for which the test of PathLike would be a large part of a call.
    if isinstance(given, tuple) and not given:
        return []
    return [os.fspath(given)] if isinstance(given, str | os.PathLike) else [os.fspath(name) for name in given]


def _request(
    set: Values = None,
    unset: Iterable[str] = (),
    layers: Iterable[Name] = (),
    params: Values = None,
    gpus: int | None = None,
    check: bool = True,
    allow: Iterable[str] = (),
    bridge: str | None = None,
) -> _native.Request:
    return _native.Request(
        dict(set or {}), _names(unset), _names(layers), dict(params or {}), gpus, check, _names(allow), bridge or ""
    )


class Catalog:
    """The recipes of `roots`, then of ROUX_PATH, then the shipped ones. Threads may share it.

    With `snapshot` it reads every file now, so that later edits show only after `reload`.
    """

    def __init__(
        self, roots: Name | Iterable[Name] = (), *, use_environment: bool = True, snapshot: bool = True
    ) -> None:
        self._native = _native.Catalog([os.fsencode(root) for root in _names(roots)], use_environment, snapshot)

    def reload(self) -> None:
        """Reads the roots again. If that fails, the catalogue stays as it was."""
        self._native.reload()

    def recipes(self, glob: str = "*") -> list[str]:
        return self._native.recipes(glob)

    def resolve(
        self,
        recipe: Name,
        *,
        set: Values = None,
        unset: Iterable[str] = (),
        layers: Iterable[Name] = (),
        params: Values = None,
        gpus: int | None = None,
        check: bool = True,
        allow: Iterable[str] = (),
        bridge: str | None = None,
    ) -> Config:
        """The options are those of the command. Values keep their Python type: "8" is text."""
        request = _request(set, unset, layers, params, gpus, check, allow, bridge)
        return Config(self._native.resolve(os.fsencode(recipe), request))

    def check(self, recipe: Name, *, strict: bool = False, resume: Name = "", **request: Any) -> Report:
        """Takes the options of `resolve`, and reports what that would raise. `resume` names a run to continue."""
        as_json, text = self._native.check(os.fsencode(recipe), _request(**request), strict, os.fsencode(resume))
        report = json.loads(as_json)
        skipped = {each["rule"]: each["needs"] for each in report["skipped"]}
        return Report(report["name"], report["ok"], _diagnostics(report["diagnostics"]), skipped, text)

    def estimate(self, recipe: Name, **request: Any) -> Estimate:
        """Runs no rules, so that it also tells of a recipe that is too large."""
        request["check"] = False
        return self.resolve(recipe, **request).estimate()

    def fit(
        self, recipe: Name, *, keep: Iterable[str] = (), top: int = 5, fewest_gpus: bool = False, **request: Any
    ) -> Fit:
        """Takes the options of `resolve`. The recipe may break rules."""
        return Fit(self._native.fit(os.fsencode(recipe), _request(**request), _names(keep), max(top, 0), fewest_gpus))

    def site(self, name: Name) -> Site:
        """By its path, or by its name in the roots."""
        return Site(_native.Site(self._native, os.fsencode(name)))

    def job(
        self,
        recipe: Name,
        site: Name | Site,
        *,
        format: JobFormat = "slurm",
        name: str = "",
        dry_run: bool = False,
        time: str = "",
        log: Name = "",
        requeue: bool | None = None,
        restarts: int | None = None,
        **request: Any,
    ) -> Job:
        """Takes the options of the command, and those of `resolve`."""
        on = (site if isinstance(site, Site) else self.site(site))._native
        options = _job_options(name, dry_run, time, log, requeue, restarts)
        config = _native.resolve_for_job(self._native, os.fsencode(recipe), _request(**request), on, format, options)
        return Job(_native.make_job(config, on, format, options), Config(config))

    def explain(self, recipe: Name, key: str | None = None, **request: Any) -> dict[str, Any]:
        request["check"] = False
        return self.resolve(recipe, **request).explain(key)

    def diff(
        self, before: Name | Config, after: Name | Config, *, effective: bool = False, ignore: Iterable[str] = ()
    ) -> Diff:
        """For a side with a request of its own, pass its `Config`."""
        if isinstance(before, Config) or isinstance(after, Config):
            one, other = (
                side if isinstance(side, Config) else self.resolve(side, check=False) for side in (before, after)
            )
            return Diff(_native.diff(one._native, other._native, effective, _names(ignore)))
        return Diff(self._native.diff(os.fsencode(before), os.fsencode(after), effective, _names(ignore)))


def resolve(recipe: Name, *, roots: Iterable[Name] = (), **request: Any) -> Config:
    """See `Catalog.resolve`."""
    return Catalog(roots, snapshot=False).resolve(recipe, **request)


def check(recipe: Name, *, roots: Iterable[Name] = (), strict: bool = False, **request: Any) -> Report:
    """See `Catalog.check`."""
    return Catalog(roots, snapshot=False).check(recipe, strict=strict, **request)


def estimate(recipe: Name, *, roots: Iterable[Name] = (), **request: Any) -> Estimate:
    """See `Catalog.estimate`."""
    return Catalog(roots, snapshot=False).estimate(recipe, **request)


def fit(recipe: Name, *, roots: Iterable[Name] = (), **options: Any) -> Fit:
    """See `Catalog.fit`."""
    return Catalog(roots, snapshot=False).fit(recipe, **options)


def job(recipe: Name, site: Name | Site, *, roots: Iterable[Name] = (), **options: Any) -> Job:
    """See `Catalog.job`."""
    return Catalog(roots, snapshot=False).job(recipe, site, **options)


def explain(recipe: Name, key: str | None = None, *, roots: Iterable[Name] = (), **request: Any) -> dict[str, Any]:
    """See `Config.explain`."""
    return Catalog(roots, snapshot=False).explain(recipe, key, **request)


def diff(
    before: Name | Config,
    after: Name | Config,
    *,
    roots: Iterable[Name] = (),
    effective: bool = False,
    ignore: Iterable[str] = (),
) -> Diff:
    """See `Catalog.diff`."""
    return Catalog(roots, snapshot=False).diff(before, after, effective=effective, ignore=ignore)
