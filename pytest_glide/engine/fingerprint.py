"""What a method's answers may depend on, as far as that can be seen without calling it.

A fingerprint never shows two methods to be the same: only their answers do. It says whether a few
answers that agree are enough, or whether it takes many. So to see too much is safe.
"""

import dis
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, lru_cache, partial
from importlib.metadata import distributions
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from ..scenarios.digests import dataset_digest

MOST_VALUES = 20_000
LIBRARY_DEPTH = 3
"""How far into another library's objects to look, as for a learner's settings."""
OURS = str(Path(__file__).parent.parent)


class Fingerprint(NamedTuple):
    live: str
    """The installed packages, the code and values that the method reaches, and what it read."""
    files: dict[str, str]
    """The project's source files that were loaded, each with a digest."""

    def still_holds(self, live: str, root: Path) -> bool:
        unchanged = (_file_digest(root / name) == digest for name, digest in self.files.items())
        return live == self.live and all(unchanged)


@dataclass
class Observer:
    """Looks at methods before and after their first calls.

    What those calls change, such as a counter or a log, is state and not a setting.
    """

    subjects: Sequence[Any]
    _before: list[dict[str, str]] = field(default_factory=list)
    _files: dict[str, str] = field(default_factory=dict)
    _variables: dict[str, str | None] = field(default_factory=dict)

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._before = [_reachable(subject) for subject in self.subjects]
        kind: Any = type(os.environ)
        look_up = kind.__getitem__

        def noted(environment: Any, name: str) -> Any:
            if _reader_is_project():
                self._variables[name] = dict(environment._data).get(environment.encodekey(name))
            return look_up(environment, name)

        _listen_for_files()
        _WATCHERS.append(self)
        kind.__getitem__ = noted
        try:
            yield
        finally:
            kind.__getitem__ = look_up
            _WATCHERS.remove(self)

    def live(self, position: int) -> str:
        before, after = self._before[position], _reachable(self.subjects[position])
        steady = sorted(before.items() & after.items())
        read = {
            digest for path, digest in self._files.items() if _file_digest(Path(path)) == digest
        }
        return _digest(repr([_packages(), steady, sorted(read), sorted(self._variables.items())]))

    def opened(self, path: str) -> None:
        if path not in self._files:
            self._files[path] = ""  # Reading it here is noticed too.
            self._files[path] = _file_digest(Path(path))


def loaded_files(root: Path, with_script: bool = True) -> dict[str, str]:
    """By their paths from the root, so that another checkout of the project has the same."""
    script = None if with_script else sys.modules.get("__main__")
    modules = [module for module in list(sys.modules.values()) if module is not script]
    paths = (getattr(module, "__dict__", {}).get("__file__") for module in modules)
    ours = [Path(path) for path in paths if isinstance(path, str) and _is_project(path)]
    names = {path: path.relative_to(root) if path.is_relative_to(root) else path for path in ours}
    return {name.as_posix(): _file_digest(path) for path, name in names.items()}


def _reachable(subject: Any) -> dict[str, str]:
    """A digest of each function and value that it refers to, by the way there."""
    found: dict[str, str] = {}
    seen: dict[int, Any] = {}
    queue: list[tuple[str, Any, int]] = [("", subject, 0)]
    for way, value, depth in queue:
        if _is_data(value):
            found[way] = repr(value) if isinstance(value, Number) else dataset_digest(value)
        elif id(value) not in seen and depth <= LIBRARY_DEPTH and len(queue) < MOST_VALUES:
            seen[id(value)] = value
            found[way], parts, is_library = _opened_up(value)
            queue += [(f"{way}/{name}", part, depth + is_library) for name, part in parts.items()]
    return found


def _opened_up(value: Any) -> tuple[str, Mapping[Any, Any], bool]:
    """What a value is, what it holds, and whether that is another library's business."""
    if isinstance(value, FunctionType):
        return _function(value)
    if isinstance(value, partial):
        return "partial", dict(enumerate([value.func, *value.args])) | value.keywords, False
    if isinstance(value, MethodType):
        return "method", {"function": value.__func__, "self": value.__self__}, False
    if isinstance(value, staticmethod | classmethod | property):
        return "member", {"function": getattr(value, "fget", None) or value.__func__}, False  # type: ignore[union-attr]
    if isinstance(value, Mapping | list | tuple):
        return "container", value if isinstance(value, Mapping) else dict(enumerate(value)), False
    if isinstance(value, ModuleType | os.PathLike):
        return getattr(value, "__name__", "path"), {}, False
    kind = value if isinstance(value, type) else type(value)
    is_project = _is_project(getattr(sys.modules.get(kind.__module__), "__file__", None) or "<")
    is_project &= kind.__module__ != "builtins" and not kind.__module__.startswith("pytest_glide")
    name = f"{kind.__qualname__} {getattr(value, '__name__', '')}"
    if isinstance(value, type):
        members = {k: v for k, v in vars(value).items() if callable(v) or not k.startswith("_")}
        return name, members | {"bases": value.__bases__} if is_project else {}, False
    if is_dataclass(value):
        held = {each.name: getattr(value, each.name, None) for each in fields(value)}
        return name, held | {"class": kind}, False
    return name, {**getattr(value, "__dict__", {}), "class": kind}, not is_project


