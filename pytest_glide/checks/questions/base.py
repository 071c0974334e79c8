"""What a study needs to know of the question that it answers."""

from math import nan
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from ...cells import Check
from ...claims.base import Claim
from ...claims.steps import labels_at
from ...criteria.base import Criterion
from ...criteria.rule import Rule
from ...methods.calling import Caller
from ...methods.first_calls import FirstCalls
from ...methods.registry import Estimator
from ...scenarios.base import Scenario
from ...scenarios.datasets import Datasets
from ..settings import Levels, Options, Settings

Origin: TypeAlias = Literal["given", "trusted", "form unknown"]


class Baseline(NamedTuple):
    estimator: Estimator
    datasets: Datasets
    origin: Origin
    """One that is ``given`` to the check gets the scrutiny of the tested method."""


class Question(Protocol):
    """It chooses a claim and a criterion. The rest have defaults."""

    @property
    def check(self) -> Check: ...

    def claim(self, first: FirstCalls) -> Claim:
        """What the method claims, going by its first calls and its scenario."""

    def criterion(self, rule: Rule, level: float) -> Criterion: ...

    @property
    def step(self) -> int | None:
        return None

    @property
    def stated_as(self) -> str:
        """How its user states a level."""
        return "levels=0.95"

    @property
    def has_controls(self) -> bool:
        """Whether it is about validity, so that a method can be a control and be searched."""
        return True

    def settings(self, profile: Settings, levels: Levels | None, options: Options) -> Settings:
        """``levels`` are those of a marker, which the check's own keywords replace."""
        return profile.changed({"levels": levels}).changed(options)

    def settled(
        self, first: FirstCalls, claim: Claim, stated: bool
    ) -> tuple[Caller, tuple[float, ...]]:
        """The caller to use and the levels to check. ``stated`` is whether the user gave those."""
        return first.settle(claim, stated=stated, stated_as=self.stated_as)

    def adapted(self, scenario: Scenario) -> Scenario:
        return scenario

    def require_of(self, caller: Caller) -> None:
        """Refuse a method whose arguments do not suit the question."""
        return

    def offered(self, scenario: Scenario) -> dict[str, Any]:
        """Arguments beyond the scenario's. One that is None stands for the truth."""
        return {}

    def least_ratio(self, datasets: Datasets) -> float | None:
        """The ESS that is required, as a multiple of the label count."""
        return None

    def baselines(self, datasets: Datasets) -> list[Baseline]:
        """The methods to run beside the tested one. The first is the baseline of the ESS."""
        return []

    def labels(self, datasets: Datasets) -> float:
        return float(labels_at(datasets.scenario, self.step) or datasets.labels or nan)
