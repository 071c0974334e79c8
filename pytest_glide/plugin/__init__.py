"""The pytest layer. This module is loaded in every session, so it imports nothing heavy."""

from typing import TYPE_CHECKING

import pytest

from ..methods import registry
from . import selection
from .collector import Collector
from .options import CONFIG, add_options, read_config
from .sender import Sender

if TYPE_CHECKING:
    from .fixtures import (
        BiasCheck,
        CalibrationCheck,
        CoverageCheck,
        EssAtLeast,
        MeanAtMost,
        PowerAtLeast,
        SizeCheck,
    )

pytest_plugins = ["pytest_glide.plugin.early"]


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    early_config.add_cleanup(registry.begin_session())


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "coverage(scenario=, levels=, estimators=, **fields): make one test for each registered "
        "estimator and grid point. Other keywords are fields of the scenario to sweep.",
    )
    config.stash[CONFIG] = read_config(config)
    config.pluginmanager.register(selection, "glide-selection")
    config.pluginmanager.register(Sender(), "glide-sender")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Collector(config), "glide-collector")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if metafunc.definition.get_closest_marker("coverage"):
        from .resolution import parametrize

        parametrize(metafunc)


# Each docstring is one paragraph, since `pytest --fixtures` prints no more than that.
@pytest.fixture
def coverage_check(request: pytest.FixtureRequest) -> "CoverageCheck":
    """Fail the test unless an estimator's intervals hold the truth as often as they claim.
    coverage_check(estimator, scenario, *, joint, average, claim, levels, seed, replications,
        max_replications, time_budget, budget, tolerance, false_failure, detect, false_pass,
        calibrated, vectorized, allow_errors, expect, guide, criterion, search, search_settings)
    Details: help(pytest_glide.CoverageCheck) and help(pytest_glide.evaluate).
    """
    from .fixtures import CoverageCheck

    return CoverageCheck(request)


@pytest.fixture
def ess_at_least(request: pytest.FixtureRequest) -> "EssAtLeast":
    """Fail the test unless an estimator is valid and worth at least so many labels.
    ess_at_least(estimator, scenario, *, labels, ratio, baseline, baseline_scenario, step,
        joint, average, claim, levels, seed, replications, max_replications, time_budget,
        budget, tolerance, false_failure, detect, false_pass, calibrated, vectorized,
        allow_errors, guide, criterion)
    Details: help(pytest_glide.EssAtLeast) and help(pytest_glide.evaluate).
    """
    from .fixtures import EssAtLeast

    return EssAtLeast(request)


@pytest.fixture
def size_check(request: pytest.FixtureRequest) -> "SizeCheck":
    """Fail the test unless a test or a monitor rejects a true null at most α of the time.
    size_check(test, scenario, *, alpha, null, claim, seed, replications, max_replications,
        time_budget, budget, tolerance, false_failure, detect, false_pass, calibrated,
        vectorized, allow_errors, expect, guide, criterion, search, search_settings)
    Details: help(pytest_glide.SizeCheck) and help(pytest_glide.evaluate).
    """
    from .fixtures import SizeCheck

    return SizeCheck(request)


@pytest.fixture
def power_at_least(request: pytest.FixtureRequest) -> "PowerAtLeast":
    """Fail the test unless a test or a monitor rejects a false null at least so often.
    power_at_least(test, scenario, *, power, alpha, null, step, claim, seed, replications,
        max_replications, time_budget, budget, tolerance, false_failure, detect, false_pass,
        vectorized, allow_errors, guide, criterion)
    Details: help(pytest_glide.PowerAtLeast) and help(pytest_glide.evaluate).
    """
    from .fixtures import PowerAtLeast

    return PowerAtLeast(request)


@pytest.fixture
def bias_check(request: pytest.FixtureRequest) -> "BiasCheck":
    """Fail the test unless an estimator's mean error is small beside its spread.
    bias_check(estimator, scenario, *, seed, replications, max_replications, time_budget,
        budget, tolerance, false_failure, detect, false_pass, vectorized, allow_errors, expect,
        criterion, search, search_settings)
    Details: help(pytest_glide.BiasCheck) and help(pytest_glide.evaluate).
    """
    from .fixtures import BiasCheck

    return BiasCheck(request)


@pytest.fixture
def mean_at_most(request: pytest.FixtureRequest) -> "MeanAtMost":
    """Fail the test unless a mean loss, such as a false discovery rate, is within a limit.
    mean_at_most(loss, scenario, limit, *, bounds, seed, replications, max_replications,
        time_budget, budget, tolerance, false_failure, detect, false_pass, calibrated,
        vectorized, allow_errors, expect, criterion, search, search_settings)
    Details: help(pytest_glide.MeanAtMost) and help(pytest_glide.evaluate).
    """
    from .fixtures import MeanAtMost

    return MeanAtMost(request)


@pytest.fixture
def calibration_check(request: pytest.FixtureRequest) -> "CalibrationCheck":
    """Fail the test unless the truth's rank among a sampler's posterior draws is uniform.
    calibration_check(sampler, scenario, *, seed, replications, max_replications, time_budget,
        budget, tolerance, false_failure, detect, false_pass, vectorized, allow_errors, expect,
        criterion, search, search_settings)
    Details: help(pytest_glide.CalibrationCheck) and help(pytest_glide.evaluate).
    """
    from .fixtures import CalibrationCheck

    return CalibrationCheck(request)
