import pytest

from .theory import ESS

# On counts, these take a microsecond or two per replication.
CHEAP = {"true_only", "proxy_only", "ppi", "ppi_plus_plus", "multi_ppi_plus_plus"}
CHEAP |= {"weighted_true_only", "asi", "stratified_true_only", "stratified_ppi_plus_plus"}


@pytest.mark.coverage
def test_coverage(estimator, scenario, coverage_check):
    coverage_check(estimator, scenario, replications=20_000 if estimator.name in CHEAP else None)


@pytest.mark.coverage(estimators=list(ESS), levels=0.9)
def test_ess_matches_theory(estimator, scenario, ess_at_least):
    theory = ESS[estimator.name](scenario)
    (cell,) = ess_at_least(estimator, scenario, ratio=0.98 * theory).cells
    # Estimating λ on the same labels narrows intervals by a term of order 1/n.
    assert cell.ess_ratio < 1.04 * theory + 6 * cell.ess_ratio_se
