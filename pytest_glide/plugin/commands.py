"""The shell commands that rerun a failure."""

import shlex
from dataclasses import replace

import pytest

from ..cells import Cell
from .options import CONFIG, shown


def with_commands(cell: Cell, item: pytest.Item) -> Cell:
    config, here = item.config.stash[CONFIG], item.config.invocation_params.dir
    test = f"{shown(item.path, here)}::{item.nodeid.partition('::')[2]}"
    words = ["pytest", test, f"--glide-seed={config.settings.seed}"]
    if {config.profile, item.config.getini("glide_profile")} != {"ci"}:
        words.append(f"--glide-profile={config.profile}")
    # Comparing again also keeps the rerun from replacing the stored results.
    compare = [f"--glide-compare={shown(config.compare, here)}"] if config.compare else []
    which = f"{cell.study}:{cell.first_bad}" if cell.study else cell.first_bad
    replay = shlex.join([*words, f"--glide-replay={which}"]) if cell.first_bad >= 0 else ""
    return replace(cell, reproduce=shlex.join([*words, *compare]), replay=replay)
