"""A planted fault, and whether the cause that a cell was given is right."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from scipy.special import ndtri

from pytest_glide import Scenario, evaluate

Mark = Literal["right", "neither", "wrong"]
SLIPS = ("ignores the level", "level with α", "not halved", "halved twice", "count + 1")
"""Phrases that name one slip, and so are wrong of any other fault."""


@dataclass(frozen=True)
class Fault:
    name: str
    method: Callable[..., Any]
    scenario: Scenario
    labels: str
    """The right diagnosis."""
    says: str = ""
    """A phrase that its cause must have."""
    also: tuple[str, ...] = ()
    """Labels that are true of it too, but are not its cause."""
    options: dict[str, Any] = field(default_factory=dict)
    valid: bool = False
    """Whether it should pass, with a cause all the same."""

    def cells(self, seed: int, vectorized: bool) -> Iterator[Any]:
        # A valid method may pass before its slack shows.
        options = {"replications": 2000} if self.valid else self.options
        table = evaluate(self.method, self.scenario, seed=seed, vectorized=vectorized, **options)
        tested = table[table.role == "tested"]
        return iter((tested if self.valid else tested[tested.verdict != "pass"]).itertuples())

    def mark(self, cell: Any) -> Mark:
        given, right = set(cell.diagnosis.split(", ")), set(self.labels.split(", "))
        slipped = any(slip in cell.cause and slip not in self.says for slip in SLIPS)
        if slipped or given - right - {"", *self.also}:
            return "wrong"
        return "right" if right <= given and self.says in cell.cause else "neither"


def z(level: float) -> float:
    return float(ndtri((1 + level) / 2))
