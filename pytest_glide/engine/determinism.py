"""Confirms that a method gives one answer for each listed outcome, so that one call is enough."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from ..errors import InputError
from ..methods.calling import Caller
from ..scenarios.span import Piece
from .answering import Method
from .consistency import comparable, overlap

RANDOM_NAMES = (
    {name for name in dir(np.random.Generator) if not name.startswith("_")}
    | {"default_rng", "rvs", "rng", "random_state", "rand", "randn", "randint", "gauss", "sample"}
) - {"beta", "f", "gamma", "power"}


@contextmanager
def names_in_calls() -> Iterator[set[str]]:
    """The global and attribute names in all the code that an estimator runs meanwhile."""
    names: set[str] = set()
    inside: set[FrameType] = set()
    package = str(Path(__file__).parent)

    def note(frame: FrameType, event: str, _: Any) -> None:
        caller, code = frame.f_back, frame.f_code
        if event == "call" and caller and not code.co_filename.startswith(package):  # noqa: SIM102
            if caller in inside or caller.f_code is Caller.call.__code__:
                inside.add(frame)
                names.update(code.co_names, code.co_varnames[: code.co_argcount])

    previous = sys.getprofile()
    sys.setprofile(note)
    try:
        yield names
    finally:
        sys.setprofile(previous)


def confirm_deterministic(method: Method, level: float, names: set[str], outcomes: int) -> None:
    """Only a method whose code mentions random numbers is made to answer everything twice."""
    caller = method.caller
    if not caller.arguments.random and names.isdisjoint(RANDOM_NAMES):
        return
    for start, stop in caller.datasets.pieces(0, outcomes):
        for batch in caller.batches(Piece(caller.datasets, start, stop)):
            first, second = ([comparable(method, [batch], level, k * outcomes)] for k in (1, 2))
            if not overlap(first, second, precision=0).all():
                raise InputError(
                    f"{caller.estimator.name} gives different answers for one outcome of "
                    f"{caller.datasets.scenario}, so one call each is not exact. List its random "
                    "numbers among the outcomes, or draw the datasets with Custom."
                )
