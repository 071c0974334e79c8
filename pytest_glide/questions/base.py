"""What a study needs to know of the question that it answers."""

from math import nan
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from ..cells import Check
from ..checks.settings import Levels, Options, Settings
from ..claims.base import Claim
from ..claims.steps import labels_at
from ..criteria.rates import RateAtMost
from ..criteria.rule import Rule
from ..methods.calling import Caller
from ..methods.first_calls import FirstCalls
from ..methods.registry import Estimator
from ..scenarios.base import Scenario
from ..scenarios.datasets import Datasets
from ..scenarios.truth import Truth

Origin: TypeAlias = Literal["given", "trusted", "form unknown"]


class Baseline(NamedTuple):
    estimator: Estimator
    source: Datasets
    origin: Origin
    """One that is ``given`` to the check gets the scrutiny of the tested method."""


class Question(Protocol):
    @property
    def check(self) -> Check: ...

    @property
    def step(self) -> int | None: ...

    @property
    def stated_as(self) -> str:
        """How its user states a level."""

    def settings(
        self, profile: Settings, levels: Levels | None, alpha: Levels | None, options: Options
    ) -> Settings:
        """``levels`` are those of a marker, which the check's own keywords replace."""

    def adapted(self, scenario: Scenario) -> Scenario: ...

    def require_of(self, caller: Caller) -> None:
        """Refuse a method whose arguments do not suit the question."""

    def offered(self, scenario: Scenario) -> dict[str, Any]:
        """Arguments beyond the scenario's. One that is None stands for the truth."""

    def requirement(self, rule: Rule, level: float) -> RateAtMost: ...

    def least_ratio(self, source: Datasets) -> float | None:
        """The ESS that is required, as a multiple of the label count."""

    def baselines(self, source: Datasets) -> list[Baseline]:
        """The methods to run beside the tested one. The first is the baseline of the ESS."""

    def claim(self, scenario: Scenario, truth: Truth, trial: FirstCalls) -> Claim: ...


def labels_of(question: Question, source: Datasets) -> float:
    return float(labels_at(source.scenario, question.step) or source.labels or nan)
