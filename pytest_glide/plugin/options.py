"""Command-line options and their ini twins."""

import json
import os
import re
import secrets
from argparse import Namespace
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import pytest

from ..checks.settings import PROFILES, Settings
from ..errors import InputError, one_of

if TYPE_CHECKING:
    from ..reports.matching import StoredRun
    from ..reports.run import Run

OPTIONS = {
    "profile": ("NAME", "ci", "ci (the default), nightly or published"),
    "seed": ("N|random", "0", "the seed of every dataset (default: 0)"),
    "report": ("DIR", "glide-report", "where reports go (default: glide-report; empty for none)"),
    "compare": ("FILE", "", "fail the tests that are worse than in this results.json"),
    "store": ("DIR", "", "keep every answer there, and reuse those that still hold"),
    "budget": ("N", "", "call a method at most N times for each study, and fail only on evidence"),
    "workers": ("N", "1", "spread the calls of each check over N processes, or -1 for every core"),
    "allow_known": ("", "", "let a cell that failed in the compared run fail only if it is worse"),
    "replay": ("[STUDY:]N", "", "run replication N alone, so that --pdb stops in the estimator"),
}

ONLY_LOOKING = (
    *("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test"),
    *("cacheshow", "markers", "help", "version"),
)
"""pytest's options under which no test is run."""


@dataclass(frozen=True)
class Choices:
    """Every option of ours, under its ini name. Workers take these whole from the controller."""

    given: dict[str, Any]
    """From the command line, with None for those that it lacks."""
    ini: dict[str, Any]

    @classmethod
    def read(cls, config: pytest.Config, options: Namespace) -> "Choices":
        given = {name: value for name, value in vars(options).items() if name.startswith("glide_")}
        return cls(given, {f"glide_{name}": config.getini(f"glide_{name}") for name in OPTIONS})

    def value(self, name: str) -> str:
        given = self.given[f"glide_{name}"]
        return str(self.ini[f"glide_{name}"] if given is None else given).strip()

    def path(self, name: str, config: pytest.Config) -> Path | None:
        from_ini = self.given[f"glide_{name}"] is None
        base = config.rootpath if from_ini else config.invocation_params.dir
        return base / os.path.expanduser(self.value(name)) if self.value(name) else None


@dataclass(frozen=True)
class Config:
    choices: Choices
    profile: str
    settings: Settings
    checking: bool
    """False for a replay, and where no test is run."""
    report: Path | None
    compare: Path | None
    stored: "Run | None"
    """The run to compare with. Only the controller reads its file."""
    stored_json: str
    """That run with only its tested cells, which is all that a test needs."""
    allow_known: bool
    store: Path | None
    workers: int
    replay: tuple[int, int] | None
    terminal: TextIO | None

    @cached_property
    def stored_run(self) -> "StoredRun | None":
        if not self.compare:
            return None
        from ..reports.matching import StoredRun
        from ..reports.stored import from_document

        run = from_document(json.loads(self.stored_json))
        return StoredRun(run.cells, run.provenance.settings.get("profile") == self.profile)

    @property
    def for_workers(self) -> dict[str, Any]:
        """A worker may lack the controller's environment, and must not draw a seed of its own."""
        given = self.choices.given | {"glide_seed": str(self.settings.seed)}
        choices = asdict(replace(self.choices, given=given))
        return {"choices": choices, "stored_json": self.stored_json}


CONFIG = pytest.StashKey[Config]()


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("glide", "statistical checks")
    for name, (metavar, default, text) in OPTIONS.items():
        option = f"--glide-{name.replace('_', '-')}"
        if not metavar:
            group.addoption(option, action="store_true", default=None, help=text)
            parser.addini(f"glide_{name}", text, type="bool", default=False)
            continue
        group.addoption(option, metavar=metavar, help=text)
        # In a TOML table, a number is written without quotes.
        parser.addini(f"glide_{name}", text, type=str | int, default=default)


def read_config(config: pytest.Config) -> Config:
    try:
        return _read(config, getattr(config, "workerinput", {}).get("glide"))
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def paths(
    config: pytest.Config, options: Namespace, choices: Choices
) -> tuple[Path | None, Path | None]:
    """The report folder and the run to compare with."""
    if not _checking(options, choices):
        return None, None
    return choices.path("report", config), choices.path("compare", config)


def shown(path: Path, here: Path) -> Path:
    return path.relative_to(here) if path.is_relative_to(here) else path


def _checking(options: Namespace, choices: Choices) -> bool:
    looking = any(getattr(options, name, None) for name in ONLY_LOOKING)
    return not (looking or choices.value("replay"))


def _read(config: pytest.Config, from_controller: dict[str, Any] | None) -> Config:
    if from_controller:
        choices = Choices(**from_controller["choices"])
        vars(config.option).update(choices.given)
    else:
        choices = Choices.read(config, config.option)
    value = choices.value
    one_of("--glide-profile", value("profile"), PROFILES)
    seed = value("seed")
    if not re.fullmatch("random|[0-9]{1,38}", seed):
        raise InputError(f"--glide-seed must be a whole number from 0 up, or random, not {seed!r}.")
    replay = re.fullmatch("(?:([0-9]{1,8}):)?([0-9]{1,8})", value("replay"))
    if value("replay") and not replay:
        raise InputError(
            f"--glide-replay must be a replication's number, not {value('replay')!r}. "
            "A failure prints the command to use."
        )
    report, compare = paths(config, config.option, choices)
    chosen = report and not from_controller and value("report") != OPTIONS["report"][1]
    if report and chosen and any(map(os.path.isfile, [report, *report.parents])):
        raise InputError(
            f"Cannot write reports to {report}: a file is in the way. Choose another folder."
        )
    stored, stored_json = None, from_controller["stored_json"] if from_controller else ""
    if compare and not from_controller:
        from ..reports.stored import read_run, to_json

        stored = read_run(compare)
        if stored.stopped and not stored.cells:
            raise InputError(f"{compare} has no results to compare with. {stored.stopped}")
        stored_json = to_json(replace(stored, cells=stored.tested))
    if choices.given["glide_allow_known"] and not value("compare"):
        raise InputError(
            "--glide-allow-known needs a run in which to look them up. Add --glide-compare=FILE."
        )
    number = secrets.randbelow(2**32) if seed == "random" else int(seed)
    return Config(
        choices=choices,
        profile=value("profile"),
        settings=replace(PROFILES[value("profile")], seed=number, budget=_count(choices, "budget")),
        checking=_checking(config.option, choices),
        report=report,
        compare=compare,
        stored=stored,
        stored_json=stored_json,
        allow_known=value("allow_known") == "True",
        store=choices.path("store", config) if _checking(config.option, choices) else None,
        workers=-1 if value("workers") == "-1" else _count(choices, "workers") or 1,
        replay=(int(replay[1] or 0), int(replay[2])) if replay else None,
        terminal=_terminal(config),
    )


def _count(choices: Choices, name: str) -> int | None:
    if (given := choices.value(name)) and not re.fullmatch("[1-9][0-9]{0,17}", given):
        raise InputError(f"--glide-{name} must be a whole number from 1 up, not {given!r}.")
    return int(given) if given else None


def _terminal(config: pytest.Config) -> Any:
    """A handle on the terminal that pytest's capture will not redirect. Local workers share it."""
    if not os.isatty(2) or os.environ.get("TERM") == "dumb":
        return None
    terminal = os.fdopen(os.dup(2), "w", errors="replace")
    config.add_cleanup(terminal.close)
    return terminal
