"""The pass rule's error rates, computed exactly."""

from itertools import islice

import numpy as np
import pytest
from scipy import signal, stats

from pytest_glide import InputError
from pytest_glide.criteria.efficiency import RatioAtLeast
from pytest_glide.criteria.rates import looks, rate_at_most
from pytest_glide.settings import PROFILES, Rule

LEVELS = [0.55, 0.9, 0.95, 0.99]
RULES = {
    "ci": Rule(),
    "nightly": PROFILES["nightly"].rule,
    "calibrated": Rule(calibrated=True),
    "from 20,000": Rule(replications=20_000),
    "from 100": Rule(replications=100),
}


def outcomes(rule, level, miss_rate):
    """The chance of each verdict and the mean replications, by recursion over the miss count."""
    criterion = rate_at_most(rule, level)
    open_counts, least, done, spent = np.ones(1), 0, 0, 0.0
    chances = {"pass": 0.0, "fail": 0.0}
    for total in islice(looks(rule), criterion.planned):
        spent += open_counts.sum() * (total - done)
        more = stats.binom(total - done, miss_rate)
        new = np.arange(
            max(0, int(more.mean() - 12 * more.std() - 12)), int(more.mean() + 12 * more.std() + 12)
        )
        open_counts = signal.convolve(open_counts, more.pmf(new), method="direct")
        least, done = least + new[0], total
        open_counts = open_counts[: total - least + 1]
        verdicts = np.array([criterion.verdict(least + i, total) for i in range(len(open_counts))])
        for verdict in chances:
            chances[verdict] += open_counts[verdicts == verdict].sum()
        open_counts[verdicts != "inconclusive"] = 0
    assert sum(chances.values()) == pytest.approx(1, abs=1e-9), "the last look must settle all"
    return chances, spent


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_both_promises_hold(rule, level):
    alpha = 1 - level
    for side in (1, -1) if rule.calibrated else (1,):
        assert outcomes(rule, level, (1 + side * rule.tolerance) * alpha)[0]["fail"] <= 1e-6
        assert outcomes(rule, level, (1 + side * rule.detect) * alpha)[0]["pass"] <= 0.01


def test_the_cost_at_the_90_percent_level():
    assert rate_at_most(Rule(), 0.9).last_look == 25_628
    assert outcomes(Rule(), 0.9, 0.1)[1] == pytest.approx(1600, rel=0.05)
    assert outcomes(Rule(), 0.9, 0.5)[1] == pytest.approx(1000)


def test_the_published_rule_to_the_letter():
    criterion = rate_at_most(PROFILES["published"].rule, 0.9)
    assert (criterion.planned, criterion.last_look) == (1, 1000)
    for misses in range(1, 300):
        hits = np.arange(1000) >= misses
        upper = stats.norm(hits.mean(), stats.sem(hits)).interval(0.9)[1]
        assert criterion.verdict(misses, 1000) == ("pass" if upper >= 0.9 else "fail")


@pytest.mark.parametrize(
    ("level", "message"), [(0.1, "did you mean 0.9"), (1 - 1e-9, "limit of 100,000,000")]
)
def test_levels_that_cannot_be_settled_are_refused(level, message):
    with pytest.raises(InputError, match=message):
        rate_at_most(Rule(), level)


@pytest.mark.parametrize(
    ("ratio", "se", "verdict"),
    [
        (1.3, 0.01, "fail"),
        (1.7, 0.01, "pass"),
        (1.49, 0.01, "inconclusive"),
        (1.495, 0.002, "pass"),
    ],
)
def test_ess_runs_until_it_is_settled_or_within_one_percent(ratio, se, verdict):
    assert RatioAtLeast(Rule(), minimum=1.5).verdict(ratio, 5.5 * se) == verdict
