"""The code and the values that a method refers to, as they now stand in memory."""

import dis
import logging
import os
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import lru_cache, partial
from importlib.util import resolve_name
from numbers import Number
from pathlib import Path
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

from ..scenarios.digests import dataset_digest
from .inputs import file_digest, is_project, text_digest

MOST_VALUES = 20_000
LIBRARY_DEPTH = 6
"""How far into another library's objects to look, as for a learner's settings in a pipeline."""
UNREADABLE = "unreadable"
OURS = str(Path(__file__).parent.parent)


class Contents(NamedTuple):
    what: str
    parts: Mapping[Any, Any] = {}
    is_library: bool = False


class Code(NamedTuple):
    """What a function's code, with that of the functions inside it, does and mentions."""

    digest: str
    names: list[str]
    globals: list[str]
    imports: list[str]
    texts: list[str]


def reachable(subject: Any, root: Path) -> dict[str, str]:
    """A digest of each function and value that it refers to, by the way there."""
    found: dict[str, str] = {}
    seen: dict[int, tuple[str, Any]] = {}
    queue: list[tuple[str, Any, int]] = [("", subject, 0)]
    for way, value, depth in queue:
        if isinstance(value, str | os.PathLike):
            found[way] = _text_or_file(str(value), root)
        elif _is_data(value):
            found[way] = _data_digest(value)
        elif id(value) in seen:
            found[way] = f"as {seen[id(value)][0]}"
        elif depth <= LIBRARY_DEPTH and len(queue) < MOST_VALUES:
            seen[id(value)] = way, value
            found[way], parts, is_library = _contents(value)
            is_own_function = isinstance(value, FunctionType) and not is_library
            below = 0 if is_own_function else depth + is_library
            queue += [(f"{way}/{name}", part, below) for name, part in list(parts.items())]
    return found


def _text_or_file(text: str, root: Path) -> str:
    """A file counts by what it holds, since compiled code may read it unseen."""
    if os.path.isfile(text):
        return file_digest(text)
    return text_digest(text.replace(str(root), ""))


def _data_digest(value: Any) -> str:
    try:
        return repr(value) if isinstance(value, Number) else dataset_digest(value)
    except Exception:
        # Such as a tensor on a GPU, which refuses to become an array.
        return UNREADABLE


def _is_data(value: Any, depth: int = 0) -> bool:
    """A dict is not: one entry may be a counter, and the next a setting."""
    if type(value) in (list, tuple, set, frozenset):
        return depth < 10 and all(_is_data(item, depth + 1) for item in value)
    is_array = hasattr(type(value), "__array__") or hasattr(type(value), "tocoo")
    return is_array or value is None or isinstance(value, str | bytes | Number)


def _contents(value: Any) -> Contents:
    if isinstance(value, FunctionType):
        return _function(value)
    if isinstance(value, partial):
        return Contents("partial", dict(enumerate([value.func, *value.args])) | value.keywords)
    if isinstance(value, MethodType):
        return Contents("method", {"function": value.__func__, "self": value.__self__})
    if isinstance(value, staticmethod | classmethod):
        return Contents("member", {"function": value.__func__})
    if isinstance(value, property):
        return Contents("member", {"function": value.fget})
    if isinstance(value, BuiltinFunctionType) and not isinstance(value.__self__, ModuleType):
        return Contents(value.__name__, {"self": value.__self__})
    if isinstance(value, ModuleType):
        return Contents(value.__name__)
    if isinstance(value, logging.Logger) or value is os.environ:
        # These lead to all that is going on in the process.
        return Contents("the process")
    if isinstance(value, dict | MappingProxyType):
        return Contents("mapping", value)
    if isinstance(value, list | tuple | deque):
        return Contents("sequence", dict(enumerate(value)))
    return _class(value) if isinstance(value, type) else _instance(value)


def _class(kind: type) -> Contents:
    if not _is_own_class(kind):
        return Contents(f"{kind.__module__}.{kind.__qualname__}")
    members = {k: v for k, v in vars(kind).items() if callable(v) or not k.startswith("__")}
    return Contents(kind.__qualname__, members | {"bases": kind.__bases__})


