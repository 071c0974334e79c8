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
        """Fail the test unless an estimator's intervals hold the truth as often as they claim.

        Parameters
        ----------
        estimator : callable or str
            The method, or its registered name. Its arguments are filled by name, from the dataset
            and the level. It returns ``(lower, upper)``, a result that holds an interval, or a set.
        scenario : Scenario or iterable of Scenario, optional
            By default the test's own, the marker's, the method's registered one or ``Binary()``.
        joint : bool
            Judge whether all coordinates of a vector are covered at once, in place of one by one.
        average : bool
            Judge the share of a vector's coordinates that are covered.
        claim : Claim, optional
            A kind of claim of your own. By default the kind is recognised from the answers.
        **keywords
            As for ``pytest_glide.evaluate``: ``levels``, ``seed``, ``replications``,
            ``max_replications``, ``time_budget``, ``budget``, ``tolerance``, ``false_failure``,
            ``detect``, ``false_pass``, ``calibrated``, ``vectorized``, ``allow_errors``,
            ``expect``, ``guide``, ``criterion``, ``search`` and ``search_settings``.

        Returns
        -------
        CheckResult
            With one cell for each scenario, level and coordinate.

        Examples
        --------
        >>> from glide_estimators import ppi_plus_plus
        >>> from pytest_glide import Binary
        >>> def test_valid(coverage_check):
        ...     coverage_check(ppi_plus_plus, Binary(correlation=0.8), levels=0.9)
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
        """Fail the test unless an estimator is valid and worth at least so many labels.

        Its effective sample size (ESS) is the label count at which the baseline is as narrow.

        Parameters
        ----------
        estimator : callable or str
            As for ``coverage_check``.
        scenario : Scenario or iterable of Scenario, optional
            By default the test's own, the marker's, the method's registered one or ``Binary()``.
        labels, ratio : float, optional
            The least ESS, in labels or as a multiple of the scenario's label count. Give one.
        baseline : callable or str, optional
            The method against which the ESS is measured, in place of True only.
        baseline_scenario : Scenario, optional
            Another design, in which the baseline is run.
        step : int, optional
            The step of a stream at which the widths are compared; by default the last.
        joint, average, claim : optional
            As for ``coverage_check``.
        **keywords
            As for ``pytest_glide.evaluate``: ``levels``, ``seed``, ``replications``,
            ``max_replications``, ``time_budget``, ``budget``, ``tolerance``, ``false_failure``,
            ``detect``, ``false_pass``, ``calibrated``, ``vectorized``, ``allow_errors``,
            ``guide`` and ``criterion``.

        Returns
        -------
        CheckResult
            With one cell for each scenario, level and coordinate.

        Examples
        --------
        >>> from glide_estimators import ppi_plus_plus
        >>> from pytest_glide import Binary
        >>> def test_worth_it(ess_at_least):
        ...     ess_at_least(ppi_plus_plus, Binary(correlation=0.8), ratio=1.5, levels=0.9)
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
        """Fail the test unless a test or a monitor rejects a true null at most α of the time.

        Parameters
        ----------
        test : callable or str
            It returns a p-value, a decision, or a result that holds a p-value. A monitor returns
            one for each step. An interval rejects a ``null`` that lies outside it.
        scenario : Scenario or iterable of Scenario, optional
            One in which the null hypothesis is true. By default as for ``coverage_check``.
        alpha : float or list of float, optional
            The significance level. By default it is 0.05, or 1 − the marker's ``levels``.
        null : object, optional
            The value under the null hypothesis; by default the scenario's truth.
        claim : Claim, optional
            A kind of claim of your own. By default the kind is recognised from the answers.
        **keywords
            As for ``pytest_glide.evaluate``: ``seed``, ``replications``, ``max_replications``,
            ``time_budget``, ``budget``, ``tolerance``, ``false_failure``, ``detect``,
            ``false_pass``, ``calibrated``, ``vectorized``, ``allow_errors``, ``expect``,
            ``guide``, ``criterion``, ``search`` and ``search_settings``.

        Returns
        -------
        CheckResult
            With one cell for each scenario and α.

        Examples
        --------
        >>> from scipy.special import ndtr
        >>> from pytest_glide import Custom
        >>> def draw(rng, effect):
        ...     return {"z": rng.normal(effect)}
        >>> def z_test(z):
        ...     return 2 * ndtr(-abs(z))
        >>> def test_size(size_check):
        ...     size_check(z_test, Custom(draw, effect=0), alpha=0.1)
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
        """Fail the test unless a test or a monitor rejects a false null at least so often.

        Parameters
        ----------
        test : callable or str
            As for ``size_check``.
        scenario : Scenario or iterable of Scenario, optional
            One in which the null hypothesis is false. By default as for ``coverage_check``.
        power : float
            The least share of datasets in which it must reject, such as 0.8.
        alpha : float or list of float, optional
            The significance level. By default it is 0.05, or 1 − the marker's ``levels``.
        null : object, optional
            The value under the null hypothesis, for a method that takes one or gives an interval.
        step : int, optional
            The step by which a monitor must detect the change; by default the stream's last.
        claim : Claim, optional
            A kind of claim of your own. By default the kind is recognised from the answers.
        **keywords
            As for ``pytest_glide.evaluate``: ``seed``, ``replications``, ``max_replications``,
            ``time_budget``, ``budget``, ``tolerance``, ``false_failure``, ``detect``,
            ``false_pass``, ``vectorized``, ``allow_errors``, ``guide`` and ``criterion``. Here
            ``tolerance`` is 0 by default.

        Returns
        -------
        CheckResult
            With one cell for each scenario and α.

        Examples
        --------
        >>> from scipy.special import ndtr
        >>> from pytest_glide import Custom
        >>> def draw(rng, effect):
        ...     return {"z": rng.normal(effect)}
        >>> def z_test(z):
        ...     return 2 * ndtr(-abs(z))
        >>> def test_power(power_at_least):
        ...     power_at_least(z_test, Custom(draw, effect=3.5), power=0.8)
        """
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
        """Fail the test unless an estimator's mean error is small beside its spread.

        Parameters
        ----------
        estimator : callable or str
            It returns a number, a vector, or a result that holds an estimate.
        scenario : Scenario or iterable of Scenario, optional
            By default the test's own, the marker's, the method's registered one or ``Binary()``.
        **keywords
            As for ``pytest_glide.evaluate``: ``seed``, ``replications``, ``max_replications``,
            ``time_budget``, ``budget``, ``tolerance``, ``false_failure``, ``detect``,
            ``false_pass``, ``vectorized``, ``allow_errors``, ``expect``, ``criterion``,
            ``search`` and ``search_settings``. Here ``tolerance`` and ``detect`` are in empirical
            standard errors.

        Returns
        -------
        CheckResult
            With one cell for each scenario and coordinate.

        Examples
        --------
        >>> from pytest_glide import Custom
        >>> def draw(rng):
        ...     return {"x": rng.normal(2, 1, size=25)}
        >>> def test_mean(bias_check):
        ...     bias_check(lambda x: x.mean(), Custom(draw, truth=2))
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
        """Fail the test unless a mean loss, such as a false discovery rate, is within a limit.

        Parameters
        ----------
        loss : callable or str
            It returns one number or bool for each dataset, such as a share of false discoveries.
        scenario : Scenario or iterable of Scenario, optional
            By default the test's own, the marker's, the method's registered one or ``Binary()``.
        limit : float
            Required, and above 0. ``tolerance`` and ``detect`` are shares of it.
        bounds : (float, float), optional
            The least and the greatest possible value. With them the promises are exact, and
            without them they rest on a normal approximation.
        **keywords
            As for ``pytest_glide.evaluate``: ``seed``, ``replications``, ``max_replications``,
            ``time_budget``, ``budget``, ``tolerance``, ``false_failure``, ``detect``,
            ``false_pass``, ``calibrated``, ``vectorized``, ``allow_errors``, ``expect``,
            ``criterion``, ``search`` and ``search_settings``.

        Returns
        -------
        CheckResult
            With one cell for each scenario.

        Examples
        --------
        >>> from pytest_glide import Custom
        >>> def draw(rng):
        ...     return {"null_pvalues": rng.random(20)}
        >>> def share_rejected(null_pvalues):
        ...     return (null_pvalues < 0.1).mean()
        >>> def test_error_rate(mean_at_most):
        ...     mean_at_most(share_rejected, Custom(draw), 0.1, bounds=(0, 1))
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
        """Fail the test unless the truth's rank among a sampler's posterior draws is uniform.

        Parameters
        ----------
        sampler : callable or str
            It returns posterior draws: an array with the draws on its first axis, a dict of
            arrays, a DataFrame, or an ArviZ posterior.
        scenario : Scenario or iterable of Scenario, optional
            It draws the truth from the prior, and returns it under ``"truth"``.
        **keywords
            As for ``pytest_glide.evaluate``: ``seed``, ``replications``, ``max_replications``,
            ``time_budget``, ``budget``, ``tolerance``, ``false_failure``, ``detect``,
            ``false_pass``, ``vectorized``, ``allow_errors``, ``expect``, ``criterion``,
            ``search`` and ``search_settings``. Here ``tolerance`` and ``detect`` are on the probit
            scale, and are 0.05 and 0.25 by default.

        Returns
        -------
        CheckResult
            With one cell for each scenario and coordinate.

        Examples
        --------
        >>> from pytest_glide import Custom
        >>> def prior_predictive(rng):
        ...     mean = rng.normal()
        ...     return {"x": rng.normal(mean), "truth": mean}
        >>> def posterior(x, rng):
        ...     return rng.normal(x / 2, 0.5**0.5, size=99)
        >>> def test_posterior(calibration_check):
        ...     calibration_check(posterior, Custom(prior_predictive))
        """
        with refusals():
            return self._check(sampler, scenario, Calibration(), keywords)
