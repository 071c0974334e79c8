"""The shell commands that rerun a failure."""

import shlex
import sys

import pytest

from ..cells import Cell
from ..reports.run import encodable
from .options import CONFIG, shown


def with_commands(cell: Cell, item: pytest.Item) -> Cell:
    config, here = item.config.stash[CONFIG], item.config.invocation_params.dir
    test = f"{shown(item.path, here)}::{item.nodeid.partition('::')[2]}"
    words = ["pytest", test, f"--glide-seed={config.settings.seed}"]
    if {config.profile, config.choices.ini["glide_profile"]} != {"ci"}:
        words.append(f"--glide-profile={config.profile}")
    compare = [f"--glide-compare={shown(config.compare, here)}"] if config.compare else []
    which = f"{cell.study}:{cell.first_bad}" if cell.study else cell.first_bad
    replay = command([*words, f"--glide-replay={which}"]) if cell.first_bad >= 0 else ""
    # One test's rerun must not replace the whole run's reports, wherever the ini file puts them.
    reproduce = command([*words, *compare, "--glide-report="])
    # xdist cannot send a failure's message unless it can encode it.
    return encodable(cell.replace(reproduce=reproduce, replay=replay))


def command(words: list[str]) -> str:
    if sys.platform == "win32":
        import mslex

        return mslex.join(words)
    return shlex.join(words)
