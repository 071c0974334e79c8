"""The fixtures, each with the keywords of its own question."""

from collections.abc import Iterable
from typing import Any, Unpack

from ..api.studies import Keywords
from ..checks.questions.coverage import Coverage, Efficiency
from ..checks.questions.means import Calibration, LimitOnMean, Unbiasedness
from ..checks.questions.rejection import Rejection
from ..checks.settings import Levels
from ..claims.base import Claim
from ..errors import InputError, number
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
        average: bool = False,
        claim: Claim | None = None,
        **keywords: Unpack[Keywords],
    ) -> CheckResult:
        """With no scenario, it runs the test's own, the marker's or the estimator's.

        A vector is judged coordinate by coordinate, or with ``joint`` all at once, or with
        ``average`` by the share of its coordinates that are covered.
        """
        with refusals():
            question = Coverage(joint=joint, average=average, given_claim=claim)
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
        average: bool = False,
        claim: Claim | None = None,
        **keywords: Unpack[Keywords],
    ) -> CheckResult:
        """The least ESS is ``labels``, or ``ratio`` times the label count.

        A stream is compared at ``step``, by default its last.
        """
        with refusals():
            question = Efficiency(
                joint=joint,
                average=average,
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
        """``alpha`` is 0.05 by default, and ``null`` the scenario's truth.

        A method that gives an interval rejects a ``null`` that lies outside it.
        """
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


class BiasCheck(Check):
    """The type of the ``bias_check`` fixture."""

    def __call__(
        self,
        estimator: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        **keywords: Unpack[Keywords],
    ) -> CheckResult:
        """Fail the test unless the estimator's mean error is small beside its spread.

        Parameters
        ----------
        estimator : callable or str
            It returns a number, a vector, or a result that holds an estimate.
        scenario : Scenario or iterable of Scenario, optional
            By default the test's own, the marker's or the estimator's.
        **keywords
            Those of every check. ``tolerance`` and ``detect`` are in empirical standard errors.

        Returns
        -------
        CheckResult
            With one cell for each scenario and coordinate.

        Examples
        --------
        >>> def test_mean(bias_check):
        ...     bias_check(lambda x: x.mean(), Custom(draw, truth=2.0))
        """
        with refusals():
            return self._check(estimator, scenario, Unbiasedness(), keywords)


class MeanAtMost(Check):
    """The type of the ``mean_at_most`` fixture."""

    def __call__(
        self,
        loss: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        limit: float | None = None,
        *,
        bounds: tuple[float, float] | None = None,
        **keywords: Unpack[Keywords],
    ) -> CheckResult:
        """Fail the test unless the mean of a loss is at most a limit.

        Parameters
        ----------
        loss : callable or str
            It returns one number or bool for each dataset, such as a share of false discoveries.
        scenario : Scenario or iterable of Scenario, optional
            By default the test's own, the marker's or the function's.
        limit : float
            Required, and above 0. ``tolerance`` and ``detect`` are shares of it.
        bounds : (float, float), optional
            The least and the greatest possible value. With them the promises are exact, and
            without them they rest on a normal approximation.
        **keywords
            Those of every check.

        Returns
        -------
        CheckResult
            With one cell for each scenario.

        Examples
        --------
        >>> def test_fdr(mean_at_most):
        ...     mean_at_most(false_share, Custom(draw), 0.1, bounds=(0, 1))
        """
        with refusals():
            if limit is None:
                raise InputError("mean_at_most needs its limit, as in limit=0.1.")
            return self._check(loss, scenario, LimitOnMean(limit, bounds), keywords)


class CalibrationCheck(Check):
    """The type of the ``calibration_check`` fixture."""

    def __call__(
        self,
        sampler: EstimatorLike,
        scenario: Scenario | Iterable[Scenario] | None = None,
        **keywords: Unpack[Keywords],
    ) -> CheckResult:
        """Fail the test unless the truth's rank among the sampler's draws is uniform.

        Parameters
        ----------
        sampler : callable or str
            It returns posterior draws: an array with the draws on its first axis, a dict of
            arrays, a DataFrame, or an ArviZ posterior.
        scenario : Scenario or iterable of Scenario, optional
            It draws the truth from the prior, and returns it under ``"truth"``.
        **keywords
            Those of every check. ``tolerance`` and ``detect`` are on the probit scale, and are
            0.05 and 0.25 by default.

        Returns
        -------
        CheckResult
            With one cell for each scenario and coordinate.

        Examples
        --------
        >>> def test_posterior(calibration_check):
        ...     calibration_check(sampler, Custom(prior_predictive))
        """
        with refusals():
            return self._check(sampler, scenario, Calibration(), keywords)
