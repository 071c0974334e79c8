"""Keeps an estimator's side effects away from other checks and from the log."""

import io
import logging
import random
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

ALLOCATOR_HINT = 30 * 2**20
"""Once it has freed a block this large, glibc reuses smaller ones instead of returning them to the
system. That saves about a third of a simulation's time, which would go to page faults."""


class Noise(io.TextIOBase):
    """Counts what is printed and warned, and keeps the first of each."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._times: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def write(self, text: str) -> int:
        if text.strip():
            self._heard("printed", text)
        return len(text)

    def warn(self, message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        self._heard("warned", f"{category.__name__}: {message}")

    def summary(self) -> str:
        return " ".join(
            f"It {verb} {times:,} times, first: {self._first[verb]!r}."
            for verb, times in self._times.items()
        )

    def _heard(self, verb: str, text: str) -> None:
        self._times[verb] += 1
        self._first.setdefault(verb, text.strip()[:200])


def seed_global_generators(seed: int) -> None:
    np.random.seed(seed)
    random.seed(seed)


@contextmanager
def global_generators_restored() -> Iterator[None]:
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


@contextmanager
def reproducible() -> Iterator[None]:
    """Threads slow xdist workers down, and their number changes the last bits of a product."""
    np.empty(ALLOCATOR_HINT, np.uint8)
    with (
        global_generators_restored(),
        np.errstate(divide="warn", over="warn", invalid="warn", under="ignore"),
        _thread_pools(len(sys.modules)).limit(limits=1),
    ):
        yield


@contextmanager
def silenced() -> Iterator[Noise]:
    """A warning is never an error here, so ``-W error`` cannot change a verdict."""
    noise, disabled = Noise(), logging.root.manager.disable
    with warnings.catch_warnings(action="always"), redirect_stdout(noise), redirect_stderr(noise):
        warnings.showwarning = noise.warn
        logging.disable()
        try:
            yield noise
        finally:
            logging.disable(disabled)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the libraries is slow, and only an import can add one."""
    return ThreadpoolController()
