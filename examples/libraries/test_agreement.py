"""The published formulas against glide-py's, on data where the mathematics is the same."""

import glide.estimators as glide
import numpy as np
import pytest

import glide_estimators as ours
from pytest_glide import Active, Binary, Clustered, Gaussian, MultiProxy, Stratified, dataset

# With equal clusters the means per row and per cluster coincide.
EQUAL_CLUSTERS = Clustered(cluster_sizes=5)


def both(function, estimator, scenario, names, index, **options):
    data = dataset(scenario, index)
    arrays = [data[name] for name in names.split()]
    theirs = getattr(glide, f"{estimator}MeanEstimator")().estimate
    seeds = ({"rng": 0}, {"random_seed": 0}) if "PTD" in estimator else ({}, {})
    return function(*arrays, **options, **seeds[0], published=True), theirs(
        *arrays, **options, **seeds[1]
    ).confidence_interval


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize(
    ("function", "estimator", "scenario", "names", "options"),
    [
        (ours.true_only, "Classical", Gaussian(), "y_true", {}),
        (ours.proxy_only, "Classical", Gaussian(), "y_proxy", {}),
        (ours.ppi_plus_plus, "PPI", Binary(), "y_true y_proxy", {}),
        (ours.ppi_plus_plus, "PPI", Gaussian(correlation=-0.7), "y_true y_proxy", {}),
        (ours.ppi_plus_plus, "PPI", Binary(), "y_true y_proxy", {"power_tuning": False}),
        (ours.asi, "ASI", Active(), "y_true y_proxy pi", {}),
        (ours.asi, "ASI", Active(), "y_true y_proxy pi", {"power_tuning": False}),
        (ours.multi_ppi_plus_plus, "MultiPPI", MultiProxy(), "y_true y_proxies", {}),
        (ours.stratified_true_only, "StratifiedClassical", Stratified(), "y_true groups", {}),
        (
            ours.stratified_ppi_plus_plus,
            "StratifiedPPI",
            Stratified(allocation="neyman"),
            "y_true y_proxy groups",
            {},
        ),
        (ours.clustered_true_only, "ClusteredClassical", EQUAL_CLUSTERS, "y_true clusters", {}),
        (
            ours.clustered_ppi_plus_plus,
            "ClusteredPPI",
            EQUAL_CLUSTERS,
            "y_true y_proxy clusters",
            {},
        ),
    ],
)
def test_analytic_estimators(function, estimator, scenario, names, options, index):
    got, expected = both(function, estimator, scenario, names, index, **options)
    assert (got.estimate, got.standard_error) == pytest.approx(
        (expected.mean, expected.std), abs=1e-10, rel=0
    )
    if got.degrees_of_freedom is None:
        assert got.interval() == pytest.approx(
            (expected.lower_bound, expected.upper_bound), abs=1e-10, rel=0
        )


@pytest.mark.parametrize(
    ("function", "estimator", "scenario", "names"),
    [
        (ours.ptd, "PTD", Binary(correlation=0.8), "y_true y_proxy"),
        (ours.ptd, "PTD", Gaussian(correlation=0.8), "y_true y_proxy"),
        (ours.multi_ptd, "MultiPTD", MultiProxy(correlation=0.8), "y_true y_proxies"),
        (
            ours.stratified_ptd,
            "StratifiedPTD",
            Stratified(correlation=0.8),
            "y_true y_proxy groups",
        ),
        (ours.clustered_ptd, "ClusteredPTD", EQUAL_CLUSTERS, "y_true y_proxy clusters"),
    ],
)
def test_bootstraps(function, estimator, scenario, names):
    got, expected = both(function, estimator, scenario, names, 0, n_bootstrap=20_000)
    # Each side's 2.5% point has an error of 0.02 standard deviations.
    assert got.interval() == pytest.approx(
        (expected.lower_bound, expected.upper_bound), abs=0.12 * expected.std
    )


def test_the_weighted_estimators_coincide_once_normalising_makes_no_difference():
    """That is when the weights sum to the number of rows and the data are centred."""
    data = dataset(Gaussian(correlation=0.8, n_labeled=1000, n_unlabeled=2000), 0)
    y, f = data["y_true"] - np.nanmean(data["y_true"]), data["y_proxy"] - data["y_proxy"].mean()
    pi = np.full(3000, 1 / 3)
    expected = glide.IPWClassicalMeanEstimator().estimate(y, pi)
    got = ours.weighted_true_only(y, pi, published=True)
    assert got.estimate == pytest.approx(expected.mean, abs=1e-10)
    # The divisors differ: labels − 1 here, and rows − 1 there.
    assert got.standard_error * np.sqrt(999 / 1000 * 3000 / 2999) == pytest.approx(
        expected.std, abs=1e-10
    )
    theirs = (
        glide.IPWPTDMeanEstimator()
        .estimate(y, f, pi, n_bootstrap=10_000, random_seed=0)
        .confidence_interval
    )
    bounds = ours.weighted_ptd(y, f, pi, n_bootstrap=10_000, rng=0, published=True).interval()
    assert bounds == pytest.approx((theirs.lower_bound, theirs.upper_bound), abs=0.17 * theirs.std)
