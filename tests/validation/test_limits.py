"""Settings in which a published formula, or a default, truly undercovers. Each must be rejected."""

from functools import partial

import numpy as np
import pytest

import glide_estimators as reference
from pytest_glide import Binary, Clustered, Custom, Empirical, Stream

from .hard import CASES, Case, published

pytestmark = pytest.mark.coverage

LONG = Stream(Binary(correlation=0.9, n_labeled=1000, n_unlabeled=15_000))
LIMITS = [case for case in CASES if case.published_fails]
LIMITS += [Case("ppi_plus_plus_sequence", "correlation 0.9, from step 40", LONG)]


@pytest.mark.parametrize("case", LIMITS, ids=lambda case: f"{case.estimator}, {case.setting}")
def test_too_few_labels(case, coverage_check):
    coverage_check(published(case.estimator), case.scenario, expect="invalid")


@pytest.mark.parametrize("name", ["clustered_true_only", "clustered_ppi_plus_plus"])
@pytest.mark.parametrize(
    "rare",
    [
        Clustered(0.9, 0.7, n_clusters=250, n_labeled_clusters=40, icc=0.5),
        Clustered(0.91, 0.91, 0.5, 332, 83, cluster_sizes=(1, 2, 20), icc=0.65),
    ],
    ids=["even", "uneven"],
)
def test_rare_bad_clusters_defeat_only_the_published_formula(name, rare, coverage_check):
    coverage_check(name, rare)
    coverage_check(published(name), rare, expect="invalid")


@pytest.mark.coverage(
    estimators=["clustered_true_only", "clustered_ppi_plus_plus"],
    scenario=Clustered(
        true_mean=0.65,
        proxy_mean=0.6,
        n_labeled_clusters=200,
        cluster_sizes=(2, 10),
        size_effect=0.3,
    ),
    correlation=[0.0, 0.8],
)
def test_informative_cluster_sizes_are_no_limit(estimator, scenario, coverage_check):
    coverage_check(estimator, scenario)


@pytest.mark.parametrize("labels", [20, 30, 50])
def test_ratings_that_are_all_1_pass_for_a_rate_unless_bounds_are_given(labels, coverage_check):
    y = np.repeat([1, 5], [96, 4])
    ratings = Empirical(y, y, n_labeled=labels)
    coverage_check("true_only", ratings, expect="invalid")
    coverage_check(partial(reference.true_only, bounds=(1, 5)), ratings, vectorized=True)


def failing_judge(y):
    """It is right when it answers, but gives no answer on half of the bad rows."""
    return np.where((y == 0) & (np.arange(len(y)) % 2 == 0), np.nan, y)


@pytest.mark.parametrize("constant", [0, 0.5, 1, -1])
@pytest.mark.parametrize("name", ["ppi", "ppi_plus_plus", "ppi_plus_plus_sequence"])
def test_a_missing_proxy_may_be_filled_with_any_constant(name, constant, coverage_check):
    y = np.repeat([1, 0], [70, 30])
    filled = Empirical(y, np.nan_to_num(failing_judge(y), nan=constant), n_labeled=100)
    coverage_check(name, Stream(filled, start=10) if "sequence" in name else filled)


def without_failed_rows(rng):
    y = rng.random(1000) < 0.7
    y_true, y_proxy = np.where(np.arange(1000) < 100, y, np.nan), failing_judge(y)
    answered = ~np.isnan(y_proxy)
    return {"y_true": y_true[answered], "y_proxy": y_proxy[answered]}


def test_rows_with_a_missing_proxy_may_not_be_dropped(coverage_check):
    coverage_check("ppi_plus_plus", Custom(without_failed_rows, truth=0.7), expect="invalid")
