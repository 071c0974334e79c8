"""Settings in which a correct method truly undercovers. Each must be rejected."""

import pytest

from pytest_glide import Active, Binary, Clustered, Stream

pytestmark = pytest.mark.coverage

LIMITS = [
    ("true_only", Binary(true_mean=0.05, proxy_mean=0.05, n_labeled=30)),
    ("ppi_plus_plus", Binary(correlation=0.9, n_labeled=50)),
    ("ptd", Binary(correlation=0.9, n_labeled=30)),
    ("asi", Active(correlation=0.9, n_labeled=30, n_unlabeled=630)),
    ("weighted_ptd", Active(correlation=0.9, n_labeled=30, n_unlabeled=630)),
    ("clustered_ppi_plus_plus", Clustered(correlation=0.9, n_clusters=50, n_labeled_clusters=10)),
    ("clustered_ptd", Clustered(n_clusters=50, n_labeled_clusters=10)),
    ("ppi_plus_plus_sequence", Stream(Binary(correlation=0.9, n_labeled=1000, n_unlabeled=15_000))),
]


@pytest.mark.parametrize(("name", "setting"), LIMITS, ids=[name for name, _ in LIMITS])
def test_too_few_labels(name, setting, coverage_check):
    coverage_check(name, setting, expect="invalid")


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
