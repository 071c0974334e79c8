"""The defaults hold where the published formulas do not, and not by width alone."""

from functools import partial

import pytest

import glide_estimators as reference
from pytest_glide import Binary, Stream

from .hard import CASES, WILSON, judged, width

pytestmark = pytest.mark.coverage


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.estimator}, {case.setting}")
def test_hard_settings(case, coverage_check):
    coverage_check(case.estimator, case.scenario)


@pytest.mark.parametrize("labels", [20, 50, 150])
@pytest.mark.parametrize("rate", [0.01, 0.1, 0.5, 0.97])
def test_rare_events_and_near_perfect_proxies(labels, rate, coverage_check):
    grid = [
        Binary(rate, rate, correlation, n_labeled=labels, n_unlabeled=pool)
        for correlation in (0, 0.7, 0.97)
        for pool in (200, 20_000)
    ]
    coverage_check("ppi_plus_plus", grid)


@pytest.mark.parametrize(
    "setting",
    [Binary(correlation=0.9, n_labeled=30), Binary(0.9, 0.9, 0.8, n_labeled=50), judged(0.95, 100)],
    ids=["good proxy", "rate 0.9", "fair judge"],
)
def test_a_judge_makes_the_interval_narrower_than_wilsons(setting, coverage_check):
    coverage_check("ppi_plus_plus", setting)
    assert width("ppi_plus_plus", setting) < width(WILSON, setting)


@pytest.mark.parametrize("step", [100, 400])
def test_a_prior_that_is_right_pays(step, ess_at_least):
    stream = Stream(Binary(0.26, 0.26, 0.74, n_labeled=step, n_unlabeled=4000))
    plain = reference.ppi_plus_plus_sequence
    assisted = partial(plain, prior=reference.GaussianPrior(0.1))
    check = ess_at_least(assisted, stream, baseline=plain, ratio=1, levels=0.9, vectorized=True)
    assert check.cells[0].ess_ratio > 1
