"""The four fixtures, each with the keywords of its own question."""

from collections.abc import Iterable
from typing import Any, Unpack

from ..api.studies import Keywords
from ..checks.questions.coverage import Coverage, Efficiency
from ..checks.questions.rejection import Rejection
from ..checks.settings import Levels
from ..claims.base import Claim
from ..errors import number
from ..methods.registry import EstimatorLike
from ..scenarios.base import Scenario
from .checks import Check, CheckResult
from .marker import refusals

__tracebackhide__ = True


class CoverageCheck(Check):
    """The type of the ``coverage_check`` fixture."""

    def __call__(
        self,
        estimator: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        *,
        joint: bool = False,
        claim: Claim | None = None,
        **keywords: Unpack[Keywords],
    ) -> CheckResult:
        """With no scenario, it runs the test's own, the marker's or the estimator's."""
        with refusals():
            question = Coverage(joint=joint, given_claim=claim)
            return self._check(estimator, scenario, question, keywords)


class EssAtLeast(Check):
    """The type of the ``ess_at_least`` fixture."""

    def __call__(
        self,
        estimator: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        *,
        labels: float | None = None,
        ratio: float | None = None,
        baseline: EstimatorLike | None = None,
        baseline_scenario: Scenario | None = None,
        step: int | None = None,
        joint: bool = False,
        claim: Claim | None = None,
        **keywords: Unpack[Keywords],
    ) -> CheckResult:
        """The least ESS is ``labels``, or ``ratio`` times the label count.

        A stream is compared at ``step``, by default its last.
        """
        with refusals():
            question = Efficiency(
                joint=joint,
                given_claim=claim,
                step=step,
                baseline=baseline,
                baseline_scenario=baseline_scenario,
                least_labels=labels,
                ratio=ratio,
            )
            return self._check(estimator, scenario, question, keywords)


class SizeCheck(Check):
    """The type of the ``size_check`` fixture."""

    def __call__(
        self,
        test: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        *,
        alpha: Levels | None = None,
        null: Any = None,
        claim: Claim | None = None,
        **keywords: Unpack[Keywords],
    ) -> CheckResult:
        """``alpha`` is 0.05 by default, and ``null`` the scenario's truth."""
        with refusals():
            question = Rejection(alpha=alpha, null=null, given_claim=claim)
            return self._check(test, scenario, question, keywords)


class PowerAtLeast(Check):
    """The type of the ``power_at_least`` fixture."""

    def __call__(
        self,
        test: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        *,
        power: float,
        alpha: Levels | None = None,
        null: Any = None,
        step: int | None = None,
        claim: Claim | None = None,
        **keywords: Unpack[Keywords],
    ) -> CheckResult:
        """A monitor must detect the change by ``step``, by default the stream's last."""
        with refusals():
            number("power, a share such as 0.8,", power, 0, 1)
            question = Rejection(alpha=alpha, power=power, null=null, step=step, given_claim=claim)
            return self._check(test, scenario, question, keywords)
