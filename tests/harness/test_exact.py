"""Listed outcomes."""

import random
import re
from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import betaincinv, ndtri

from pytest_glide import Exact, InputError, Stream, dataset, evaluate


def flips(n, p):
    for heads in range(n + 1):
        yield stats.binom.pmf(heads, n, p), {"heads": heads, "n": n}


COIN = Exact(flips, truth=lambda p: p, n=40, p=0.1)


def wilson(heads, n, alpha):
    z = ndtri(1 - alpha / 2)
    margin = z * np.sqrt(heads * (n - heads) / n + z * z / 4)
    return (heads + z * z / 2 - margin) / (n + z * z), (heads + z * z / 2 + margin) / (n + z * z)


def cell_of(estimator, scenario=COIN, **options):
    return evaluate(estimator, scenario, **{"levels": 0.95} | options).iloc[0]


def test_wilsons_interval_on_41_outcomes():
    calls = []
    cell = cell_of(lambda heads, n, alpha: calls.append(heads) or wilson(heads, n, alpha))
    assert (round(cell.coverage, 6), cell.coverage_se, cell.basis) == (0.943317, 0, "exact")
    assert (set(calls), cell.replications, cell.false_failure) == (set(range(41)), 41, 0)
    # Each is asked again, but for those that are too unlikely to matter.
    assert (calls.count(4), calls.count(40)) == (2, 1)


@given(st.integers(1, 300), st.floats(0.001, 0.999), st.floats(-6, -0.5), st.booleans())
def test_every_figure_is_the_weighted_sum(n, p, log_alpha, vectorized):
    alpha = round(10**log_alpha, 9)
    options = {"levels": 1 - alpha, "tolerance": 0, "vectorized": vectorized}
    cell = cell_of(wilson, COIN.vary(n=n, p=p), **options)
    p = cell.parameters["p"]
    chances = stats.binom.pmf(np.arange(n + 1), n, p)
    lower, upper = wilson(np.arange(n + 1), n, alpha)
    coverage = chances @ ((lower <= p) & (p <= upper))
    expected = [
        coverage,
        chances @ (upper - lower),
        chances @ (upper < p),
        chances @ (lower + upper) / 2 - p,
    ]
    assert [cell.coverage, cell.width_mean, cell.miss_below, cell.bias] == pytest.approx(
        expected, abs=1e-9
    )
    assert cell.verdict == ("pass" if coverage >= 1 - alpha - 1e-12 else "fail")
    assert cell.width_low <= cell.width_high <= (upper - lower).max()


def ranks(size):
    """Where a new point's score falls among the others. Each place is as likely."""
    return [(1 / (size + 1), {"size": size, "truth": rank}) for rank in range(1, size + 2)]


@pytest.mark.parametrize(
    ("size", "extra", "coverage", "verdict"),
    [(25, 0, 23 / 26, "fail"), (25, 1, 24 / 26, "pass"), (29, 1, 0.9, "pass")],
)
def test_split_conformal(size, extra, coverage, verdict):
    def conformal(size, confidence_level):
        return range(ceil(round((size + extra) * confidence_level, 9)) + 1)

    cell = cell_of(conformal, Exact(ranks, size=size), levels=0.9, tolerance=0)
    assert (cell.coverage, cell.verdict) == (pytest.approx(coverage, abs=1e-12), verdict)


def test_the_size_of_a_permutation_p_value_and_the_power_of_the_binomial_test():
    larger = Exact(lambda: [(1 / 31, {"count": count}) for count in range(31)])
    size = evaluate(lambda count: count / 30, larger, alpha=0.05, tolerance=0).iloc[0]
    assert (size.rate, size.verdict) == (pytest.approx(2 / 31), "fail")

    def upper_tail(heads, n, null):
        return stats.binom.sf(heads - 1, n, null)

    power = evaluate(upper_tail, COIN.vary(p=0.3), power=0.9, null=0.1).iloc[0]
    assert (power.rate, power.verdict) == (pytest.approx(stats.binom.sf(7, 40, 0.3)), "pass")


def test_a_rare_outcome_that_breaks_is_met_and_weighed():
    def fragile(heads, n, alpha):
        return wilson(heads, n, alpha + 0 / (n - heads))

    assert (cell_of(fragile).verdict, cell_of(fragile).first_bad) == ("error", 40)
    assert cell_of(fragile, allow_errors=1e-9, tolerance=0.2).verdict == "pass"
    assert dataset(COIN, 40) == {"heads": 40, "n": 40}


