"""A status line for slow checks, on the line below the terminal's cursor."""

import shutil
from time import monotonic
from typing import TextIO

QUIET_SECONDS = 3.0
REFRESH_SECONDS = 0.25


class Progress:
    def __init__(self, terminal: TextIO | None) -> None:
        self._terminal = terminal
        self._due = monotonic() + QUIET_SECONDS
        self._shown = False
        self.begin("")

    def begin(self, subject: str) -> None:
        """Start on the next study of the check."""
        self._subject = "".join(filter(str.isprintable, subject))
        self._started = monotonic()

    def tick(self, done: int, expected: int) -> float:
        """Show progress if it is time to. Returns the seconds since the study began."""
        now = monotonic()
        if now >= self._due:
            self._due, self._shown = now + REFRESH_SECONDS, True
            left = (now - self._started) * (expected - done) / max(done, 1)
            wait = f"{left:.0f} s" if left < 120 else f"{left / 60:,.0f} min"
            self._show(f"{done:,} of about {expected:,} replications, {wait} left: {self._subject}")
        return now - self._started

    def close(self) -> None:
        if self._shown:
            self._show("")

    def _show(self, text: str) -> None:
        if self._terminal is not None:
            # Step down, save the column, rewrite that line, and return to pytest's own line.
            line = text[: shutil.get_terminal_size().columns - 1]
            self._terminal.write(f"\x1bD\x1b7\r{line}\x1b[K\x1b8\x1bM")
            self._terminal.flush()
