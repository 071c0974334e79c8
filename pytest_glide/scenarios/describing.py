"""Stable text for parameter values. Seeds, test ids and stored results all rest on it."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..names import default_name


def tidy(value: Any) -> Any:
    """Make NumPy scalars plain, and drop the noise from 0.30000000000000004."""
    if isinstance(value, float | np.floating):
        return float(f"{float(str(value)):.14g}") + 0.0
    return value.item() if isinstance(value, np.generic) else value


def describe(value: Any) -> str:
    """Text that is the same in every process."""
    value = tidy(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{describe(k)}: {describe(v)}" for k, v in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(describe, value))) + "}"
    if isinstance(value, tuple | list):
        text = ", ".join(map(describe, value))
        return f"({text})" if len(value) <= 8 else f"<{len(value)} values {digest(text.encode())}>"
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype == object or array.size <= 8:
            return describe(array.tolist())
        return f"<{array.size} values {digest(array.tobytes())}>"
    if hasattr(value, "dist") and hasattr(value, "kwds"):
        return f"{value.dist.name}{describe([*value.args, *value.kwds.items()])}"
    if callable(value):
        return default_name(value)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