def clopper_pearson(heads, n, alpha):
    lower = betaincinv(heads, n - heads + 1, alpha / 2) if heads else 0.0
    return lower, betaincinv(heads + 1, n - heads, 1 - alpha / 2) if heads < n else 1.0


@pytest.mark.parametrize("seed", range(3))
def test_clopper_pearson_passes_at_a_small_rate_and_anywhere_in_a_box(seed):
    assert cell_of(clopper_pearson, COIN.vary(p=0.01)).verdict == "pass"
    box = {"n": (5, 60), "p": (0.001, 0.999)}
    assert cell_of(clopper_pearson, search=box, search_settings=16, seed=seed).verdict == "pass"


def test_a_tiny_alpha_takes_no_more_calls():
    cell = cell_of(clopper_pearson, COIN.vary(n=500, p=0.5), levels=1 - 2e-6)
    assert (cell.verdict, cell.replications) == ("pass", 501)
    assert cell.calls < 501 + 200


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("vectorized", [False, True])
def test_outcomes_that_break_count_by_their_chance_in_any_order(order, vectorized):
    def fragile(heads, n, alpha):
        assert np.all(heads >= 40)
        return wilson(heads, n, alpha)

    scenario = Exact(lambda: list(flips(300, 0.5))[::order], truth=0.5)
    cell = cell_of(fragile, scenario, allow_errors=0.01, tolerance=0.2, vectorized=vectorized)
    assert (cell.verdict, cell.errors) == ("pass", 40)


@pytest.mark.parametrize("limit", [{"time_budget": 0}, {"budget": 12}])
def test_some_of_the_outcomes_give_no_verdict(limit):
    cell = cell_of(wilson, COIN.vary(p=0.9), **limit)
    assert cell.verdict == "inconclusive"
    assert re.search(r"after \d of 41 outcomes", cell.finding)
    assert "%" not in cell.finding


OWN = np.random.default_rng(0)


@pytest.mark.parametrize(
    "jittered",
    [
        lambda heads, n, alpha, rng: wilson(heads, n + rng.random(), alpha),
        lambda heads, n, alpha: wilson(heads, n + np.random.rand(), alpha),
        lambda heads, n, alpha: wilson(heads, n + random.random(), alpha),
        lambda heads, n, alpha: wilson(heads, n + np.random.default_rng().random(), alpha),
        lambda heads, n, alpha: wilson(heads, n + (heads == 9 and OWN.exponential()), alpha),
        lambda heads, n, alpha: wilson(heads, n + stats.uniform.rvs(), alpha),
        lambda heads, n, alpha: wilson(heads, n + OWN.beta(2, 2), alpha),
        lambda heads, n, alpha: wilson(heads, n + (heads >= 3 and OWN.beta(2, 2)), alpha),
        lambda heads, n, alpha, rng: wilson(heads, n + (heads == 8 and rng.random() < 0.5), alpha),
    ],
)
def test_a_random_estimator_is_refused(jittered):
    with pytest.raises(InputError, match="different answers for one outcome"):
        cell_of(jittered)


def test_a_generator_that_goes_unused_is_no_randomness():
    assert cell_of(lambda heads, n, alpha, rng: wilson(heads, n, alpha)).basis == "exact"


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda: cell_of(wilson, Exact(lambda: list(flips(40, 0.1))[1:], 0.1)), "add up to 0.985"),
        (
            lambda: cell_of(wilson, Exact(lambda: [({"heads": 1}, 1.0)], 0.1)),
            "a probability and a dict",
        ),
        (
            lambda: cell_of(wilson, Exact(lambda: [(2, {}), (-1, {})], 0.1)),
            "a probability and a dict",
        ),
        (lambda: cell_of(wilson, Exact(lambda: [], 0.1)), "outcomes must be at least 1"),
        (lambda: Exact(flips, n=3), r"Exact cannot call flips\(n=...\)"),
        (lambda: cell_of(wilson, replications=10), "each of its 41 outcomes once"),
        (lambda: dataset(COIN, 41), "only 41 outcomes"),
        (lambda: Stream(COIN), "cannot be streamed"),
    ],
)
def test_bad_listings_are_refused(run, message):
    with pytest.raises(InputError, match=message):
        run()
