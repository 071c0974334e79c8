"""What a method takes from outside its process: files, environment variables and packages."""

import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

STANDARD_LIBRARY = sysconfig.get_path("stdlib"), "<frozen"
INSTALLATION_RECORDS = ".pyc,", ".pth,", "__editable__", ".dist-info/direct_url"
"""The files of a package that depend on where it was installed."""


@dataclass(eq=False)
class Reads:
    """The paths of the files, and the names of the environment variables, that calls have used."""

    opened: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)

    @property
    def files(self) -> set[str]:
        """A file that the method writes, or that is gone again, is scratch work."""
        return {path for path in self.opened - self.written if os.path.isfile(path)}


_LISTENERS: list[Reads] = []
_ENVIRONMENT: Any = type(os.environ)
_LOOK_UP, _KEYS = _ENVIRONMENT.__getitem__, _ENVIRONMENT.keys
_COPIERS: set[tuple[object, int]] = set()
"""The places in any code that take the whole environment, as ``{**os.environ}`` does."""
_FIRST_SEEN: dict[tuple[str, int], tuple[object, str]] = {}


@contextmanager
def noting(reads: Reads) -> Iterator[Reads]:
    """Add to ``reads`` what this process reads meanwhile."""
    _listen_for_files()
    _LISTENERS.append(reads)
    _ENVIRONMENT.__getitem__, _ENVIRONMENT.keys = _noted_look_up, _noted_keys
    try:
        yield reads
    finally:
        _LISTENERS.remove(reads)
        if not _LISTENERS:
            _ENVIRONMENT.__getitem__, _ENVIRONMENT.keys = _LOOK_UP, _KEYS


def is_noting() -> bool:
    return bool(_LISTENERS)


def note(elsewhere: Reads) -> None:
    """What a worker has read counts as read here."""
    for reads in _LISTENERS:
        reads.opened |= elsewhere.opened
        reads.written |= elsewhere.written
        reads.variables |= elsewhere.variables


@cache
def is_project(path: str) -> bool:
    """Whatever was not installed, which includes a notebook's cells."""
    installed = {"site-packages", "dist-packages"} & set(Path(path).parts)
    return not (installed or path.startswith((*STANDARD_LIBRARY, sysconfig.get_path("scripts"))))


def loaded_sources() -> dict[str, object]:
    """The project's loaded files, each with its module's spec, which is new after a reload."""
    namespaces = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    return {
        path: names.get("__spec__")
        for names in namespaces
        if isinstance(path := names.get("__file__"), str) and is_project(path)
    }


def file_state(path: str, spec: object = None) -> str:
    return _since_first_seen(path, spec, file_digest(path))


def variable_state(name: str) -> str:
    """A digest, since the value may be a secret."""
    try:
        return text_digest(_LOOK_UP(os.environ, name))
    except KeyError:
        return ""


def packages_state() -> str:
    folders = [path for path in sys.path if os.path.isdir(path) and _holds_packages(path)]
    # Installing a package changes the time of its folder.
    installed = _packages_in(tuple((path, os.stat(path).st_mtime_ns) for path in folders))
    return _since_first_seen("packages", None, installed)


def file_digest(path: str | os.PathLike[str]) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return ""


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def _since_first_seen(name: str, spec: object, digest: str) -> str:
    """After a change on disk, this process may still run the old, so it is like no fresh one."""
    _, first = _FIRST_SEEN.setdefault((name, id(spec)), (spec, digest))
    return digest if digest == first else f"{first}, then {digest}"


def _noted_keys(environment: Any) -> Any:
    frame = sys._getframe(1)
    _COPIERS.add((frame.f_code, frame.f_lasti))
    return _KEYS(environment)


def _noted_look_up(environment: Any, name: str) -> Any:
    frame: Any = sys._getframe(1)
    is_by_name = (frame.f_code, frame.f_lasti) not in _COPIERS
    while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc"):
        is_by_name &= frame.f_code.co_name in ("get", "getenv", "__contains__")
        frame = frame.f_back
    # A library that copies the whole environment is only passing it on.
    reader, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    if is_project(reader) or (is_by_name and not is_standard):
        for reads in _LISTENERS:
            reads.variables.add(os.fsdecode(name))
    return _LOOK_UP(environment, name)


@cache
def _listen_for_files() -> None:
    """An audit hook cannot be removed, so there is one, which is idle unless somebody listens."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _LISTENERS and event == "open":
            path, _, flags = arguments
            _note_file(path, is_written=bool(flags & (os.O_WRONLY | os.O_CREAT)))
        elif _LISTENERS and event == "subprocess.Popen":
            # Such as the script in ["Rscript", "fit.R"].
            for word in arguments[1] or ():
                _note_file(word, is_written=False)

    sys.addaudithook(hook)


def _note_file(name: object, is_written: bool) -> None:
    if not isinstance(name, str | bytes | os.PathLike):
        return
    path = os.path.abspath(os.fsdecode(name))
    is_of_the_system = "__pycache__" in path or path.startswith(("/proc/", "/sys/"))
    if is_project(path) and not is_of_the_system:
        for reads in _LISTENERS:
            (reads.written if is_written else reads.opened).add(path)


def _holds_packages(folder: str) -> bool:
    return not is_project(folder) or any(Path(folder).glob("*.dist-info"))


@lru_cache(maxsize=4)
def _packages_in(folders: tuple[tuple[str, int], ...]) -> str:
    """With the digests of their files, since a project's own package often keeps its version."""
    found = set()
    for package in distributions(path=[folder for folder, _ in folders]):
        lines = (package.read_text("RECORD") or package.version or "").splitlines()
        kept = [
            line
            for line in lines
            if not line.startswith("..") and not any(each in line for each in INSTALLATION_RECORDS)
        ]
        found.add(text_digest("\n".join(kept)))
    return text_digest(repr([sys.version_info[:3], sorted(found)]))
