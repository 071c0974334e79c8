"""One row of results: what was checked, what was measured, and what was concluded."""

from dataclasses import dataclass, field
from math import nan
from typing import Any, Literal, TypeAlias

from .measures.figures import Figures

Verdict: TypeAlias = Literal["pass", "fail", "inconclusive", "error"]
Basis: TypeAlias = Literal["sampled", "guided", "exact"]
Check: TypeAlias = Literal["coverage", "ess", "size", "power"]
TRUE_ONLY, PROXY_ONLY = "True only", "Proxy only"
SIDE_BY_SIDE = "side by side"
"""The sweep of cells that several estimators gave on the same datasets."""


@dataclass(frozen=True, kw_only=True)
class Cell(Figures):
    """The manual's reference page describes each field."""

    test: str = ""
    sweep: str = ""
    """What the cells of one sweep share: the test function, without its parameters."""
    study: int = 0
    check: Check
    claim: str = "interval"
    measure: str = "coverage"
    width_name: str = "width"
    estimator: str
    role: Literal["tested", "comparison"]
    scenario: str
    family: str
    parameters: dict[str, Any]
    correlation: float
    n_labeled: float
    coordinate: str = ""
    level: float
    alpha: float
    nominal: float
    seed: int
    basis: Basis = "sampled"
    verdict: Verdict
    expect: Literal["valid", "invalid", ""] = ""
    ok: bool = True
    """False if this cell fails its test."""
    false_failure: float = 0.0
    target: float = nan
    bound: float = nan
    ess_minimum: float = nan
    diagnosis: str = ""
    finding: str = ""
    cause: str = ""
    notes: str = ""
    change: Literal["", "new", "same", "better", "worse"] = ""
    change_note: str = ""
    detectable: dict[str, float] = field(default_factory=dict)
    first_bad: int = -1
    trace: str = ""
    reproduce: str = ""
    replay: str = ""

    @property
    def key(self) -> tuple[str, str, str, str, str, float]:
        """What matches it with a cell of another run."""
        return self.test, self.check, self.estimator, self.scenario, self.coordinate, self.level

    @property
    def is_valid(self) -> bool:
        """Whether it keeps its rate, whatever else was required of it."""
        return self.verdict == "pass" or self.diagnosis.startswith(("inefficient", "conservative"))

    @property
    def is_test(self) -> bool:
        return self.check in ("size", "power")

    @property
    def setting(self) -> str:
        return f"α = {self.alpha:g}" if self.is_test else f"level {self.level:g}"

    @property
    def subject(self) -> str:
        return f"{self.estimator}[{self.coordinate}]" if self.coordinate else self.estimator

    def __str__(self) -> str:
        return f"{self.subject} at {self.setting} in {self.scenario}"


def explain(cells: list[Cell]) -> str:
    """The failure message for the cells of one study."""
    bad = [cell for cell in cells if not cell.ok]
    said = [
        line
        for cell in bad[:3]
        for line in (cell.finding, cell.cause, cell.change_note if cell.change == "worse" else "")
    ]
    if len(bad) > 3:
        rest = [f"for {c.coordinate} " * bool(c.coordinate) + f"at {c.setting}" for c in bad[3:]]
        more = f", and in {len(rest) - 10} more cells" if len(rest) > 10 else ""
        said.append(f"It also fails {', '.join(rest[:10])}{more}.")
    first = bad[0]
    said += [first.trace, first.notes, f"{first.scenario}, seed {first.seed}"]
    said += [
        first.reproduce and f"Reproduce: {first.reproduce}",
        first.replay and f"Replay: {first.replay}",
    ]
    return "\n".join(dict.fromkeys(filter(None, said)))
