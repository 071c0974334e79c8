"""Command-line options and their ini twins."""

import json
import os
import re
import secrets
from argparse import Namespace
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import pytest

from ..checks.settings import PROFILES, Settings
from ..errors import InputError, one_of

if TYPE_CHECKING:
    from ..checks.comparison import StoredRun
    from ..reports.run import Run

OPTIONS = {
    "profile": ("NAME", "ci", "ci (the default), nightly or published"),
    "seed": ("N|random", "0", "the seed of every dataset (default: 0)"),
    "report": ("DIR", "glide-report", "where reports go (default: glide-report; empty for none)"),
    "compare": ("FILE", "", "fail the tests that are worse than in this results.json"),
    "replay": ("[STUDY:]N", "", "run replication N alone, so that --pdb stops in the estimator"),
}

ONLY_LOOKING = (
    *("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test"),
    *("cacheshow", "markers", "help", "version"),
)
"""pytest's options under which no test is run."""


@dataclass(frozen=True)
class Config:
    profile: str
    settings: Settings
    checking: bool
    """False for a replay, and where no test is run."""
    report: Path | None
    compare: Path | None
    stored: "Run | None"
    """The run to compare with. Only the controller reads its file."""
    stored_cells: str
    replay: tuple[int, int] | None
    terminal: TextIO | None

    @cached_property
    def stored_run(self) -> "StoredRun | None":
        from ..checks.comparison import StoredRun
        from ..reports.stored import decode_cells

        return StoredRun(decode_cells(json.loads(self.stored_cells))) if self.compare else None

    @property
    def for_workers(self) -> dict[str, str]:
        return {"seed": str(self.settings.seed), "stored_cells": self.stored_cells}


CONFIG = pytest.StashKey[Config]()


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("glide", "coverage of confidence intervals")
    for name, (metavar, default, text) in OPTIONS.items():
        group.addoption(f"--glide-{name}", metavar=metavar, help=text)
        parser.addini(f"glide_{name}", text, default=default)


def read_config(config: pytest.Config) -> Config:
    try:
        return _read(config, getattr(config, "workerinput", {}).get("glide"))
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def paths(config: pytest.Config, options: Namespace) -> tuple[Path | None, Path | None]:
    """The report folder and the run to compare with."""

    def path(name: str) -> Path | None:
        from_ini = getattr(options, f"glide_{name}") is None
        base = config.rootpath if from_ini else config.invocation_params.dir
        value = _value(config, options, name)
        return base / os.path.expanduser(value) if value else None

    return (path("report"), path("compare")) if _checking(config, options) else (None, None)


def shown(path: Path, here: Path) -> Path:
    return path.relative_to(here) if path.is_relative_to(here) else path


def _value(config: pytest.Config, options: Namespace, name: str) -> str:
    given = getattr(options, f"glide_{name}")
    return str(config.getini(f"glide_{name}") if given is None else given).strip()


def _checking(config: pytest.Config, options: Namespace) -> bool:
    looking = any(getattr(options, name, None) for name in ONLY_LOOKING)
    return not (looking or _value(config, options, "replay"))


def _read(config: pytest.Config, from_controller: dict[str, str] | None) -> Config:
    value = partial(_value, config, config.option)
    one_of("--glide-profile", value("profile"), PROFILES)
    seed = from_controller["seed"] if from_controller else value("seed")
    if not re.fullmatch("random|[0-9]{1,38}", seed):
        raise InputError(f"--glide-seed must be a whole number from 0 up, or random, not {seed!r}.")
    replay = re.fullmatch("(?:([0-9]{1,8}):)?([0-9]{1,8})", value("replay"))
    if value("replay") and not replay:
        raise InputError(
            f"--glide-replay must be a replication's number, not {value('replay')!r}. "
            "A failure prints the command to use."
        )
    report, compare = paths(config, config.option)
    chosen = report and not from_controller and value("report") != OPTIONS["report"][1]
    if report and chosen and any(map(os.path.isfile, [report, *report.parents])):
        raise InputError(
            f"Cannot write reports to {report}: a file is in the way. Choose another folder."
        )
    stored, stored_cells = None, from_controller["stored_cells"] if from_controller else ""
    if compare and not from_controller:
        from ..reports.stored import encode_cells, read_run

        stored = read_run(compare)
        if stored.stopped and not stored.cells:
            raise InputError(f"{compare} has no results to compare with. {stored.stopped}")
        stored_cells = json.dumps(encode_cells(stored.tested))
    number = secrets.randbelow(2**32) if seed == "random" else int(seed)
    return Config(
        profile=value("profile"),
        settings=replace(PROFILES[value("profile")], seed=number),
        checking=_checking(config, config.option),
        report=report,
        compare=compare,
        stored=stored,
        stored_cells=stored_cells,
        replay=(int(replay[1] or 0), int(replay[2])) if replay else None,
        terminal=_terminal(config),
    )


def _terminal(config: pytest.Config) -> Any:
    """A handle on the terminal that pytest's capture will not redirect. Local workers share it."""
    if not os.isatty(2) or os.environ.get("TERM") == "dumb":
        return None
    terminal = os.fdopen(os.dup(2), "w", errors="replace")
    config.add_cleanup(terminal.close)
    return terminal
