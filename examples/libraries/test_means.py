"""SciPy's false discovery control, MAPIE's intervals and emcee's draws, each beside a fault.

``pytest -rP examples/libraries/test_means.py`` prints the figures that the manual quotes.
"""

from functools import partial

import arviz
import emcee
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from mapie.regression import SplitConformalRegressor
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from pytest_glide import Custom


def told(result):
    for cell in result.cells:
        print(cell.finding, cell.cause)
    return result.cells


def hundred_tests(rng, nulls, shared):
    """One-sided z tests, whose statistics have the correlation ``shared``."""
    is_null = np.arange(100) < nulls
    z = shared**0.5 * rng.normal() + (1 - shared) ** 0.5 * rng.normal(size=100)
    return {"p": stats.norm.sf(z + 3 * ~is_null), "is_null": is_null}


def false_share(p, is_null, adjust=stats.false_discovery_control):
    found = adjust(p) <= 0.1
    return (found & is_null).sum() / max(found.sum(), 1)


@pytest.mark.parametrize("shared", [0, 0.5])
def test_scipy_controls_the_false_discovery_rate(shared, mean_at_most):
    tests = Custom(hundred_tests, nulls=80, shared=shared)
    (cell,) = told(mean_at_most(false_share, tests, 0.1, bounds=(0, 1), replications=2000))
    if not shared:
        # For independent tests it is exactly the share of true nulls times the limit.
        assert cell.rate == pytest.approx(0.08, abs=4 * cell.rate_se)


def test_adjusting_only_the_promising_p_values_does_not(mean_at_most):
    def screened(p):
        adjusted = np.ones(len(p))
        adjusted[p < 0.3] = stats.false_discovery_control(p[p < 0.3])
        return adjusted

    tests, fault = Custom(hundred_tests, nulls=80, shared=0), partial(false_share, adjust=screened)
    told(mean_at_most(fault, tests, 0.1, bounds=(0, 1), expect="invalid"))


def regression(rng):
    X = rng.normal(size=(500, 3))
    y = X.sum(axis=1) + rng.standard_t(3, 500)
    return {"X": X[:300], "y": y[:300], "X_test": X[300:], "truth": y[300:]}


def mapie(X, y, X_test, confidence_level, model=LinearRegression, held_out=slice(100, None)):
    fit = SplitConformalRegressor(model().fit(X[:100], y[:100]), confidence_level)
    return fit.conformalize(X[held_out], y[held_out]).predict_interval(X_test)[1]


def test_mapie_covers_on_average(coverage_check):
    told(coverage_check(mapie, Custom(regression), average=True))


def test_conformalizing_on_training_rows_does_not(coverage_check):
    leaky = partial(mapie, model=DecisionTreeRegressor, held_out=slice(None))
    result = coverage_check(leaky, Custom(regression), average=True, levels=0.9, expect="invalid")
    assert told(result)[0].diagnosis == "too narrow"


def normal_mean(rng):
    mu = rng.normal()
    return {"y": rng.normal(mu, 1, 4), "truth": {"mu": mu}}


def ensemble(y, rng, weight=0.5):
    def log_posterior(mu):
        return -0.5 * mu[:, 0] ** 2 - weight * ((y - mu) ** 2).sum(axis=1)

    sampler = emcee.EnsembleSampler(32, 1, log_posterior, vectorize=True)
    sampler.run_mcmc(rng.normal(y.mean(), 0.5, (32, 1)), 80)
    return sampler.get_chain(discard=40, flat=True)


def test_emcee_is_calibrated(calibration_check):
    (cell,) = told(calibration_check(ensemble, Custom(normal_mean)))
    # The conjugate posterior has a fifth of the prior's variance.
    assert cell.contraction == pytest.approx(0.8, abs=0.04)


def test_a_likelihood_that_lacks_its_half_is_not(calibration_check):
    result = calibration_check(partial(ensemble, weight=1), Custom(normal_mean), expect="invalid")
    assert told(result)[0].diagnosis == "too narrow"


def test_arviz_posteriors_are_read_by_name(calibration_check):
    def prior(rng):
        theta = rng.normal(size=3)
        truth = dict(zip(["mu", "beta[0]", "beta[1]"], theta, strict=True))
        return {"y": theta + rng.normal(size=3), "truth": truth}

    def chains(y, rng):
        return rng.normal(y / 2, 0.5**0.5, (4, 50, 3))

    def tree(y, rng):
        draws = chains(y, rng)
        return arviz.from_dict({"posterior": {"beta": draws[..., 1:], "mu": draws[..., 0]}})

    short = {"detect": 0.6, "replications": 300}
    plain = calibration_check(lambda y, rng: chains(y, rng).reshape(-1, 3), Custom(prior), **short)
    read = calibration_check(tree, Custom(prior), **short)
    assert [cell.curve for cell in read.cells] == [cell.curve for cell in plain.cells]


def test_a_statsmodels_fit_serves_as_an_estimate_and_as_a_test(bias_check, power_at_least):
    def line(rng):
        X = pd.DataFrame({"const": 1.0, "x": rng.normal(size=50)})
        return {"X": X, "y": X @ [1.0, 0.6] + rng.normal(size=50)}

    def ols(y, X):
        return sm.OLS(y, X).fit()

    scenario = Custom(line, truth={"x": 0.6, "const": 1.0})
    assert [cell.coordinate for cell in told(bias_check(ols, scenario))] == ["x", "const"]
    told(power_at_least(ols, scenario, power=0.9, null=0))
