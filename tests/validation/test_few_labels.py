"""The defaults hold where the published formulas do not, and not by width alone."""

from functools import partial

import pytest

import glide_estimators as reference
from pytest_glide import Binary, Stream

from .hard import CASES, WILSON, judged, width

pytestmark = pytest.mark.coverage


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.estimator}, {case.setting}")
def test_hard_settings(case, coverage_check):
    tolerance = round(case.most_misses - 1, 2)
    coverage_check(case.estimator, case.scenario, tolerance=tolerance, detect=tolerance + 0.2)


@pytest.mark.parametrize("labels", [20, 50, 150])
@pytest.mark.parametrize("rate", [0.01, 0.1, 0.5, 0.97])
def test_rare_events_and_near_perfect_proxies(labels, rate, coverage_check):
    grid = [
        Binary(rate, rate, correlation, n_labeled=labels, n_unlabeled=pool)
        for correlation in (0, 0.7, 0.97)
        for pool in (200, 20_000)
    ]
    coverage_check("ppi_plus_plus", grid, tolerance=0.2, detect=0.4)


@pytest.mark.parametrize(
    ("setting", "most"),
    [
        (Binary(correlation=0.9, n_labeled=30), 0.7),
        (Binary(0.9, 0.9, 0.8, n_labeled=50), 0.85),
        (judged(0.95, 100), 1.0),
        (Binary(correlation=0, n_labeled=50), 1.1),
    ],
    ids=["good proxy", "rate 0.9", "fair judge", "useless proxy"],
)
def test_width_beside_wilsons_interval(setting, most, coverage_check):
    coverage_check("ppi_plus_plus", setting)
    assert width("ppi_plus_plus", setting) <= most * width(WILSON, setting)


@pytest.mark.parametrize(("step", "most"), [(100, 0.92), (400, 1.0)])
def test_a_prior_that_is_right_pays(step, most, ess_at_least):
    stream = Stream(Binary(0.26, 0.26, 0.74, n_labeled=step, n_unlabeled=4000))
    plain = reference.ppi_plus_plus_sequence
    assisted = partial(plain, prior=reference.GaussianPrior(0.1))
    ess_at_least(assisted, stream, baseline=plain, ratio=most**-2, levels=0.9, vectorized=True)
