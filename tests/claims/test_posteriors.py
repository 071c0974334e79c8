"""Simulation-based calibration, through ``evaluate``."""

from functools import partial
from math import sqrt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from benchmarks.means import posterior, prior_predictive
from pytest_glide import Custom, Exact, InputError, evaluate
from pytest_glide.claims.posteriors import QUANTILES, ranks_below

PRIOR, SD = Custom(prior_predictive), sqrt(0.5)


def two(rng):
    theta = rng.normal(size=2)
    return {"y": theta + rng.normal(size=2), "truth": {"a": theta[0], "b": theta[1]}}


def check(sampler, scenario=PRIOR, **keywords):
    return next(evaluate(sampler, scenario, check="calibration", **keywords).itertuples())


def chain(y, rng, rho):
    return y / 2 + SD * signal.lfilter([sqrt(1 - rho**2)], [1, -rho], rng.normal(size=2000))[1000:]


@given(st.lists(st.integers(0, 4), min_size=2, max_size=30))
def test_ranks_are_exactly_uniform_over_which_value_is_the_truth(values):
    values = np.array(values)
    below, equal = (values[:, None] > values).sum(1), (values[:, None] == values).sum(1) - 1
    chances = ranks_below(QUANTILES, below, equal, np.full(len(values), len(values) - 1))
    assert chances.mean(axis=0) == pytest.approx(QUANTILES)


def test_the_conjugate_posterior_passes_and_contracts_by_half():
    row = check(posterior)
    assert (row.verdict, row.diagnosis, row.target) == ("pass", "", 0.05)
    assert row.contraction == pytest.approx(0.5, abs=0.07)
    assert np.isnan(row.level)


@pytest.mark.parametrize(
    ("sampler", "label", "said"),
    [
        (partial(posterior, shift=0.5), "shifted", "too high"),
        (partial(posterior, shift=-5), "shifted", "too low"),
        (partial(posterior, scale=0.7), "too narrow", "about 0."),
        (partial(posterior, scale=1.5), "too wide", "about 1."),
        (partial(posterior, scale=0), "stuck", "100.0%"),
        (lambda y, rng: y / 2 + SD * (rng.exponential(size=200) - 1), "wrong shape", "its shape"),
        (partial(chain, rho=0.995), "too narrow", "Run the chain for longer"),
    ],
)
def test_causes(sampler, label, said):
    row = check(sampler)
    assert (row.verdict, row.diagnosis) == ("fail", label)
    assert said in row.cause
    assert ("autocorrelated" in row.cause) == ("chain" in said)


def test_a_chain_that_is_long_enough_needs_no_thinning():
    assert check(partial(chain, rho=0.8)).verdict == "pass"


def test_the_prior_is_calibrated_and_said_to_be_uninformative():
    row = check(lambda y, rng: rng.normal(size=100))
    assert (row.verdict, row.diagnosis) == ("pass", "uninformative")
    assert abs(row.contraction) < 0.15


def test_a_discrete_posterior_passes_in_spite_of_its_ties():
    def coin(rng):
        truth = int(rng.random() < 0.5)
        return {"seen": truth ^ (rng.random() < 0.2), "truth": truth}

    for error, verdict in [(0.2, "pass"), (0.02, "fail")]:
        sampler = partial(lambda seen, rng, error: seen ^ (rng.random(50) < error), error=error)
        assert check(sampler, Custom(coin)).verdict == verdict


def test_listed_outcomes_give_the_exact_error():
    def outcomes():
        return [(1 / 21, {"k": k, "truth": k - 0.5}) for k in range(21)]

    assert check(lambda k: np.arange(20), Exact(outcomes)).rate == pytest.approx(0, abs=1e-9)
    assert check(lambda k: np.arange(20) + 2, Exact(outcomes)).verdict == "fail"


@pytest.mark.parametrize(
    "form",
    [
        lambda draws: draws.tolist(),
        lambda draws: {"b": draws[:, 1], "lp": draws[:, 0] ** 2, "a": list(draws[:, 0])},
        lambda draws: pd.DataFrame(draws[:, ::-1], columns=["b", "a"]),
        pd.DataFrame,
    ],
)
def test_every_form_of_draws_gives_the_same_ranks(form):
    def curves(form):
        def sampler(y, rng):
            return form(rng.normal(y / 2, [SD, 2], (30, 2)))

        return list(evaluate(sampler, Custom(two), check="calibration", replications=40).curve)

    assert curves(form) == curves(np.asarray)


def test_a_vectorized_sampler_gives_the_same_ranks():
    grid = SD * stats.norm.ppf(np.arange(1, 100) / 100)
    plain = check(lambda y: y / 2 + grid, replications=300)
    batched = check(lambda y: y[:, None] / 2 + grid, replications=300, vectorized=True)
    assert np.allclose(plain.curve, batched.curve)


@pytest.mark.parametrize(
    ("sampler", "said"),
    [
        (lambda y: (y + np.zeros((100, 2))).T, "in place of (draws, 2)"),
        (lambda y: y + np.zeros((4, 100, 2)), "all chains on one axis"),
        (lambda y: y + np.zeros((5, 2)), "at least 20"),
        (lambda y: {"a": y[0] + np.zeros(50)}, "no draws named 'b'"),
        (lambda y: y + np.full((50, 2), [0, np.nan]), "returns NaN: coordinate b"),
        (lambda y: stats.norm(y), "in place of posterior draws"),
    ],
)
def test_unusable_draws_are_errors(sampler, said):
    row = check(sampler, Custom(two))
    assert row.verdict == "error"
    assert said in row.finding


def test_a_fixed_truth_is_refused():
    with pytest.raises(InputError, match="does not draw its truth"):
        check(posterior, Custom(lambda rng: {"y": rng.normal()}, truth=0))


@pytest.mark.parametrize("form", [np.asarray, list, lambda draws: {"mu": draws}])
def test_a_check_of_coverage_does_not_read_draws(form):
    table = evaluate(lambda y, rng: form(posterior(y, rng)), PRIOR)
    assert set(table.verdict) == {"error"}
    assert "calibration_check" in table.finding[0]


def test_a_long_table_of_intervals_is_not_taken_for_draws():
    def table(y):
        rows = np.r_[y / 2, np.zeros(30)][:, None] + [-1.4, 1.4]
        return pd.DataFrame(rows, index=["a", "b", *map(str, range(30))])

    assert set(evaluate(table, Custom(two), levels=0.9).verdict) == {"pass"}


def test_a_store_keeps_the_verdict_and_a_budget_leaves_a_bound(tmp_path):
    shifted = partial(posterior, shift=0.3)
    first = check(shifted, store=tmp_path, budget=150)
    assert (first.verdict, first.ok) == ("inconclusive", True)
    assert 0.3 < first.bound < np.inf
    stored, fresh = check(shifted, store=tmp_path), check(shifted)
    assert stored.reused == first.replications
    assert (stored.verdict, stored.finding) == ("fail", fresh.finding)
