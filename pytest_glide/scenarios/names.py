"""What to call a function that its user did not name."""

from typing import Any


def default_name(function: Any) -> str:
    """A partial is named after what it wraps, and a callable object after its class."""
    if hasattr(function, "__name__"):
        return str(function.__name__)
    return default_name(function.func) if hasattr(function, "func") else type(function).__name__
