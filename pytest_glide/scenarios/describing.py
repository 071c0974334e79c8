"""Stable text for parameter values. Seeds, test ids and stored results all rest on it."""

import dis
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .names import default_name

MOST_NESTED = 12
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def tidy(value: Any) -> Any:
    """Make NumPy scalars plain, and drop the noise from 0.30000000000000004."""
    if isinstance(value, float | np.floating):
        return float(f"{float(str(value)):.14g}") + 0.0
    return value.item() if isinstance(value, np.generic) else value


def describe(value: Any, within: tuple[int, ...] = ()) -> str:
    """Text that is the same in every process. ``within`` holds the ids of the enclosing values."""
    if id(value) in within or len(within) > MOST_NESTED:
        return "..."
    part = partial(describe, within=(*within, id(value)))
    value = tidy(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{part(k)}: {part(v)}" for k, v in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(part, value))) + "}"
    if isinstance(value, tuple | list):
        text = ", ".join(map(part, value))
        return f"({text})" if len(value) <= 8 else f"<{len(value)} values {digest(text.encode())}>"
    if hasattr(value, "__array__") and not isinstance(value, type):
        array = np.asarray(value)
        if array.dtype == object or array.size <= 8:
            return part(array.tolist())
        return f"<{array.size} values {digest(array.tobytes())}>"
    if hasattr(value, "dist") and hasattr(value, "kwds"):
        return f"{value.dist.name}{part([*value.args, *value.kwds.items()])}"
    if isinstance(value, partial):
        keywords = [f"{name}={part(bound)}" for name, bound in sorted(value.keywords.items())]
        return f"{part(value.func)}({', '.join([*map(part, value.args), *keywords])})"
    if isinstance(value, ModuleType):
        return value.__name__
    name = default_name(value) if callable(value) else ADDRESS.sub("", repr(value))
    unsaid = _left_unsaid(value)
    return f"{name}#{digest(part(unsaid).encode())}" if unsaid else name


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]


def _left_unsaid(value: Any) -> Any:
    """What sets a value apart from others of the same name or repr."""
    if isinstance(value, FunctionType):
        return _captured(value) if "<" in value.__qualname__ else None
    if isinstance(value, MethodType):
        owner = value.__self__
        return [owner] if isinstance(owner, type) or _state(owner) else None
    if callable(value):
        return None if hasattr(value, "__name__") else _state(value)
    return _state(value) if ADDRESS.search(repr(value)) else None


def _state(value: Any) -> Any:
    # SciPy's families of distributions hold their own docstrings, which change with each release.
    if hasattr(value, "rvs") and hasattr(value, "shapes"):
        return None
    if hasattr(value, "__slots__"):
        return object.__getstate__(value)
    return {
        name: attribute
        for name, attribute in sorted(getattr(value, "__dict__", {}).items())
        if name != "__doc__" and not isinstance(getattr(type(value), name, None), cached_property)
    }


def _captured(function: FunctionType) -> list[Any]:
    """The values that a lambda or a nested function was made with, and a lambda's code."""
    captured = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            captured.append(cell.cell_contents)
    if function.__name__ == "<lambda>":
        return [_instructions(function.__code__), *captured]
    return [function.__qualname__, *captured] if captured else []


def _instructions(code: CodeType) -> str:
    """Code without its layout, its place in the file or the names of its variables."""
    steps = []
    for step in dis.get_instructions(code):
        operand = step.argval if step.opcode in (*dis.hasconst, *dis.hasname) else step.arg
        text = _instructions(operand) if isinstance(operand, CodeType) else describe(operand)
        steps.append(f"{step.opname} {text}")
    return "; ".join(steps)
