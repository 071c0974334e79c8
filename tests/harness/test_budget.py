"""A budget caps the calls, fails only on evidence, and prints a bound that holds."""

from functools import partial

import numpy as np
import pytest
from scipy.special import betaincinv, ndtri, rel_entr

from pytest_glide import Custom, evaluate
from pytest_glide.criteria.betting import highest_mean


def normal(rng):
    return {"x": rng.normal()}


NORMAL = Custom(normal, truth=0)


def z(x, alpha, scale=1.0):
    margin = -scale * ndtri(alpha / 2)
    return x - margin, x + margin


def run(method, scenario=NORMAL, levels=0.9, **options):
    return evaluate(method, scenario, levels=levels, **options)


def test_a_budget_fails_only_on_evidence_and_says_what_is_ruled_out():
    cell = run(z, budget=200).iloc[0]
    assert (cell.verdict, cell.ok, cell.calls) == ("inconclusive", True, 200)
    assert f"coverage below {cell.bound:.1%} is ruled out" in cell.finding
    assert run(partial(z, scale=0.1), budget=30).verdict[0] == "fail"
    assert not run(z, budget=200, max_replications=100).ok[0]
    assert not run(z, budget=200, time_budget=0).ok[0]


def test_a_budget_is_for_a_whole_search():
    scenario = Custom(lambda rng, a: normal(rng), truth=0, a=0.5)
    cell = run(z, scenario, search={"a": (0.0, 1.0)}, budget=3000, levels=0.8).iloc[0]
    assert (cell.verdict, cell.ok) == ("inconclusive", True)
    assert 2900 < cell.calls <= 3000


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.4])
def test_the_bound_that_a_budget_prints_holds_wherever_it_stops(rate):
    """The exact chance that it ever lies below the true rate, in 400 looks."""
    alive = np.ones(1)
    for count in range(1, 401):
        alive = np.convolve(alive, [1 - rate, rate])
        for misses in range(int(rate * count) + 1):
            if highest_mean(misses, count, 0.01) >= rate:
                break
            alive[misses] = 0
    assert 1 - alive.sum() <= 0.01
    # It is wider than a fixed-time bound, by no more than a mixture's regret of log(n + 1).
    bound = highest_mean(rate * 400, 400, 0.01)
    assert bound > betaincinv(rate * 400 + 1, 400 - rate * 400, 0.99)
    assert 400 * rel_entr([rate, 1 - rate], [bound, 1 - bound]).sum() <= np.log(401 / 0.01)
