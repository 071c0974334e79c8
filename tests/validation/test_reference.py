import pytest

from pytest_glide import Active, Binary, Clustered, Stream

from .hard import DESIGNS, PUBLISHED_SETTINGS, published, width
from .theory import ESS

# On counts, these take a microsecond or two per replication.
CHEAP = {"true_only", "proxy_only", "ppi", "ppi_plus_plus", "multi_ppi_plus_plus"}
CHEAP |= {"weighted_true_only", "asi", "stratified_true_only", "stratified_ppi_plus_plus"}


@pytest.mark.coverage
def test_coverage(estimator, scenario, coverage_check):
    coverage_check(estimator, scenario, replications=20_000 if estimator.name in CHEAP else None)


# These compare widths directly, since an ESS needs a baseline that covers.
@pytest.mark.parametrize("name", PUBLISHED_SETTINGS)
def test_a_default_is_at_most_5_percent_wider_than_its_formula(name):
    design = PUBLISHED_SETTINGS[name]
    for correlation in (0, design.default_correlations[-1]):
        setting = design.vary(correlation=correlation)
        within = width(name, setting) <= 1.05 * width(published(name), setting)
        # A known limit: there the published bootstrap is itself too narrow.
        assert within != (name == "weighted_ptd" and correlation > 0)


# The theory is for large samples, and the published formulas need more labels to cover.
STREAM = Stream(Binary(n_labeled=500, n_unlabeled=1500), start=200)
LARGE = PUBLISHED_SETTINGS | {"ppi_sequence": STREAM, "ppi_plus_plus_sequence": STREAM}
LARGE |= dict.fromkeys(DESIGNS[Active()], Active(n_labeled=800, n_unlabeled=16_800))
LARGE |= dict.fromkeys(
    DESIGNS[Clustered()], Clustered(n_clusters=800, n_labeled_clusters=400, cluster_sizes=(1, 2, 3))
)


@pytest.mark.coverage(levels=0.9)
@pytest.mark.parametrize(
    ("name", "rho"), [(name, rho) for name in ESS for rho in LARGE[name].default_correlations]
)
def test_published_ess_matches_theory(name, rho, ess_at_least):
    setting = LARGE[name].vary(correlation=rho)
    theory = ESS[name](setting)
    (cell,) = ess_at_least(published(name), setting, ratio=theory).cells
    # Estimating λ on the same labels narrows intervals by a term of order 1/n.
    assert cell.ess_ratio < 1.05 * theory
