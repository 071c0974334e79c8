"""A guide saves calls, and its estimate is right."""

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

import glide_estimators as ge
from pytest_glide import (
    Active,
    Binary,
    Custom,
    Estimator,
    InputError,
    MultiProxy,
    Stratified,
    evaluate,
)

NORMAL = Custom(lambda rng: {"x": rng.normal()}, truth=0)


def z_interval(factor=1.0):
    return lambda x: ge.Estimate(x, factor + 0 * x)


ORACLE = Estimator(z_interval(), "oracle", vectorized=True)


def cell_of(estimator, scenario, **options):
    return evaluate(estimator, scenario, **{"levels": 0.9} | options).iloc[0]


def scaled(factor):
    def estimator(y_true, y_proxy, counts=None):
        fit = ge.ppi_plus_plus(y_true, y_proxy, counts=counts, published=True)
        return ge.Estimate(fit.estimate, factor * fit.standard_error)

    return estimator


@pytest.mark.parametrize(
    ("estimator", "scenario"),
    [
        (scaled(1), Binary()),
        (lambda y_labeled: ge.true_only(y_labeled), Binary()),
        (lambda y_true, level: (ge.true_only(y_true).interval(2 * level - 1)[0], np.inf), Binary()),
        (lambda y_true, y_proxy, pi: ge.asi(y_true, y_proxy, pi), Active(n_labeled=800)),
        (
            lambda y_true, y_proxy, groups: ge.stratified_ppi_plus_plus(y_true, y_proxy, groups),
            Stratified(),
        ),
        (lambda y_true, y_proxies: ge.multi_ppi_plus_plus(y_true, y_proxies), MultiProxy()),
    ],
)
def test_a_plain_estimator_on_counts_is_guided_with_no_option(estimator, scenario):
    cells = [cell_of(estimator, scenario, seed=seed) for seed in range(3)]
    assert {cell.verdict for cell in cells} == {"pass"}
    assert "guided" in {cell.basis for cell in cells}
    assert np.mean([cell.replications for cell in cells]) < 500


def test_the_guided_estimate_has_the_error_that_it_states():
    factor = 0.8
    cells = [
        cell_of(z_interval(factor), NORMAL, guide=ORACLE, replications=140, seed=seed)
        for seed in range(40)
    ]
    errors = np.array([cell.coverage - (2 * ndtr(factor * ndtri(0.95)) - 1) for cell in cells])
    stated = np.mean([cell.coverage_se for cell in cells])
    assert abs(errors.mean()) < 4 * errors.std() / np.sqrt(40)
    assert errors.std() < 1.2 * stated < 0.5 * np.sqrt(0.19 * 0.81 / 140)
    assert len({cell.misses for cell in cells}) > 5, "the raw counts stay beside it"


def test_a_small_fault_is_found_early_and_its_coverage_is_right():
    cell = cell_of(scaled(0.9), Binary())
    exact = cell_of(scaled(0.9), Binary(), vectorized=True, replications=400_000)
    assert (cell.verdict, cell.basis) == ("fail", "guided")
    assert cell.replications < 1200
    assert cell.coverage == pytest.approx(exact.coverage, abs=4 * cell.coverage_se)
    assert f"guided, with {cell.misses} misses in {cell.replications:,}" in cell.finding


def test_a_useless_guide_is_set_aside():
    noise = Custom(lambda rng: {"x": rng.normal(), "other": rng.normal()}, truth=0)
    guided = cell_of(z_interval(), noise, guide=lambda other: ge.Estimate(other, 1))
    assert (guided.basis, guided.replications) == (
        "sampled",
        cell_of(z_interval(), noise).replications,
    )


def test_a_fault_on_rare_datasets_is_not_hidden_by_a_guide_that_is_right_elsewhere():
    def mostly(x):
        return ge.Estimate(x + 9 * (abs(x) < 0.0627), 1)

    verdicts = [cell_of(mostly, NORMAL, guide=ORACLE, seed=seed).verdict for seed in range(8)]
    assert set(verdicts) == {"fail"}


def test_a_test_and_a_vector_can_be_guided():
    def p_value(x):
        return 2 * ndtr(-abs(x))

    size = evaluate(p_value, NORMAL, alpha=0.1, guide=Estimator(p_value, "same", vectorized=True))
    pair = Custom(lambda rng: {"x": rng.normal(size=2)}, truth=[0, 0])
    both = evaluate(lambda x: ge.Estimate(x, np.array([1, 0.9])), pair, levels=0.9, guide=ORACLE)
    assert [*size.verdict, *both.verdict] == ["pass", "pass", "fail"]
    assert max(size.replications[0], both.replications[0]) < 500


def test_a_guide_of_another_kind_is_refused():
    with pytest.raises(InputError, match="unlike its guide"):
        cell_of(z_interval(), NORMAL, guide=lambda x: {0})
    with pytest.raises(InputError, match="breaks on every dataset"):
        cell_of(z_interval(), NORMAL, guide=lambda x: 1 / 0)


def test_replications_is_the_least_number_to_run_and_a_fixed_count_is_not_guided():
    at_least = cell_of(scaled(1), Binary(), replications=700, max_replications=10**5)
    assert (at_least.basis, at_least.replications) == ("guided", 700)
    exactly = cell_of(scaled(1), Binary(), replications=300)
    assert (exactly.basis, exactly.coverage) == ("sampled", pytest.approx(1 - exactly.misses / 300))


def test_an_inconclusive_check_says_what_it_has_seen():
    cell = cell_of(z_interval(9), NORMAL, max_replications=30)
    assert cell.verdict == "inconclusive"
    times = float(cell.cause.partition("about ")[2].partition(" times as wide")[0])
    assert times == pytest.approx(9, rel=0.5)
