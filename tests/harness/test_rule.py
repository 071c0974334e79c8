"""The pass rule's error rates, computed exactly."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pytest_glide import Custom, Estimator, InputError, Rule, Sums, evaluate
from pytest_glide.checks.questions.coverage import Coverage
from pytest_glide.checks.questions.rejection import Rejection
from pytest_glide.checks.settings import PROFILES
from pytest_glide.criteria.betting import UNGUIDED, Guided
from pytest_glide.criteria.bounded_mean import BoundedMean
from pytest_glide.criteria.ratio_of_means import RatioOfMeans
from pytest_glide.criteria.shifts import z_at_any_time

rate_at_most = Coverage().criterion
CRITERIA = {
    **{f"ci {level}": rate_at_most(Rule(), level) for level in (0.55, 0.9, 0.95, 0.99)},
    "nightly": rate_at_most(PROFILES["nightly"].rule, 0.9),
    "calibrated": rate_at_most(Rule(calibrated=True), 0.9),
    "no tolerance": rate_at_most(Rule(tolerance=0, detect=0.1), 0.8),
    "loose": rate_at_most(Rule(false_failure=0.1, false_pass=0.1, detect=3), 0.9),
    "bold": BoundedMean(Rule(), 0.1, 0.1, bold=True),
    **{
        f"power {at}": Rejection(power=at).criterion(Rule(tolerance=0, detect=0.2), 0.95)
        for at in (0.1, 0.8)
    },
}


def ruling(criterion, misses, total):
    """Each count of misses stands as a coordinate."""
    misses = np.atleast_1d(misses).astype(float)
    return criterion.rule(criterion.of_counts(misses, np.full(len(misses), float(total))))


def verdict(criterion, misses, total):
    passes, fails = ruling(criterion, misses, total)
    return "fail" if fails else "pass" if passes else "inconclusive"


def outcomes(criterion, rates, looks):
    """For each rate, the chance of each verdict and the mean count, by recursion over misses."""
    open_counts, least, done = np.ones((len(rates), 1)), 0, 0
    chances, spent = {"pass": 0.0, "fail": 0.0}, 0.0
    for total in looks:
        spent += open_counts.sum(axis=1) * (total - done)
        new = stats.binom.pmf(np.arange(total - done + 1), total - done, np.c_[rates])
        open_counts = np.array([np.convolve(*pair) for pair in zip(open_counts, new, strict=True)])
        passes, fails = ruling(criterion, least + np.arange(open_counts.shape[1]), done := total)
        chances["fail"] += open_counts[:, fails].sum(axis=1)
        chances["pass"] += open_counts[:, passes & ~fails].sum(axis=1)
        open_counts[:, passes | fails] = 0
        if not (alive := np.flatnonzero(open_counts.any(axis=0))).size:
            break
        open_counts, least = open_counts[:, alive[0] : alive[-1] + 1], least + alive[0]
    assert sum(chances.values()) == pytest.approx(1, abs=1e-9), "the last look must settle all"
    return chances, spent


def frequent_looks(criterion):
    """More of them than any run takes, and each look is one more chance of a wrong verdict."""
    return np.unique(np.geomspace(40, criterion.longest, 250).round().astype(int)).tolist()


@pytest.mark.parametrize("criterion", CRITERIA.values(), ids=CRITERIA)
def test_both_promises_hold(criterion):
    rates = [rate for side in criterion.sides for rate in (side.allowed, side.faulty)]
    chances, _ = outcomes(criterion, rates, frequent_looks(criterion))
    assert max(chances["fail"][::2]) <= criterion.promises.false_failure
    assert max(chances["pass"][1::2]) <= criterion.promises.false_pass


def test_the_cost_with_no_guide():
    for name, correct in [("ci 0.9", 0.8 * 1602), ("ci 0.95", 0.8 * 3280)]:
        criterion = CRITERIA[name]
        _, spent = outcomes(criterion, [criterion.nominal, 0.4], frequent_looks(criterion))
        assert spent[0] < correct
        assert spent[1] < 100


@given(st.integers(40, 30_000), st.floats(0.1, 0.5))
def test_no_cell_fails_unless_its_clt_interval_lies_below_the_target(total, rate):
    misses = int(rate * total)
    if verdict(CRITERIA["ci 0.9"], misses, total) == "fail":
        hits = np.arange(total) >= misses
        assert stats.norm(hits.mean(), stats.sem(hits)).isf(1e-6) < 0.89


@given(
    st.sampled_from(["ci 0.9", "ci 0.55", "calibrated", "power 0.1"]),
    st.floats(0, 1),
    st.floats(0, 1),
    st.floats(0.01, 1),
    st.sampled_from([4, 40]),
)
def test_no_guide_can_make_a_guided_bet_grow(name, if_missed, if_held, towards_null, further):
    """The mean wealth after two calls, summed exactly over all that can happen."""
    for bets in (b for side in CRITERIA[name].sides for b in (side.to_fail, side.to_pass)):
        rises = bets.alternatives[0] > bets.null
        p = towards_null * bets.null if rises else 1 - towards_null * (1 - bets.null)
        cells = [p * if_missed, p * (1 - if_missed), (1 - p) * if_held, (1 - p) * (1 - if_held)]
        ahead = stats.binom.pmf(range(2 * further + 1), 2 * further, min(cells[0] + cells[2], 1))
        mean, further_misses, opening = 0.0, np.arange(len(ahead)), np.full(len(ahead), 4)
        for kinds in product(range(4), repeat=2):
            both, alone, guide, _ = np.bincount(kinds, minlength=4).tolist()
            counts = np.broadcast_arrays(2, both, alone, guide, 2 * further, further_misses)
            won = bets.won_on_counts(opening + both + alone, UNGUIDED + 2)
            growth = bets.guided_log_wealth(won, opening, Guided(*counts))
            growth -= bets.log_wealth(bets.won_on_counts(opening, UNGUIDED))
            mean += cells[kinds[0]] * cells[kinds[1]] * ahead @ np.exp(growth)
        assert mean <= 1 + 1e-9


@given(st.lists(st.floats(0, 1), min_size=2, max_size=5), st.data())
def test_no_fractions_can_make_a_bet_grow(values, data):
    """Any values in [0, 1], with chances that put their mean at the null."""
    for bets in (b for side in CRITERIA["bold"].sides for b in (side.to_fail, side.to_pass)):
        weights = np.array([data.draw(st.floats(0.01, 1)) for _ in values])
        mean = np.average(values, weights=weights)
        end = float(mean < bets.null)
        share = (bets.null - end) / (mean - end)
        chances = np.r_[share * weights / weights.sum(), 1 - share]
        assert chances @ np.exp(bets.won_on(np.r_[values, end])) == pytest.approx(1)


def misses_below(rate, of=lambda u: u):
    """Misses where a function of the dataset lies below the rate."""
    return lambda u: [{1} if value < rate else {0} for value in of(u)]


SEEDS = 60
UNIFORM = Custom(lambda rng: {"u": rng.random()}, truth=0)
GUIDED = {
    "perfect": lambda rate: (misses_below(rate), misses_below(rate)),
    "useless": lambda rate: (misses_below(rate), misses_below(rate, lambda u: 1000 * u % 1)),
    "flattering": lambda rate: (misses_below(rate), misses_below(0.6 * rate)),
    "slandering": lambda rate: (misses_below(rate), misses_below(1.5 * rate)),
    "changes on rare datasets": lambda rate: (
        misses_below(rate, lambda u: (u + 0.02) % 1),
        misses_below(rate - 0.02),
    ),
}


@pytest.mark.parametrize("pair", GUIDED.values(), ids=GUIDED)
@pytest.mark.parametrize(("rate", "wrong"), [(0.11, "fail"), (0.25, "pass")])
def test_both_promises_hold_for_any_guide(pair, rate, wrong):
    """Through the whole harness, at error rates that can be counted."""
    method, guide = pair(rate)
    options = {"false_failure": 0.15, "false_pass": 0.15, "detect": 1.5, "levels": 0.9}
    guiding = Estimator(guide, "guide", vectorized=True)
    cells = [
        evaluate(method, UNIFORM, guide=guiding, vectorized=True, seed=seed, **options).iloc[0]
        for seed in range(SEEDS)
    ]
    assert {cell.verdict for cell in cells} <= {"pass", "fail"}
    assert sum(cell.verdict == wrong for cell in cells) <= 0.15 * SEEDS


def test_the_published_rule_to_the_letter():
    criterion = rate_at_most(PROFILES["published"].rule, 0.9)
    for misses in range(1, 300):
        hits = np.arange(1000) >= misses
        upper = stats.norm(hits.mean(), stats.sem(hits)).interval(0.9)[1]
        assert verdict(criterion, misses, 1000) == ("pass" if upper >= 0.9 else "fail")


@pytest.mark.parametrize(
    ("level", "message"), [(0.1, "did you mean 0.9"), (1 - 1e-9, "limit of 100,000,000")]
)
def test_levels_that_cannot_be_settled_are_refused(level, message):
    with pytest.raises(InputError, match=message):
        evaluate(lambda u: {0}, UNIFORM, levels=level)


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
    # A million pairs whose ratio has that margin, and no tail to widen it.
    n, root, margin = 1e6, ratio**0.5, 5.5 * se
    variance = n * (margin / z_at_any_time(1e-6) / (2 * root)) ** 2
    sizes = n * np.array([[1, root, 1, ratio + variance, 1, root]])
    kept = {"theirs": np.full((1, 2), root), "ours": np.ones((1, 2))}
    sums = Sums({"count": np.array([n]), "sizes": sizes}, (kept,))
    passes, fails = RatioOfMeans(Rule(), minimum=1.5, labels=100).rule(sums)
    assert ("fail" if fails else "pass" if passes else "inconclusive") == verdict
