"""Settings in which a published formula, or a default, truly undercovers. Each must be rejected."""

import pytest

from pytest_glide import Binary, Clustered, Stream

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
