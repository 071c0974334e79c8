"""What became of each test, as told by its reports."""

import json
from dataclasses import dataclass, field
from typing import Any

import pytest


@dataclass
class Attempt:
    """One run of one test."""

    records: list[Any] = field(default_factory=list)
    """Its cells, encoded."""
    failed: bool = False
    cut_short: bool = False
    ended: bool = False

    @property
    def missing(self) -> bool:
        return not self.ended or self.cut_short or (self.failed and not self.records)

    @property
    def cells_ok(self) -> bool:
        return all(record["ok"] for record in self.records)

    @property
    def failed_otherwise(self) -> bool:
        """Whether it failed with no cell to show for it."""
        return self.failed and not self.missing and self.cells_ok


class Ledger:
    def __init__(self) -> None:
        self.owed: set[str] = set()
        """The tests that should bring results, and the files that could not be collected."""
        self.copies = 1
        """How many workers run each test."""
        self._attempts: dict[str, dict[str, Attempt]] = {}

    def hear(self, report: pytest.TestReport) -> bool:
        """Returns whether this report ends one of our tests."""
        test, message = report.nodeid, json.loads(vars(report).pop("glide", "{}"))
        if message:
            self.owed.add(test)
        if test not in self.owed:
            return False
        worker = report.node.gateway.id if self.copies > 1 else ""
        attempts = self._attempts.setdefault(test, {})
        if report.when == "setup" or worker not in attempts:
            # A test that is run again starts afresh.
            attempts[worker] = Attempt()
        attempt = attempts[worker]
        crashed = report.when not in ("setup", "call", "teardown")
        attempt.records += message.get("cells", [])
        attempt.failed |= not (report.passed or report.skipped)
        attempt.cut_short |= crashed or message.get("cut_short", False)
        attempt.ended = crashed or report.when == "teardown"
        return sum(other.ended for other in attempts.values()) >= self.copies

    def interrupt(self, test: str, records: list[Any]) -> None:
        self.owed.add(test)
        self._attempts.setdefault(test, {}).setdefault("", Attempt()).records += records

    def outcome(self, test: str) -> Attempt:
        """Where several workers ran the test, the worst attempt stands for all."""
        attempts = [attempt for _, attempt in sorted(self._attempts.get(test, {}).items())]
        worst = min(
            attempts, key=lambda a: (a.cells_ok, not a.failed, not a.records), default=Attempt()
        )
        ended = len(attempts) >= self.copies and not any(a.missing for a in attempts)
        return Attempt(worst.records, worst.failed, worst.cut_short, ended)

    def outcomes(self) -> dict[str, Attempt]:
        return {test: self.outcome(test) for test in sorted(self.owed)}
