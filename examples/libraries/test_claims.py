"""Other people's regressions, tests and monitors. None needs more than a line of glue.

``pytest -rP examples/libraries/test_claims.py`` prints the figures that the manual quotes.
"""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from glide.monitors import AsymptoticPPRM
from ppi_py import ppi_logistic_ci, ppi_mean_pval, ppi_ols_ci
from scipy import special, stats

from pytest_glide import Binary, Custom, Gaussian, Stream

BETA = [1.0, 2.0]


def linear(rng, n, pool):
    X = sm.add_constant(rng.normal(size=n + pool))
    y = X @ BETA + rng.normal(size=n + pool)
    f = y + 0.3 * X[:, 1] + rng.normal(0.2, 0.5, n + pool)
    return {"X": X[:n], "Y": y[:n], "Yhat": f[:n], "X_unlabeled": X[n:], "Yhat_unlabeled": f[n:]}


def logistic(rng, n, pool):
    X = sm.add_constant(rng.normal(size=n + pool))
    y = rng.random(n + pool) < special.expit(X @ [-0.5, 1.0])
    y, f = 1.0 * y, 1.0 * (y ^ (rng.random(n + pool) < 0.1))
    return {"X": X[:n], "Y": y[:n], "Yhat": f[:n], "X_unlabeled": X[n:], "Yhat_unlabeled": f[n:]}


def statsmodels_ols(Y, X, alpha):
    return sm.OLS(Y, X).fit().conf_int(alpha)


def bonferroni(method):
    def band(X, Y, Yhat, X_unlabeled, Yhat_unlabeled, alpha):
        if method is statsmodels_ols:
            return method(Y, X, alpha / 2)
        return method(X, Y, Yhat, X_unlabeled, Yhat_unlabeled, alpha / 2)

    return band


def shown(result):
    for cell in result.cells:
        print(
            cell.finding, cell.cause, f"Median delay {cell.delay_median}." * (cell.check == "power")
        )
    return result.cells


REGRESSIONS = pytest.mark.parametrize(
    ("method", "setting"),
    [
        (statsmodels_ols, Custom(linear, BETA, n=30, pool=0)),
        (ppi_ols_ci, Custom(linear, BETA, n=300, pool=600)),
        (ppi_logistic_ci, Custom(logistic, [-0.5, 1.0], n=300, pool=600)),
    ],
    ids=["statsmodels", "ppi_ols", "ppi_logistic"],
)


@REGRESSIONS
def test_each_coordinate(method, setting, coverage_check):
    assert len(shown(coverage_check(method, setting, levels=0.9))) == 2


@REGRESSIONS
def test_the_intervals_are_no_joint_band(method, setting, coverage_check):
    (cell,) = shown(coverage_check(method, setting, levels=0.9, joint=True, expect="invalid"))
    assert cell.diagnosis == "pointwise"


@REGRESSIONS
def test_at_half_of_alpha_they_are(method, setting, coverage_check):
    shown(coverage_check(bonferroni(method), setting, levels=0.9, joint=True))


def test_a_fit_is_read_by_the_names_of_its_coefficients(coverage_check):
    def fit(X, Y):
        return sm.OLS(Y, sm.add_constant(pd.DataFrame({"dose": X[:, 1]}))).fit()

    truth = {"dose": 2.0, "const": 1.0}
    cells = coverage_check(fit, Custom(linear, truth, n=30, pool=0), levels=0.8).cells
    assert [(cell.coordinate, cell.point_estimate) for cell in cells] == [
        ("dose", "given"),
        ("const", "given"),
    ]


def ppi_test(y_labeled, proxy_labeled, proxy_unlabeled, null):
    return ppi_mean_pval(y_labeled, proxy_labeled, proxy_unlabeled, null)


def test_ppi_mean_pval(size_check, power_at_least):
    scenario = Gaussian(correlation=0.8)
    shown(size_check(ppi_test, scenario, calibrated=True))
    (cell,) = shown(power_at_least(ppi_test, scenario, null=0.45, power=0.8))
    se = np.sqrt((1 - 0.8**2 * 2 / 3) / 500)
    assert cell.rate == pytest.approx(special.ndtr(0.1 / se - 1.96), abs=4 * cell.rate_se)


def test_ppi_mean_pval_rejects_too_often_with_few_labels(size_check):
    shown(size_check(ppi_test, Binary(correlation=0.9, n_labeled=50), expect="invalid"))


def two_samples(rng, gap, spread=1, n=64):
    a, b = rng.normal(0, 1, 64), rng.normal(gap, spread, n)
    return {"a": a, "b": b, "x": a, "y": b}


@pytest.mark.parametrize(("test", "power"), [(stats.ttest_ind, 0.8), (stats.mannwhitneyu, 0.77)])
def test_scipy_two_sample_tests(test, power, size_check, power_at_least):
    shown(size_check(test, Custom(two_samples, gap=0)))
    shown(power_at_least(test, Custom(two_samples, gap=0.5), power=power))
    shown(size_check(test, Custom(two_samples, gap=0, spread=3, n=16), expect="invalid"))


def pprm(y_true, y_proxy, batches, null, confidence_level):
    return AsymptoticPPRM().detect(y_true, y_proxy, batches, False, null, "", confidence_level)


def test_pprm(size_check, power_at_least):
    stream = Stream(Gaussian(correlation=0.8, n_labeled=600, n_unlabeled=3000), batch=30)
    shown(size_check(pprm, stream, alpha=0.2))
    drift = stream.vary(change_at=6, after={"true_mean": 0.85, "proxy_mean": 0.8})
    (cell,) = shown(power_at_least(pprm, drift, alpha=0.2, power=0.9, step=15))
    assert 0 < cell.delay_median < 9


def test_pprm_with_three_labels_a_batch(size_check):
    stream = Stream(Gaussian(correlation=0.8, n_labeled=60, n_unlabeled=600), batch=3)
    shown(size_check(pprm, stream, alpha=0.05))
