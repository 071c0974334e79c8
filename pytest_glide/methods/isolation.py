"""Keeps a method's side effects away from other checks and from the log."""

import io
import logging
import os
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ..scenarios.seeding import global_generators_restored

ALLOCATOR_HINT = 30 * 2**20
"""Once it has freed a block this large, glibc reuses smaller ones instead of returning them to the
system. That saves about a third of a simulation's time, which would go to page faults."""

_TURN, _THREAD = threading.Lock(), threading.local()


@dataclass(frozen=True)
class Heard:
    """How often a method printed and warned, and the first of each."""

    times: Counter[str] = field(default_factory=Counter)
    first: dict[str, str] = field(default_factory=dict)

    def __add__(self, later: "Heard") -> "Heard":
        return Heard(self.times + later.times, later.first | self.first)

    def __str__(self) -> str:
        return " ".join(
            f"It {verb} {times:,} times, first: {self.first[verb]!r}."
            for verb, times in self.times.items()
        )

    def note(self, verb: str, text: str) -> None:
        if text.strip():
            self.times[verb] += 1
            self.first.setdefault(verb, text.strip()[:200])


class _Sink(io.BufferedIOBase):
    """Stands for a standard stream. What a subprocess writes to it is dropped unheard."""

    def __init__(self, heard: Heard) -> None:
        self._heard = heard

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        self._heard.note("printed", bytes(data).decode(errors="replace"))
        return len(data)

    def fileno(self) -> int:
        return _null_device()

    def close(self) -> None:
        """A logging handler may go on using the stream that it was made with."""


def breakages() -> tuple[type[BaseException], ...]:
    """What breaks a replication. A method must not be able to skip its own check."""
    pytest = sys.modules.get("pytest")
    outcomes = (pytest.skip.Exception, pytest.xfail.Exception) if pytest else ()
    return Exception, SystemExit, *outcomes


@contextmanager
def reproducible() -> Iterator[None]:
    """Seeds, BLAS and the standard streams belong to a whole process, so threads take turns."""
    if getattr(_THREAD, "has_turn", False):
        yield
        return
    with (
        _TURN,
        global_generators_restored(),
        np.errstate(divide="warn", over="warn", invalid="warn", under="ignore"),
        # BLAS threads slow workers down, and their number changes the last bits of a product.
        _thread_pools(len(sys.modules)).limit(limits=1),
    ):
        _THREAD.has_turn = True
        try:
            yield
        finally:
            _THREAD.has_turn = False


@contextmanager
def silenced() -> Iterator[Heard]:
    """For use within ``reproducible``. A warning is no error here, even under ``-W error``."""
    heard, disabled = Heard(), logging.root.manager.disable
    sink: Any = _Sink(heard)
    stream = io.TextIOWrapper(sink, "utf-8", "backslashreplace", write_through=True)

    def warn(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        heard.note("warned", f"{category.__name__}: {message}")

    with warnings.catch_warnings(action="always"), redirect_stdout(stream), redirect_stderr(stream):
        warnings.showwarning = warn
        logging.disable()
        try:
            yield heard
        finally:
            logging.disable(disabled)


@cache
def keep_freed_memory() -> None:
    np.empty(ALLOCATOR_HINT, np.uint8)


@cache
def _null_device() -> int:
    return os.open(os.devnull, os.O_WRONLY)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the libraries is slow, and only an import can add one."""
    return ThreadpoolController()
