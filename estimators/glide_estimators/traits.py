"""Attributes by which a simulation harness can tell how to call a function."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


def vectorized(function: Function) -> Function:
    """Say that leading axes of the arguments may hold separate datasets."""
    vars(function)["vectorized"] = True
    return function


def independent_draws(function: Function) -> Function:
    """Say that each dataset of a batch gets random numbers of its own."""
    vars(function)["independent_draws"] = True
    return function
