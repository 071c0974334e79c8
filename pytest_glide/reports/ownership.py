"""Which files in a report folder are ours.

A file is known by how it begins. That holds for a folder that was copied, checked out or written
by an earlier release, and it notices a file of the user's that has since taken one of our names.
"""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .stored import read_run

RESULTS = "results.json"
HELD_BACK = "results.new.json"
"""Where a run is stored while it may not replace the results that it is compared with."""
SET_ASIDE = ".results.previous.json"
"""Where results go when the run that replaces them stopped before its first test."""
STAND_INS = {"results.csv": "results.new.csv", "steps.csv": "steps.new.csv"}
"""Where a table goes while a spreadsheet holds the old one open, which Windows will not replace."""
PAGES = ("report.md", "report.html")

_RUN = rb'\{"format": \d+, "seed": \d+, "settings": \{"profile": '
_TITLE = rb"(Statistical checks|Coverage report)"
"""Earlier releases wrote the second."""
BEGINNINGS = {
    "report.md": rb"# " + _TITLE + rb"\s+\*\*.*\*\* Profile \S+, seed \d",
    "report.html": rb"(?s)\s*<!doctype html>.*<h1>" + _TITLE + rb'</h1>\s+<p class="banner',
    # A table that the user saved with to_csv begins alike, but it has the nested columns too.
    "results.csv": rb"test,estimator,scenario,correlation,level,(?!.*,parameters,).*,first_bad\b",
    "steps.csv": rb"test,estimator,role,scenario,correlation,level,step,(miscoverage|alarmed),",
    RESULTS: _RUN,
    HELD_BACK: _RUN,
    SET_ASIDE: _RUN,
}
BEGINNINGS |= {stand_in: BEGINNINGS[name] for name, stand_in in STAND_INS.items()}


def beginning(path: Path) -> bytes:
    """Empty unless it is a file that can be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(2**16)
    return b""


def is_ours(path: Path) -> bool:
    if re.match(BEGINNINGS[path.name], start := beginning(path)):
        return True
    with suppress(InputError):
        # A stored run that was committed may have been through a formatter.
        return bool(start and path.suffix == ".json" and read_run(path))
    return False


def foreign_files(folder: Path) -> list[str]:
    paths = [folder / name for name in BEGINNINGS]
    return [path.name for path in paths if os.path.lexists(path) and not is_ours(path)]


def refuse_foreign(folder: Path, names: list[str]) -> None:
    if names:
        raise InputError(
            f"Cannot write reports to {folder}: pytest-glide did not write its {', '.join(names)}, "
            f"and replaces only its own files. Move {'them' if names[1:] else 'it'}, or choose "
            f"another folder, such as {folder / 'glide'}."
        )


def require_usable(folder: Path) -> None:
    """Writing is tried in the nearest folder that exists, so that nothing is created."""
    nearest = next(path for path in [folder, *folder.parents] if os.path.lexists(path))
    # On Windows, tempfile takes a refusal for a clash of names and tries billions of others.
    probe = nearest / f".glide.{secrets.token_hex(8)}"
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write reports to {folder}: {error.strerror}. Choose another folder."
        ) from None
    refuse_foreign(folder, foreign_files(folder))