def _instance(value: Any) -> Contents:
    kind, held = type(value), dict(getattr(value, "__dict__", {}))
    is_library = not _is_own_class(kind)
    if is_library and "__wrapped__" in held:
        # A cache or a compiler, whose own workings differ from process to process.
        return Contents(kind.__qualname__, {"wrapped": held["__wrapped__"]})
    if is_library and is_dataclass(value):
        # Its other attributes are caches, as in a scenario.
        held = {each.name: getattr(value, each.name, None) for each in fields(value)}
    for base in kind.__mro__:
        slots = vars(base).items() if "__slots__" in vars(base) else ()
        held |= {n: getattr(value, n, None) for n, s in slots if type(s) is MemberDescriptorType}
    name = value.__name__ if _is_named(value) else ""
    return Contents(name, held | {"class": kind}, is_library)


def _is_named(value: Any) -> bool:
    """Such as a ufunc. An object that makes up its attributes is not asked."""
    return not hasattr(type(value), "__getattr__") and hasattr(value, "__name__")


def _is_own_class(kind: type) -> bool:
    package = kind.__module__.partition(".")[0]
    if package == "pytest_glide" or package in sys.stdlib_module_names:
        return False
    # One that was defined in a notebook has no file.
    return is_project(getattr(sys.modules.get(kind.__module__), "__file__", None) or "<cell>")


def _function(function: FunctionType) -> Contents:
    parts: dict[Any, Any] = dict(enumerate(function.__defaults__ or ()))
    parts |= function.__kwdefaults__ or {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            parts[name] = cell.cell_contents
    source = function.__code__.co_filename
    if not is_project(source) or source.startswith(OURS):
        return Contents(f"{function.__module__}.{function.__qualname__}", parts, is_library=True)
    code, namespace = _code(function.__code__), function.__globals__
    parts |= {f".{name}": value for name, value in vars(function).items()}
    parts |= {name: namespace[name] for name in code.globals if name in namespace}
    parts |= {repr(text): text for text in code.texts if os.path.isfile(text)}
    modules = [part for part in parts.values() if isinstance(part, ModuleType)]
    modules += _imported(code, namespace.get("__package__"))
    return Contents(code.digest, parts | _attributes(modules, code.names))


def _imported(code: Code, package: str | None) -> list[ModuleType]:
    """The modules that a function imports when it is called."""
    names = []
    for name in code.imports:
        with suppress(ImportError):
            names.append(resolve_name(name, package))
    return [sys.modules[name] for name in names if name in sys.modules]


def _attributes(modules: list[ModuleType], names: list[str]) -> dict[str, Any]:
    """What those names mean in the project's modules, as in ``library.settings.TRIM``."""
    found: dict[str, Any] = {}
    for module in modules:
        namespace = vars(module)
        if "__file__" in namespace and is_project(namespace["__file__"] or ""):
            named = {f"{module.__name__}.{n}": namespace[n] for n in names if n in namespace}
            found |= named
            modules += [m for m in named.values() if type(m) is ModuleType and m not in modules]
    return found


@lru_cache(maxsize=4096)
def _code(code: CodeType) -> Code:
    """As it was loaded, which in a notebook is not what any file holds."""
    nested = list(_nested(code))
    steps = [step for each in nested for step in dis.get_instructions(each)]
    constants = [c for each in nested for c in each.co_consts if not isinstance(c, CodeType)]
    exactly = [dataset_digest(c) if isinstance(c, frozenset) else repr(c) for c in constants]
    return Code(
        digest=text_digest(repr([[(each.co_code, each.co_names) for each in nested], exactly])),
        names=sorted({name for each in nested for name in each.co_names}),
        globals=sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"}),
        imports=[
            # The number of leading dots is loaded two steps before.
            "." * (dots.argval if isinstance(dots.argval, int) else 0) + step.argval
            for dots, step in zip(steps, steps[2:], strict=False)
            if step.opname == "IMPORT_NAME"
        ],
        texts=[constant for constant in constants if isinstance(constant, str)],
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
