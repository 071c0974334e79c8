"""A status line for slow checks, on the line below the terminal's cursor."""

import shutil
from threading import RLock
from time import monotonic
from typing import Any, TextIO

from tqdm import tqdm

QUIET_SECONDS = 3.0
REFRESH_SECONDS = 0.25
LINE = "{n:,} of about {total:,} replications, {remaining} left: {desc}"


class Progress:
    """It shows nothing in its first seconds, or if ``terminal`` is None."""

    def __init__(self, terminal: TextIO | None) -> None:
        self._terminal = terminal
        self._quiet_until = monotonic() + QUIET_SECONDS
        self._bar: Bar | None = None
        self.begin("")

    def begin(self, subject: str) -> None:
        """Start on the next study of the check."""
        self.close()
        self._subject = "".join(filter(str.isprintable, subject))
        self._started = monotonic()

    def tick(self, done: int, expected: int) -> float:
        """Show progress if it is time to. Returns the seconds since the study began."""
        now = monotonic()
        if self._terminal is not None and now >= self._quiet_until:
            self._bar = self._bar if self._bar is not None else self._new_bar(done, expected)
            self._bar.total = max(expected, done, 1)
            self._bar.update(done - self._bar.n)
        return now - self._started

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _new_bar(self, done: int, expected: int) -> "Bar":
        assert self._terminal is not None
        return Bar(
            desc=self._subject,
            initial=done,
            total=max(expected, done, 1),
            file=_LineBelow(self._terminal),
            bar_format=LINE,
            ncols=shutil.get_terminal_size().columns - 1,
            position=0,
            leave=False,
            mininterval=REFRESH_SECONDS,
            miniters=0,
            smoothing=0,
        )


class Bar(tqdm):  # type: ignore[type-arg]
    """With no thread and no semaphore of its own, since a method may fork."""

    monitor_interval = 0
    _lock: Any = RLock()


class _LineBelow:
    """pytest is in the middle of a line, to whose end tqdm alone would not return."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal

    def write(self, text: str) -> None:
        if text:
            # Step down, save the column, write, restore the column, and step up.
            self._terminal.write(f"\x1bD\x1b7{text}\x1b8\x1bM")

    def flush(self) -> None:
        self._terminal.flush()
