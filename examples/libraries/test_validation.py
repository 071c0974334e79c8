"""Other people's estimators under test. None needs more than a line of glue."""

from functools import partial

import glide.estimators as glide
import numpy as np
import pytest
import statsmodels.api as sm
from ppi_py import ppi_mean_ci
from scipy import stats

from pytest_glide import Active, Binary, Clustered, Custom, MultiProxy, Stratified, register


def normal_sample(rng, n):
    return {"x": rng.normal(2, 1, n)}


def coin_flips(rng, p, n):
    return {"heads": rng.binomial(n, p), "n": n}


def regression(rng, slope, n):
    x = rng.normal(size=n)
    return {"y": 1 + slope * x + rng.normal(size=n), "X": sm.add_constant(x)}


register(glide.PPIMeanEstimator().estimate, name="glide-ppi")
register(glide.ASIMeanEstimator().estimate, name="glide-asi", scenario=Active())
register(glide.MultiPPIMeanEstimator().estimate, name="glide-multi", scenario=MultiProxy())
register(
    glide.StratifiedPPIMeanEstimator().estimate, name="glide-stratified", scenario=Stratified()
)
register(glide.ClusteredPPIMeanEstimator().estimate, name="glide-clustered", scenario=Clustered())
register(partial(glide.PTDMeanEstimator().estimate, n_bootstrap=1000), name="glide-ptd")


@register
def ppi_python(y_labeled, proxy_labeled, proxy_unlabeled, alpha):
    return ppi_mean_ci(y_labeled, proxy_labeled, proxy_unlabeled, alpha=alpha)


@register(scenario=Custom(normal_sample, truth=2, n=100))
def scipy_bootstrap(x, confidence_level, rng):
    return stats.bootstrap(
        (x,), np.mean, confidence_level=confidence_level, n_resamples=999, rng=rng
    )


@register(scenario=Custom(coin_flips, truth=lambda p: p, p=0.1, n=40))
def clopper_pearson(heads, n, confidence_level):
    return stats.binomtest(heads, n).proportion_ci(confidence_level)


@register(scenario=Custom(regression, truth=lambda slope: slope, slope=0.5, n=30))
def ols_slope(y, X, alpha):
    return sm.OLS(y, X).fit().conf_int(alpha)[1]


@pytest.mark.coverage(levels=0.9)
def test_valid(estimator, coverage_check):
    coverage_check(estimator, estimator.scenario or Binary())


def shrunk(lower, upper):
    return lower + 0.05 * (upper - lower), upper - 0.05 * (upper - lower)


def glide_shrunk(y_true, y_proxy, confidence_level):
    interval = (
        glide.PPIMeanEstimator()
        .estimate(y_true, y_proxy, confidence_level=confidence_level)
        .confidence_interval
    )
    return shrunk(interval.lower_bound, interval.upper_bound)


def ppi_python_shrunk(y_labeled, proxy_labeled, proxy_unlabeled, alpha):
    return shrunk(*ppi_python(y_labeled, proxy_labeled, proxy_unlabeled, alpha))


@pytest.mark.coverage(estimators=[glide_shrunk, ppi_python_shrunk], correlation=0.5)
def test_intervals_that_are_a_tenth_narrower_are_rejected(estimator, scenario, coverage_check):
    coverage_check(estimator, scenario, expect="invalid")
