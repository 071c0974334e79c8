"""Measuring a method at one label count after another."""

from dataclasses import dataclass, field
from math import ceil, inf, isnan, nan
from typing import Any, NamedTuple

from ..api.evaluate import evaluate
from ..errors import MAX_REPLICATIONS, InputError
from ..methods.registry import Estimator
from ..scenarios.base import Scenario
from .pool import Pool, is_discrete

PRECISION = 0.0015
"""A half-width that is known to within this share needs no more datasets."""
CLEAR = 3.5
"""Nor does one that lies so many standard errors from the target."""
COLUMNS = [
    *("role", "claim", "replications", "verdict", "finding", "cause"),
    *("width_mean", "width_mean_se", "coverage", "coverage_se"),
]


class Reading(NamedTuple):
    """Of several coordinates, it has the widest half-width and the worst verdict."""

    half_width: float = inf
    half_width_se: float = nan
    replications: int = 0
    coverage: float = nan
    coverage_se: float = nan
    verdict: str = ""
    """Empty if only the width was measured."""
    finding: str = ""
    broke: bool = False
    """Whether it gave no interval at all."""

    def exceeds(self, target: float) -> bool:
        """Whether it is too wide beyond doubt."""
        return not self.half_width - CLEAR * self.half_width_se <= target


@dataclass(frozen=True)
class Candidate:
    """A method, and how it is run."""

    estimator: Estimator
    level: float
    options: dict[str, Any]

    def is_cheap_in(self, scenario: Scenario) -> bool:
        return self.estimator.vectorized and is_discrete(scenario)

    def width(self, scenario: Scenario, replications: int) -> Reading:
        exactly = None if scenario.listing else replications
        alone = {"replications": exactly, "max_replications": exactly, "guide": None}
        found = self._read(scenario, self.options | alone)
        finding = found.finding if found.broke else ""
        return found._replace(coverage=nan, coverage_se=nan, verdict="", finding=finding)

    def check(self, scenario: Scenario) -> Reading:
        # As in a check, ``replications`` is only the least to run.
        most = self.options.get("max_replications") or MAX_REPLICATIONS
        found = self._read(scenario, self.options | {"max_replications": most})
        if found.verdict == "inconclusive":
            raise InputError(f"No verdict in {scenario}: {found.finding} Raise that limit.")
        return found

    def _read(self, scenario: Scenario, options: dict[str, Any]) -> Reading:
        table = evaluate(self.estimator, scenario, levels=self.level, **options)
        cells = [cell for cell in table[COLUMNS].itertuples() if cell.role == "tested"]
        if (claim := cells[0].claim) not in ("interval", "band"):
            raise InputError(
                f"{self.estimator.name} gives a {claim!s}, which has no half-width. "
                "labels_needed takes a method that gives an interval."
            )
        return _reading(cells)


def _reading(cells: list[Any]) -> Reading:
    def width(cell: Any) -> float:
        return inf if isnan(cell.width_mean) else float(cell.width_mean)

    widest = max(cells, key=width)
    worst = min(cells, key=lambda cell: (cell.verdict == "pass", cell.coverage))
    return Reading(
        width(widest) / 2,
        widest.width_mean_se / 2,
        widest.replications,
        worst.coverage,
        worst.coverage_se,
        worst.verdict,
        f"{worst.finding} {worst.cause}".strip(),
        broke=isnan(widest.width_mean),
    )


@dataclass(frozen=True)
class Gauge:
    """Keeps its readings, so that no count is measured twice."""

    candidate: Candidate
    pool: Pool
    target: float
    widths: dict[int, Reading] = field(default_factory=dict)
    checks: dict[int, Reading] = field(default_factory=dict)

    def width(self, count: int, near: float | None = None) -> Reading:
        """The mean half-width, as precisely as is needed to tell it from ``near`` or the target."""
        if (scenario := self.pool.labeled(count)) is None:
            return Reading()
        least, most = (500, 50_000) if self.candidate.is_cheap_in(scenario) else (50, 2000)
        if count not in self.widths:
            self.widths[count] = self.candidate.width(scenario, least)
        while least <= (known := self.widths[count]).replications < most:
            gap = abs(known.half_width - (self.target if near is None else near))
            enough = max(gap / CLEAR, PRECISION * known.half_width)
            if not known.half_width_se > enough:
                break
            more = ceil(known.replications * min(1.5 * (known.half_width_se / enough) ** 2, 8))
            self.widths[count] = self.candidate.width(scenario, min(more, most))
            if self.widths[count].replications <= known.replications:
                break
        return self.widths[count]

    def precise_width(self, count: int) -> float:
        return self.width(count, near=self.width(count).half_width).half_width

    def is_narrow(self, count: int) -> bool:
        return self.width(count).half_width <= self.target

    def check(self, count: int) -> Reading | None:
        """The verdict of the pass rule, or None if the design forbids that count."""
        if count not in self.checks and (scenario := self.pool.labeled(count)):
            self.checks[count] = self.candidate.check(scenario)
        return self.checks.get(count)

    def readings(self) -> dict[int, Reading]:
        """Each verdict, with the better of the two half-widths where there are two."""
        found = self.widths | self.checks
        for count in self.widths.keys() & self.checks.keys():
            if (alone := self.widths[count]).replications > found[count].replications:
                found[count] = found[count]._replace(
                    half_width=alone.half_width, half_width_se=alone.half_width_se
                )
        return dict(sorted(found.items()))
