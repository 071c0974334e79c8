"""One row of results: what was checked, what was measured, and what was concluded."""

from dataclasses import dataclass, field
from math import nan
from typing import Any, Literal, TypeAlias

from .measures.figures import Figures

Verdict: TypeAlias = Literal["pass", "fail", "inconclusive", "error"]
TRUE_ONLY, PROXY_ONLY = "True only", "Proxy only"


@dataclass(frozen=True, kw_only=True)
class Cell(Figures):
    """The manual's reference page describes each field."""

    test: str = ""
    study: int = 0
    check: Literal["coverage", "ess"]
    estimator: str
    role: Literal["tested", "comparison"]
    scenario: str
    family: str
    parameters: dict[str, Any]
    correlation: float
    n_labeled: float
    level: float
    seed: int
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
    def key(self) -> tuple[str, str, str, str, float]:
        """What matches it with a cell of another run."""
        return self.test, self.check, self.estimator, self.scenario, self.level

    def __str__(self) -> str:
        return f"{self.estimator} at level {self.level:g} in {self.scenario}"


def explain(cells: list[Cell]) -> str:
    """The failure message for the cells of one study."""
    bad = [cell for cell in cells if not cell.ok]
    said = [
        line
        for cell in bad[:3]
        for line in (cell.finding, cell.cause, cell.change_note if cell.change == "worse" else "")
    ]
    if len(bad) > 3:
        said.append(f"It also fails at levels {', '.join(f'{c.level:g}' for c in bad[3:])}.")
    first = bad[0]
    said += [first.trace, first.notes, f"{first.scenario}, seed {first.seed}"]
    said += [
        first.reproduce and f"Reproduce: {first.reproduce}",
        first.replay and f"Replay: {first.replay}",
    ]
    return "\n".join(dict.fromkeys(filter(None, said)))
