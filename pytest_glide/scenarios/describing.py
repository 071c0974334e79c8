"""Stable text for parameter values. Seeds, test ids and stored results all rest on it.

It says only what a user can see. A function is described by its name, and an object that has no
``repr`` of its own by its class, so two values may share a description.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from .names import default_name

MOST_NESTED = 12
MOST_SPELT_OUT = 8
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def tidy(value: Any) -> Any:
    """Make NumPy scalars plain, and drop the noise from 0.30000000000000004."""
    if isinstance(value, float | np.floating):
        return float(f"{float(str(value)):.14g}") + 0.0
    return value.item() if isinstance(value, np.generic) else value


def describe(value: Any) -> str:
    """Text that is the same in every process."""
    return _Describer(by_value=False).text(value)


def describe_by_value(value: Any) -> str:
    """A description that is the same for 1 and 1.0, and for a dict in any order."""
    return _Describer(by_value=True).text(value)


def same_value(first: Any, second: Any) -> bool:
    """Whether they are described alike, and the parts that are only named are the same objects."""
    ours, theirs = _Describer(by_value=True), _Describer(by_value=True)
    return ours.text(first) == theirs.text(second) and ours.only_named == theirs.only_named


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]


@dataclass
class _Describer:
    by_value: bool
    only_named: list[object] = field(default_factory=list)
    """The functions and objects met so far, whose text does not say what they hold."""

    def text(self, value: Any, within: tuple[int, ...] = ()) -> str:
        """``within`` holds the ids of the enclosing values."""
        if id(value) in within or len(within) > MOST_NESTED:
            return "..."
        value = tidy(value)
        if self.by_value and isinstance(value, float) and value.is_integer():
            return repr(int(value))
        if type(value) in (str, int, float):
            return repr(value)
        part = partial(self.text, within=(*within, id(value)))
        if isinstance(value, Mapping):
            keys = sorted(value, key=describe_by_value) if self.by_value else value
            return "{" + ", ".join(f"{part(key)}: {part(value[key])}" for key in keys) + "}"
        if isinstance(value, set | frozenset):
            return "{" + ", ".join(sorted(map(part, value))) + "}"
        if isinstance(value, tuple | list):
            text = ", ".join(map(part, value))
            is_short = len(value) <= MOST_SPELT_OUT
            return f"({text})" if is_short else f"<{len(value)} values {digest(text.encode())}>"
        if hasattr(value, "__array__") and not isinstance(value, type):
            array = np.asarray(value)
            if array.dtype == object or array.size <= MOST_SPELT_OUT:
                return part(array.tolist())
            if self.by_value and array.dtype.kind in "iuf":
                array = array.astype(float)
            return f"<{array.size} values {digest(array.tobytes())}>"
        if hasattr(value, "dist") and hasattr(value, "kwds"):
            return f"{value.dist.name}{part([*value.args, *value.kwds.items()])}"
        if isinstance(value, partial):
            keywords = [f"{name}={part(bound)}" for name, bound in sorted(value.keywords.items())]
            return f"{part(value.func)}({', '.join([*map(part, value.args), *keywords])})"
        if isinstance(value, ModuleType):
            return value.__name__
        if callable(value):
            self.only_named.append(value)
            return default_name(value)
        text, addresses = ADDRESS.subn("", repr(value))
        if addresses:
            self.only_named.append(value)
        return text