def _function(function: FunctionType) -> tuple[str, Mapping[Any, Any], bool]:
    code = function.__code__
    parts: dict[Any, Any] = dict(enumerate(function.__defaults__ or ()))
    parts |= function.__kwdefaults__ or {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            parts[name] = cell.cell_contents
    if not _is_project(code.co_filename) or code.co_filename.startswith(OURS):
        return f"{function.__module__}.{function.__qualname__}", parts, True
    names = sorted({name for each in _nested(code) for name in each.co_names})
    instructions = (step for each in _nested(code) for step in dis.get_instructions(each))
    loaded = sorted({step.argval for step in instructions if step.opname == "LOAD_GLOBAL"})
    parts |= {name: function.__globals__[name] for name in loaded if name in function.__globals__}
    for module in [part for part in parts.values() if isinstance(part, ModuleType)]:
        if _is_project(vars(module).get("__file__") or sysconfig.get_path("stdlib")):
            parts |= {(module.__name__, n): vars(module)[n] for n in names if n in vars(module)}
    # The code as it was loaded, which in a notebook is not what any file holds.
    constants = [c for each in _nested(code) for c in each.co_consts if not isinstance(c, CodeType)]
    steps = [(each.co_code, each.co_names) for each in _nested(code)]
    exactly = [dataset_digest(c) if isinstance(c, frozenset) else repr(c) for c in constants]
    return _digest(repr([steps, exactly])), parts, False


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_data(value: Any, depth: int = 0) -> bool:
    if type(value) in (list, tuple, set, frozenset, dict):
        items = value.values() if isinstance(value, dict) else value
        return depth < 10 and all(_is_data(item, depth + 1) for item in items)
    is_array = hasattr(type(value), "__array__") or hasattr(type(value), "tocoo")
    return is_array or value is None or isinstance(value, str | bytes | Number)


@cache
def _is_project(path: str) -> bool:
    """Whatever was not installed, which includes a notebook's cells."""
    installed = {"site-packages", "dist-packages"} & set(Path(path).parts)
    return not (installed or path.startswith((sysconfig.get_path("stdlib"), "<frozen")))


def _reader_is_project() -> bool:
    """Whether the code that asked the standard library for something is the user's."""
    frame: Any = sys._getframe(2)
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _PASSING_ON:
        frame = frame.f_back
    return bool(frame) and _is_project(frame.f_code.co_filename)


_PASSING_ON = ("os", "collections", "_collections_abc")
_WATCHERS: list[Observer] = []


@cache
def _listen_for_files() -> None:
    """An audit hook cannot be removed, so there is one, which is idle unless somebody watches."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _WATCHERS and event == "open" and isinstance(arguments[0], str | os.PathLike):
            path, _, flags = os.path.abspath(arguments[0]), *arguments[1:]
            is_code = path.endswith((".py", ".pyc")) or path.startswith(("/proc/", "/sys/"))
            if not (is_code or flags & os.O_WRONLY) and _is_project(path) and os.path.isfile(path):
                for watcher in _WATCHERS:
                    watcher.opened(path)

    sys.addaudithook(hook)


def _packages() -> str:
    """Installing a package changes the time of its folder."""
    return _packages_in(tuple((path, os.stat(path).st_mtime_ns) for path in _package_folders()))


def _package_folders() -> Iterator[str]:
    return (path for path in sys.path if os.path.isdir(path) and _holds_packages(path))


def _holds_packages(folder: str) -> bool:
    return not _is_project(folder) or any(Path(folder).glob("*.dist-info"))


@lru_cache(maxsize=4)
def _packages_in(folders: tuple[tuple[str, int], ...]) -> str:
    """With the digests of their files, since a project's own package often keeps its version."""
    found = []
    for package in distributions(path=[folder for folder, _ in folders]):
        lines = (package.read_text("RECORD") or package.version or "").splitlines()
        kept = (line for line in lines if not line.startswith("..") and ".pyc," not in line)
        found.append(_digest("\n".join(line for line in kept if ".dist-info/direct" not in line)))
    return _digest(repr([sys.version_info[:3], sorted(set(found))]))


def _file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
