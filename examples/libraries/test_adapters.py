"""Each library's results are read as the numbers that the library itself reports."""

import doubleml
import numpy as np
import pandas as pd
import polars as pl
import pyfixest
import pytest
import statsmodels.api as sm
from linearmodels.iv import IV2SLS
from mapie.regression import SplitConformalRegressor
from scipy import stats
from sklearn.linear_model import LinearRegression

from pytest_glide import Custom, InputError
from pytest_glide.methods.calling import Caller
from pytest_glide.methods.first_calls import FirstCalls
from pytest_glide.methods.reading.bounds import interval_reader
from pytest_glide.methods.reading.p_values import p_value_reader
from pytest_glide.methods.registry import Estimator
from pytest_glide.scenarios.datasets import Datasets

LEVEL, ROWS = 0.8, 60
Z = stats.norm.ppf(0.9)


def line(rng):
    x, z, noise = rng.normal(size=(3, ROWS))
    return {"data": pd.DataFrame({"Intercept": 1.0, "x": x, "z": z, "y": 1 + 5 * x + noise})}


def first_calls(method, truth):
    datasets = Datasets(Custom(line, truth=truth), 0)
    first = FirstCalls(Caller.of(Estimator(method, "method"), datasets), (LEVEL,))
    return first, first.caller.values(first.caller.alone(0))["data"]


def read(method, truth):
    """The answer on the first dataset, that dataset, and what the method returned."""
    first, data = first_calls(method, truth)
    reader = interval_reader(first, first.caller.datasets.truth)
    caller, levels = first.settle(reader, stated=False, stated_as="")
    assert levels == (LEVEL,)
    returned = caller.call({"data": data}, LEVEL, 0)
    return np.array(reader.read(returned, LEVEL, None, truth)), data, returned


def textbook(data):
    """The bounds, the estimates and their errors, for the intercept and the slope."""
    fit = stats.linregress(data.x, data.y)
    beta, se = np.array([[fit.intercept, fit.slope], [fit.intercept_stderr, fit.stderr]])
    margin = stats.t.ppf(0.9, ROWS - 2) * se
    return np.array([beta - margin, beta + margin, beta, se])


REGRESSIONS = {
    "statsmodels": lambda data: sm.OLS(data.y, data[["Intercept", "x"]]).fit(),
    "linearmodels": lambda data: IV2SLS.from_formula("y ~ 1 + x", data).fit(
        cov_type="unadjusted", debiased=True
    ),
    "pyfixest": lambda data: pyfixest.feols("y ~ x", data, vcov="iid"),
}
TRUTHS = [([1, 5], [0, 1]), ({"x": 5, "Intercept": 1}, [1, 0]), ({"x": 5}, [1])]


@pytest.mark.parametrize(("truth", "order"), TRUTHS)
@pytest.mark.parametrize("library", REGRESSIONS)
def test_a_regression(library, truth, order):
    answer, data, _ = read(REGRESSIONS[library], truth)
    np.testing.assert_allclose(answer, textbook(data)[:, order])


@pytest.mark.parametrize(("truth", "order"), TRUTHS)
def test_a_polars_table(truth, order):
    def table(data, alpha):
        lower, upper = REGRESSIONS["statsmodels"](data).conf_int(alpha).to_numpy().T
        return pl.DataFrame({"term": ["Intercept", "x"], "upper": upper, "lower": lower})

    answer, data, _ = read(table, truth)
    np.testing.assert_allclose(answer[:2], textbook(data)[:2, order])


def test_a_polars_table_of_one_interval():
    answer, *_ = read(lambda data, alpha: pl.DataFrame({"lower": [alpha], "upper": [1]}), 0.5)
    assert answer[:2].tolist() == [0.2, 1]


def test_the_dispersion_of_a_negative_binomial_is_not_taken_for_the_level():
    def counts(data, alpha=0.4):
        family = sm.families.NegativeBinomial(alpha=alpha)
        return sm.GLM(data.y.abs().round(), data[["Intercept", "x"]], family).fit()

    answer, data, _ = read(counts, [1, 0])
    np.testing.assert_allclose(answer[:2], counts(data).conf_int(0.2).T)


@pytest.mark.parametrize(
    ("treatments", "truth", "order"),
    [("x", 5, 0), (["x", "z"], [5, 0], [0, 1]), (["x", "z"], {"z": 0, "x": 5}, [1, 0])],
)
def test_doubleml(treatments, truth, order):
    def partially_linear(data):
        roles = doubleml.DoubleMLData(data, "y", treatments, ["Intercept"])
        return doubleml.DoubleMLPLR(roles, LinearRegression(), LinearRegression(), n_folds=2).fit()

    answer, _, fit = read(partially_linear, truth)
    expected = np.array([fit.coef - Z * fit.se, fit.coef + Z * fit.se, fit.coef, fit.se])
    np.testing.assert_allclose(answer, expected[:, order])


def conformal(data, confidence_level, points):
    x, y = data[["x"]].to_numpy(), data.y.to_numpy()
    model = SplitConformalRegressor(LinearRegression().fit(x[:20], y[:20]), confidence_level)
    return model.conformalize(x[20:], y[20:]).predict_interval(np.arange(points)[:, None])


@pytest.mark.parametrize("points", [1, 2, 3])
def test_mapie(points):
    answer, data, _ = read(lambda data, level: conformal(data, level, points)[1], [0.5] * points)
    predictions, intervals = conformal(data, LEVEL, points)
    np.testing.assert_allclose(answer[:2].mean(axis=0), predictions)
    np.testing.assert_allclose(answer[0], intervals[:, 0, 0])


def test_mapie_at_a_fixed_level_shows_no_way_round_for_two_points():
    with pytest.raises(InputError, match="either way round"):
        read(lambda data: conformal(data, LEVEL, 2)[1], [1, 6])


def test_scipy_intervals():
    answer, data, _ = read(lambda data: stats.ttest_1samp(data.y, 0), 1)
    margin = stats.t.ppf(0.9, ROWS - 1) * stats.sem(data.y)
    np.testing.assert_allclose(answer[:2], data.y.mean() + np.array([-margin, margin]))

    answer, *_ = read(lambda data: stats.binomtest(3, 20), 0.5)
    np.testing.assert_allclose(answer[:2], stats.beta.ppf([0.1, 0.9], [3, 4], [18, 17]))

    answer, *_ = read(lambda data: stats.norm(1, 2), 1)
    np.testing.assert_allclose(answer[:3], [1 - 2 * Z, 1 + 2 * Z, 1])


def test_scipy_bootstrap():
    def percentile(data, level):
        return stats.bootstrap([data.y], np.mean, confidence_level=level, method="percentile")

    answer, _, result = read(percentile, 1)
    draws = result.bootstrap_distribution
    expected = [*np.quantile(draws, [0.1, 0.9]), np.nan, draws.std(ddof=1)]
    np.testing.assert_allclose(answer, expected)


@pytest.mark.parametrize(
    "test",
    [
        lambda data: stats.linregress(data.z, data.y),
        lambda data: sm.OLS(data.y, data[["Intercept", "z"]]).fit().t_test("z = 0"),
        lambda data: (
            IV2SLS.from_formula("y ~ 1 + z", data)
            .fit(cov_type="unadjusted", debiased=True)
            .f_statistic
        ),
    ],
    ids=["scipy", "statsmodels", "linearmodels"],
)
def test_p_values(test):
    first, data = first_calls(test, None)
    p, _ = p_value_reader(first).read(test(data), LEVEL, None, None)
    assert p == pytest.approx(stats.pearsonr(data.z, data.y).pvalue)
